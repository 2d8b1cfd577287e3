//! Means over square windows of a grid that arrives line by line.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;

use crate::soil::{Grid, PreparedRows};

/// The usable cells of one line of the grid.
#[derive(Default)]
struct Line {
    xs: Vec<usize>,
    values: Vec<f32>,
}

/// The lines that windows still need.
///
/// Each mean is summed afresh in one order, so it does not depend on how lines arrive.
pub struct Windows<'a> {
    grid: &'a Grid,
    /// Odd and ascending.
    sizes: &'a [usize],
    columns: usize,
    lines: VecDeque<Line>,
    /// The number of the first of `lines`.
    first: usize,
    /// The first line that has not been handed out.
    next: usize,
}

impl<'a> Windows<'a> {
    pub fn new(grid: &'a Grid, sizes: &'a [usize], columns: usize) -> Self {
        Self { grid, sizes, columns, lines: VecDeque::new(), first: 0, next: 0 }
    }

    /// Takes the usable `rows` among the next cells, up to cell `end`.
    ///
    /// Returns the `wanted` cells whose windows are now whole: their numbers, and for each its
    /// own values followed by their means at each size.
    pub fn push(
        &mut self,
        rows: &PreparedRows,
        end: usize,
        wanted: &(dyn Fn(usize) -> bool + Sync),
    ) -> (Vec<u64>, Vec<f32>) {
        let width = self.grid.width;
        self.lines.resize_with(end.div_ceil(width) - self.first, Line::default);
        let mut values = rows.values.as_slice().expect("prepared rows are contiguous");
        let mut numbers = &rows.numbers[..];
        while let Some(&number) = numbers.first() {
            let y = number as usize / width;
            let cells = numbers.partition_point(|&number| (number as usize) < (y + 1) * width);
            let line = &mut self.lines[y - self.first];
            line.xs.extend(numbers[..cells].iter().map(|&number| number as usize - y * width));
            line.values.extend(&values[..cells * self.columns]);
            (numbers, values) = (&numbers[cells..], &values[cells * self.columns..]);
        }

        let reach = self.sizes.last().map_or(0, |size| size / 2);
        let ready =
            if end >= self.grid.len() { end / width } else { (end / width).saturating_sub(reach) };
        let lines = (self.next..ready)
            .into_par_iter()
            .map_init(Vec::new, |sums, y| self.line(y, wanted, sums));
        let (numbers, values): (Vec<_>, Vec<_>) = lines.unzip();
        self.next = ready;
        let unneeded = ready.saturating_sub(reach).saturating_sub(self.first);
        self.lines.drain(..unneeded);
        self.first += unneeded;
        (numbers.concat(), values.concat())
    }

    /// The cells that have been handed out, wanted or not.
    pub fn cells_done(&self) -> usize {
        self.next * self.grid.width
    }

    fn line(
        &self,
        y: usize,
        wanted: &dyn Fn(usize) -> bool,
        sums: &mut Vec<f32>,
    ) -> (Vec<u64>, Vec<f32>) {
        let (columns, start) = (self.columns, y * self.grid.width);
        let line = &self.lines[y - self.first];
        let cells = line.xs.iter().copied().zip(line.values.chunks_exact(columns));
        let cells: Vec<_> = cells.filter(|&(x, _)| wanted(start + x)).collect();
        if cells.is_empty() {
            return Default::default();
        }
        let stride = columns * (1 + self.sizes.len());
        let mut out = vec![0.0; cells.len() * stride];
        out.chunks_exact_mut(stride)
            .zip(&cells)
            .for_each(|(row, (_, own))| row[..columns].copy_from_slice(own));

        // For each x, the sums down the window's lines, then their count. Each size adds lines.
        sums.clear();
        sums.resize(self.grid.width * (columns + 1), 0.0);
        let (mut summed, mut total) = (y..y, vec![0.0; columns + 1]);
        for (window, size) in (1..).zip(self.sizes) {
            let reach = size / 2;
            let lines = y.saturating_sub(reach)..(y + reach + 1).min(self.first + self.lines.len());
            lines.clone().filter(|y| !summed.contains(y)).for_each(|y| self.add_line(y, sums));
            summed = lines;
            for (row, &(x, _)) in out.chunks_exact_mut(stride).zip(&cells) {
                total.fill(0.0);
                for xs in self.spans(x, reach) {
                    let parts = sums[xs.start * (columns + 1)..xs.end * (columns + 1)]
                        .chunks_exact(columns + 1);
                    parts.for_each(|part| add(&mut total, part));
                }
                let means = row[window * columns..][..columns].iter_mut().zip(&total);
                means.for_each(|(mean, sum)| *mean = sum / total[columns]);
            }
        }
        (cells.iter().map(|&(x, _)| (start + x) as u64).collect(), out)
    }

    fn add_line(&self, y: usize, sums: &mut [f32]) {
        let (line, columns) = (&self.lines[y - self.first], self.columns);
        for (&x, values) in line.xs.iter().zip(line.values.chunks_exact(columns)) {
            let sums = &mut sums[x * (columns + 1)..][..columns + 1];
            add(sums, values);
            sums[columns] += 1.0;
        }
    }

    /// The xs within `reach` of `x`. On a grid round the globe, some may lie across its seam.
    fn spans(&self, x: usize, reach: usize) -> [Range<usize>; 2] {
        let width = self.grid.width;
        let inside = x.saturating_sub(reach)..width.min(x + reach + 1);
        let across = match () {
            () if inside.len() > 2 * reach || !self.grid.wraps() => 0..0,
            () if x < reach => (width + x).saturating_sub(reach).max(inside.end)..width,
            () => 0..(x + reach + 1 - width).min(inside.start),
        };
        [inside, across]
    }
}

fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::soil::{Crs, Place};
    use crate::testing::{check, whole_numbers};

    #[test]
    fn means_match_a_plain_loop_however_cells_arrive() {
        fn property(seed: u64, width: u8, height: u8, step: u8, wraps: bool) -> bool {
            let (width, height) = (1 + usize::from(width) % 12, 1 + usize::from(height) % 12);
            let cell = [if wraps { 360.0 / width as f64 } else { 1.0 }, 1.0];
            let grid = Grid { width, height, origin: Place::new(0.0, 20.0), cell, crs: Crs::WGS84 };
            let values = whole_numbers(seed, grid.len());
            let usable = |cell: &usize| values[*cell] < 3.0;

            let (mut windows, mut found) = (Windows::new(&grid, &[3, 7], 1), Vec::new());
            let step = 1 + usize::from(step) % 40;
            for start in (0..grid.len()).step_by(step) {
                let end = grid.len().min(start + step);
                let cells: Vec<_> = (start..end).filter(usable).collect();
                let rows = PreparedRows {
                    values: Array2::from_shape_fn((cells.len(), 1), |(at, _)| values[cells[at]]),
                    levels: Array2::zeros((cells.len(), 0)),
                    numbers: cells.iter().map(|&cell| cell as u64).collect(),
                };
                found.extend(windows.push(&rows, end, &|_| true).1);
            }

            let mean = |cell: usize, reach: usize| {
                let is_near = |other: &usize| {
                    let across = (other % width).abs_diff(cell % width);
                    let across = if wraps { across.min(width - across) } else { across };
                    across.max((other / width).abs_diff(cell / width)) <= reach
                };
                let near = || (0..grid.len()).filter(usable).filter(is_near);
                near().map(|other| values[other]).sum::<f32>() / near().count() as f32
            };
            let expected = (0..grid.len())
                .filter(usable)
                .flat_map(|cell| [0, 1, 3].map(|reach| mean(cell, reach)));
            expected.eq(found)
        }
        check(property as fn(u64, u8, u8, u8, bool) -> bool);
    }
}
