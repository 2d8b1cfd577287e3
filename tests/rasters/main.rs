//! Places, areas and GeoTIFF files.
#![cfg(feature = "geotiff")]

mod alignment;
mod gdal;
mod geo;
mod real;
mod refusals;
mod writing;

use std::path::PathBuf;

use quickcheck::{Gen, QuickCheck, Testable};
use soil_pq::io::StackBuilder;
use soil_pq::soil::{Crs, Cube, Grid, Place, Raster};
use tempfile::TempDir;

fn check(property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(30, 5)).tests(200).quickcheck(property);
}

/// Square cells in degrees.
fn grid(width: usize, height: usize, west: f64, north: f64, cell: f64) -> Grid {
    Grid { width, height, origin: Place::new(west, north), cell: [cell; 2], crs: Crs::WGS84 }
}

/// Values that can be compared, with `None` for NaN.
fn known<'a>(values: impl IntoIterator<Item = &'a f32>) -> Vec<Option<f32>> {
    values.into_iter().map(|&value| (!value.is_nan()).then_some(value)).collect()
}

/// A temporary folder of layers.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes the layer whose cells have `value(column, line)`.
    fn layer(&self, name: &str, grid: &Grid, value: impl Fn(usize, usize) -> f32) -> PathBuf {
        let values = (0..grid.len()).map(|cell| value(cell % grid.width, cell / grid.width));
        Raster::new(grid.clone(), values.collect())
            .unwrap()
            .write_geotiff(self.path(name))
            .unwrap();
        self.path(name)
    }

    fn load(&self, builder: StackBuilder) -> Cube {
        builder.open([&self.0]).unwrap().load().unwrap()
    }

    fn refusal(&self, builder: StackBuilder) -> String {
        builder.open([&self.0]).and_then(|stack| stack.load()).unwrap_err().to_string()
    }
}
