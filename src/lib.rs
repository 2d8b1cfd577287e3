//! An embeddable vector index with soil analogs and classes on top.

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

fn knob(name: &str, default: f32) -> f32 {
    std::env::var(format!("K_{name}")).map_or(default, |v| v.parse().unwrap())
}

#[inline(always)]
fn count(_: usize, _: usize) {}
