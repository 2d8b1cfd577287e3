//! From the index's order of rows to the survey's.

use std::ops::Range;

use nalgebra::Dim;
use rayon::prelude::*;

use super::Atlas;
use crate::bits::by_word;
use crate::error::{Error, Result};
use crate::input::first_error;
use crate::simd::{self, Kernel, Lanes};
use crate::store::Slab;

/// Rows that are blanked at once, and then filled in while they are in the first-level cache.
const BLANKED: usize = 1024;

/// How many rows with data pass while one loads from memory.
const AHEAD: usize = 192;

/// A row with data, as its turn comes.
pub struct Turn {
    pub row: usize,
    /// Where it is in the index.
    pub position: usize,
    /// The position of a row that comes soon, to prefetch.
    pub later: usize,
}

impl Atlas {
    /// Fills `out` with `width` values for each row from the `first`, which are NaN if it has no data.
    ///
    /// `put` writes the values of each row with data. `before` such rows precede the first, and the
    /// count after the last is returned.
    pub(super) fn spread(
        &self,
        (first, mut before): (usize, usize),
        out: &mut [f32],
        width: impl Dim,
        rows_per_task: usize,
        put: impl Fn(Turn, &mut [f32]) -> Result<()> + Copy + Sync,
    ) -> Result<usize> {
        let (_, positions) = self.stored()?;
        let mut tasks = Vec::new();
        for (start, out) in
            (first..).step_by(rows_per_task).zip(out.chunks_mut(rows_per_task * width.value()))
        {
            let rows = start..start + out.len() / width.value();
            let words = self.sites.words(&rows)?;
            let ranks = before..before + simd::run(Count(words, rows.clone()));
            before = ranks.end;
            tasks.push((rows, words, ranks, out));
        }
        first_error(tasks.into_par_iter().with_max_len(1).map(|(rows, words, ranks, out)| {
            simd::run(Spread { rows, words, positions: positions.get(ranks)?, out, width, put })
        }))?;
        Ok(before)
    }

    /// The index's vectors, and the position among them of each row with data.
    pub(super) fn stored(&self) -> Result<(&Slab<f32>, &Slab<u32>)> {
        self.index.rows_by_id().ok_or_else(out_of_step)
    }
}

#[cold]
pub fn out_of_step() -> Error {
    Error::damaged("the index does not hold the atlas's rows")
}

// These two name no lanes. As kernels they get wide stores and instructions that count bits.

/// How many of some rows have data.
struct Count<'a>(&'a [u64], Range<usize>);

impl Kernel for Count<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self, _: L) -> usize {
        let mut count = 0;
        for rows in by_word(self.0, self.1) {
            count += rows.len();
        }
        count
    }
}

struct Spread<'a, W, F> {
    rows: Range<usize>,
    words: &'a [u64],
    /// One for each of the rows that has data.
    positions: &'a [u32],
    out: &'a mut [f32],
    width: W,
    put: F,
}

impl<W: Dim, F: Fn(Turn, &mut [f32]) -> Result<()>> Kernel for Spread<'_, W, F> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<L: Lanes>(self, _: L) -> Result<()> {
        let Self { rows, words, mut positions, out, width, put } = self;
        let width = width.value();
        for (start, out) in rows.clone().step_by(BLANKED).zip(out.chunks_mut(BLANKED * width)) {
            out.fill(f32::NAN);
            let words = &words[start / 64 - rows.start / 64..];
            for rows in by_word(words, start..rows.end.min(start + BLANKED)) {
                let later = positions.get(AHEAD..AHEAD + rows.len()).unwrap_or(positions);
                let own = positions.split_off(..rows.len()).unwrap_or_default();
                for ((&position, &later), row) in own.iter().zip(later).zip(rows) {
                    let turn = Turn { row, position: position as usize, later: later as usize };
                    put(turn, &mut out[(row - start) * width..][..width])?;
                }
            }
        }
        Ok(())
    }
}
