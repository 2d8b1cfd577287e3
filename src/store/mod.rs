//! The file container: named sections of plain data, checksummed in chunks, owned or mapped.
//!
//! `docs/format.md` gives the layout.

mod atomic;
mod bytes;
mod layout;
mod reader;
mod slab;
mod spool;
mod writer;

pub(crate) use atomic::write_atomically;
pub use layout::FORMAT_VERSION;
pub(crate) use reader::Reader;
pub(crate) use slab::{Array, Slab, SlabMut, partition_point};
pub(crate) use spool::Spool;
pub(crate) use writer::Writer;

#[cfg(target_endian = "big")]
compile_error!("soil-pq casts little-endian files in place, so it needs a little-endian target");
