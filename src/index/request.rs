//! What one query asks of one part.

use super::subset::Subset;
use crate::simd::{self, Lanes};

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
