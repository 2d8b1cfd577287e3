//! Choosing rows by their estimates.

use super::candidates::Candidates;
use super::copies::Originals;
use super::part::Part;
use super::tables::Tables;
use crate::error::Result;
use crate::simd::{BYTES, Bytes, Lanes};

/// Rows that are estimated at once. A longer list takes several spans.
pub const SPAN: usize = 16 * BYTES;

/// Up to [`SPAN`] originals of a list, and their estimates.
pub struct Span<'a> {
    originals: Originals<'a>,
    first: usize,
    /// The rows in their blocks, the last of which may end with copies.
    rows: usize,
    codes: &'a [u8],
    estimates: [[u8; BYTES]; SPAN / BYTES],
    /// The rows of each block that have not been offered.
    left: [u64; SPAN / BYTES],
}

impl<'a> Span<'a> {
    /// Those from the position `first`.
    #[inline(always)]
    pub fn new(part: &'a Part, originals: Originals<'a>, first: usize) -> Result<Self> {
        let (count, bytes) = ((originals.positions().end - first).min(SPAN), part.code_bytes());
        let rows = count.next_multiple_of(BYTES).min(originals.list.positions().end - first);
        let codes = part.codes.get(first * bytes..(first + rows) * bytes + BYTES)?;
        let mut left = [u64::MAX; SPAN / BYTES];
        left[(count - 1) / BYTES] >>= count.wrapping_neg() % BYTES;
        Ok(Self { originals, first, rows, codes, estimates: [[0; BYTES]; SPAN / BYTES], left })
    }

    #[inline(always)]
    fn blocks(&self) -> usize {
        self.rows.div_ceil(BYTES)
    }

    #[inline(always)]
    pub fn any_left(&self) -> bool {
        self.left[..self.blocks()].iter().any(|&left| left != 0)
    }

    #[inline(always)]
    pub fn estimate<L: Lanes>(&mut self, lanes: L, tables: &mut Tables, ceiling: f32) {
        tables.round(lanes, ceiling);
        tables.estimate(lanes, self.codes, self.rows, &mut self.estimates);
    }

    /// The rows of a block that are left and have estimates up to `limit`.
    #[inline(always)]
    fn within<L: Lanes>(&self, lanes: L, block: usize, limit: u8) -> u64 {
        lanes.load_bytes(&self.estimates[block]).at_most(lanes.splat_byte(limit)) & self.left[block]
    }

    /// The lowest limit that lets `wanted` more rows through, found bit by bit.
    #[inline(always)]
    pub fn limit_for<L: Lanes>(&self, lanes: L, wanted: usize) -> u8 {
        let mut limit = u8::MAX;
        for bit in (0..8).rev() {
            let (lower, mut count) = (limit ^ 1 << bit, 0);
            for block in 0..self.blocks() {
                count += self.within(lanes, block, lower).count_ones() as usize;
            }
            limit = std::hint::select_unpredictable(count >= wanted.max(1), lower, limit);
        }
        limit
    }

    /// Passes on the rows that are left and have estimates up to `limit`. Those that owe it to the
    /// `margin` for coding error are put off, as all are in a search that guesses.
    #[inline(always)]
    pub fn offer<L: Lanes>(
        &mut self,
        lanes: L,
        found: &mut Candidates,
        tables: &Tables,
        limit: u8,
        margin: f32,
    ) -> Result<()> {
        let likely = tables.limit(found.shortlist.bound());
        for block in 0..self.blocks() {
            let mut chosen = self.within(lanes, block, limit);
            self.left[block] &= !chosen;
            while chosen != 0 {
                let (start, lane) = (block * BYTES, chosen.trailing_zeros() as usize);
                chosen &= chosen - 1;
                let position = self.first + start + lane;
                let copies = self.originals.copies(position);
                if !copies.is_empty() {
                    let squared = match found.distance(lanes, position)? {
                        Some(squared) => squared,
                        None => self.distance(tables, start, lane),
                    };
                    found.offer_alike(squared, position, copies)?;
                    continue;
                }
                if !found.allow(position)? {
                    continue;
                }
                let estimate = self.estimates[block][lane];
                if found.guessing {
                    found.guess(tables.guess(estimate));
                    found.put_off(position, tables.least(estimate) - margin);
                } else if found.part.kept.is_some() && estimate <= likely {
                    found.enqueue(position);
                } else if found.part.kept.is_some() {
                    found.put_off(position, tables.least(estimate) - margin);
                } else {
                    found.shortlist.offer(self.distance(tables, start, lane), position as u32);
                }
            }
        }
        Ok(())
    }

    /// The squared distance to the code in one `lane` of the block that starts at row `start`.
    #[inline(always)]
    fn distance(&self, tables: &Tables, start: usize, lane: usize) -> f32 {
        let code = &self.codes[start * tables.code_bytes + lane..];
        tables.distance(code, BYTES.min(self.rows - start))
    }
}
