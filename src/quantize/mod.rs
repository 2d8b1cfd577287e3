//! Quantizers: short codes that stand for rows.

mod basis;
mod codebook;
mod ivf;
mod ivf_builder;
mod kmeans;
mod pq;
mod quantizer;
mod rotation;
mod table;
mod tree;
mod tree_training;

pub use ivf::IvfPq;
pub use ivf_builder::IvfPqBuilder;
pub use kmeans::{KMeans, KMeansBuilder};
pub use pq::{ProductQuantizer, ProductQuantizerBuilder};
pub use quantizer::Quantizer;
pub use rotation::Rotation;
pub use table::DistanceTable;

pub(crate) use codebook::Codebook;
pub(crate) use ivf::{Model, Placement};
pub(crate) use ivf_builder::{Shape, shape_options};
pub(crate) use rotation::Components;
pub(crate) use tree::{PROBES, Tree};
