//! The nearest centroids of each row of a tile.

use std::ops::Range;
use std::ptr;

use super::{Column, TILE};
use crate::simd::{self, Floats, Kernel, Lanes};

/// For each row of a tile, a centroid and the squared distance to it.
#[derive(Clone, Copy)]
pub struct Ranked {
    pub distances: Column,
    centroids: Column,
    /// The centroids' numbers again, if there are at most 256.
    bytes: [u8; TILE],
}

impl Ranked {
    #[inline]
    pub fn centroid(&self, row: usize) -> usize {
        self.centroids.0[row % TILE] as u32 as usize
    }

    /// Each row's centroid, if there are at most 256.
    pub fn bytes(&self) -> [u8; TILE] {
        self.bytes
    }
}

/// Each row's `N` nearest centroids, nearest first and the lower number first in a tie. Ranks past
/// the number of centroids have infinite distances.
pub fn nearest<const N: usize>(tile: &[Column], centroids: &[f32]) -> [Ranked; N] {
    nearest_loading(tile, centroids, ptr::null()..ptr::null())
}

/// As [`nearest`], and brings up to a tile's worth of memory in `later` into the cache meanwhile.
pub fn nearest_loading<const N: usize>(
    tile: &[Column],
    centroids: &[f32],
    later: Range<*const f32>,
) -> [Ranked; N] {
    simd::run(Nearest { tile, centroids, later })
}

struct Nearest<'a, const N: usize> {
    tile: &'a [Column],
    centroids: &'a [f32],
    later: Range<*const f32>,
}

impl<const N: usize> Kernel for Nearest<'_, N> {
    type Output = [Ranked; N];

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> [Ranked; N] {
        let columns = self.tile.len();
        let mut best = Best::<L, N>::new(lanes);
        let (mut rest, mut later) = (self.centroids, self.later);
        while L::ROOMY && rest.len() >= 2 * columns {
            if !later.is_empty() {
                simd::prefetch(later.start.cast(), size_of_val(self.tile) / 8);
                later.start = later.start.wrapping_add(columns * TILE / 8);
            }
            let pair;
            (pair, rest) = rest.split_at(2 * columns);
            let [a, b] = distances(lanes, self.tile, pair.split_at(columns).into());
            best.offer(a);
            best.offer(b);
        }
        for centroid in rest.chunks_exact(columns) {
            best.offer(distances(lanes, self.tile, [centroid])[0]);
        }

        let mut ranks =
            [Ranked { distances: Column::ZERO, centroids: Column::ZERO, bytes: [0; TILE] }; N];
        for (i, rank) in ranks.iter_mut().enumerate() {
            rank.distances = Column::store(best.distances[i]);
            rank.centroids = Column::store(best.centroids[i]);
            for (bytes, centroids) in rank.bytes.as_chunks_mut().0.iter_mut().zip(best.centroids[i])
            {
                *bytes = centroids.to_bytes();
            }
        }
        ranks
    }
}

/// The squared distance from each row of `tile` to each of `points`.
///
/// Differences are squared directly. Expanding the square would save a subtraction, and lose every
/// digit on data that lies far from zero.
#[inline(always)]
pub(super) fn distances<L: Lanes, const N: usize>(
    lanes: L,
    tile: &[Column],
    points: [&[f32]; N],
) -> [[L::Floats; 4]; N] {
    assert!(points.iter().all(|point| point.len() == tile.len()));
    let mut sums = [[lanes.splat(0.0); 4]; N];
    for (j, column) in tile.iter().enumerate() {
        let values = column.load(lanes);
        for n in 0..N {
            let coordinate = lanes.splat(points[n][j]);
            for i in 0..4 {
                let difference = values[i] - coordinate;
                sums[n][i] = difference.mul_add(difference, sums[n][i]);
            }
        }
    }
    sums
}

/// The `N` nearest centroids so far, sorted in each lane. Their numbers are exact as floats.
struct Best<L: Lanes, const N: usize> {
    distances: [[L::Floats; 4]; N],
    centroids: [[L::Floats; 4]; N],
    next: L::Floats,
    one: L::Floats,
}

impl<L: Lanes, const N: usize> Best<L, N> {
    #[inline(always)]
    fn new(lanes: L) -> Self {
        let (zero, far) = (lanes.splat(0.0), lanes.splat(f32::INFINITY));
        Self {
            distances: [[far; 4]; N],
            centroids: [[zero; 4]; N],
            next: zero,
            one: lanes.splat(1.0),
        }
    }

    #[inline(always)]
    fn offer(&mut self, distances: [L::Floats; 4]) {
        for (i, &distance) in distances.iter().enumerate() {
            for rank in (0..N).rev() {
                let nearer = distance.less(self.distances[rank][i]);
                if rank + 1 < N {
                    let (held, below) = (self.distances[rank][i], self.distances[rank + 1][i]);
                    self.distances[rank + 1][i] = Floats::select(nearer, held, below);
                    let (held, below) = (self.centroids[rank][i], self.centroids[rank + 1][i]);
                    self.centroids[rank + 1][i] = Floats::select(nearer, held, below);
                }
                self.distances[rank][i] = distance.min(self.distances[rank][i]);
                self.centroids[rank][i] =
                    Floats::select(nearer, self.next, self.centroids[rank][i]);
            }
        }
        self.next = self.next + self.one;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::Tiles;
    use crate::simd::Backend;
    use crate::testing::{check, squared_distance, whole_numbers};

    #[test]
    fn every_back_end_ranks_as_a_sort_does() {
        fn property(seed: u64, columns: u8, count: u8) {
            let (columns, count) = (usize::from(columns % 20) + 1, usize::from(count % 40) + 1);
            let rows = whole_numbers(seed, TILE * columns);
            let centroids = whole_numbers(!seed, count * columns);
            let tiles = Tiles::new(&rows, columns);
            for backend in Backend::supported() {
                let ranks = backend.run(Nearest::<3> {
                    tile: tiles.tile(0),
                    centroids: &centroids,
                    later: rows.as_ptr_range(),
                });
                for (lane, row) in rows.chunks(columns).enumerate() {
                    let distances = centroids.chunks(columns).map(|c| squared_distance(row, c));
                    let mut sorted: Vec<_> = distances.zip(0..).collect();
                    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
                    for (rank, expected) in ranks.iter().zip(sorted) {
                        assert_eq!((rank.distances.0[lane], rank.centroid(lane)), expected);
                    }
                }
            }
        }
        check(property as fn(_, _, _));
    }
}
