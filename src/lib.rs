#![doc = include_str!("../README.md")]

mod bits;
mod cluster;
mod error;
mod grouping;
mod hit;
mod index;
mod input;
pub mod io;
mod progress;
mod quantize;
mod simd;
pub mod soil;
mod source;
mod store;
#[cfg(test)]
mod testing;

pub use ndarray;

pub use error::{Error, Result};
pub use hit::Hit;
pub use index::{Distances, Index, IndexBuilder, Metric, Search};
pub use progress::Progress;
pub use quantize::{
    DistanceTable, IvfPq, IvfPqBuilder, KMeans, KMeansBuilder, ProductQuantizer,
    ProductQuantizerBuilder, Quantizer, Rotation,
};
pub use simd::Backend;
pub use source::{Chunk, Source};

/// Runs the code in the manual as tests.
#[cfg(all(doctest, feature = "csv", feature = "geotiff", feature = "predict", feature = "zones"))]
#[doc = concat!(
    include_str!("../docs/analogs.md"),
    include_str!("../docs/classes.md"),
    include_str!("../docs/index.md"),
    include_str!("../docs/input.md"),
    include_str!("../docs/prediction.md"),
    include_str!("../docs/rasters.md"),
    include_str!("../docs/recipes.md"),
    include_str!("../docs/regions.md"),
    include_str!("../docs/scale.md"),
    include_str!("../docs/zones.md"),
)]
struct Manual;
