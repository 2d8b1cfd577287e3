//! The `predict` module.
