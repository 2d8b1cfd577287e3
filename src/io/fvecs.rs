//! The `.fvecs` files of vector search benchmarks.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use ndarray::Array2;

use crate::error::{Error, Result};
use crate::input::check_columns;

/// Reads rows that are each a little-endian `i32` length and then that many `f32`s.
///
/// # Errors
/// If the file cannot be read, is empty or cut short, or its rows differ in length.
pub fn read_fvecs(path: impl AsRef<Path>) -> Result<Array2<f32>> {
    let path = path.as_ref();
    let (failed, refuse) =
        (Error::io(path), |reason| Err(Error::Format { path: path.into(), reason }));
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len() as usize;
    if size < 8 {
        return refuse(format!("{size} bytes are too few for an .fvecs file"));
    }
    let mut reader = BufReader::with_capacity(1 << 20, file);
    let mut length = [0; 4];
    reader.read_exact(&mut length).map_err(failed)?;
    let columns = u32::from_le_bytes(length) as usize;
    if check_columns(columns).is_err() || !size.is_multiple_of(4 + 4 * columns) {
        return refuse(format!(
            "{size} bytes are not whole rows of {columns} values; it is cut short or not an .fvecs file"
        ));
    }

    let mut values = vec![0.0; size / (4 + 4 * columns) * columns];
    for (number, row) in values.chunks_mut(columns).enumerate() {
        if number > 0 {
            reader.read_exact(&mut length).map_err(failed)?;
        }
        let found = u32::from_le_bytes(length);
        if found as usize != columns {
            return refuse(format!("row {number} has {found} values, but row 0 has {columns}"));
        }
        reader.read_exact(bytemuck::cast_slice_mut(row)).map_err(failed)?;
    }
    Ok(Array2::from_shape_vec((values.len() / columns, columns), values).expect("whole rows"))
}
