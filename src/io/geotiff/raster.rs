//! Single rasters, read and written whole.

use std::path::Path;

use super::decoder::refused;
use super::{GeoTiffWriter, Stack, StackBuilder};
use crate::error::Result;
use crate::soil::{Grid, Raster};

impl Raster {
    /// Reads a GeoTIFF of one band, on its own grid, at four bytes a cell.
    ///
    /// # Errors
    /// As [`StackBuilder::open`] and [`Stack::load`], and if the file has several bands.
    pub fn read_geotiff(path: impl AsRef<Path>) -> Result<Self> {
        read(Stack::builder(), path.as_ref())
    }

    /// As [`read_geotiff`](Self::read_geotiff), but each cell of `grid` takes the mean under it.
    ///
    /// # Errors
    /// As [`read_geotiff`](Self::read_geotiff), and if the file is in another system or off the grid.
    pub fn read_values(path: impl AsRef<Path>, grid: &Grid) -> Result<Self> {
        read(Stack::builder().onto(grid), path.as_ref())
    }

    /// As [`read_values`](Self::read_values), but each cell takes the class with the most area.
    ///
    /// # Errors
    /// As [`read_geotiff`](Self::read_geotiff), and if the file is in another system or off the grid.
    pub fn read_classes(path: impl AsRef<Path>, grid: &Grid) -> Result<Self> {
        read(Stack::builder().onto(grid).classes(["*"]), path.as_ref())
    }

    /// Replaces `path` atomically with a GeoTIFF of 32-bit floats, whose nodata value is NaN.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write_geotiff(&self, path: impl AsRef<Path>) -> Result<()> {
        GeoTiffWriter::builder().write(path, self.grid(), |push| push(self.values()))
    }
}

fn read(builder: StackBuilder, path: &Path) -> Result<Raster> {
    let stack = builder.open([path])?;
    if stack.names.len() > 1 {
        let reason = "it has several bands; pick one with `gdal_translate -b 1 IN OUT.tif`";
        return Err(refused(path, reason));
    }
    Raster::filled(&stack.grid, |cells| stack.fill(cells))
}
