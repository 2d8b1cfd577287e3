//! Layers on a grid, held in memory.

use ndarray::{Array2, ArrayView2, Axis};

use super::geo::Cells;
use super::{Grid, Layout, Survey, owned_names, require_distinct};
use crate::error::{Error, Result};
use crate::input::{as_rows, check_length};

/// Named layers on one grid, as a [`Survey`]. NaN is no data.
#[derive(Clone, Debug)]
pub struct Cube {
    grid: Grid,
    names: Vec<String>,
    values: Cells,
}

impl Cube {
    /// Lays `values`, cells by layers, on `grid`.
    ///
    /// # Errors
    /// If the grid is empty or past its limits, or there is not one row a cell and one name a layer.
    pub fn new(
        grid: Grid,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        values: Array2<f32>,
    ) -> Result<Self> {
        grid.check_cells(values.nrows())?;
        let names = owned_names(names);
        check_length("layer names", values.ncols(), names.len())?;
        require_distinct(&names)?;
        if names.is_empty() {
            return Err(Error::setting("names", "is empty; give at least one layer"));
        }
        let values = values.into_iter().collect();
        Ok(Self { grid, names, values: Cells::Given(values) })
    }

    /// The cube whose values, cells by layers, `fill` writes.
    #[cfg(feature = "geotiff")]
    pub(crate) fn filled(
        grid: &Grid,
        names: &[String],
        fill: impl FnOnce(&mut [f32]) -> Result<()>,
    ) -> Result<Self> {
        let values = Cells::filled(grid.len() * names.len(), fill)?;
        Ok(Self { grid: grid.clone(), names: names.into(), values })
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The values, cells by layers.
    pub fn values(&self) -> ArrayView2<'_, f32> {
        as_rows(self.values.as_slice(), self.names.len())
    }
}

impl Survey for Cube {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn layout(&self) -> Layout<'_> {
        Layout::Grid(&self.grid)
    }

    fn read(&self, visit: &mut dyn FnMut(ArrayView2<'_, f32>) -> Result<()>) -> Result<()> {
        let cells = self.grid.lines_per_chunk(self.names.len()) * self.grid.width;
        self.values().axis_chunks_iter(Axis(0), cells).try_for_each(visit)
    }
}
