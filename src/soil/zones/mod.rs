//! The `zones` module.
