//! NumPy's `.npy` files.

use std::fs::File;
use std::path::Path;

use ndarray::Array2;
use ndarray_npy::{ReadNpyError, ReadNpyExt, WritableElement, WriteNpyExt};

use crate::error::{Error, Result};
use crate::store::write_atomically;

/// Reads a two-dimensional array of `float32`, or of `float64` rounded to it, in either order.
///
/// # Errors
/// If the file cannot be read, is cut short, or holds another shape or type.
pub fn read_npy(path: impl AsRef<Path>) -> Result<Array2<f32>> {
    let path = path.as_ref();
    let open = || File::open(path).map_err(Error::io(path));
    let read = match Array2::<f32>::read_npy(open()?) {
        Err(ReadNpyError::WrongDescriptor(_)) => {
            Array2::<f64>::read_npy(open()?).map(|wide| wide.mapv(|value| value as f32))
        }
        read => read,
    };
    read.map_err(|error| Error::Format {
        path: path.into(),
        reason: format!(
            "{error}; expected a whole .npy file of rows by columns, float32 or float64"
        ),
    })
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
