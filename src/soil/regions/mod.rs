//! Regional analogs: the windows whose mix of soil classes is most like that of an area.
//!
//! A search screens windows a quarter of their size apart, then slides the most promising ones
//! cell by cell to where they match best.

mod lattice;
mod screen;
mod search;
mod signature;
mod slide;

pub use search::{Region, RegionSearch};
