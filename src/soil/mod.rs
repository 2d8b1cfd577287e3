//! Soil on top of the index: tables, recipes, places, analogs, classes, zones and prediction.

mod atlas;
mod geo;
#[cfg(feature = "predict")]
mod predict;
mod recipe;
mod regions;
mod survey;
mod sweep;
mod table;
mod taxonomy;
#[cfg(feature = "zones")]
mod zones;

pub use atlas::*;
pub use geo::*;
#[cfg(feature = "predict")]
pub use predict::*;
pub use recipe::*;
pub use regions::*;
pub use survey::*;
pub use sweep::*;
pub use table::*;
pub use taxonomy::*;
#[cfg(feature = "zones")]
pub use zones::*;
