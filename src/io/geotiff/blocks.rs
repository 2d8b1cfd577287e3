//! Decoding an image's strips or tiles, a batch at a time.

use std::ops::Range;

use rayon::prelude::*;
use tiff::decoder::DecodingResult;

use super::decoder::{self, Decoder};
use super::image::Image;
use crate::error::Result;
use crate::input::first_error;

/// Samples that make a batch worth sharing among threads.
const BATCH: usize = 1 << 17;

/// The decoded blocks of some rows of blocks, for some samples and columns.
pub struct Blocks<'a> {
    image: &'a Image,
    /// One for each thread that may work on this image.
    decoders: Vec<Decoder>,
    planes: Vec<usize>,
    across: Range<usize>,
    rows_per_batch: usize,
    /// The rows of blocks that are held.
    rows: Range<usize>,
    /// By plane, row and column. A block that a sparse file leaves out is `None`.
    held: Vec<Option<DecodingResult>>,
}

impl<'a> Blocks<'a> {
    /// Opens `image` for reading those `samples` of the cells in `columns`.
    pub fn open(
        image: &'a Image,
        samples: impl Iterator<Item = usize>,
        columns: &Range<usize>,
        threads: usize,
    ) -> Result<Self> {
        let storage = &image.storage;
        let mut planes: Vec<_> = samples.map(|sample| storage.locate(sample).0).collect();
        planes.sort_unstable();
        planes.dedup();
        let across = columns.start / storage.block[0]..columns.end.div_ceil(storage.block[0]);
        let row = [planes.len(), across.len(), storage.block[1], storage.line_samples()];
        let rows_per_batch = row.iter().fold(BATCH * threads, |room, &by| room / by.max(1)).max(1);
        let decoders = (0..threads).map(|_| decoder::open(&image.path)).collect::<Result<_>>()?;
        Ok(Self { image, decoders, planes, across, rows_per_batch, rows: 0..0, held: Vec::new() })
    }

    /// A block of one of the planes and columns asked for.
    pub fn get(
        &mut self,
        plane: usize,
        row: usize,
        column: usize,
    ) -> Result<Option<&DecodingResult>> {
        if !self.rows.contains(&row) {
            self.load(row - row % self.rows_per_batch)?;
        }
        let plane = self.planes.partition_point(|&other| other < plane);
        let row = plane * self.rows.len() + row - self.rows.start;
        Ok(self.held[row * self.across.len() + column - self.across.start].as_ref())
    }

    fn load(&mut self, first: usize) -> Result<()> {
        let (image, grid, [width, height]) =
            (self.image, self.image.grid(), self.image.storage.block);
        let (across, down) = (grid.width.div_ceil(width), grid.height.div_ceil(height));
        let rows = first..down.min(first + self.rows_per_batch);
        let lines =
            self.planes.iter().flat_map(|plane| rows.clone().map(move |row| plane * down + row));
        let numbers: Vec<usize> = lines
            .flat_map(|line| self.across.clone().map(move |column| line * across + column))
            .collect();

        self.held.clear();
        self.held.resize_with(numbers.len(), || None);
        let share = numbers.len().div_ceil(self.decoders.len());
        let shares =
            (&mut self.decoders, numbers.par_chunks(share), self.held.par_chunks_mut(share));
        first_error(shares.into_par_iter().map(|(decoder, numbers, held)| {
            for (&number, block) in numbers.iter().zip(held) {
                let present = !image.storage.absent[number];
                *block = present.then(|| decode(decoder, image, number)).transpose()?;
            }
            Ok(())
        }))?;
        self.rows = rows;
        Ok(())
    }
}

/// Decodes a block, and gives samples of under 8 bits a byte each.
fn decode(decoder: &mut Decoder, image: &Image, number: usize) -> Result<DecodingResult> {
    let (bits, count) = (image.storage.bits, image.storage.line_samples());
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
