//! Distances from one query to many codes.

use ndarray::{Array1, ArrayView2};

use super::Codebook;
use crate::error::{Error, Result};
use crate::hit::{Hit, Shortlist, keep_best};
use crate::input::{check_length, check_limit};
use crate::simd::{self, FLOATS, Kernel, Lanes, Line};

/// The distance from one query to every centroid of a [`ProductQuantizer`](super::ProductQuantizer).
///
/// A code then costs one lookup a subspace. To search the same codes many times, build an
/// [`Index`](crate::Index) with the quantizer, which looks up 64 codes at once.
#[derive(Clone, Debug)]
pub struct DistanceTable {
    lines: Vec<Line>,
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
        check_length("bytes in a code", self.subspaces(), code.len())?;
        self.squared(code).map(f32::sqrt).ok_or(Error::BadCode { row: 0 })
    }

    /// The [`distance`](Self::distance) to each of `codes`, which are rows by subspaces.
    ///
    /// # Errors
    /// If a code is not one of the quantizer's.
    pub fn distances(&self, codes: ArrayView2<u8>) -> Result<Array1<f32>> {
        let mut distances = Vec::with_capacity(codes.nrows());
        self.score(codes, |_, squared| distances.push(squared.sqrt()))?;
        Ok(distances.into())
    }

    /// The `k` nearest of `codes`, with row numbers as ids: nearest first, ties by id.
    ///
    /// # Errors
    /// If a code is not one of the quantizer's, or there are over `u32::MAX` codes.
    pub fn search(&self, codes: ArrayView2<u8>, k: usize) -> Result<Vec<Hit>> {
        check_limit("codes", codes.nrows(), u32::MAX as usize)?;
        let mut shortlist = Shortlist::default();
        shortlist.reset(k.max(1), f32::INFINITY);
        self.score(codes, |row, squared| {
            shortlist.offer(squared, row as u32);
            shortlist.tighten();
        })?;
        let hit = |(squared, row): (f32, u32)| Hit { id: row.into(), distance: squared.sqrt() };
        let mut hits = shortlist.finish().map(hit).collect();
        keep_best(&mut hits, k);
        Ok(hits)
    }

    fn subspaces(&self) -> usize {
        self.lines.len() * FLOATS / self.stride
    }

    fn score(&self, codes: ArrayView2<u8>, mut take: impl FnMut(usize, f32)) -> Result<()> {
        check_length("bytes in a code", self.subspaces(), codes.ncols())?;
        let codes = codes.as_standard_layout();
        let bytes = codes.as_slice().expect("the layout is standard");
        for (row, code) in bytes.chunks_exact(self.subspaces()).enumerate() {
            let Some(squared) = self.squared(code) else { return Err(Error::BadCode { row }) };
            take(row, squared);
        }
        Ok(())
    }

    #[inline]
    fn squared(&self, code: &[u8]) -> Option<f32> {
        let entries: &[f32] = bytemuck::cast_slice(&self.lines);
        code.iter().enumerate().try_fold(self.base, |sum, (subspace, &byte)| {
            let centroid = usize::from(byte);
            (centroid < self.centroids).then(|| sum + entries[subspace * self.stride + centroid])
        })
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
        let mut lines = vec![Line::default(); codebook.subspaces() * codebook.table_width()];
        let base = codebook.fill_table(lanes, point, 1.0, &mut lines);
        let stride = codebook.table_width() * FLOATS;
        DistanceTable { lines, stride, centroids: codebook.centroids(), base }
    }
}
