#![doc = include_str!("../README.md")]

mod cluster;
mod error;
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
#[cfg(doctest)]
#[doc = concat!(include_str!("../docs/index.md"), include_str!("../docs/scale.md"))]
struct Manual;
