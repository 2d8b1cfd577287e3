//! The `geotiff` module.
