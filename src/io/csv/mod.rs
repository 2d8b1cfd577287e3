//! The `csv` module.
