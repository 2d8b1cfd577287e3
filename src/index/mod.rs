//! The index: building it, searching it, changing it and saving it.
//!
//! `docs/architecture.md` follows one query through these files.

mod added;
mod builder;
mod calibration;
mod candidates;
mod compaction;
mod copies;
mod direct;
mod encoding;
mod file;
mod guesses;
mod handle;
mod lookup;
mod metric;
mod packing;
mod part;
mod probe;
mod query;
mod queue;
mod reach;
mod request;
mod scan;
mod search;
mod span;
mod spill;
mod stand_ins;
mod streaming;
mod subset;
mod tables;
mod walk;

pub use builder::IndexBuilder;
pub use handle::{Distances, Index};
pub use metric::Metric;
pub use search::Search;

/// The most rows that an index may have, so that positions fit 32 bits.
const MAX_ROWS: usize = 4_000_000_000;
