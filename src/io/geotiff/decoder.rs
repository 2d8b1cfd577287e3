//! The `tiff` crate's decoder, made to hand over samples as they are stored.
//!
//! It reads a file as a picture: it refuses a palette, inverts white-is-zero and drops the fourth
//! band of an RGB file. A layer holds numbers, so the decoder is shown every file as plain grey.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use tiff::decoder::Limits;
use tiff::tags::{ByteOrder, Tag};
use tiff::{TiffError, TiffResult};

use crate::error::{Error, Result};

pub type Decoder = tiff::decoder::Decoder<Patched>;

/// The most bytes in one strip or tile.
const MAX_BLOCK: usize = 1 << 30;

/// The command that rewrites anything GDAL reads as a file that this crate reads.
pub const REWRITE: &str = "gdal_translate -co COMPRESS=DEFLATE -co TILED=YES IN OUT.tif";

pub fn open(path: &Path) -> Result<Decoder> {
    let file = BufReader::new(File::open(path).map_err(Error::io(path))?);
    let mut file = Patched { file, position: 0, patch: None };
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (MAX_BLOCK, MAX_BLOCK);
    file.patch = grey_patch(&mut file).map_err(failed(path))?;
    file.rewind().map_err(Error::io(path))?;
    Ok(Decoder::new(file).map_err(failed(path))?.with_limits(limits))
}

/// Words an error of the decoder, for use in `map_err`.
pub fn failed(path: &Path) -> impl Fn(TiffError) -> Error + Copy {
    move |error| {
        let reason = match error {
            TiffError::IoError(error) if error.raw_os_error().is_some() => {
                return Error::io(path)(error);
            }
            TiffError::IoError(error) => {
                format!("it is cut short or damaged ({error}); copy or download it again")
            }
            TiffError::LimitsExceeded => {
                format!("a strip, tile or tag is past the limit of 1 GB; run `{REWRITE}`")
            }
            TiffError::UnsupportedError(error) => format!("{error}; run `{REWRITE}`"),
            error => format!("not a sound GeoTIFF ({error}); if GDAL reads it, run `{REWRITE}`"),
        };
        refused(path, reason)
    }
}

pub fn refused(path: &Path, reason: impl Into<String>) -> Error {
    Error::Format { path: path.into(), reason: reason.into() }
}

/// Where the first image states its colour model, and the bytes there that would say grey.
fn grey_patch(file: &mut Patched) -> TiffResult<Option<(u64, [u8; 2])>> {
    let mut decoder = tiff::decoder::Decoder::new(file)?;
    decoder.goto_offset(2)?;
    // The bytes before the first entry, of each entry, and before an entry's value.
    let (head, stride, value) = if decoder.read_short()? == 42 { (2, 12, 8) } else { (8, 20, 12) };
    let Some(directory) = decoder.ifd_pointer() else { return Ok(None) };
    let grey = if decoder.byte_order() == ByteOrder::BigEndian { [0, 1] } else { [1, 0] };
    for entry in 0..decoder.image_ifd().directory().len() as u64 {
        let start = directory.0 + head + entry * stride;
        decoder.goto_offset_u64(start)?;
        if decoder.read_short()? == Tag::PhotometricInterpretation.to_u16() {
            return Ok(Some((start + value, grey)));
        }
    }
    Ok(None)
}

/// A file that reads with two of its bytes replaced.
#[derive(Debug)]
pub struct Patched {
    file: BufReader<File>,
    position: u64,
    patch: Option<(u64, [u8; 2])>,
}

impl Read for Patched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if let Some((start, bytes)) = self.patch {
            for (at, byte) in (start..).zip(bytes) {
                if (self.position..self.position + count as u64).contains(&at) {
                    buffer[(at - self.position) as usize] = byte;
                }
            }
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Patched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            // Strips mostly follow one another, and a relative seek keeps the buffer.
            SeekFrom::Start(to) if to <= i64::MAX as u64 => {
                self.file.seek_relative(to as i64 - self.position as i64).map(|()| to)?
            }
            _ => self.file.seek(to)?,
        };
        Ok(self.position)
    }
}
