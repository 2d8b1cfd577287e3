//! The first half of a build: finding each row's list and code.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::Metric;
use super::packing::{code_bytes, pack_nibbles};
use super::part::List;
use crate::error::Result;
use crate::input::{Contiguous, chunks, first_error};
use crate::progress::Stage;
use crate::quantize::{Model, Placement};

/// Rows encoded, in their original order.
pub struct Encoded {
    pub placements: Vec<Placement>,
    /// As stored, one after another.
    pub codes: Vec<u8>,
}

impl Encoded {
    /// Checks and encodes `rows` on the caller's pool.
    pub fn new(
        model: &Model,
        rows: ArrayView2<f32>,
        metric: Metric,
        stage: &Stage,
    ) -> Result<Self> {
        let (batch, bytes) = (model.tree.batch(), code_bytes(&model.codebook));
        let mut placements = vec![Placement::default(); rows.nrows()];
        let mut codes = vec![0; rows.nrows() * bytes];
        let outputs = placements.par_chunks_mut(batch).zip(codes.par_chunks_mut(batch * bytes));
        let encode = |(chunk, (placements, codes)): (Contiguous, (&mut [Placement], &mut [u8]))| {
            let (placed, unpacked) =
                model.encode(&metric.prepare(chunk.values(), rows.ncols(), chunk.first)?);
            placements.copy_from_slice(&placed);
            pack_nibbles(&model.codebook, &unpacked, codes);
            stage.advance(placed.len())
        };
        first_error(chunks(rows, batch).zip(outputs).map(encode))?;
        Ok(Self { placements, codes })
    }
}

/// What is known of each list's rows so far.
pub struct Census {
    lists: Vec<Count>,
    keeps_vectors: bool,
}

#[derive(Clone, Copy, Default)]
struct Count {
    rows: u32,
    radius: f32,
    worst_error: f32,
    squared_errors: f64,
}

impl Census {
    pub fn new(lists: usize, keeps_vectors: bool) -> Self {
        Self { lists: vec![Count::default(); lists], keeps_vectors }
    }

    #[inline]
    pub fn add(&mut self, &Placement { list, radius, error }: &Placement) {
        // Without the row, its decoded code is what a search has to find.
        let radius = if self.keeps_vectors { radius } else { radius + error };
        self.add_like(list as usize, &List { start: 0, len: 1, radius, error, worst_error: error });
    }

    /// Counts rows of which only the list `from` that they have left is known.
    #[inline]
    pub fn add_like(&mut self, list: usize, from: &List) {
        if from.len > 0 {
            let count = &mut self.lists[list];
            count.rows += from.len;
            count.radius = count.radius.max(from.radius);
            count.worst_error = count.worst_error.max(from.worst_error);
            count.squared_errors += f64::from(from.len) * f64::from(from.error).powi(2);
        }
    }

    pub fn lists(&self) -> Vec<List> {
        let mut end = 0;
        let list = |&Count { rows, radius, worst_error, squared_errors }: &Count| {
            end += rows;
            let error = (squared_errors / f64::from(rows.max(1))).sqrt() as f32;
            List { start: end - rows, len: rows, radius, error, worst_error }
        };
        self.lists.iter().map(list).collect()
    }
}
