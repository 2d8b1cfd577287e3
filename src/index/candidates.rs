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
    pub k: usize,
    /// The squared distance past which no row is wanted.
    pub bound: f32,
    pub weights: Option<&'a [f32]>,
    pub subset: Option<&'a Subset>,
    pub filter: Option<&'a (dyn Fn(u64) -> bool + Sync + 'a)>,
}

impl<'a> Request<'a> {
    pub fn plain(query: &'a [f32], k: usize) -> Self {
        Self { query, k, bound: f32::INFINITY, weights: None, subset: None, filter: None }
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

/// The rows of a part that are in the running.
pub struct Candidates<'a> {
    pub part: &'a Part,
    pub request: Request<'a>,
    pub shortlist: &'a mut Shortlist,
    /// Rows that are on their way from memory.
    pending: &'a mut Vec<u32>,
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
        pending: &'a mut Vec<u32>,
    ) -> Self {
        shortlist.reset(request.k, request.bound);
        pending.clear();
        let guarded =
            part.removed.count() > 0 || request.subset.is_some() || request.filter.is_some();
        Self { part, request, shortlist, pending, guarded, refused: 0 }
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
                4 * columns.clamp(simd::FLOATS, 256),
            );
            self.pending.push(position as u32);
        }
    }

    /// Measures the rows enqueued.
    #[inline(always)]
    pub fn settle<L: Lanes>(&mut self, lanes: L) -> Result<()> {
        if let Some(kept) = &self.part.kept {
            let columns = self.request.query.len();
            for &position in self.pending.iter() {
                let start = position as usize * columns;
                let squared =
                    self.request.measure(lanes, kept.vectors.get(start..start + columns)?);
                if self.shortlist.offer(squared, position) {
                    simd::prefetch(self.part.ids.by_position.address(position as usize), 1);
                }
            }
            self.pending.clear();
        }
        self.shortlist.tighten();
        Ok(())
    }
}
