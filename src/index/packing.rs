//! The second half of a build: laying encoded rows out list by list.

use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::Metric;
use super::copies::{arrange, digest};
use super::part::List;
use crate::error::Result;
use crate::input::first_error;
use crate::progress::Stage;
use crate::quantize::Codebook;
use crate::simd::{self, BYTES};
use crate::store::SlabMut;

/// Whether two subspaces share a stored byte, the first in its low half.
#[inline]
pub fn has_nibbles(codebook: &Codebook) -> bool {
    codebook.centroids() <= 16
}

/// The bytes in a stored code.
#[inline]
pub fn code_bytes(codebook: &Codebook) -> usize {
    if has_nibbles(codebook) { codebook.subspaces().div_ceil(2) } else { codebook.subspaces() }
}

/// Turns codes of a byte a subspace into stored ones.
pub fn pack_nibbles(codebook: &Codebook, codes: &[u8], stored: &mut [u8]) {
    if !has_nibbles(codebook) {
        return stored.copy_from_slice(codes);
    }
    for (code, stored) in
        codes.chunks(codebook.subspaces()).zip(stored.chunks_mut(code_bytes(codebook)))
    {
        let (pairs, odd) = code.as_chunks();
        stored.iter_mut().zip(pairs).for_each(|(byte, [low, high])| *byte = low | high << 4);
        stored[pairs.len()..].copy_from_slice(odd);
    }
}

/// Turns one stored code into a byte a subspace.
pub fn unpack_nibbles(codebook: &Codebook, stored: &[u8], code: &mut [u8]) {
    if !has_nibbles(codebook) {
        return code.copy_from_slice(stored);
    }
    let (pairs, odd) = code.as_chunks_mut();
    pairs.iter_mut().zip(stored).for_each(|(pair, byte)| *pair = [byte & 15, byte >> 4]);
    odd.iter_mut().zip(&stored[pairs.len()..]).for_each(|(last, byte)| *last = byte & 15);
}

/// Encoded rows in any order.
pub struct Unsorted<'a> {
    /// Row numbers if absent.
    pub ids: Option<ArrayView1<'a, u64>>,
    pub codes: ArrayView2<'a, u8>,
    /// With no columns if vectors are not kept.
    pub vectors: ArrayView2<'a, f32>,
    /// What has still to be applied to the vectors.
    pub metric: Metric,
}

/// The sections of a [`Part`](super::part::Part) for some consecutive lists.
pub struct Packed {
    pub codes: SlabMut<u8>,
    pub ids: SlabMut<u64>,
    pub vectors: SlabMut<f32>,
    pub boxes: SlabMut<f32>,
    /// Each list's [`bounds`](super::copies::Originals::bounds).
    pub copies: Vec<Vec<u32>>,
}

/// One list's share of a [`Packed`].
struct Share<'a> {
    rows: &'a [u32],
    codes: &'a mut [u8],
    ids: &'a mut [u64],
    vectors: &'a mut [f32],
    bounds: &'a mut [f32],
    copies: &'a mut Vec<u32>,
}

impl Unsorted<'_> {
    /// Lays out `lists`, whose rows are those of `order`, on the caller's pool.
    pub fn pack(&self, lists: &[List], mut order: &[u32], stage: &Stage) -> Result<Packed> {
        let (bytes, columns) = (self.codes.ncols(), self.vectors.ncols());
        let mut packed = Packed {
            codes: SlabMut::zeroed(order.len() * bytes + BYTES)?,
            ids: SlabMut::zeroed(order.len())?,
            vectors: SlabMut::zeroed(order.len() * columns)?,
            boxes: SlabMut::zeroed(lists.len() * 2 * columns)?,
            copies: vec![Vec::new(); lists.len()],
        };
        let (mut codes, mut ids) = (&mut *packed.codes, &mut *packed.ids);
        let (mut vectors, mut boxes) = (&mut *packed.vectors, &mut *packed.boxes);
        let share = |(list, copies): (&List, _)| {
            let len = list.len as usize;
            Some(Share {
                rows: order.split_off(..len)?,
                codes: codes.split_off_mut(..len * bytes)?,
                ids: ids.split_off_mut(..len)?,
                vectors: vectors.split_off_mut(..len * columns)?,
                bounds: boxes.split_off_mut(..2 * columns)?,
                copies,
            })
        };
        let shares = lists.iter().zip(&mut packed.copies).map(share);
        let mut shares: Vec<_> = shares.collect::<Option<_>>().expect("the lists hold the rows");
        first_error(shares.par_chunks_mut(8).map(|shares| {
            shares.iter_mut().for_each(|share| self.fill(share));
            stage.advance(shares.iter().map(|share| share.rows.len()).sum())
        }))?;
        Ok(packed)
    }

    /// Fills a share, and again in another order if that shows it to have many copies.
    fn fill(&self, share: &mut Share) {
        let (rows, columns) = (share.rows, self.vectors.ncols());
        self.fill_from(rows, share);
        let vectors: &[u32] = bytemuck::cast_slice(share.vectors);
        let vector = |row: usize| &vectors[row * columns..][..columns];
        let code = |row: usize| self.codes.row(rows[row] as usize);
        let digest = |row| match columns {
            0 => digest(code(row).into_iter().map(|&byte| byte.into())),
            _ => digest(vector(row).iter().copied()),
        };
        let (digests, content) =
            (Vec::from_iter((0..rows.len()).map(digest)), |row| (vector(row), code(row)));
        if let Some((order, bounds)) = arrange(share.ids, &digests, content) {
            self.fill_from(&Vec::from_iter(order.into_iter().map(|row| rows[row])), share);
            *share.copies = bounds;
        }
    }

    fn fill_from(&self, rows: &[u32], share: &mut Share) {
        let (bytes, columns) = (self.codes.ncols(), self.vectors.ncols());
        for (id, &row) in share.ids.iter_mut().zip(rows) {
            *id = self.ids.map_or(row.into(), |ids| ids[row as usize]);
            simd::prefetch(self.codes.row(row as usize).as_ptr(), bytes);
        }
        for (rows, block) in rows.chunks(BYTES).zip(share.codes.chunks_mut(BYTES * bytes)) {
            for (lane, &row) in rows.iter().enumerate() {
                let code = self.codes.row(row as usize);
                block
                    .chunks_exact_mut(rows.len())
                    .zip(code)
                    .for_each(|(run, &byte)| run[lane] = byte);
            }
        }
        if share.vectors.is_empty() {
            return;
        }

        let (low, high) = share.bounds.split_at_mut(columns);
        low.fill(f32::MAX);
        high.fill(f32::MIN);
        for (i, vector) in share.vectors.chunks_mut(columns).enumerate() {
            if let Some(&ahead) = rows.get(i + 12) {
                simd::prefetch(
                    self.vectors.row(ahead as usize).as_ptr().cast(),
                    4 * columns.min(64),
                );
            }
            self.vectors.row(rows[i] as usize).assign_to(&mut *vector);
            self.metric.scale(vector, columns);
            for ((low, high), &value) in low.iter_mut().zip(&mut *high).zip(&*vector) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        }
    }
}
