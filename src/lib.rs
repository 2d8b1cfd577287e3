//! An embeddable vector index with soil analogs and classes on top.

mod cluster;
mod error;
pub mod io;
mod progress;
mod simd;
pub mod soil;
mod source;
mod store;
#[cfg(test)]
mod testing;

pub use ndarray;

pub use error::{Error, Result};
pub use progress::Progress;
pub use simd::Backend;
pub use source::{Chunk, Source};
