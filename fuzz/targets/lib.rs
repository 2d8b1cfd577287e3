//! What the fuzz targets share. Each passes if it neither panics, hangs nor allocates without bound.

use std::io::Write;

use tempfile::NamedTempFile;

/// A temporary file that holds `bytes`.
pub fn file_of(bytes: &[u8], suffix: &str) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(suffix).unwrap();
    file.write_all(bytes).unwrap();
    file
}
