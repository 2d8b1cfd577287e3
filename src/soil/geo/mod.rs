//! Places, grids, areas and the distances between them.

mod area;
mod crs;
mod disc;
mod grid;
mod layout;
mod outline;
mod raster;

pub use area::Area;
#[cfg(feature = "geotiff")]
pub(crate) use crs::Definition;
use crs::EARTH_RADIUS_KM;
pub use crs::{Crs, Place};
pub(crate) use disc::Disc;
pub use grid::Grid;
pub use layout::Layout;
pub(crate) use layout::Locations;
pub(super) use raster::Cells;
pub use raster::Raster;
