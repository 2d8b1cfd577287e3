//! The distance from a query to every row.

use nalgebra::Const;
use rayon::prelude::*;

use super::query::Resolved;
use super::spread::{Turn, out_of_step};
use super::{Atlas, Query};
use crate::error::{Error, Result};
use crate::input::first_error;
use crate::simd::{self, FLOATS, Floats, Kernel, Lanes};
use crate::soil::{Raster, Survey};
use crate::store::SlabMut;

/// Values that one task writes: a huge page, so that no two threads wait on the same fault.
const TASK: usize = 1 << 19;

/// How many values ahead to prefetch. The processor does not foresee the loads of part-filled lanes.
const AHEAD: usize = 1024;

impl Atlas {
    /// The similarity surface: every cell's exact distance to the query, or NaN where it has no data.
    ///
    /// It reads every row once, on the caller's rayon pool.
    ///
    /// # Errors
    /// If the atlas is not of a grid, and otherwise as [`AnalogSearch::run`](super::AnalogSearch::run).
    pub fn surface(&self, query: Query<'_>) -> Result<Raster> {
        let grid = self.layout().grid().ok_or_else(|| Error::Unsuitable {
            reason: "a surface needs a grid, and these rows come from a table".into(),
        })?;
        Raster::filled(grid, |cells| self.measure(query, cells))
    }

    /// As [`surface`](Self::surface) for any atlas: a distance for each row of the survey.
    ///
    /// # Errors
    /// As [`AnalogSearch::run`](super::AnalogSearch::run).
    pub fn distances(&self, query: Query<'_>) -> Result<Vec<f32>> {
        let mut distances = vec![0.0; self.sites.len()];
        self.measure(query, &mut distances).map(|()| distances)
    }

    /// Measures rows as they lie in the index, then puts the distances in the survey's order.
    fn measure(&self, query: Query<'_>, out: &mut [f32]) -> Result<()> {
        let (query, columns) = (&query.resolve(self)?, self.recipe.columns());
        let (vectors, _) = self.stored()?;
        let mut distances = SlabMut::zeroed(self.len())?;
        first_error(distances.par_chunks_mut(TASK / 4).enumerate().map(|(task, out)| {
            let first = task * TASK / 4;
            let rows = vectors.get(first * columns..(first + out.len()) * columns)?;
            simd::run(Measure { query, rows, out });
            Ok(())
        }))?;
        let distances = &distances[..];
        let look_up = move |Turn { position, later, .. }, out: &mut [f32]| {
            simd::prefetch(distances.as_ptr().wrapping_add(later).cast(), 1);
            out[0] = *distances.get(position).ok_or_else(out_of_step)?;
            Ok(())
        };
        self.spread((0, 0), out, Const::<1>, TASK, look_up).map(drop)
    }
}

struct Measure<'a> {
    query: &'a Resolved,
    rows: &'a [f32],
    out: &'a mut [f32],
}

impl Kernel for Measure<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let (query, weights) = (&self.query.vector[..], self.query.weights.as_deref());
        for (out, rows) in self.out.chunks_mut(FLOATS).zip(self.rows.chunks(FLOATS * query.len())) {
            simd::prefetch(rows.as_ptr().wrapping_add(AHEAD).cast(), size_of_val(rows));
            let squared = simd::squared_distances(lanes, query, weights, rows).to_array();
            match out.as_mut_array() {
                Some(whole) => *whole = squared,
                None => out.copy_from_slice(&squared[..out.len()]),
            }
        }
        self.out.iter_mut().for_each(|out| *out = out.sqrt());
    }
}
