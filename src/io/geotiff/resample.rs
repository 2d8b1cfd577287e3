//! Laying an image's bands on another grid, by mean or by majority of area.

use std::ops::Range;

use super::align::SLACK;
use super::image::Image;
use super::lines::Lines;
use crate::error::{Error, Result};
use crate::soil::Grid;

/// Whole numbers past this have no `f32` of their own.
const MAX_CLASS: f32 = (1 << 24) as f32;

/// A band to read, and whether its values are classes.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub band: usize,
    pub classes: bool,
}

/// An image's column or line, and how much of it lies under a cell of the grid.
type Share = (usize, f64);

/// Reads some bands of one image onto a grid.
pub struct Resampler<'a> {
    image: &'a Image,
    lines: Lines<'a>,
    layers: &'a [Layer],
    grid: &'a Grid,
    /// The shares under each of the grid's columns, counted from the first that is read. `None` if
    /// those read are the grid's own.
    columns: Option<Vec<Vec<Share>>>,
}

impl<'a> Resampler<'a> {
    pub fn open(
        image: &'a Image,
        layers: &'a [Layer],
        grid: &'a Grid,
        nodata: Option<f64>,
        threads: usize,
    ) -> Result<Self> {
        let own = image.grid();
        let ratio = grid.cell[0] / own.cell[0];
        let turn = 360.0 / own.cell[0];
        let under = |column: usize| {
            let start =
                grid.crs.east_of(own.origin.x, grid.origin.x + column as f64 * grid.cell[0])
                    / own.cell[0];
            // In degrees a cell may reach the image from the other side of the globe.
            let again = grid.crs.is_geographic().then(|| shares(start - turn, ratio, own.width));
            shares(start, ratio, own.width).chain(again.into_iter().flatten())
        };
        let needed = || (0..grid.width).flat_map(under).map(|share| share.0);
        let window = needed().min().unwrap_or(0)..needed().max().map_or(0, |last| last + 1);
        let relative = |column| under(column).map(|(at, weight)| (at - window.start, weight));
        let same = (0..grid.width).all(|column| relative(column).map(|share| share.0).eq([column]));
        let columns = (!same).then(|| (0..grid.width).map(|at| relative(at).collect()).collect());
        let lines =
            Lines::open(image, layers.iter().map(|layer| layer.band), window, nodata, threads)?;
        Ok(Self { image, lines, layers, grid, columns })
    }

    /// Fills one plane for each layer with the grid's `lines`.
    pub fn read(&mut self, lines: Range<usize>, planes: &mut [Vec<f32>]) -> Result<()> {
        let (own, grid) = (self.image.grid(), self.grid);
        let ratio = grid.cell[1] / own.cell[1];
        let top = (own.origin.y - grid.origin.y) / own.cell[1];
        planes.iter_mut().for_each(|plane| plane.resize(lines.len() * grid.width, 0.0));
        let (mut under, mut sources) = (Vec::new(), Vec::new());
        for (done, line) in lines.enumerate() {
            let cells = done * grid.width..(done + 1) * grid.width;
            under.clear();
            under.extend(shares(top + line as f64 * ratio, ratio, own.height));
            if let (&[(source, _)], None) = (&under[..], &self.columns) {
                for (layer, plane) in self.layers.iter().zip(&mut *planes) {
                    self.read_line(layer, source, &mut plane[cells.clone()])?;
                }
                continue;
            }

            // Line by line, so that no block is decoded twice.
            let (width, stride) = (self.lines.width(), self.lines.width() * self.layers.len());
            sources.resize(under.len() * stride, 0.0);
            for (at, &(source, _)) in under.iter().enumerate() {
                for (slot, layer) in self.layers.iter().enumerate() {
                    self.read_line(
                        layer,
                        source,
                        &mut sources[at * stride + slot * width..][..width],
                    )?;
                }
            }
            let mut parts = Vec::new();
            for (slot, (layer, plane)) in self.layers.iter().zip(&mut *planes).enumerate() {
                for (column, cell) in plane[cells.clone()].iter_mut().enumerate() {
                    let whole = [(column, 1.0)];
                    let across = self.columns.as_ref().map_or(&whole[..], |all| &all[column]);
                    parts.clear();
                    for (at, (_, height)) in under.iter().enumerate() {
                        let values = &sources[at * stride + slot * width..];
                        let all = across.iter().map(|&(x, width)| (values[x], width * height));
                        parts.extend(all.filter(|part| !part.0.is_nan()));
                    }
                    *cell = if layer.classes { majority(&mut parts) } else { mean(&parts) };
                }
            }
        }
        Ok(())
    }

    fn read_line(&mut self, layer: &Layer, line: usize, out: &mut [f32]) -> Result<()> {
        self.lines.read(layer.band, line, out)?;
        if layer.classes && out.iter().any(|class| class.abs() >= MAX_CLASS) {
            let reason = format!("has a class code of {MAX_CLASS} or more; renumber its classes");
            return Err(Error::Column { name: self.image.stem(), reason });
        }
        Ok(())
    }
}

/// Those of `count` cells that a stretch overlaps by more than a sliver, with each overlap.
fn shares(start: f64, length: f64, count: usize) -> impl Iterator<Item = Share> {
    let (end, sliver) = (start + length, SLACK * length.min(1.0));
    let cells = (start + sliver).floor() as usize..((end - sliver).ceil() as usize).min(count);
    cells.map(move |cell| {
        let overlap = end.min(cell as f64 + 1.0) - start.max(cell as f64);
        (cell, if overlap > 1.0 - SLACK { 1.0 } else { overlap })
    })
}

/// The mean of values by their areas; NaN if there are none.
fn mean(parts: &[(f32, f64)]) -> f32 {
    let add = |(sum, total), &(value, area)| (sum + f64::from(value) * area, total + area);
    let (sum, total): (f64, f64) = parts.iter().fold((0.0, 0.0), add);
    (sum / total) as f32
}

/// The value with the most area, and the lowest of those that tie; NaN if there are none.
fn majority(parts: &mut [(f32, f64)]) -> f32 {
    parts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let classes = parts.chunk_by(|a, b| a.0 == b.0);
    let areas = classes.map(|class| (class[0].0, class.iter().map(|part| part.1).sum::<f64>()));
    areas
        .fold(
            (f32::NAN, 0.0),
            |best, next| if next.1 > best.1 * (1.0 + 1e-6) { next } else { best },
        )
        .0
}
