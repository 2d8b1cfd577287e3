//! Regional analogs: the windows whose mix of soil classes is most like that of an area.
//!
//! A search screens windows a quarter of their size apart, then slides the most promising ones
//! cell by cell to where they match best. Where the screening cannot rule out an exact copy of the
//! area's mix, every position is tried.

mod choose;
mod lattice;
mod screen;
mod search;
mod signature;
mod slide;

pub use search::{Region, RegionSearch};
