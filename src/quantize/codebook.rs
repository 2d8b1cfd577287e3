//! The centroids of each subspace.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use crate::cluster::{self, Column, TILE, fill_tile, nearest_loading};
use crate::error::{Error, Result};
use crate::progress::Monitor;
use crate::simd::{FLOATS, Floats, Lanes, Line, plain_squared_distance};
use crate::store::{Reader, Writer};

/// Subspaces are consecutive columns. Any columns after the last subspace are coded as zero.
#[derive(Clone, Debug)]
pub struct Codebook {
    columns: usize,
    /// Where each subspace starts, and the last ends.
    bounds: Vec<usize>,
    centroids: usize,
    /// Subspace after subspace, centroid after centroid.
    values: Vec<f32>,
    /// The same values for tables: for each subspace and sixteen centroids, a line a column.
    lines: Vec<Line>,
    /// The columns and number of each run of subspaces that are equally wide.
    runs: Vec<(usize, usize)>,
}

impl Codebook {
    pub fn check_shape(columns: usize, subspaces: usize, centroids: usize) -> Result<()> {
        if !(1..=columns).contains(&subspaces) {
            let reason = format!("is {subspaces}, but must be from 1 to the {columns} columns");
            return Err(Error::setting("subspaces", reason));
        }
        if !(1..=256).contains(&centroids) {
            let reason = format!("is {centroids}, but must be from 1 to 256 to fit a byte");
            return Err(Error::setting("centroids", reason));
        }
        Ok(())
    }

    /// Runs k-means in each subspace of `points`, which must be in random order.
    pub fn train(
        points: &[f32],
        columns: usize,
        bounds: Vec<usize>,
        centroids: usize,
        rounds: usize,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        let centroids = centroids.min(points.len() / columns);
        let stage = monitor.stage("training codes", bounds.len() - 1)?;
        let trained = bounds.par_windows(2).enumerate().map(|(subspace, ends)| {
            let part = cut(points, columns, ends[0]..ends[1]);
            let mut rng = cluster::rng(seed, 1 + subspace as u64);
            let values =
                cluster::kmeans(&part, ends[1] - ends[0], centroids, rounds, &mut rng, monitor);
            stage.advance(1).and(values)
        });
        let values = trained.collect::<Result<Vec<_>>>()?.concat();
        Ok(Self::new(columns, bounds, centroids, values))
    }

    /// This codebook after some more rounds of k-means on `points`.
    pub fn refined(&self, points: &[f32], rounds: usize, monitor: &Monitor) -> Result<Self> {
        let refined = (0..self.subspaces()).into_par_iter().map(|subspace| {
            let (span, mut values) = (self.span(subspace), self.values(subspace).to_vec());
            let part = cut(points, self.columns, span.clone());
            cluster::refine(&part, span.len(), &mut values, rounds, monitor).map(|()| values)
        });
        let values = refined.collect::<Result<Vec<_>>>()?.concat();
        Ok(Self::new(self.columns, self.bounds.clone(), self.centroids, values))
    }

    fn new(columns: usize, bounds: Vec<usize>, centroids: usize, values: Vec<f32>) -> Self {
        let widths: Vec<usize> = bounds.windows(2).map(|ends| ends[1] - ends[0]).collect();
        let runs = widths.chunk_by(PartialEq::eq).map(|run| (run[0], run.len())).collect();
        let mut codebook = Self { columns, bounds, centroids, values, lines: Vec::new(), runs };
        let mut lines = Vec::new();
        for subspace in 0..codebook.subspaces() {
            let (width, values) = (codebook.span(subspace).len(), codebook.values(subspace));
            for first in (0..codebook.table_width()).map(|line| line * FLOATS) {
                let value = |lane: usize, j| values[(first + lane).min(centroids - 1) * width + j];
                lines.extend((0..width).map(|j| Line(std::array::from_fn(|lane| value(lane, j)))));
            }
        }
        codebook.lines = lines;
        codebook
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    pub fn subspaces(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn centroids(&self) -> usize {
        self.centroids
    }

    /// The columns that lie in some subspace.
    #[inline]
    pub fn coded_columns(&self) -> usize {
        self.bounds[self.subspaces()]
    }

    /// The lines that one subspace takes in a table.
    #[inline]
    pub fn table_width(&self) -> usize {
        self.centroids.div_ceil(FLOATS)
    }

    pub fn span(&self, subspace: usize) -> Range<usize> {
        self.bounds[subspace]..self.bounds[subspace + 1]
    }

    pub fn values(&self, subspace: usize) -> &[f32] {
        let span = self.span(subspace);
        &self.values[span.start * self.centroids..span.end * self.centroids]
    }

    /// Writes a byte a subspace for each point, and returns each point's squared error.
    pub fn encode(&self, points: &[f32], codes: &mut [u8]) -> Vec<f32> {
        let (columns, subspaces) = (self.columns, self.subspaces());
        let mut tile = vec![Column::ZERO; columns];
        let mut errors = Vec::with_capacity(points.len() / columns);
        // The rows of the next call mostly follow these in memory, and can load meanwhile.
        let (mut later, share) = (points.as_ptr_range().end, TILE * columns / subspaces);
        for (points, codes) in points.chunks(TILE * columns).zip(codes.chunks_mut(TILE * subspaces))
        {
            fill_tile(&mut tile, points.chunks(columns));
            let mut error = [0.0; TILE];
            for subspace in 0..subspaces {
                let [best] = nearest_loading(
                    &tile[self.span(subspace)],
                    self.values(subspace),
                    later..later.wrapping_add(share),
                );
                later = later.wrapping_add(share);
                for (code, centroid) in codes.chunks_exact_mut(subspaces).zip(best.bytes()) {
                    code[subspace] = centroid;
                }
                error.iter_mut().zip(best.distances.0).for_each(|(sum, distance)| *sum += distance);
            }
            for column in &tile[self.coded_columns()..] {
                error.iter_mut().zip(column.0).for_each(|(sum, value)| *sum += value * value);
            }
            errors.extend(&error[..points.len() / columns]);
        }
        errors
    }

    /// As [`encode`](Self::encode), but each code stands for a point about as long as its own.
    ///
    /// The nearest code is too short, by an amount that varies from point to point, and in many columns
    /// that is half the variance of an estimated distance. So points are stretched until their codes fit.
    pub fn encode_at_length(&self, points: &[f32], codes: &mut [u8]) -> Vec<f32> {
        let (columns, zero) = (self.columns, vec![0.0; self.columns]);
        let (mut stretched, mut decoded, mut errors) = (points.to_vec(), zero.clone(), Vec::new());
        for _ in 0..3 {
            self.encode(&stretched, codes);
            errors.clear();
            let pairs = points.chunks(columns).zip(stretched.chunks_mut(columns));
            for ((point, stretched), code) in pairs.zip(codes.chunks(self.subspaces())) {
                decoded.fill(0.0);
                self.add_decoded(code, 1.0, &mut decoded);
                errors.push(plain_squared_distance(point, &decoded));
                let [wanted, had] = [point, &decoded].map(|row| plain_squared_distance(row, &zero));
                // A code grows more slowly than its point, so the power is over a half.
                let factor = (wanted / had.max(f32::MIN_POSITIVE)).powf(0.7).clamp(0.7, 1.4);
                stretched.iter_mut().for_each(|value| *value *= factor);
            }
        }
        errors
    }

    /// Whether every byte of `code` names a centroid.
    pub fn is_valid(&self, code: &[u8]) -> bool {
        code.iter().all(|&byte| usize::from(byte) < self.centroids)
    }

    /// Adds `scale` times the point that `code` stands for to `point`, if the code is valid.
    pub fn add_decoded(&self, code: &[u8], scale: f32, point: &mut [f32]) -> bool {
        let valid = self.is_valid(code);
        for (subspace, &byte) in code.iter().enumerate().filter(|_| valid) {
            let span = self.span(subspace);
            let centroid = &self.values(subspace)[usize::from(byte) * span.len()..];
            point[span].iter_mut().zip(centroid).for_each(|(value, part)| *value += scale * part);
        }
        valid
    }

    /// Fills `table` with the squared distances, subspace by subspace, from `point` to each centroid
    /// times `scale`. Returns the squared length of the columns that are not coded.
    #[inline(always)]
    pub fn fill_table<L: Lanes>(
        &self,
        lanes: L,
        point: &[f32],
        scale: f32,
        table: &mut [Line],
    ) -> f32 {
        let (scale, each) = (lanes.splat(-scale), self.table_width());
        let (mut point, mut lines, mut table) = (point, &self.lines[..], table);
        for &(width, subspaces) in &self.runs {
            let (values, centroids, entries);
            (values, point) = point.split_at(width * subspaces);
            (centroids, lines) = lines.split_at(width * subspaces * each);
            (entries, table) = table.split_at_mut(subspaces * each);
            // The usual shapes get loops that are unrolled.
            match (width, each) {
                (1, 1) => fill_run(lanes, 1, 1, values, scale, centroids, entries),
                (2, 1) => fill_run(lanes, 2, 1, values, scale, centroids, entries),
                (3, 1) => fill_run(lanes, 3, 1, values, scale, centroids, entries),
                (4, 1) => fill_run(lanes, 4, 1, values, scale, centroids, entries),
                _ => fill_run(lanes, width, each, values, scale, centroids, entries),
            }
        }
        crate::simd::squared_length(lanes, point)
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value("shape", [self.columns as u32, self.centroids as u32]);
        writer.bounds("subspaces", &self.bounds);
        writer.array("codebook", &self.values);
    }

    pub fn read(reader: &Reader) -> Result<Self> {
        let [columns, centroids] = reader.value::<[u32; 2]>("shape")?.map(|n| n as usize);
        let bounds = reader.bounds("subspaces")?;
        let coded = bounds[bounds.len() - 1];
        let fits = crate::input::check_columns(columns).is_ok() && coded <= columns;
        reader.require(fits && Self::check_shape(columns, 1, centroids).is_ok(), "shape")?;
        let values = reader.floats("codebook")?;
        reader.require(values.len() == coded * centroids, "codebook")?;
        Ok(Self::new(columns, bounds, centroids, values))
    }
}

/// Fills the table of subspaces that have `width` columns and take `each` lines.
#[inline(always)]
fn fill_run<L: Lanes>(
    lanes: L,
    width: usize,
    each: usize,
    point: &[f32],
    scale: L::Floats,
    centroids: &[Line],
    table: &mut [Line],
) {
    let subspaces = point.chunks_exact(width).zip(centroids.chunks_exact(width * each));
    for ((values, centroids), table) in subspaces.zip(table.chunks_exact_mut(each)) {
        for (lines, entry) in centroids.chunks_exact(width).zip(table) {
            let mut sum = lanes.splat(0.0);
            for (&value, line) in values.iter().zip(lines) {
                let difference = lanes.load(&line.0).mul_add(scale, lanes.splat(value));
                sum = difference.mul_add(difference, sum);
            }
            entry.0 = sum.to_array();
        }
    }
}

/// The columns `span` of each point.
fn cut(points: &[f32], columns: usize, span: Range<usize>) -> Cow<'_, [f32]> {
    if span.len() == columns {
        return points.into();
    }
    let mut part = Vec::with_capacity(points.len() / columns * span.len());
    points.chunks(columns).for_each(|point| part.extend_from_slice(&point[span.clone()]));
    part.into()
}
