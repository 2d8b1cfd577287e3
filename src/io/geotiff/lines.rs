//! Reading an image a line at a time.

use std::ops::Range;

use tiff::decoder::DecodingResult;

use super::blocks::Blocks;
use super::image::{Band, Image};
use crate::error::Result;

/// Values this large are a float's limits, which mark missing cells whether or not a tag says so.
const HUGE: f64 = 1e38;

/// An open image, of which some bands are read within a window of columns.
pub struct Lines<'a> {
    image: &'a Image,
    blocks: Blocks<'a>,
    window: Range<usize>,
    /// The stored values that mark a missing cell.
    nodata: [f64; 2],
}

impl<'a> Lines<'a> {
    /// Opens `image` for `bands`, taking `nodata` to be missing beside the file's own mark.
    pub fn open(
        image: &'a Image,
        bands: impl Iterator<Item = usize>,
        window: Range<usize>,
        nodata: Option<f64>,
        threads: usize,
    ) -> Result<Self> {
        let storage = &image.storage;
        let samples = bands.map(|band| image.bands[band].sample).chain(storage.alpha);
        let nodata = [image.nodata, nodata].map(|mark| storage.as_stored(mark.unwrap_or(f64::NAN)));
        Ok(Self { image, blocks: Blocks::open(image, samples, &window, threads)?, window, nodata })
    }

    /// The number of columns in the window.
    pub fn width(&self) -> usize {
        self.window.len()
    }

    /// Fills `out` with a band's values in a line, counted from the north.
    pub fn read(&mut self, band: usize, line: usize, out: &mut [f32]) -> Result<()> {
        self.read_band(&self.image.bands[band], self.nodata, line, out)?;
        if let Some(sample) = self.image.storage.alpha {
            let mut opacity = vec![0.0; out.len()];
            self.read_band(&Band::plain(sample), [0.0; 2], line, &mut opacity)?;
            let hidden = out.iter_mut().zip(opacity).filter(|(_, opacity)| opacity.is_nan());
            hidden.for_each(|(value, _)| *value = f32::NAN);
        }
        Ok(())
    }

    fn read_band(
        &mut self,
        band: &Band,
        nodata: [f64; 2],
        line: usize,
        out: &mut [f32],
    ) -> Result<()> {
        let Image { georeference, storage, .. } = self.image;
        let line = if georeference.south_up { georeference.grid.height - 1 - line } else { line };
        let ([width, height], (plane, sample)) = (storage.block, storage.locate(band.sample));
        let (step, Range { start, end }) = (storage.line_samples() / width, self.window.clone());
        let conversion = Conversion { band, nodata, step };
        for column in start / width..end.div_ceil(width) {
            let cells = start.max(column * width)..end.min((column + 1) * width);
            let out = &mut out[cells.start - start..cells.end - start];
            let first = (line % height * width + cells.start % width) * step;
            match self.blocks.get(plane, line / height, column)? {
                Some(block) => conversion.run(block, first + sample..first + out.len() * step, out),
                None => out.fill(self.image.nodata.map_or(conversion.value(0.0), |_| f32::NAN)),
            }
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
