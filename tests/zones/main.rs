//! Management zones.

#![cfg(feature = "zones")]

#[cfg(feature = "csv")]
mod farms;
mod search;
