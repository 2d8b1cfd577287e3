//! Rows that arrive in chunks.

use ndarray::ArrayView2;

use crate::error::Result;

/// Rows that can be read more than once, a chunk at a time, so they need not fit in memory.
pub trait Source {
    /// Passes each chunk to `visit`, and stops at the first error.
    ///
    /// Every call must give the same rows in the same order. Chunks may have any number of rows.
    fn read(&self, visit: &mut dyn FnMut(Chunk<'_>) -> Result<()>) -> Result<()>;
}

/// Consecutive rows of a [`Source`].
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    /// The values, rows by columns.
    pub rows: ArrayView2<'a, f32>,
    /// One id a row. Without them a row's id is its number in the whole source.
    pub ids: Option<&'a [u64]>,
}

impl Source for ArrayView2<'_, f32> {
    fn read(&self, visit: &mut dyn FnMut(Chunk<'_>) -> Result<()>) -> Result<()> {
        visit(Chunk { rows: self.view(), ids: None })
    }
}
