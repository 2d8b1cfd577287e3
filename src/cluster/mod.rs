//! k-means, and the nearest-centroid kernel that all training and encoding runs on.
//!
//! Rows and centroids are flat slices, one after another.

mod kmeans;
mod nearest;
mod random;
mod seeding;
mod tiles;

pub(crate) use kmeans::{Means, kmeans, mean, refine};
pub(crate) use nearest::{nearest, nearest_loading};
pub(crate) use random::{Rng, rng, sample};
pub(crate) use seeding::seed_centroids;
pub(crate) use tiles::{Column, TILE, Tiles, fill_tile};
