//! An embeddable vector index with soil analogs and classes on top.

mod error;
pub mod io;
mod progress;
pub mod soil;
mod source;
mod store;

pub use ndarray;

pub use error::{Error, Result};
pub use progress::Progress;
pub use source::{Chunk, Source};
