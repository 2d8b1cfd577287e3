//! NumPy's `.npy` files.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use ndarray::Array2;
use ndarray_npy::npy::header::Header;
use ndarray_npy::{ReadNpyExt, WritableElement, WriteNpyExt};

use crate::error::{Error, Result};
use crate::store::write_atomically;

/// Reads a two-dimensional array of `float32`, or of `float64` rounded to it, in either order.
///
/// # Errors
/// If the file cannot be read, is cut short, or holds another shape or type.
pub fn read_npy(path: impl AsRef<Path>) -> Result<Array2<f32>> {
    let path = path.as_ref();
    let refuse = |cause: &dyn std::fmt::Display| {
        let reason =
            format!("{cause}; expected a whole .npy file of rows by columns, float32 or float64");
        Error::Format { path: path.into(), reason }
    };
    let mut file = File::open(path).map_err(Error::io(path))?;
    let size = file.metadata().map_err(Error::io(path))?.len();
    // The library would allocate whatever the file claims, for its header and then for its values.
    let mut start = [0; 12];
    if file.read_exact(&mut start).is_err() || start[6] > 1 && start[10..] != [0, 0] {
        return Err(refuse(&"the header is cut short or over 64 KiB"));
    }
    file.rewind().map_err(Error::io(path))?;
    let Header { shape, type_descriptor, .. } =
        Header::from_reader(&mut file).map_err(|error| refuse(&error))?;
    if shape.iter().fold(1, |bytes: u64, &len| bytes.saturating_mul(len as u64)) > size {
        return Err(refuse(&format_args!("{size} bytes cannot hold the shape {shape:?}")));
    }
    file.rewind().map_err(Error::io(path))?;
    let read = match type_descriptor.as_string().is_some_and(|name| name.ends_with("f8")) {
        true => Array2::<f64>::read_npy(file).map(|wide| wide.mapv(|value| value as f32)),
        false => Array2::read_npy(file),
    };
    read.map_err(|error| refuse(&error))
}

/// Writes an array for NumPy to load, replacing any file there all at once.
///
/// # Errors
/// If the file cannot be written.
pub fn write_npy<T: WritableElement>(
    path: impl AsRef<Path>,
    array: ndarray::ArrayView2<T>,
) -> Result<()> {
    let path = path.as_ref();
    write_atomically(path, |file| {
        array
            .write_npy(std::io::BufWriter::new(file))
            .map_err(|error| Error::io(path)(std::io::Error::other(error)))
    })
}
