//! GeoTIFF files: stacks of layers read in chunks, single rasters, and a writer.

mod align;
mod blocks;
mod decoder;
mod georeference;
mod image;
mod lines;
mod metadata;
#[cfg(feature = "predict")]
mod prediction;
mod raster;
mod resample;
mod select;
mod stack;
mod writer;

pub use select::StackBuilder;
pub use stack::Stack;
pub use writer::{GeoTiffSample, GeoTiffWriter};
