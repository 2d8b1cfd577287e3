//! Lloyd's algorithm.

use rayon::prelude::*;

use super::{Rng, TILE, Tiles, nearest, seed_centroids};
use crate::error::Result;
use crate::progress::Monitor;

/// Seeding reads its rows once a centroid, so it takes no more than this many, or 16 a centroid.
const SEEDING_ROWS: usize = 16_384;

/// Rounds end once one lowers the error by less than this share.
const TOLERANCE: f64 = 2e-4;

/// `k` centroids for `rows`, which must be in random order, after at most `rounds` rounds.
pub fn kmeans(
    rows: &[f32],
    columns: usize,
    k: usize,
    rounds: usize,
    rng: &mut Rng,
    monitor: &Monitor,
) -> Result<Vec<f32>> {
    let few = &rows[..rows.len().min(SEEDING_ROWS.max(16 * k) * columns)];
    let mut centroids = seed_centroids(&Tiles::new(few, columns), k, rng);
    refine(rows, columns, &mut centroids, rounds, monitor)?;
    Ok(centroids)
}

/// Improves `centroids` for at most `rounds` rounds.
pub fn refine(
    rows: &[f32],
    columns: usize,
    centroids: &mut [f32],
    rounds: usize,
    monitor: &Monitor,
) -> Result<()> {
    let tiles = Tiles::new(rows, columns);
    let mut assigned = vec![(0, 0.0); tiles.rows()];
    let mut previous = f64::INFINITY;
    for _ in 0..rounds {
        monitor.check()?;
        assigned.par_chunks_mut(TILE).with_min_len(32).enumerate().for_each(|(tile, assigned)| {
            let [best] = nearest(tiles.tile(tile), centroids);
            for (row, slot) in assigned.iter_mut().enumerate() {
                *slot = (best.centroid(row) as u32, best.distances.0[row]);
            }
        });

        let mut means = Means::new(centroids.len() / columns, columns);
        let mut error = 0.0;
        for (row, &(centroid, distance)) in rows.chunks_exact(columns).zip(&assigned) {
            means.add(centroid as usize, row);
            error += f64::from(distance);
        }
        let empty = means.move_centroids(centroids);
        for (centroid, row) in empty.iter().zip(worst_fitted(&assigned, empty.len())) {
            centroids[centroid * columns..][..columns]
                .copy_from_slice(&rows[row * columns..][..columns]);
        }
        if error >= previous * (1.0 - TOLERANCE) {
            break;
        }
        previous = error;
    }
    Ok(())
}

/// The `count` rows that lie farthest from their centroids.
fn worst_fitted(assigned: &[(u32, f32)], count: usize) -> Vec<usize> {
    if count == 0 {
        return Vec::new();
    }
    let mut rows: Vec<usize> = (0..assigned.len()).filter(|&row| assigned[row].1 > 0.0).collect();
    if count < rows.len() {
        rows.select_nth_unstable_by(count, |&a, &b| assigned[b].1.total_cmp(&assigned[a].1));
    }
    rows
}

/// The mean of each cluster, summed in `f64`.
pub struct Means {
    sums: Vec<f64>,
    counts: Vec<usize>,
    columns: usize,
}

impl Means {
    pub fn new(clusters: usize, columns: usize) -> Self {
        Self { sums: vec![0.0; clusters * columns], counts: vec![0; clusters], columns }
    }

    #[inline]
    pub fn add(&mut self, cluster: usize, row: &[f32]) {
        self.counts[cluster] += 1;
        for (sum, &value) in self.sums[cluster * self.columns..].iter_mut().zip(row) {
            *sum += f64::from(value);
        }
    }

    /// Moves each centroid to its cluster's mean, and returns the clusters that have no rows.
    pub fn move_centroids(&self, centroids: &mut [f32]) -> Vec<usize> {
        let pairs = centroids.chunks_mut(self.columns).zip(self.sums.chunks(self.columns));
        for ((centroid, sums), &count) in pairs.zip(&self.counts).filter(|(_, count)| **count > 0) {
            for (value, sum) in centroid.iter_mut().zip(sums) {
                *value = (sum / count as f64) as f32;
            }
        }
        (0..self.counts.len()).filter(|&cluster| self.counts[cluster] == 0).collect()
    }
}

/// The mean of `rows`.
pub fn mean(rows: &[f32], columns: usize) -> Vec<f32> {
    let (mut means, mut mean) = (Means::new(1, columns), vec![0.0; columns]);
    rows.chunks(columns).for_each(|row| means.add(0, row));
    means.move_centroids(&mut mean);
    mean
}
