//! Sorting more encoded rows than memory holds.

use std::path::Path;

use bytemuck::{cast_slice, cast_slice_mut};
use ndarray::s;

use super::Metric;
use super::copies::Copies;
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
const PIECE: usize = 4 << 20;

/// Encoded rows on their way into a [`Part`].
pub struct Spill<'a> {
    quantizer: IvfPq,
    /// Spools lie beside this file, or without one in memory.
    beside: Option<&'a Path>,
    /// Records, of rows that came one by one.
    buckets: Vec<Spool<u64>>,
    lists_per_bucket: usize,
    /// Rows that are in order already, and so stay where they are until they are packed.
    parts: Vec<&'a Part>,
    census: Census,
    record: Record,
}

impl<'a> Spill<'a> {
    pub fn new(quantizer: IvfPq, keeps_vectors: bool, beside: Option<&'a Path>) -> Result<Self> {
        let (lists, codebook) = (quantizer.lists(), &quantizer.0.codebook);
        let lists_per_bucket = lists.div_ceil(BUCKETS);
        let buckets = (0..lists.div_ceil(lists_per_bucket)).map(|_| Spool::new(beside));
        let columns = if keeps_vectors { codebook.columns() } else { 0 };
        Ok(Self {
            beside,
            buckets: buckets.collect::<Result<_>>()?,
            lists_per_bucket,
            parts: Vec::new(),
            census: Census::new(lists, keeps_vectors),
            record: Record::new(columns, code_bytes(codebook)),
            quantizer,
        })
    }

    /// Adds row `row` of `encoded`.
    pub fn push(&mut self, encoded: &Encoded, row: usize, id: u64, vector: &[f32]) -> Result<()> {
        let (placement, bytes) = (&encoded.placements[row], self.record.code_bytes);
        let list = placement.list as usize;
        self.census.add(placement);
        self.record.set(id, list, vector).copy_from_slice(&encoded.codes[row * bytes..][..bytes]);
        self.buckets[list / self.lists_per_bucket].extend(&self.record.words)
    }

    /// Adds the rows of a part with the same model, as they were encoded there.
    pub fn push_part(&mut self, part: &'a Part) {
        for (number, list) in part.lists.iter().enumerate() {
            let removed = part.removed.within(list.positions()).count();
            self.census.add_like(number, &List { len: list.len - removed as u32, ..*list });
        }
        self.parts.push(part);
    }

    /// The lists as they stand.
    pub fn lists(&self) -> Vec<List> {
        self.census.lists()
    }

    /// Packs bucket after bucket, each in pieces.
    pub fn finish(self, monitor: &Monitor) -> Result<Part> {
        let Self { beside, lists_per_bucket, mut record, .. } = self;
        let (lists, words) = (self.census.lists(), record.words.len());
        let stage = monitor.stage("sorting", lists.iter().map(|list| list.len as usize).sum())?;
        let (mut codes, mut ids) = (Spool::new(beside)?, Spool::new(beside)?);
        let (mut vectors, mut boxes) = (Spool::new(beside)?, Spool::new(beside)?);
        let (mut number, mut piece, mut copies) = (0, Vec::new(), Vec::new());
        for (bucket, lists) in self.buckets.into_iter().zip(lists.chunks(lists_per_bucket)) {
            let (bucket, first) = (bucket.finish()?, number);
            let spooled = bucket.all()?;
            let homes = spooled.chunks(words).map(|words| Record::list(words) - first);
            let (starts, order) = group_by_key(lists.len(), homes.zip(0_u32..));

            let piece_of = |list: &List| list.start as usize * 8 * words / PIECE;
            for lists in lists.chunk_by(|a, b| piece_of(a) == piece_of(b)) {
                piece.clear();
                for _ in lists {
                    for part in &self.parts {
                        record.copy_list(part, number, &mut piece)?;
                    }
                    for &row in &order[starts[number - first]..starts[number - first + 1]] {
                        piece.extend_from_slice(&spooled[row as usize * words..][..words]);
                    }
                    number += 1;
                }
                let rows: Vec<u32> = (0..(piece.len() / words) as u32).collect();
                let packed = record.fields(&piece).pack(lists, &rows, &stage)?;
                codes.extend(&packed.codes[..rows.len() * record.code_bytes])?;
                ids.extend(&packed.ids)?;
                vectors.extend(&packed.vectors)?;
                boxes.extend(&packed.boxes)?;
                copies.extend(packed.copies);
            }
        }
        codes.extend(&[0; BYTES])?;
        let kept = Kept { vectors: vectors.finish()?, boxes: boxes.finish()? };
        let kept = (record.columns > 0).then_some(kept);
        Part::new(
            self.quantizer,
            &lists,
            codes.finish()?,
            ids.finish()?,
            kept,
            Copies::new(&copies)?,
        )
    }
}

/// One row: its id, its list as a `u32`, its vector if that is kept, its code, and padding to 8 bytes.
struct Record {
    words: Vec<u64>,
    /// The columns that are kept: all or none.
    columns: usize,
    code_bytes: usize,
}

impl Record {
    fn new(columns: usize, code_bytes: usize) -> Self {
        Self { words: vec![0; (12 + 4 * columns + code_bytes).div_ceil(8)], columns, code_bytes }
    }

    fn list(words: &[u64]) -> usize {
        words[1] as u32 as usize
    }

    /// Sets all but the code, and returns the room for that.
    fn set(&mut self, id: u64, list: usize, vector: &[f32]) -> &mut [u8] {
        (self.words[0], self.words[1]) = (id, list as u64);
        let (values, rest) = cast_slice_mut(&mut self.words)[3..].split_at_mut(self.columns);
        values.copy_from_slice(&vector[..self.columns]);
        &mut cast_slice_mut(rest)[..self.code_bytes]
    }

    /// Appends a record for each row that a `list` of `part` still has.
    fn copy_list(&mut self, part: &Part, list: usize, records: &mut Vec<u64>) -> Result<()> {
        for position in part.lists[list].positions().filter(|&at| !part.removed.contains(at)) {
            let values = position * self.columns..(position + 1) * self.columns;
            let vector = part.kept.as_ref().map_or(Ok(&[][..]), |kept| kept.vectors.get(values))?;
            let code = self.set(part.ids.by_position.at(position)?, list, vector);
            part.stored_code(list, position, code)?;
            records.extend_from_slice(&self.words);
        }
        Ok(())
    }

    /// The fields of `records` like this one.
    fn fields<'r>(&self, records: &'r [u64]) -> Unsorted<'r> {
        let (words, code) = (self.words.len(), 12 + 4 * self.columns);
        Unsorted {
            ids: Some(as_rows(records, words).slice_move(s![.., 0])),
            vectors: as_rows(cast_slice(records), 2 * words)
                .slice_move(s![.., 3..3 + self.columns]),
            codes: as_rows(cast_slice(records), 8 * words)
                .slice_move(s![.., code..code + self.code_bytes]),
            metric: Metric::Euclidean,
        }
    }
}
