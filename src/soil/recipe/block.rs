//! Rows on their way through a recipe: pieces of a survey, and blocks of them laid out by column.

use std::ops::Range;

use ndarray::Axis;

use super::step::Step;
use crate::error::Result;
use crate::input::check_length;
use crate::soil::Survey;

/// Rows in a [`Block`]: enough for long vector loops, few enough to stay in cache, and no power
/// of two, which would put all columns in the same few cache sets.
pub const BLOCK: usize = 240;

/// Values in a [`Piece`], at most. This bounds the memory that a pass needs.
const PIECE: usize = 1 << 21;

/// Consecutive raw rows of a survey, with a recipe's columns.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    /// The number of the first row.
    pub first: usize,
    pub width: usize,
    pub values: &'a [f32],
}

impl<'a> Piece<'a> {
    /// Reads the given `columns` of `survey`.
    pub fn read(
        survey: &dyn Survey,
        columns: &[usize],
        visit: &mut dyn FnMut(Piece<'_>) -> Result<()>,
    ) -> Result<()> {
        let (width, all) = (columns.len(), survey.names().len());
        let whole = columns.iter().copied().eq(0..all);
        let (mut first, mut copy) = (0, Vec::new());
        survey.read(&mut |chunk| {
            check_length("columns", all, chunk.ncols())?;
            for rows in chunk.axis_chunks_iter(Axis(0), (PIECE / width).max(1)) {
                let values = rows.to_slice().filter(|_| whole).unwrap_or_else(|| {
                    copy.clear();
                    for row in rows.rows() {
                        copy.extend(columns.iter().map(|&column| row[column]));
                    }
                    &copy
                });
                visit(Piece { first, width, values })?;
                first += rows.nrows();
            }
            Ok(())
        })
    }

    pub fn numbers(&self) -> Range<usize> {
        self.first..self.first + self.values.len() / self.width
    }

    #[inline]
    pub fn row(&self, number: usize) -> &'a [f32] {
        &self.values[(number - self.first) * self.width..][..self.width]
    }
}

/// A few rows, column after column, so that each step runs over a slice.
#[derive(Default)]
pub struct Block {
    rows: usize,
    values: Vec<f32>,
    /// Each row's mean logarithm, group after group.
    levels: Vec<f32>,
}

impl Block {
    /// Takes the rows with these `numbers`, of which there is at least one.
    pub fn gather(&mut self, piece: Piece<'_>, numbers: &[u64]) {
        self.rows = numbers.len();
        self.values.resize(self.rows * piece.width, 0.0);
        for (at, &number) in numbers.iter().enumerate() {
            let cells = self.values.chunks_exact_mut(numbers.len()).zip(piece.row(number as usize));
            cells.for_each(|(column, &value)| column[at] = value);
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.rows)
    }

    /// Applies the transforms, then centres each log-ratio group. `sizes` counts their columns.
    pub fn transform(&mut self, steps: &[Step], sizes: &[usize]) {
        let rows = self.rows;
        let mut sums = vec![0.0; sizes.len() * rows];
        for (step, column) in steps.iter().zip(self.values.chunks_exact_mut(rows)) {
            step.transform(column);
            if let Some(group) = step.group {
                let share = (sizes[group] as f64).recip();
                let pairs = sums[group * rows..].iter_mut().zip(column);
                pairs.for_each(|(sum, value)| *sum += f64::from(*value) * share);
            }
        }
        self.levels.clear();
        self.levels.extend(sums.iter().map(|&sum| sum as f32));
        for (step, column) in steps.iter().zip(self.values.chunks_exact_mut(rows)) {
            if let Some(group) = step.group {
                let pairs = column.iter_mut().zip(&self.levels[group * rows..]);
                pairs.for_each(|(value, level)| *value -= level);
            }
        }
    }

    pub fn scale(&mut self, steps: &[Step]) {
        let columns = self.values.chunks_exact_mut(self.rows);
        steps.iter().zip(columns).for_each(|(step, column)| step.scale(column));
    }

    /// Writes the values, row after row.
    pub fn scatter_values(&self, out: &mut [f32]) {
        transpose(&self.values, self.rows, out);
    }

    /// Writes the levels, row after row.
    pub fn scatter_levels(&self, out: &mut [f32]) {
        transpose(&self.levels, self.rows, out);
    }
}

fn transpose(columns: &[f32], rows: usize, out: &mut [f32]) {
    let width = columns.len() / rows;
    for (at, column) in columns.chunks_exact(rows).enumerate() {
        out.chunks_exact_mut(width).zip(column).for_each(|(row, &value)| row[at] = value);
    }
}
