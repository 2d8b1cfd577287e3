//! Passes over the whole atlas in the survey's order: similarity surfaces, and the atlas as a survey.

use std::ops::Range;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::query::Target;
use super::{Atlas, Query};
use crate::error::{Error, Result};
use crate::input::{as_rows, first_error};
use crate::simd::{self, FLOATS, Kernel, Lanes};
use crate::soil::{Layout, Raster, Survey};
use crate::store::{Slab, SlabMut};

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
        let (target, columns) = (&query.resolve(self)?, self.recipe.columns());
        let (vectors, _) = self.stored()?;
        let mut distances = SlabMut::zeroed(self.len())?;
        first_error(distances.par_chunks_mut(TASK / 4).enumerate().map(|(task, out)| {
            let first = task * TASK / 4;
            let rows = vectors.get(first * columns..(first + out.len()) * columns)?;
            simd::run(Measure { target, rows, out });
            Ok(())
        }))?;
        let distances = &distances[..];
        let spread = self.spread((0, 0), out, 1, TASK, |_, positions, out| {
            for (out, &position) in out.iter_mut().zip(positions) {
                *out = *distances.get(position as usize).ok_or_else(out_of_step)?;
            }
            Ok(())
        });
        spread.map(drop)
    }

    /// Fills `out` with `width` values for each row from the `first`, which are NaN if it has no data.
    ///
    /// `put` gets each run of rows with data, and their positions in the index. `before` rows with
    /// data precede the first, and the count after the last is returned.
    fn spread(
        &self,
        (first, mut before): (usize, usize),
        out: &mut [f32],
        width: usize,
        rows_per_task: usize,
        put: impl Fn(Range<usize>, &[u32], &mut [f32]) -> Result<()> + Sync,
    ) -> Result<usize> {
        let (_, positions) = self.stored()?;
        let mut tasks = Vec::new();
        for (start, out) in
            (first..).step_by(rows_per_task).zip(out.chunks_mut(rows_per_task * width))
        {
            let rows = start..start + out.len() / width;
            let ranks = before..before + self.sites.count(rows.clone())?;
            before = ranks.end;
            tasks.push((rows, ranks, out));
        }
        first_error(tasks.into_par_iter().with_max_len(1).map(|(rows, ranks, out)| {
            let (start, mut positions, mut done) = (rows.start, positions.get(ranks)?, 0);
            self.sites.runs(rows)?.try_for_each(|run| {
                let cells = (run.start - start) * width..(run.end - start) * width;
                out[std::mem::replace(&mut done, cells.end)..cells.start].fill(f32::NAN);
                let positions = positions.split_off(..run.len()).ok_or_else(out_of_step)?;
                put(run, positions, &mut out[cells])
            })?;
            out[done..].fill(f32::NAN);
            Ok(())
        }))?;
        Ok(before)
    }

    /// The index's vectors, and the position among them of each row with data.
    fn stored(&self) -> Result<(&Slab<f32>, &Slab<u32>)> {
        self.index.rows_by_id().ok_or_else(out_of_step)
    }
}

#[cold]
fn out_of_step() -> Error {
    Error::damaged("the index does not hold the atlas's rows")
}

struct Measure<'a> {
    target: &'a Target,
    rows: &'a [f32],
    out: &'a mut [f32],
}

impl Kernel for Measure<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let (query, weights) = (&self.target.vector[..], self.target.weights.as_deref());
        for (out, rows) in self.out.chunks_mut(FLOATS).zip(self.rows.chunks(FLOATS * query.len())) {
            simd::prefetch(rows.as_ptr().wrapping_add(AHEAD).cast(), size_of_val(rows));
            for (out, row) in out.iter_mut().zip(rows.chunks_exact(query.len())) {
                *out = match weights {
                    None => simd::squared_distance(lanes, query, row),
                    weights => simd::squared_gap(lanes, query, weights, row, row),
                };
            }
        }
        self.out.iter_mut().for_each(|out| *out = out.sqrt());
    }
}

impl Survey for Atlas {
    fn names(&self) -> &[String] {
        self.recipe.names()
    }

    fn layout(&self) -> Layout<'_> {
        self.sites.layout()
    }

    fn read(&self, visit: &mut dyn FnMut(ArrayView2<'_, f32>) -> Result<()>) -> Result<()> {
        self.labels.verify()?; // `label` has no way to fail.
        let (rows, columns, (vectors, _)) =
            (self.sites.len(), self.recipe.columns(), self.stored()?);
        let lines = self.layout().grid().map(|grid| grid.lines_per_chunk(columns) * grid.width);
        let step = lines.unwrap_or(((1 << 20) / columns).max(1));
        let (mut chunk, mut before) = (Vec::new(), 0);
        for first in (0..rows).step_by(step) {
            chunk.resize(step.min(rows - first) * columns, 0.0);
            before =
                self.spread((first, before), &mut chunk, columns, 2048, |rows, positions, out| {
                    for ((row, &position), out) in rows.zip(positions).zip(out.chunks_mut(columns))
                    {
                        let start = position as usize * columns;
                        out.copy_from_slice(
                            &self.restore(row as u64, vectors.get(start..start + columns)?)?,
                        );
                    }
                    Ok(())
                })?;
            visit(as_rows(&chunk, columns))?;
        }
        Ok(())
    }

    fn label(&self, row: usize) -> Option<&str> {
        self.labels.get(row).ok()?
    }
}
