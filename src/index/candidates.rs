//! Letting promising rows through the filters, and measuring them.

use std::ops::Range;

use super::guesses::Guesses;
use super::part::Part;
use super::request::Request;
use crate::error::Result;
use crate::grouping::group_by_key;
use crate::hit::Shortlist;
use crate::simd::{self, Lanes};

/// The bytes of rows that are on their way from memory, when there are many to measure.
const IN_FLIGHT: usize = 8 << 10;

/// Rows that have yet to be measured.
#[derive(Default)]
pub struct Waiting {
    /// On their way from memory.
    loading: Vec<u32>,
    /// Left until the end, each with the least distance that it may have.
    put_off: Vec<(u32, f32)>,
    guesses: Guesses,
}

/// The rows of a part that are in the running.
pub struct Candidates<'a> {
    pub part: &'a Part,
    pub request: Request<'a>,
    pub shortlist: &'a mut Shortlist,
    waiting: &'a mut Waiting,
    /// Whether every row is put off, and the search steers by guesses.
    pub guessing: bool,
    /// Whether any row can be turned away.
    guarded: bool,
    /// How many have been.
    pub refused: usize,
}

impl<'a> Candidates<'a> {
    #[inline(always)]
    pub fn new(
        part: &'a Part,
        request: Request<'a>,
        shortlist: &'a mut Shortlist,
        waiting: &'a mut Waiting,
        guessing: bool,
    ) -> Self {
        shortlist.reset(request.k, request.bound);
        waiting.loading.clear();
        waiting.put_off.clear();
        if guessing {
            waiting.guesses.reset(request.k);
        }
        let guarded =
            part.removed.len() > 0 || request.subset.is_some() || request.filter.is_some();
        Self { part, request, shortlist, waiting, guessing, guarded, refused: 0 }
    }

    /// The squared distance past which no more rows are sought.
    #[inline(always)]
    pub fn bound(&self) -> f32 {
        if self.guessing { self.waiting.guesses.bound() } else { self.shortlist.bound() }
    }

    /// How many rows are still wanted before there is a bound.
    #[inline(always)]
    pub fn lacking(&self) -> usize {
        if self.guessing { self.waiting.guesses.lacking() } else { self.shortlist.lacking() }
    }

    /// Whether the hits turned out farther than guessed, so that the search stopped too soon.
    #[inline(always)]
    pub fn misguessed(&mut self) -> bool {
        self.guessing && self.shortlist.cut() > self.waiting.guesses.bound()
    }

    /// Whether a row may be a hit. Ask once a row: this calls the user's predicate.
    #[inline(always)]
    pub fn allow(&mut self, position: usize) -> Result<bool> {
        if !self.guarded {
            return Ok(true);
        }
        let in_subset = self.request.subset.is_none_or(|subset| subset.contains(position));
        let allowed =
            in_subset && !self.part.removed.contains(position) && self.passes_filter(position)?;
        self.refused += usize::from(!allowed);
        Ok(allowed)
    }

    #[inline(always)]
    pub fn passes_filter(&self, position: usize) -> Result<bool> {
        self.request
            .filter
            .map_or(Ok(true), |filter| Ok(filter(self.part.ids.by_position.at(position)?)))
    }

    /// Offers an original at the `squared` distance, and then its `copies`, until k have been allowed.
    #[inline(always)]
    pub fn offer_alike(
        &mut self,
        squared: f32,
        original: usize,
        copies: Range<usize>,
    ) -> Result<()> {
        if squared > self.shortlist.bound() {
            return Ok(());
        }
        let mut wanted = self.request.k;
        for position in std::iter::once(original).chain(copies) {
            if self.allow(position)? {
                self.offer(squared, position as u32);
                if self.guessing {
                    self.guess(squared);
                }
                wanted -= 1;
                if wanted == 0 {
                    break;
                }
            }
        }
        self.shortlist.tighten();
        Ok(())
    }

    /// Starts loading a kept row, for [`settle`](Self::settle) to measure.
    #[inline(always)]
    pub fn enqueue(&mut self, position: usize) {
        self.prefetch(position as u32);
        self.waiting.loading.push(position as u32);
    }

    /// Leaves a row until the end, when the hits will mostly be nearer than the `least` that it can be.
    #[inline(always)]
    pub fn put_off(&mut self, position: usize, least: f32) {
        self.waiting.put_off.push((position as u32, least));
    }

    /// Notes a squared distance that a row put off will hardly exceed.
    #[inline(always)]
    pub fn guess(&mut self, squared: f32) {
        self.waiting.guesses.offer(squared);
    }

    /// Measures the rows enqueued, and brings the bound up to date.
    #[inline(always)]
    pub fn settle<L: Lanes>(&mut self, lanes: L) -> Result<()> {
        let mut loading = std::mem::take(&mut self.waiting.loading);
        for &position in &loading {
            self.measure(lanes, position)?;
        }
        loading.clear();
        self.waiting.loading = loading;
        if self.guessing {
            self.waiting.guesses.tighten()
        } else {
            self.shortlist.tighten()
        }
        Ok(())
    }

    /// Measures the rows put off that may still be hits.
    #[inline(always)]
    pub fn finish<L: Lanes>(&mut self, lanes: L) -> Result<()> {
        let (mut rows, mut kth) = (std::mem::take(&mut self.waiting.put_off), self.bound().sqrt());
        keep_within(&mut rows, kth);
        if self.guessing {
            sort_roughly(&mut rows, kth);
        }
        let ahead = (IN_FLIGHT / size_of_val(self.request.query)).clamp(2, 32);
        for &(position, _) in rows.iter().take(ahead) {
            self.prefetch(position);
        }
        for (at, &(position, least)) in rows.iter().enumerate() {
            if let Some(&(later, _)) = rows.get(at + ahead).filter(|later| later.1 <= kth) {
                self.prefetch(later);
            }
            if least <= kth {
                self.measure(lanes, position)?;
            }
            if at % 8 == 7 {
                self.shortlist.tighten();
                kth = kth.min(self.shortlist.bound().sqrt());
            }
        }
        self.waiting.put_off = rows;
        Ok(())
    }

    #[inline(always)]
    fn prefetch(&self, position: u32) {
        if let Some(kept) = &self.part.kept {
            let columns = self.request.query.len();
            let row = kept.vectors.address(position as usize * columns);
            simd::prefetch(row, 4 * columns.clamp(simd::FLOATS, 1024));
        }
    }

    /// The squared distance to a row, if vectors are kept.
    #[inline(always)]
    pub fn distance<L: Lanes>(&self, lanes: L, position: usize) -> Result<Option<f32>> {
        let Some(kept) = &self.part.kept else { return Ok(None) };
        let columns = self.request.query.len();
        let row = kept.vectors.get(position * columns..(position + 1) * columns)?;
        Ok(Some(self.request.measure(lanes, row)))
    }

    #[inline(always)]
    fn measure<L: Lanes>(&mut self, lanes: L, position: u32) -> Result<()> {
        if let Some(squared) = self.distance(lanes, position as usize)? {
            self.offer(squared, position);
        }
        Ok(())
    }

    #[inline(always)]
    fn offer(&mut self, squared: f32, position: u32) {
        if self.shortlist.offer(squared, position) {
            simd::prefetch(self.part.ids.by_position.address(position as usize), 1);
        }
    }
}

/// Drops the rows that cannot be within `kth`. Which those are is anyone's guess, so it does not branch.
#[inline]
fn keep_within(rows: &mut Vec<(u32, f32)>, kth: f32) {
    let mut kept = 0;
    for at in 0..rows.len() {
        rows[kept] = rows[at];
        kept += usize::from(rows[at].1 <= kth);
    }
    rows.truncate(kept);
}

/// Puts the more promising rows first, so that measuring them rules out most of the others.
fn sort_roughly(rows: &mut [(u32, f32)], kth: f32) {
    // Order matters only among the rows that may just make it, here the farthest eighth.
    const LEVELS: usize = 48;
    let level = |least: f32| ((8.0 * least / kth - 7.0) * (LEVELS - 1) as f32) as usize;
    let (_, sorted) =
        group_by_key(LEVELS, rows.iter().map(|&row| (level(row.1).min(LEVELS - 1), row)));
    rows.copy_from_slice(&sorted);
}
