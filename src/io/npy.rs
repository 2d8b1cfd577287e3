//! NumPy's `.npy` files. The crates that read them need a C compiler, through their Python parser.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ndarray::{Array2, ShapeBuilder};

use crate::error::{Error, Result};

/// Reads a two-dimensional array of `float32`, or of `float64` rounded to it, in C or Fortran order.
///
/// # Errors
/// If the file cannot be read, is cut short, or holds another shape or type.
pub fn read_npy(path: impl AsRef<Path>) -> Result<Array2<f32>> {
    let path = path.as_ref();
    let (failed, refuse) = (Error::io(path), |reason| Error::Format { path: path.into(), reason });
    let mut file = File::open(path).map_err(failed)?;
    let mut start = Vec::new();
    (&mut file).take(1 << 16).read_to_end(&mut start).map_err(failed)?;
    let (header, first_values) =
        split(&start).ok_or_else(|| refuse("not a whole .npy file".into()))?;
    let Header { rows, columns, width, fortran } = Header::parse(header).ok_or_else(|| {
        refuse(format!(
            "it holds {}; save rows by columns of float32 or float64",
            header.trim().replace(char::is_control, " ")
        ))
    })?;

    let size = file
        .metadata()
        .map_err(failed)?
        .len()
        .saturating_sub((start.len() - first_values.len()) as u64);
    if rows.checked_mul(columns).and_then(|values| values.checked_mul(width))
        != usize::try_from(size).ok()
    {
        return Err(refuse(format!(
            "{size} bytes of values are not {rows} rows of {columns}; is it cut short?"
        )));
    }
    let (mut values, mut bytes) = (vec![0.0; rows * columns], first_values.chain(file));
    if width == 4 {
        bytes.read_exact(bytemuck::cast_slice_mut(&mut values)).map_err(failed)?;
    } else {
        for values in values.chunks_mut(8192) {
            let wide = &mut [0.0_f64; 8192][..values.len()];
            bytes.read_exact(bytemuck::cast_slice_mut(wide)).map_err(failed)?;
            values.iter_mut().zip(wide).for_each(|(value, wide)| *value = *wide as f32);
        }
    }
    Array2::from_shape_vec((rows, columns).set_f(fortran), values)
        .map_err(|error| refuse(error.to_string()))
}

/// The header's text, and the bytes after it.
fn split(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (len, rest) = match *bytes.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, ref rest @ ..] | [2 | 3, _, a, b, 0, 0, ref rest @ ..] => {
            (u16::from_le_bytes([a, b]), rest)
        }
        _ => return None,
    };
    let (header, values) = rest.split_at_checked(len.into())?;
    Some((str::from_utf8(header).ok()?, values))
}

struct Header {
    rows: usize,
    columns: usize,
    /// The bytes in a value.
    width: usize,
    fortran: bool,
}

impl Header {
    /// Reads the likes of `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
    fn parse(text: &str) -> Option<Self> {
        let text = text.replace(' ', "").replace('"', "'");
        let after = |key: &str| Some(text.split_once(&format!("'{key}':"))?.1);
        let shape = after("shape")?.strip_prefix('(')?.split_once(')')?.0;
        let (rows, columns) = shape.trim_end_matches(',').split_once(',')?;
        let width = match after("descr")?.get(..5)? {
            "'<f4'" => 4,
            "'<f8'" => 8,
            _ => return None,
        };
        let fortran = after("fortran_order")?.starts_with("True");
        Some(Self { rows: rows.parse().ok()?, columns: columns.parse().ok()?, width, fortran })
    }
}
