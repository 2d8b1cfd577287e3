//! The only CPU-specific code.
//!
//! A kernel is written once, generic over [`Lanes`], and [`run`] compiles it for each back end.
//! That works by inlining: mark every function that is generic over `Lanes` `#[inline(always)]`,
//! and keep lane operations out of closures, which the compiler may leave out of line and so
//! without the back end's instructions.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod distance;
mod lanes;
mod portable;
mod prefetch;
mod runs;

pub use backend::Backend;
pub(crate) use backend::{Kernel, run};
pub(crate) use distance::{
    plain_squared_distance, squared_distance, squared_distances, squared_gap, squared_length,
};
pub(crate) use lanes::{BYTES, Bytes, FLOATS, Floats, Lanes, Line};
pub(crate) use portable::transpose;
pub(crate) use prefetch::prefetch;
pub(crate) use runs::Runs;
