//! Sorting more encoded rows than memory holds.

use std::path::Path;

use bytemuck::{Pod, cast_slice};
use ndarray::{ArrayView2, s};

use super::Metric;
use super::encoding::{Census, Encoded};
use super::packing::{Unsorted, code_bytes};
use super::part::{Kept, List, Part};
use crate::error::Result;
use crate::grouping::group_by_key;
use crate::input::as_rows;
use crate::progress::Monitor;
use crate::quantize::IvfPq;
use crate::simd::BYTES;
use crate::store::Spool;

/// Rows are dealt to this many spools by list, so that each is read back on its own.
const BUCKETS: usize = 64;

/// Bytes of records that are packed at once, unless a single list has more.
const PIECE: usize = 32 << 20;

/// Encoded rows on their way into a [`Part`].
///
/// A record is an id, a list as a `u32`, the vector if it is kept, the code, and padding to 8 bytes.
pub struct Spill<'a> {
    quantizer: IvfPq,
    /// Spools lie beside this file, or without one in memory.
    beside: Option<&'a Path>,
    buckets: Vec<Spool<u64>>,
    lists_per_bucket: usize,
    census: Census,
    /// The columns that are kept: all or none.
    columns: usize,
    code_bytes: usize,
    record: Vec<u64>,
}

impl<'a> Spill<'a> {
    pub fn new(quantizer: IvfPq, keeps_vectors: bool, beside: Option<&'a Path>) -> Result<Self> {
        let (lists, codebook) = (quantizer.lists(), &quantizer.0.codebook);
        let lists_per_bucket = lists.div_ceil(BUCKETS);
        let buckets = (0..lists.div_ceil(lists_per_bucket)).map(|_| Spool::new(beside));
        let columns = if keeps_vectors { codebook.columns() } else { 0 };
        let code_bytes = code_bytes(codebook);
        Ok(Self {
            beside,
            buckets: buckets.collect::<Result<_>>()?,
            lists_per_bucket,
            census: Census::new(lists, keeps_vectors),
            columns,
            code_bytes,
            record: vec![0; (12 + 4 * columns + code_bytes).div_ceil(8)],
            quantizer,
        })
    }

    /// Adds row `row` of `encoded`.
    pub fn push(&mut self, encoded: &Encoded, row: usize, id: u64, vector: &[f32]) -> Result<()> {
        let placement = &encoded.placements[row];
        self.census.add(placement);
        let code = &encoded.codes[row * self.code_bytes..][..self.code_bytes];
        self.write(placement.list as usize, id, code, vector)
    }

    /// Adds the rows of a part with the same model, as they were encoded there.
    pub fn push_part(&mut self, part: &Part) -> Result<()> {
        let mut code = vec![0; self.code_bytes];
        for (number, list) in part.lists.iter().enumerate() {
            for position in list.positions().filter(|&position| !part.removed.contains(position)) {
                part.stored_code(number, position, &mut code)?;
                let values = position * self.columns..(position + 1) * self.columns;
                let vector =
                    part.kept.as_ref().map_or(Ok(&[][..]), |kept| kept.vectors.get(values))?;
                self.census.add_like(number, list);
                self.write(number, part.ids.by_position.at(position)?, &code, vector)?;
            }
        }
        Ok(())
    }

    /// The lists as they stand.
    pub fn lists(&self) -> Vec<List> {
        self.census.lists()
    }

    fn write(&mut self, list: usize, id: u64, code: &[u8], vector: &[f32]) -> Result<()> {
        self.record[0] = id;
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut self.record);
        words[2] = list as u32;
        let (values, rest) = words[3..].split_at_mut(self.columns);
        values.copy_from_slice(cast_slice(&vector[..self.columns]));
        bytemuck::cast_slice_mut(rest)[..code.len()].copy_from_slice(code);
        self.buckets[list / self.lists_per_bucket].extend(&self.record)
    }

    /// Packs bucket after bucket.
    pub fn finish(self, monitor: &Monitor) -> Result<Part> {
        let Self { beside, columns, code_bytes, lists_per_bucket, .. } = self;
        let (lists, words) = (self.census.lists(), self.record.len());
        let stage = monitor.stage("sorting", lists.iter().map(|list| list.len as usize).sum())?;
        let (mut codes, mut ids) = (Spool::new(beside)?, Spool::new(beside)?);
        let (mut vectors, mut boxes) = (Spool::new(beside)?, Spool::new(beside)?);
        for (index, (bucket, lists)) in
            self.buckets.into_iter().zip(lists.chunks(lists_per_bucket)).enumerate()
        {
            let bucket = bucket.finish()?;
            let records = bucket.all()?;
            let code_start = 12 + 4 * columns;
            let unsorted = Unsorted {
                ids: Some(fields::<u64>(records, words).slice_move(s![.., 0])),
                vectors: fields(records, words).slice_move(s![.., 3..3 + columns]),
                codes: fields(records, words)
                    .slice_move(s![.., code_start..code_start + code_bytes]),
                metric: Metric::Euclidean,
            };
            let homes = fields::<u32>(records, words).slice_move(s![.., 2]);
            let homes = homes.iter().map(|&list| list as usize - index * lists_per_bucket);
            let (_, order) = group_by_key(lists.len(), homes.zip(0..));

            let piece = |list: &List| list.start as usize * 8 * words / PIECE;
            let mut order = &order[..];
            for lists in lists.chunk_by(|a, b| piece(a) == piece(b)) {
                let rows;
                (rows, order) = order.split_at(lists.iter().map(|list| list.len as usize).sum());
                let packed = unsorted.pack(lists, rows, &stage)?;
                codes.extend(&packed.codes[..rows.len() * code_bytes])?;
                ids.extend(&packed.ids)?;
                vectors.extend(&packed.vectors)?;
                boxes.extend(&packed.boxes)?;
            }
        }
        codes.extend(&[0; BYTES])?;
        let kept = Kept { vectors: vectors.finish()?, boxes: boxes.finish()? };
        Part::new(
            self.quantizer,
            &lists,
            codes.finish()?,
            ids.finish()?,
            (columns > 0).then_some(kept),
        )
    }
}

/// Records of `words` words, as rows of `T`.
fn fields<T: Pod>(records: &[u64], words: usize) -> ArrayView2<'_, T> {
    as_rows(cast_slice(records), 8 * words / size_of::<T>())
}
