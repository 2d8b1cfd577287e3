//! The atlas as a survey, in original units.

use nalgebra::Dyn;
use ndarray::ArrayView2;

use super::Atlas;
use super::spread::Turn;
use crate::error::Result;
use crate::input::as_rows;
use crate::simd;
use crate::soil::{Layout, Survey};

impl Survey for Atlas {
    fn names(&self) -> &[String] {
        self.recipe.names()
    }

    fn layout(&self) -> Layout<'_> {
        self.sites.layout()
    }

    fn read(&self, visit: &mut dyn FnMut(ArrayView2<'_, f32>) -> Result<()>) -> Result<()> {
        self.labels.verify()?; // `label` has no way to fail.
        let (rows, columns, (vectors, _)) =
            (self.sites.len(), self.recipe.columns(), self.stored()?);
        let lines = self.layout().grid().map(|grid| grid.lines_per_chunk(columns) * grid.width);
        let step = lines.unwrap_or(((1 << 20) / columns).max(1));
        let restore = |Turn { row, position, later }, out: &mut [f32]| {
            simd::prefetch(vectors.address(later * columns), size_of_val(out));
            out.copy_from_slice(vectors.get(position * columns..(position + 1) * columns)?);
            self.restore(row as u64, out)
        };
        let (mut chunk, mut before) = (Vec::new(), 0);
        for first in (0..rows).step_by(step) {
            chunk.resize(step.min(rows - first) * columns, 0.0);
            before = self.spread((first, before), &mut chunk, Dyn(columns), 2048, restore)?;
            visit(as_rows(&chunk, columns))?;
        }
        Ok(())
    }

    fn label(&self, row: usize) -> Option<&str> {
        self.labels.get(row).ok()?
    }
}
