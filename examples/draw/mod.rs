//! Maps and plots as PNG files, for the examples.

#![allow(dead_code, unused_imports, reason = "each example draws with a part of this")]

mod canvas;
mod colour;
mod frame;
mod map;
mod plot;

pub use colour::{Colour, HIT, LAND, QUERY, distinct, faded, similar};
pub use map::Map;
pub use plot::{Plot, Series, save_plots};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
