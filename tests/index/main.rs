//! The index and the quantizers, as a user of the crate meets them.

mod bad_input;
mod copies;
mod damage;
mod foreign;
mod quantizers;
mod real;
mod recall;
mod saving;
mod scale;
mod search;
#[path = "../support/mod.rs"]
mod support;
mod updates;
