//! The `regions` module.
