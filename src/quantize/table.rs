//! Distances from one query to many codes.

use ndarray::{Array1, ArrayView2};

use super::Codebook;
use crate::error::{Error, Result};
use crate::hit::{Hit, Shortlist, keep_best};
use crate::input::{check_length, check_limit};
use crate::simd::{self, FLOATS, Kernel, Lanes, Line};

/// Codes that are checked at once, and codes whose sums hide each other's latency.
const CHECKED: usize = 1024;
const TOGETHER: usize = 8;

/// The distance from one query to every centroid of a [`ProductQuantizer`](super::ProductQuantizer).
///
/// A code then costs one lookup a subspace. To search the same codes many times, build an
/// [`Index`](crate::Index) with the quantizer, which looks up 64 codes at once.
#[derive(Clone, Debug)]
pub struct DistanceTable {
    /// Padded, so that any byte finds an entry from the start of any subspace.
    lines: Vec<Line>,
    subspaces: usize,
    /// The entries from one subspace to the next.
    stride: usize,
    centroids: usize,
    /// What every code's squared distance includes.
    base: f32,
}

impl DistanceTable {
    pub(super) fn new(codebook: &Codebook, point: &[f32]) -> Self {
        simd::run(Fill { codebook, point })
    }

    /// The Euclidean distance from the query to the row that `code` stands for.
    ///
    /// # Errors
    /// If the code is not one of the quantizer's.
    pub fn distance(&self, code: &[u8]) -> Result<f32> {
        check_length("bytes in a code", self.subspaces, code.len())?;
        self.check(code, 0).map(|()| self.squared::<1>(code, f32::INFINITY)[0].sqrt())
    }

    /// The [`distance`](Self::distance) to each of `codes`, which are rows by subspaces.
    ///
    /// # Errors
    /// If a code is not one of the quantizer's.
    pub fn distances(&self, codes: ArrayView2<u8>) -> Result<Array1<f32>> {
        let mut distances = Vec::with_capacity(codes.nrows());
        self.score(codes, |_, squares| {
            distances.extend(squares.iter().map(|squared| squared.sqrt()));
            f32::INFINITY
        })?;
        Ok(distances.into())
    }

    /// The `k` nearest of `codes`, with row numbers as ids: nearest first, ties by id.
    /// It runs on the caller's thread, and gives up on codes as soon as they are too far.
    ///
    /// # Errors
    /// If a code is not one of the quantizer's, or there are over `u32::MAX` codes.
    pub fn search(&self, codes: ArrayView2<u8>, k: usize) -> Result<Vec<Hit>> {
        check_limit("codes", codes.nrows(), u32::MAX as usize)?;
        let mut shortlist = Shortlist::default();
        shortlist.reset(k.max(1), f32::INFINITY);
        self.score(codes, |first, squares| {
            for (row, &squared) in (first..).zip(squares) {
                shortlist.offer(squared, row as u32);
            }
            shortlist.tighten();
            shortlist.bound()
        })?;
        let hit = |(squared, row): (f32, u32)| Hit { id: row.into(), distance: squared.sqrt() };
        let mut hits = shortlist.finish().map(hit).collect();
        keep_best(&mut hits, k);
        Ok(hits)
    }

    /// Passes `take` a row number and the squared distances from that row on. It returns a bound,
    /// past which they need not be finished.
    fn score(
        &self,
        codes: ArrayView2<u8>,
        mut take: impl FnMut(usize, &[f32]) -> f32,
    ) -> Result<()> {
        check_length("bytes in a code", self.subspaces, codes.ncols())?;
        let codes = codes.as_standard_layout();
        let bytes = codes.as_slice().expect("the layout is standard");
        let (mut row, mut bound) = (0, f32::INFINITY);
        for codes in bytes.chunks(CHECKED * self.subspaces) {
            self.check(codes, row)?;
            let mut runs = codes.chunks_exact(TOGETHER * self.subspaces);
            for run in &mut runs {
                (bound, row) = (take(row, &self.squared::<TOGETHER>(run, bound)), row + TOGETHER);
            }
            for code in runs.remainder().chunks(self.subspaces) {
                (bound, row) = (take(row, &self.squared::<1>(code, bound)), row + 1);
            }
        }
        Ok(())
    }

    /// Checks `codes`, which start at row `first`.
    fn check(&self, codes: &[u8], first: usize) -> Result<()> {
        let bad = |byte: u8| usize::from(byte) >= self.centroids;
        if !bad(codes.iter().copied().fold(0, u8::max)) {
            return Ok(());
        }
        let good = codes.iter().take_while(|&&byte| !bad(byte)).count();
        Err(Error::BadCode { row: first + good / self.subspaces })
    }

    /// The squared distances to `N` codes, or as much of them as shows that all are past `bound`.
    #[inline(always)]
    fn squared<const N: usize>(&self, codes: &[u8], bound: f32) -> [f32; N] {
        let entries: &[f32] = bytemuck::cast_slice(&self.lines);
        let codes: [_; N] = std::array::from_fn(|n| &codes[n * self.subspaces..][..self.subspaces]);
        let mut sums = [self.base; N];
        for subspace in 0..self.subspaces {
            let table = &entries[subspace * self.stride..][..256];
            for (sum, code) in sums.iter_mut().zip(codes) {
                *sum += table[usize::from(code[subspace])];
            }
            if subspace % 4 == 3 && sums.iter().fold(true, |past, &sum| past & (sum > bound)) {
                break;
            }
        }
        sums
    }
}

struct Fill<'a> {
    codebook: &'a Codebook,
    point: &'a [f32],
}

impl Kernel for Fill<'_> {
    type Output = DistanceTable;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> DistanceTable {
        let Self { codebook, point } = self;
        let (subspaces, width) = (codebook.subspaces(), codebook.table_width());
        let mut lines = vec![Line::default(); (subspaces - 1) * width + 256 / FLOATS];
        let base = codebook.fill_table(lanes, point, 1.0, &mut lines);
        let (stride, centroids) = (width * FLOATS, codebook.centroids());
        DistanceTable { lines, subspaces, stride, centroids, base }
    }
}
