//! The `Quantizer` trait, and what its implementations share.

use ndarray::{Array2, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::input::{cached_rows, check_length, chunks, first_error};

/// Turns rows into codes of a fixed number of bytes, and codes back into approximate rows.
///
/// Training returns the quantizer, so every value is ready for use. The trait is object safe and
/// open to your own types. Those of this crate work on the caller's rayon pool.
pub trait Quantizer: Send + Sync {
    /// The values in a row.
    fn columns(&self) -> usize;

    /// The bytes in a code.
    fn code_size(&self) -> usize;

    /// The code of each row, as rows by [`code_size`](Self::code_size).
    ///
    /// # Errors
    /// If the rows have the wrong number of columns or a value that is not finite.
    fn encode(&self, rows: ArrayView2<f32>) -> Result<Array2<u8>>;

    /// The row that each code stands for, as codes by [`columns`](Self::columns).
    ///
    /// # Errors
    /// If a code has the wrong length or is not one of this quantizer's.
    fn decode(&self, codes: ArrayView2<u8>) -> Result<Array2<f32>>;

    /// The mean over `rows` of the squared distance between a row and its decoded code.
    ///
    /// # Errors
    /// As [`encode`](Self::encode), and if there are no rows.
    fn reconstruction_error(&self, rows: ArrayView2<f32>) -> Result<f64> {
        if rows.nrows() == 0 {
            return Err(Error::NoRows);
        }
        let codes = self.encode(rows)?;
        check_length("codes", rows.nrows(), codes.nrows())?;
        let size = cached_rows(rows.ncols().max(1));
        let pieces =
            rows.axis_chunks_iter(Axis(0), size).zip(codes.axis_chunks_iter(Axis(0), size));
        let sums = pieces.collect::<Vec<_>>().into_par_iter().map(|(rows, codes)| {
            let back = self.decode(codes)?;
            check_length("decoded rows", rows.nrows(), back.nrows())?;
            check_length("decoded columns", rows.ncols(), back.ncols())?;
            Ok(Zip::from(rows).and(&back).fold(0.0, |sum, a, b| sum + f64::from(a - b).powi(2)))
        });
        Ok(sums.collect::<Result<Vec<_>>>()?.iter().sum::<f64>() / rows.nrows() as f64)
    }
}

/// Checks `rows`, and has `encode` fill in the codes of each chunk of `size`.
pub(super) fn encode_chunks(
    quantizer: &impl Quantizer,
    rows: ArrayView2<f32>,
    size: usize,
    encode: impl Fn(&[f32], &mut [u8]) + Sync,
) -> Result<Array2<u8>> {
    check_length("columns", quantizer.columns(), rows.ncols())?;
    let width = quantizer.code_size();
    let mut codes = vec![0; rows.nrows() * width];
    first_error(
        chunks(rows, size)
            .zip(codes.par_chunks_mut(size * width))
            .map(|(rows, codes)| rows.check().map(|()| encode(rows.values(), codes))),
    )?;
    Ok(Array2::from_shape_vec((rows.nrows(), width), codes).expect("one code a row"))
}

/// Has `decode` fill in the zeroed row of each code or refuse it, and `finish` each chunk of rows.
pub(super) fn decode_chunks(
    quantizer: &impl Quantizer,
    codes: ArrayView2<u8>,
    decode: impl Fn(&[u8], &mut [f32]) -> bool + Sync,
    finish: impl Fn(&mut [f32]) + Sync,
) -> Result<Array2<f32>> {
    let (width, columns) = (quantizer.code_size(), quantizer.columns());
    check_length("bytes in a code", width, codes.ncols())?;
    let standard = codes.as_standard_layout();
    let bytes = standard.as_slice().expect("the layout is standard");
    let size = cached_rows(columns);
    let mut rows = vec![0.0; codes.nrows() * columns];
    let pieces = bytes.par_chunks(size * width).zip(rows.par_chunks_mut(size * columns));
    first_error(pieces.enumerate().map(|(chunk, (codes, rows))| {
        let mut pairs = codes.chunks(width).zip(rows.chunks_mut(columns));
        if let Some(bad) = pairs.position(|(code, row)| !decode(code, row)) {
            return Err(Error::BadCode { row: chunk * size + bad });
        }
        finish(rows);
        Ok(())
    }))?;
    Ok(Array2::from_shape_vec((codes.nrows(), columns), rows).expect("one row a code"))
}

/// The bytes that hold any number under `count`.
pub(super) fn number_size(count: usize) -> usize {
    (count.max(2) - 1).ilog2() as usize / 8 + 1
}

pub(super) fn write_number(number: usize, bytes: &mut [u8]) {
    for (i, byte) in bytes.iter_mut().enumerate() {
        *byte = (number >> (8 * i)) as u8;
    }
}

pub(super) fn read_number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// Gives a quantizer with `write` and `read` its `save` and `load`.
macro_rules! save_and_load {
    ($content:literal) => {
        /// Writes the quantizer to `path`, replacing any file there all at once.
        ///
        /// # Errors
        /// If the file cannot be written, in which case the old one is untouched.
        pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
            let mut writer = Writer::default();
            self.write(&mut writer);
            writer.save(path.as_ref(), $content)
        }

        /// Reads a quantizer that [`save`](Self::save) wrote.
        ///
        /// # Errors
        /// If the file cannot be read, is damaged, or holds something else.
        pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
            Self::read(&Reader::load(path.as_ref())?.holding($content)?)
        }
    };
}
pub(super) use save_and_load;
