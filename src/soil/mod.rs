//! Soil on top of the index.
//!
//! A [`Survey`] is raw data: a [`Table`], a [`Cube`], or a stack of files. A [`Recipe`] prepares its
//! rows. An [`Atlas`] then finds analogs, and a [`Taxonomy`] derives classes and finds regions.

mod atlas;
mod choice;
mod cube;
mod geo;
mod names;
#[cfg(feature = "predict")]
pub mod predict;
mod recipe;
mod regions;
mod survey;
pub mod sweep;
mod table;
mod taxonomy;
#[cfg(feature = "zones")]
pub mod zones;

pub use atlas::{Analog, AnalogSearch, Analogs, Atlas, AtlasBuilder, Query};
pub use cube::Cube;
pub use geo::{Area, Crs, Grid, Layout, Place, Raster};
pub use recipe::{
    Dropped, Loss, Prepared, PreparedRows, Preset, Recipe, RecipeBuilder, Report, Scale, Transform,
};
pub use regions::{Region, RegionSearch};
pub use survey::{Assay, Survey};
pub use table::{Censored, Table, TextColumn};
pub use taxonomy::{Classified, Hemispheres, NO_CLASS, SoilClass, Taxonomy, TaxonomyBuilder};

#[cfg(feature = "geotiff")]
pub(crate) use geo::Definition;
pub(crate) use geo::{Disc, Locations};
pub(crate) use names::{find_column, find_columns, name_words, owned_names, require_distinct};
#[cfg(feature = "csv")]
pub(crate) use table::Lab;
