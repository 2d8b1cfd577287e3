//! A shift and a rotation, which change no distance.

use std::borrow::Cow;

use nalgebra::DMatrix;

use crate::error::Result;
use crate::simd::{self, FLOATS, Floats, Kernel, Lanes, Line};
use crate::store::{Reader, Writer};

/// Rows that are multiplied together, so that each part of the matrix is fetched once for all.
const BATCH: usize = 32;

/// The coordinates that a quantizer works in. *Rows* are the user's; *points* are in the basis.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// Empty, like the rest, if points are just rows.
    origin: Vec<f32>,
    /// Orthonormal axes, one after another.
    axes: Vec<f32>,
    forward: Vec<Line>,
    backward: Vec<Line>,
}

impl Basis {
    /// A basis whose axes are the columns of `axes`.
    pub fn new(origin: Vec<f32>, axes: &DMatrix<f64>) -> Self {
        Self::from_values(origin, axes.iter().map(|&value| value as f32).collect())
    }

    fn from_values(origin: Vec<f32>, axes: Vec<f32>) -> Self {
        let n = origin.len();
        let forward = lines(n, |output, input| axes[output * n + input]);
        let backward = lines(n, |output, input| axes[input * n + output]);
        Self { origin, axes, forward, backward }
    }

    pub fn is_identity(&self) -> bool {
        self.origin.is_empty()
    }

    /// The points for `rows`.
    pub fn points<'a>(&self, rows: &'a [f32]) -> Cow<'a, [f32]> {
        if self.is_identity() {
            return rows.into();
        }
        let mut points = Vec::with_capacity(rows.len());
        for rows in rows.chunks(BATCH * self.origin.len()) {
            let start = points.len();
            points.extend_from_slice(rows);
            self.shift(&mut points[start..], -1.0);
            self.turn(&mut points[start..]);
        }
        points.into()
    }

    /// Turns points into rows.
    pub fn undo(&self, points: &mut [f32]) {
        self.multiply(&self.backward, points);
        self.shift(points, 1.0);
    }

    /// Turns differences of rows into differences of points.
    pub fn turn(&self, rows: &mut [f32]) {
        self.multiply(&self.forward, rows);
    }

    /// As [`points`](Self::points) for one row, without allocating.
    #[inline(always)]
    pub fn point<L: Lanes>(&self, lanes: L, row: &[f32], spare: &mut [f32], point: &mut [f32]) {
        if self.is_identity() {
            return point.copy_from_slice(row);
        }
        for ((shifted, value), origin) in spare.iter_mut().zip(row).zip(&self.origin) {
            *shifted = value - origin;
        }
        multiply(lanes, &self.forward, row.len(), spare, point);
    }

    fn shift(&self, rows: &mut [f32], sign: f32) {
        for row in rows.chunks_mut(self.origin.len().max(1)).take_while(|_| !self.is_identity()) {
            row.iter_mut().zip(&self.origin).for_each(|(value, origin)| *value += sign * origin);
        }
    }

    fn multiply(&self, matrix: &[Line], rows: &mut [f32]) {
        if !self.is_identity() {
            simd::run(Multiply { matrix, columns: self.origin.len(), rows });
        }
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array("origin", &self.origin);
        writer.array("axes", &self.axes);
    }

    pub fn read(reader: &Reader, columns: usize) -> Result<Self> {
        let (origin, axes) = (reader.floats("origin")?, reader.floats("axes")?);
        reader.require(origin.is_empty() || origin.len() == columns, "origin")?;
        reader.require(axes.len() == origin.len().pow(2), "axes")?;
        Ok(Self::from_values(origin, axes))
    }
}

/// An `n` by `n` matrix as, for each sixteen outputs, a line an input.
fn lines(n: usize, entry: impl Fn(usize, usize) -> f32) -> Vec<Line> {
    let line = |first: usize, input| {
        Line(std::array::from_fn(|lane| entry((first + lane).min(n - 1), input)))
    };
    (0..n).step_by(FLOATS).flat_map(|first| (0..n).map(move |input| line(first, input))).collect()
}

struct Multiply<'a> {
    matrix: &'a [Line],
    columns: usize,
    rows: &'a mut [f32],
}

impl Kernel for Multiply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let mut copy = Vec::new();
        for rows in self.rows.chunks_mut(BATCH * self.columns) {
            rows[..].clone_into(&mut copy);
            multiply(lanes, self.matrix, self.columns, &copy, rows);
        }
    }
}

#[inline(always)]
fn multiply<L: Lanes>(lanes: L, matrix: &[Line], columns: usize, rows: &[f32], out: &mut [f32]) {
    for (block, lines) in matrix.chunks_exact(columns).enumerate() {
        let (line_fours, last_lines) = lines.as_chunks::<4>();
        for (row, out) in rows.chunks_exact(columns).zip(out.chunks_exact_mut(columns)) {
            // Four sums hide the latency of each.
            let mut sums = [lanes.splat(0.0); 4];
            let (value_fours, last_values) = row.as_chunks::<4>();
            for (lines, values) in line_fours.iter().zip(value_fours) {
                for i in 0..4 {
                    sums[i] = lanes.load(&lines[i].0).mul_add(lanes.splat(values[i]), sums[i]);
                }
            }
            for (line, &value) in last_lines.iter().zip(last_values) {
                sums[0] = lanes.load(&line.0).mul_add(lanes.splat(value), sums[0]);
            }
            let sums = ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array();
            let out = &mut out[block * FLOATS..];
            match out.first_chunk_mut() {
                Some(whole) => *whole = sums,
                None => out.copy_from_slice(&sums[..out.len()]),
            }
        }
    }
}
