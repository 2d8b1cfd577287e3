//! Reading an image a line at a time.

use std::ops::Range;

use tiff::decoder::DecodingResult;

use super::decoder::{self, Decoder};
use super::image::{Band, Image, Storage};
use crate::error::Result;

/// Values this large are a float's limits, which mark missing cells whether or not a tag says so.
const HUGE: f64 = 1e38;

/// An open image, with those blocks of one row of blocks that have been asked for.
pub struct Lines<'a> {
    image: &'a Image,
    decoder: Decoder,
    /// The stored values that mark a missing cell.
    nodata: [f64; 2],
    block_row: usize,
    /// By plane, then from west to east.
    blocks: Vec<Option<DecodingResult>>,
    opacity: Vec<f32>,
}

impl<'a> Lines<'a> {
    /// Opens `image`, taking `nodata` to be missing beside the file's own mark.
    pub fn open(image: &'a Image, nodata: Option<f64>) -> Result<Self> {
        let storage = &image.storage;
        let block_rows = image.grid().height.div_ceil(storage.block[1]);
        Ok(Self {
            image,
            decoder: decoder::open(&image.path)?,
            nodata: [image.nodata, nodata].map(|mark| storage.as_stored(mark.unwrap_or(f64::NAN))),
            block_row: 0,
            blocks: (0..storage.absent.len() / block_rows).map(|_| None).collect(),
            opacity: Vec::new(),
        })
    }

    /// Fills `out` with a band's values from column `start` of a line, counted from the north.
    pub fn read(&mut self, band: &Band, line: usize, start: usize, out: &mut [f32]) -> Result<()> {
        self.read_band(band, line, start, out)?;
        if let Some(sample) = self.image.storage.alpha {
            let mut opacity = std::mem::take(&mut self.opacity);
            opacity.resize(out.len(), 0.0);
            let alpha = Band::plain(sample);
            // The file's nodata value may well be 255, which here means opaque.
            let nodata = std::mem::replace(&mut self.nodata, [0.0; 2]);
            self.read_band(&alpha, line, start, &mut opacity)?;
            out.iter_mut()
                .zip(&opacity)
                .filter(|(_, a)| a.is_nan())
                .for_each(|(v, _)| *v = f32::NAN);
            (self.opacity, self.nodata) = (opacity, nodata);
        }
        Ok(())
    }

    fn read_band(&mut self, band: &Band, line: usize, start: usize, out: &mut [f32]) -> Result<()> {
        let (grid, storage) = (self.image.grid(), &self.image.storage);
        let Storage { block: [block_width, block_height], samples, planar, .. } = *storage;
        let line = if self.image.georeference.south_up { grid.height - 1 - line } else { line };
        if self.block_row != line / block_height {
            self.block_row = line / block_height;
            self.blocks.fill_with(|| None);
        }
        let (plane, sample, step) =
            if planar { (band.sample, 0, 1) } else { (0, band.sample, samples) };
        let (across, down) = (grid.width.div_ceil(block_width), grid.height.div_ceil(block_height));
        let conversion = Conversion { band, nodata: self.nodata, step };

        let end = start + out.len();
        for block in start / block_width..end.div_ceil(block_width) {
            let west = block * block_width;
            let columns = start.max(west)..end.min(west + block_width);
            let out = &mut out[columns.start - start..columns.end - start];
            let number = (plane * down + self.block_row) * across + block;
            if storage.absent[number] {
                out.fill(self.image.nodata.map_or(conversion.value(0.0), |_| f32::NAN));
                continue;
            }
            let decoded = match &mut self.blocks[plane * across + block] {
                Some(decoded) => decoded,
                empty => {
                    empty.insert(decode(&mut self.decoder, self.image, number, block_width * step)?)
                }
            };
            let first = (line % block_height * block_width + columns.start - west) * step;
            conversion.run(decoded, first + sample..first + out.len() * step, out);
        }
        Ok(())
    }
}

/// Turns every `step`-th sample into a value.
struct Conversion<'a> {
    band: &'a Band,
    nodata: [f64; 2],
    step: usize,
}

impl Conversion<'_> {
    fn run(&self, block: &DecodingResult, at: Range<usize>, out: &mut [f32]) {
        match block {
            DecodingResult::U8(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::I8(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::U16(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::I16(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::U32(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::I32(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::U64(block) => self.convert(&block[at], out, |sample| sample as f64),
            DecodingResult::I64(block) => self.convert(&block[at], out, |sample| sample as f64),
            DecodingResult::F16(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::F32(block) => self.convert(&block[at], out, f64::from),
            DecodingResult::F64(block) => self.convert(&block[at], out, f64::from),
        }
    }

    fn convert<T: Copy>(&self, samples: &[T], out: &mut [f32], widen: impl Fn(T) -> f64) {
        let put = |(out, &sample): (&mut f32, &T)| *out = self.value(widen(sample));
        if self.step == 1 {
            out.iter_mut().zip(samples).for_each(put); // This one is vectorised.
        } else {
            out.iter_mut().zip(samples.iter().step_by(self.step)).for_each(put);
        }
    }

    #[inline]
    fn value(&self, sample: f64) -> f32 {
        let missing =
            (sample == self.nodata[0]) | (sample == self.nodata[1]) | (sample.abs() > HUGE);
        (if missing { f64::NAN } else { sample * self.band.scale + self.band.offset }) as f32
    }
}

/// Decodes a block that has `count` samples a line, and gives those of under 8 bits a byte each.
fn decode(
    decoder: &mut Decoder,
    image: &Image,
    number: usize,
    count: usize,
) -> Result<DecodingResult> {
    let bits = image.storage.bits;
    let (mut block, line_bytes) = (DecodingResult::U8(Vec::new()), (count * bits).div_ceil(8));
    // An edge tile keeps its padding. To drop it the decoder would read in small pieces, and its LZW
    // reader then takes the end of some sound streams for damage.
    let decoded = decoder.read_chunk_to_buffer(&mut block, number as u32, line_bytes);
    decoded.map_err(decoder::failed(&image.path))?;
    if let (DecodingResult::U8(packed), ..8) = (&mut block, bits) {
        let sample = |line: &[u8], bit: usize| line[bit / 8] << (bit % 8) >> (8 - bits);
        let lines = packed.chunks(line_bytes);
        *packed =
            lines.flat_map(|line| (0..count).map(move |at| sample(line, at * bits))).collect();
    }
    Ok(block)
}
