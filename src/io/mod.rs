//! Files that people have, read into arrays, tables and rasters.

#[cfg(feature = "csv")]
mod csv;
mod fvecs;
#[cfg(feature = "geotiff")]
mod geotiff;
#[cfg(feature = "npy")]
mod npy;

#[cfg(feature = "csv")]
pub use self::csv::CsvReader;
pub use fvecs::read_fvecs;
#[cfg(feature = "geotiff")]
pub use geotiff::{GeoTiffSample, GeoTiffWriter, Stack, StackBuilder};
#[cfg(feature = "npy")]
pub use npy::read_npy;
