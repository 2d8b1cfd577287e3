//! Letting promising rows through the filters, and measuring them.

use super::part::Part;
use super::subset::Subset;
use crate::error::Result;
use crate::hit::Shortlist;
use crate::simd::{self, Lanes};

/// What one query asks of one part.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub query: &'a [f32],
    /// The query in the part's basis, if that has been worked out already.
    pub point: Option<&'a [f32]>,
    pub k: usize,
    /// The squared distance past which no row is wanted.
    pub bound: f32,
    pub weights: Option<&'a [f32]>,
    pub subset: Option<&'a Subset>,
    pub filter: Option<&'a (dyn Fn(u64) -> bool + Sync + 'a)>,
}

impl<'a> Request<'a> {
    pub fn plain(query: &'a [f32], k: usize) -> Self {
        Self {
            query,
            point: None,
            k,
            bound: f32::INFINITY,
            weights: None,
            subset: None,
            filter: None,
        }
    }

    /// The squared distance from the query to `row`.
    #[inline(always)]
    pub fn measure<L: Lanes>(&self, lanes: L, row: &[f32]) -> f32 {
        match self.weights {
            None => simd::squared_distance(lanes, self.query, row),
            weights => simd::squared_gap(lanes, self.query, weights, row, row),
        }
    }
}

/// Rows that have yet to be measured.
#[derive(Default)]
pub struct Waiting {
    /// On their way from memory.
    loading: Vec<u32>,
    /// Long shots, each with the least distance that it may have.
    put_off: Vec<(u32, f32)>,
}

/// The rows of a part that are in the running.
pub struct Candidates<'a> {
    pub part: &'a Part,
    pub request: Request<'a>,
    pub shortlist: &'a mut Shortlist,
    waiting: &'a mut Waiting,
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
    ) -> Self {
        shortlist.reset(request.k, request.bound);
        waiting.loading.clear();
        waiting.put_off.clear();
        let guarded =
            part.removed.count() > 0 || request.subset.is_some() || request.filter.is_some();
        Self { part, request, shortlist, waiting, guarded, refused: 0 }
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

    /// Starts loading a kept row, for [`settle`](Self::settle) to measure.
    #[inline(always)]
    pub fn enqueue(&mut self, position: usize) {
        if let Some(kept) = &self.part.kept {
            let columns = self.request.query.len();
            simd::prefetch(
                kept.vectors.address(position * columns),
                4 * columns.clamp(simd::FLOATS, 1024),
            );
            self.waiting.loading.push(position as u32);
        }
    }

    /// Leaves a row until the end, when the hits will mostly be nearer than it can be.
    #[inline(always)]
    pub fn put_off(&mut self, position: usize, least: f32) {
        self.waiting.put_off.push((position as u32, least));
    }

    /// Measures the rows put off that may still be hits.
    #[inline(always)]
    pub fn finish<L: Lanes>(&mut self, lanes: L) -> Result<()> {
        let kth = self.shortlist.bound().sqrt();
        while let Some((position, least)) = self.waiting.put_off.pop() {
            if least <= kth {
                self.enqueue(position as usize);
            }
            if self.waiting.loading.len() == 32 {
                self.settle(lanes)?;
            }
        }
        self.settle(lanes)
    }

    /// Measures the rows enqueued.
    #[inline(always)]
    pub fn settle<L: Lanes>(&mut self, lanes: L) -> Result<()> {
        if let Some(kept) = &self.part.kept {
            let columns = self.request.query.len();
            for &position in self.waiting.loading.iter() {
                let start = position as usize * columns;
                let squared =
                    self.request.measure(lanes, kept.vectors.get(start..start + columns)?);
                if self.shortlist.offer(squared, position) {
                    simd::prefetch(self.part.ids.by_position.address(position as usize), 1);
                }
            }
            self.waiting.loading.clear();
        }
        self.shortlist.tighten();
        Ok(())
    }
}
