//! Gridded values held in memory.

use super::{Grid, Place};
use crate::error::Result;
use crate::store::{Array, SlabMut};

/// The values of a raster or cube.
#[derive(Clone, Debug)]
pub enum Cells {
    Given(Vec<f32>),
    /// On huge pages, which the system hands out many times faster.
    Filled(Array<f32>),
}

impl Cells {
    pub fn filled(len: usize, fill: impl FnOnce(&mut [f32]) -> Result<()>) -> Result<Self> {
        let mut values = SlabMut::zeroed(len)?;
        fill(&mut values)?;
        Ok(Self::Filled(values.freeze()?.checked()?))
    }

    pub fn as_slice(&self) -> &[f32] {
        match self {
            Self::Given(values) => values,
            Self::Filled(values) => values,
        }
    }
}

/// One value for each cell of a grid. NaN is no data.
#[derive(Clone, Debug)]
pub struct Raster {
    grid: Grid,
    values: Cells,
}

impl Raster {
    /// Lays `values` on `grid`, line by line from the north-west.
    ///
    /// # Errors
    /// If the grid is empty or past its limits, or there is not one value a cell.
    pub fn new(grid: Grid, values: Vec<f32>) -> Result<Self> {
        grid.check_cells(values.len())?;
        Ok(Self { grid, values: Cells::Given(values) })
    }

    /// The raster whose cells `fill` writes.
    pub(crate) fn filled(grid: &Grid, fill: impl FnOnce(&mut [f32]) -> Result<()>) -> Result<Self> {
        Ok(Self { grid: grid.clone(), values: Cells::filled(grid.len(), fill)? })
    }

    /// The grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The value of each cell.
    pub fn values(&self) -> &[f32] {
        self.values.as_slice()
    }

    /// The value of the cell that holds `place`, unless it is off the grid or has no data.
    pub fn at(&self, place: Place) -> Option<f32> {
        Some(self.values()[self.grid.cell_at(place)?]).filter(|value| !value.is_nan())
    }
}
