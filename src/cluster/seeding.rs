//! Greedy k-means++.

use rand::RngExt;

use super::nearest::distances;
use super::{Column, Rng, TILE, Tiles};
use crate::simd::{self, Floats, Kernel, Lanes};

/// Picks `k` rows as first centroids. Each is the best of `2 + ln k` draws, weighted by squared
/// distance from those picked before. With fewer than `k` distinct rows, some repeat.
pub fn seed_centroids(tiles: &Tiles, k: usize, rng: &mut Rng) -> Vec<f32> {
    simd::run(Seeding { tiles, k, rng })
}

struct Seeding<'a> {
    tiles: &'a Tiles,
    k: usize,
    rng: &'a mut Rng,
}

impl Kernel for Seeding<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Vec<f32> {
        let Self { tiles, k, rng } = self;
        let columns = tiles.columns();
        let trials = 2 + (k as f64).ln() as usize;
        let mut weights = Weights::new(tiles);
        let mut centroids = Vec::with_capacity(k * columns);
        centroids.extend(tiles.row(rng.random_range(0..tiles.rows())));
        let (mut drawn, mut costs) = (Vec::new(), vec![0.0; trials]);
        for _ in 1..k {
            weights.lower(lanes, tiles, &centroids[centroids.len() - columns..]);
            drawn.clear();
            for _ in 0..trials {
                drawn.extend(tiles.row(weights.draw(rng).min(tiles.rows() - 1)));
            }
            costs.fill(0.0);
            for (index, weights) in weights.rows.iter().enumerate() {
                for (cost, row) in costs.iter_mut().zip(drawn.chunks_exact(columns)) {
                    *cost += lowered(lanes, weights, tiles.tile(index), row).1;
                }
            }
            let best = (0..trials).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
            centroids.extend_from_slice(&drawn[best * columns..][..columns]);
        }
        centroids
    }
}

/// Each row's squared distance to its nearest centroid.
struct Weights {
    rows: Vec<Column>,
    /// The sum up to and including each tile.
    running: Vec<f64>,
}

impl Weights {
    fn new(tiles: &Tiles) -> Self {
        let mut rows = vec![Column([f32::INFINITY; TILE]); tiles.len()];
        bytemuck::cast_slice_mut(&mut rows)[tiles.rows()..].fill(0.0_f32);
        Self { rows, running: vec![0.0; tiles.len()] }
    }

    #[inline(always)]
    fn lower<L: Lanes>(&mut self, lanes: L, tiles: &Tiles, centroid: &[f32]) {
        let mut total = 0.0;
        for (index, (weights, running)) in self.rows.iter_mut().zip(&mut self.running).enumerate() {
            let (lower, sum) = lowered(lanes, weights, tiles.tile(index), centroid);
            total += sum;
            (*weights, *running) = (Column::store(lower), total);
        }
    }

    fn draw(&self, rng: &mut Rng) -> usize {
        let last = self.running.len() - 1;
        let target = rng.random::<f64>() * self.running[last];
        let tile = self.running[..last].partition_point(|&sum| sum <= target);
        let mut sum = tile.checked_sub(1).map_or(0.0, |before| self.running[before]);
        let lane = self.rows[tile].0.iter().position(|&weight| {
            sum += f64::from(weight);
            sum > target
        });
        tile * TILE + lane.unwrap_or(0)
    }
}

/// What a tile's weights and their sum would be with `centroid` added.
#[inline(always)]
fn lowered<L: Lanes>(
    lanes: L,
    weights: &Column,
    tile: &[Column],
    centroid: &[f32],
) -> ([L::Floats; 4], f64) {
    let ([new], old) = (distances(lanes, tile, [centroid]), weights.load(lanes));
    let lower = [new[0].min(old[0]), new[1].min(old[1]), new[2].min(old[2]), new[3].min(old[3])];
    (lower, ((lower[0] + lower[1]) + (lower[2] + lower[3])).sum().into())
}
