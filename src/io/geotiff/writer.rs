//! Writing a GeoTIFF in chunks.

use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use rayon::prelude::*;
use tiff::TiffResult;
use tiff::encoder::compression::{CompressionAlgorithm, Deflate, DeflateLevel};
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, SampleFormat, Tag};

use super::decoder::failed;
use super::georeference;
use super::metadata::{self, GDAL_METADATA, write_text};
use crate::error::{Error, Result};
use crate::soil::{Grid, owned_names};
use crate::store::write_atomically;

/// Bytes in a strip, unless one line has more.
const STRIP: usize = 1 << 17;

/// Strips that are compressed side by side.
const BATCH: usize = 32;

/// Samples of more bytes than this go in a BigTIFF, since they might not compress to under 4 GiB.
const MAX_CLASSIC: u64 = 4_000_000_000;

/// A type that cells can be written as: `u8`, `u16`, `i16`, `u32`, `i32`, `f32` or `f64`.
pub trait GeoTiffSample: sealed::Sample {}

mod sealed {
    pub trait Sample: bytemuck::Pod {
        const FORMAT: super::SampleFormat;
    }
}

macro_rules! samples {
    ($($sample:ty: $format:ident),*) => {$(
        impl GeoTiffSample for $sample {}
        impl sealed::Sample for $sample {
            const FORMAT: SampleFormat = SampleFormat::$format;
        }
    )*};
}
samples!(u8: Uint, u16: Uint, i16: Int, u32: Uint, i32: Int, f32: IEEEFP, f64: IEEEFP);

/// Writes Deflate-compressed GeoTIFF files of any size, holding about 4 MB at a time.
///
/// ```
/// use soil_pq::io::GeoTiffWriter;
/// use soil_pq::soil::{Crs, Grid, Place, Raster};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("classes.tif");
/// let origin = Place::new(8.0, 47.0);
/// let grid = Grid { width: 3, height: 2, origin, cell: [0.5, 0.5], crs: Crs::WGS84 };
/// GeoTiffWriter::builder().nodata(0.0).write::<u8>(&path, &grid, |push| {
///     push(&[1, 1, 2])?;
///     push(&[0, 2, 2])
/// })?;
/// assert_eq!(Raster::read_geotiff(&path)?.at(Place::new(9.2, 46.9)), Some(2.0));
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GeoTiffWriter {
    bands: Vec<String>,
    nodata: Option<f64>,
    palette: Vec<[u8; 3]>,
}

impl GeoTiffWriter {
    /// Starts on the options.
    pub fn builder() -> Self {
        Self::default()
    }

    /// Names the bands, and so sets their number. By default there is one, with no name.
    pub fn bands(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.bands = owned_names(names);
        self
    }

    /// The value that marks a missing cell. By default NaN for floats, and none for integers.
    pub fn nodata(mut self, value: f64) -> Self {
        self.nodata = Some(value);
        self
    }

    /// The red, green and blue of the values 0, 1, 2 and so on, for one band of `u8` or `u16`.
    pub fn palette(mut self, colours: &[[u8; 3]]) -> Self {
        self.palette = colours.to_vec();
        self
    }

    /// Replaces `path` atomically with the cells that `fill` pushes.
    ///
    /// Cells go line by line from the north-west, each with all its bands, in pieces of any length.
    ///
    /// # Errors
    /// If the options do not suit `T`, `fill` fails or does not push one sample a cell and band, or
    /// the file cannot be written. Any old file is then left as it was.
    pub fn write<T: GeoTiffSample>(
        &self,
        path: impl AsRef<Path>,
        grid: &Grid,
        fill: impl FnOnce(&mut dyn FnMut(&[T]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let path = path.as_ref();
        self.check::<T>(grid)?;
        write_atomically(path, |file| {
            let mut out = BufWriter::new(file);
            if grid.len() as u64 * (self.samples() * size_of::<T>()) as u64 > MAX_CLASSIC {
                self.encode(TiffEncoder::new_big(&mut out), path, grid, fill)?;
            } else {
                self.encode(TiffEncoder::new(&mut out), path, grid, fill)?;
            }
            out.flush().map_err(Error::io(path))
        })
    }

    fn samples(&self) -> usize {
        self.bands.len().max(1)
    }

    fn check<T: GeoTiffSample>(&self, grid: &Grid) -> Result<()> {
        if self.samples() > u16::MAX.into() {
            let (found, limit) = (self.samples() as u64, u16::MAX.into());
            return Err(Error::Limit { what: "bands", found, limit });
        }
        let indexed = T::FORMAT == SampleFormat::Uint && size_of::<T>() <= 2 && self.samples() == 1;
        let most_colours = if indexed { 1 << (8 * size_of::<T>()) } else { 0 };
        if self.palette.len() > most_colours {
            let reason = "needs one band of u8 or u16, with a value for each colour";
            return Err(Error::setting("palette", reason));
        }
        if grid.crs.epsg.is_some_and(|code| code >= 32767) {
            return Err(Error::setting("grid", "has an EPSG code too large for a GeoTIFF"));
        }
        grid.check()
    }

    fn encode<T: GeoTiffSample, W: Write + Seek, K: TiffKind>(
        &self,
        encoder: TiffResult<TiffEncoder<W, K>>,
        path: &Path,
        grid: &Grid,
        fill: impl FnOnce(&mut dyn FnMut(&[T]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let failed = failed(path);
        let mut encoder = encoder.map_err(failed)?;
        let line = grid.width * self.samples() * size_of::<T>();
        let lines = (STRIP / line).clamp(1, grid.height);
        let tags = encoder.image_directory().map_err(failed)?;
        let mut strips = Strips {
            tags,
            size: lines * line,
            pending: Vec::new(),
            offsets: Vec::new(),
            lengths: Vec::new(),
        };

        let (expected, mut found) = (grid.len() * self.samples(), 0);
        let miscount = |found| Error::Length { what: "samples", expected, found };
        fill(&mut |samples| {
            found += samples.len();
            if found > expected {
                return Err(miscount(found));
            }
            strips.push(bytemuck::cast_slice(samples)).map_err(failed)
        })?;
        if found != expected {
            return Err(miscount(found));
        }
        self.describe::<T, W, K>(&mut strips.tags, grid, lines)
            .and_then(|()| strips.finish())
            .map_err(failed)
    }

    fn describe<T: GeoTiffSample, W: Write + Seek, K: TiffKind>(
        &self,
        tags: &mut DirectoryEncoder<'_, W, K>,
        grid: &Grid,
        lines_per_strip: usize,
    ) -> TiffResult<()> {
        let (samples, bits) = (self.samples(), 8 * size_of::<T>() as u16);
        tags.write_tag(Tag::ImageWidth, grid.width as u32)?;
        tags.write_tag(Tag::ImageLength, grid.height as u32)?;
        tags.write_tag(Tag::RowsPerStrip, lines_per_strip as u32)?;
        tags.write_tag(Tag::Compression, CompressionMethod::Deflate)?;
        tags.write_tag(Tag::SamplesPerPixel, samples as u16)?;
        tags.write_tag(Tag::BitsPerSample, &vec![bits; samples][..])?;
        tags.write_tag(Tag::SampleFormat, &vec![T::FORMAT; samples][..])?;
        if samples > 1 {
            tags.write_tag(Tag::ExtraSamples, &vec![0u16; samples - 1][..])?;
        }
        if self.palette.is_empty() {
            tags.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero)?;
        } else {
            let level = |channel: usize, value| {
                self.palette
                    .get(value)
                    .map_or(0, |colour: &[u8; 3]| u16::from(colour[channel]) * 257)
            };
            let map: Vec<u16> =
                (0..3usize << bits).map(|at| level(at >> bits, at % (1 << bits))).collect();
            tags.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::RGBPalette)?;
            tags.write_tag(Tag::ColorMap, &map[..])?;
        }
        if let Some(nodata) =
            self.nodata.or((T::FORMAT == SampleFormat::IEEEFP).then_some(f64::NAN))
        {
            write_text(tags, Tag::GdalNodata, &nodata.to_string().to_lowercase())?;
        }
        if !self.bands.is_empty() {
            write_text(tags, GDAL_METADATA, &metadata::describe(&self.bands))?;
        }
        georeference::write(tags, grid)
    }
}

/// Cuts bytes into strips of one `size`, and compresses and writes them.
struct Strips<'a, W: Write + Seek, K: TiffKind> {
    tags: DirectoryEncoder<'a, W, K>,
    size: usize,
    pending: Vec<u8>,
    offsets: Vec<K::OffsetType>,
    lengths: Vec<K::OffsetType>,
}

impl<W: Write + Seek, K: TiffKind> Strips<'_, W, K> {
    fn push(&mut self, mut bytes: &[u8]) -> TiffResult<()> {
        while let Some((head, rest)) =
            bytes.split_at_checked(BATCH * self.size - self.pending.len())
        {
            self.pending.extend(head);
            self.flush()?;
            bytes = rest;
        }
        self.pending.extend(bytes);
        Ok(())
    }

    fn flush(&mut self) -> TiffResult<()> {
        let compress = |strip| {
            let mut packed = Vec::new();
            Deflate::with_level(DeflateLevel::Fast).write_to(&mut packed, strip).map(|_| packed)
        };
        for packed in self.pending.par_chunks(self.size).map(compress).collect::<Vec<_>>() {
            let packed = packed?;
            self.offsets.push(K::convert_offset(self.tags.write_data(&packed[..])?)?);
            self.lengths.push(packed.len().try_into()?);
        }
        self.pending.clear();
        Ok(())
    }

    fn finish(mut self) -> TiffResult<()> {
        self.flush()?;
        self.tags.write_tag(Tag::StripOffsets, K::convert_slice(&self.offsets))?;
        self.tags.write_tag(Tag::StripByteCounts, K::convert_slice(&self.lengths))?;
        self.tags.finish()
    }
}
