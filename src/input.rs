//! The checks that all rows and queries pass.

use ndarray::{ArrayView2, Axis, CowArray, Ix2};
use rayon::prelude::*;

use crate::error::{Error, Result};

/// The most columns that a row may have.
pub const MAX_COLUMNS: usize = 16_384;

/// The largest magnitude of a value. Squared distances then stay far below `f32::MAX`.
pub const MAX_VALUE: f32 = 1e15;

pub fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found > limit {
        return Err(Error::Limit { what, found: found as u64, limit: limit as u64 });
    }
    Ok(())
}

pub fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Length { what, expected, found }) }
}

pub fn check_columns(columns: usize) -> Result<()> {
    if columns == 0 {
        return Err(Error::Unsuitable {
            reason: "the rows have no columns; give at least one".into(),
        });
    }
    check_limit("columns", columns, MAX_COLUMNS)
}

/// Checks whole rows, the first of which has the number `first_row`.
pub fn check_values(values: &[f32], columns: usize, first_row: usize) -> Result<()> {
    let fine = |value: &f32| value.abs() <= MAX_VALUE;
    // Without an early exit, this loop is vectorised.
    if values.iter().fold(true, |all, value| all & fine(value)) {
        return Ok(());
    }
    let at = values.iter().take_while(|value| fine(value)).count();
    Err(Error::BadValue { row: first_row + at / columns, column: at % columns, value: values[at] })
}

pub fn check_query(query: &[f32], columns: usize) -> Result<()> {
    check_length("columns", columns, query.len())?;
    check_values(query, columns, 0)
}

/// Checks rows to learn from, on the caller's pool.
pub fn check_training(rows: ArrayView2<f32>) -> Result<()> {
    check_columns(rows.ncols())?;
    if rows.nrows() == 0 {
        return Err(Error::NoRows);
    }
    first_error(chunks(rows, cached_rows(rows.ncols())).map(|chunk| chunk.check()))
}

/// How many rows make a chunk that stays in the second-level cache.
pub fn cached_rows(columns: usize) -> usize {
    (32_768 / columns).next_multiple_of(64).max(64)
}

/// Consecutive rows of an array, copied only if they did not already lie one after another.
pub struct Contiguous<'a> {
    /// The number of the first row.
    pub first: usize,
    array: CowArray<'a, f32, Ix2>,
}

impl<'a> Contiguous<'a> {
    pub fn new(view: ArrayView2<'a, f32>, first: usize) -> Self {
        let array = match view.is_standard_layout() {
            true => view.into(),
            false => view.as_standard_layout().into_owned().into(),
        };
        Self { first, array }
    }

    pub fn values(&self) -> &[f32] {
        self.array.as_slice().expect("`new` made the layout standard")
    }

    pub fn check(&self) -> Result<()> {
        check_values(self.values(), self.array.ncols(), self.first)
    }
}

/// `rows` in chunks of `size`, on the caller's pool.
pub fn chunks(
    rows: ArrayView2<f32>,
    size: usize,
) -> impl IndexedParallelIterator<Item = Contiguous> {
    (0..rows.nrows()).into_par_iter().step_by(size).map(move |first| {
        let range = first..rows.nrows().min(first + size);
        Contiguous::new(rows.slice_axis_move(Axis(0), range.into()), first)
    })
}

/// The earliest error in order, which unlike the earliest in time is the same on every run.
pub fn first_error(results: impl ParallelIterator<Item = Result<()>>) -> Result<()> {
    results.find_first(Result::is_err).unwrap_or(Ok(()))
}

/// The rows at `picks`, one after another.
pub fn gather(rows: ArrayView2<f32>, picks: &[usize]) -> Vec<f32> {
    let mut values = vec![0.0; picks.len() * rows.ncols()];
    values.par_chunks_mut(rows.ncols()).zip(picks).with_min_len(1024).for_each(|(out, &pick)| {
        rows.row(pick).assign_to(out);
    });
    values
}

/// Whole rows as an array.
pub fn as_rows<T>(values: &[T], columns: usize) -> ArrayView2<'_, T> {
    ArrayView2::from_shape((values.len() / columns, columns), values).expect("whole rows")
}
