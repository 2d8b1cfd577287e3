//! What a file's header says of its first image. Later images are overviews, and are ignored.

use std::fs;
use std::path::{Path, PathBuf};

use tiff::TiffResult;
use tiff::tags::{IfdPointer, Tag};

use super::decoder::{self, Decoder, REWRITE, refused};
use super::georeference::{Georeference, Tags};
use super::metadata::{self, GDAL_METADATA};
use crate::error::Result;
use crate::soil::Grid;

/// The sample format of floating-point numbers; 1 is unsigned and 2 signed.
const FLOAT: u16 = 3;

#[derive(Clone, Debug)]
pub struct Image {
    pub path: PathBuf,
    pub georeference: Georeference,
    /// The bands that hold data, which an alpha band does not.
    pub bands: Vec<Band>,
    pub storage: Storage,
    /// The stored value that marks a missing cell.
    pub nodata: Option<f64>,
}

/// A band's value is its stored sample times `scale`, plus `offset`.
#[derive(Clone, Debug)]
pub struct Band {
    pub sample: usize,
    pub description: Option<String>,
    pub scale: f64,
    pub offset: f64,
}

impl Band {
    pub fn plain(sample: usize) -> Self {
        Self { sample, description: None, scale: 1.0, offset: 0.0 }
    }
}

/// How samples lie in blocks, which are strips or tiles.
#[derive(Clone, Debug)]
pub struct Storage {
    samples: usize,
    /// The sample that is 0 where a cell is missing.
    pub alpha: Option<usize>,
    /// Each block holds one sample of its cells, not all.
    planar: bool,
    pub bits: usize,
    /// A block's width and height in cells.
    pub block: [usize; 2],
    /// Whether each block is left out of a sparse file.
    pub absent: Vec<bool>,
    format: u16,
    compression: u16,
}

impl Image {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = decoder::failed(path);
        let decoder = &mut decoder::open(path)?;
        let storage = Storage::read(decoder).map_err(failed)?;
        storage.check().map_err(|reason| refused(path, reason))?;
        let georeference = Tags::read(decoder).map_err(failed)?.interpret();
        let georeference = georeference.map_err(|reason| refused(path, reason))?;
        georeference.grid.check().map_err(|error| refused(path, error.to_string()))?;

        let number = |what: &str, text: &str| {
            let unreadable = |_| refused(path, format!("its {what}, {text:?}, is not a number"));
            text.trim().parse::<f64>().map_err(unreadable)
        };
        let mut bands: Vec<Band> = (0..storage.samples).map(Band::plain).collect();
        let xml = metadata::text(decoder, GDAL_METADATA).map_err(failed)?;
        for (sample, role, value) in metadata::items(&xml) {
            match (bands.get_mut(sample), role) {
                (Some(band), "scale") => band.scale = number(role, &value)?,
                (Some(band), "offset") => band.offset = number(role, &value)?,
                (Some(band), "description") if !value.is_empty() => band.description = Some(value),
                _ => {}
            }
        }
        bands.retain(|band| Some(band.sample) != storage.alpha);

        let nodata = metadata::text(decoder, Tag::GdalNodata).map_err(failed)?;
        if nodata.is_empty() && has_mask(path, decoder) {
            let reason = "it marks missing cells with a mask; \
                          run `gdalwarp -ot Float32 -dstnodata nan IN OUT.tif`";
            return Err(refused(path, reason));
        }
        let nodata = match nodata.as_str() {
            "" => None,
            text if text.contains('#') => Some(f64::NAN), // Windows prints `1.#QNAN` and `1.#INF`.
            text => Some(number("nodata value", text)?),
        };
        let image = Self { path: path.into(), georeference, bands, storage, nodata };
        image.check_sidecar().map(|()| image)
    }

    pub fn grid(&self) -> &Grid {
        &self.georeference.grid
    }

    /// The file's name without its folder and extension.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// Fails if GDAL would take another nodata value, scale or offset from beside the file.
    fn check_sidecar(&self) -> Result<()> {
        let xml = fs::read_to_string(self.path.with_added_extension("aux.xml")).unwrap_or_default();
        let differs = |element: &str, own: f64| {
            let text = || Some(xml.split_once(element)?.1.split_once('>')?.1.split_once('<')?.0);
            let stated = text().and_then(|text| text.trim().parse::<f64>().ok());
            stated.is_some_and(|stated| !stated.is_nan() && stated as f32 != own as f32)
        };
        let (&Band { scale, offset, .. }, nodata) =
            (&self.bands[0], self.nodata.unwrap_or(f64::NAN));
        if differs("<NoDataValue", nodata) || differs("<Scale", scale) || differs("<Offset", offset)
        {
            let reason = "its nodata value, scale or offset is in an .aux.xml file; \
                          run `gdal_translate IN OUT.tif`";
            return Err(refused(&self.path, reason));
        }
        Ok(())
    }
}

impl Storage {
    fn read(decoder: &mut Decoder) -> TiffResult<Self> {
        let mut list = |tag| decoder.find_tag_unsigned_vec(tag).map(Option::unwrap_or_default);
        let extra: Vec<u64> = list(Tag::ExtraSamples)?;
        let lengths = [list(Tag::StripByteCounts)?, list(Tag::TileByteCounts)?].concat();
        let mut first = |tag| list(tag).map(|values| values.first().map_or(1, |&v| v as u16));
        let samples = usize::from(first(Tag::SamplesPerPixel)?);
        let alpha = extra.iter().position(|kind| matches!(kind, 1 | 2));
        Ok(Self {
            samples,
            alpha: alpha.map(|at| samples - extra.len() + at).filter(|&sample| sample > 0),
            planar: first(Tag::PlanarConfiguration)? == 2,
            bits: first(Tag::BitsPerSample)?.into(),
            format: first(Tag::SampleFormat)?,
            compression: first(Tag::Compression)?,
            absent: lengths.iter().map(|&length| length == 0).collect(),
            block: <[u32; 2]>::from(decoder.chunk_dimensions()).map(|side| side as usize),
        })
    }

    /// Fails with the reason why the blocks cannot be decoded.
    fn check(&self) -> Result<(), String> {
        let Self { format, bits, .. } = self;
        if !matches!((*format, bits), (1, 1 | 2 | 4) | (1 | 2, 8) | (1..=FLOAT, 16 | 32 | 64)) {
            return Err(format!(
                "{bits}-bit samples of format {format} are not read; \
                 run `gdal_translate -ot Float32 -co NBITS=32 IN OUT.tif`"
            ));
        }
        let compression = match self.compression {
            1 | 5 | 8 | 32773 | 32946 => return Ok(()),
            2..=4 => "fax",
            6 | 7 => "JPEG",
            34887 => "LERC",
            34925 => "LZMA",
            50000 => "ZSTD",
            50001 => "WebP",
            _ => "its",
        };
        Err(format!("{compression} compression is not read; run `{REWRITE}`"))
    }

    /// The plane of blocks that holds a sample, and its position among each cell's samples there.
    pub fn locate(&self, sample: usize) -> (usize, usize) {
        if self.planar { (sample, 0) } else { (0, sample) }
    }

    /// The samples in one line of a block.
    pub fn line_samples(&self) -> usize {
        self.block[0] * if self.planar { 1 } else { self.samples }
    }

    /// `value` as a sample would hold it. Text has more digits than a 32-bit float.
    pub fn as_stored(&self, value: f64) -> f64 {
        if (self.format, self.bits) == (FLOAT, 32) { f64::from(value as f32) } else { value }
    }
}

/// Whether GDAL keeps a mask for the image: beside the file, or among its further images.
fn has_mask(path: &Path, decoder: &mut Decoder) -> bool {
    const MASK: u32 = 4;
    let mut next: Option<IfdPointer> = decoder.image_ifd().directory().next();
    let kinds = std::iter::from_fn(|| {
        let directory = decoder.read_directory(next?).ok()?;
        next = directory.next();
        decoder.read_directory_tags(&directory).find_tag_unsigned(Tag::NewSubfileType).ok()
    });
    // No file has more overviews than this, and a damaged one may list its images in a circle.
    kinds.take(32).any(|kind| kind == Some(MASK)) || path.with_added_extension("msk").exists()
}
