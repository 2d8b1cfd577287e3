//! Placing the centroids of the lists.

use rayon::prelude::*;

use super::Tree;
use super::basis::Basis;
use crate::cluster::{self, Means, TILE, Tiles, nearest};
use crate::error::Result;
use crate::progress::Monitor;
use crate::simd::plain_squared_distance;

/// Up to this many lists, a second level saves nothing.
const FLAT: usize = 256;

/// Rounds of k-means. More of them make searches no faster.
const GROUP_ROUNDS: usize = 10;
const LIST_ROUNDS: usize = 8;

/// A tree in full precision, before it is turned and rounded.
pub struct Draft {
    columns: usize,
    centres: Vec<f32>,
    first_list: Vec<usize>,
    centroids: Vec<f32>,
}

impl Draft {
    /// Clusters `rows`, which must be in random order, into groups, then each group into lists.
    /// A round over all lists together then smooths the borders between groups.
    pub fn train(
        rows: &[f32],
        columns: usize,
        lists: usize,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        // Streams from 2^32 up are clear of those of the subspaces.
        let rng = |stream: usize| cluster::rng(seed, (1 << 32) + stream as u64);
        let groups = if lists <= FLAT { 1 } else { (1.25 * (lists as f32).sqrt()) as usize };
        let few = &rows[..rows.len().min(256 * groups * columns)];
        monitor.report("training lists", 0, 0)?;
        let centres = cluster::kmeans(few, columns, groups, GROUP_ROUNDS, &mut rng(0), monitor)?;

        let (centres, members) = split(rows, columns, &chain(&centres, columns));
        let sizes: Vec<usize> = members.iter().map(Vec::len).collect();
        let shares = apportion(lists, &sizes);
        let stage = monitor.stage("training lists", sizes.len())?;
        let trained = members.par_iter().enumerate().map(|(group, members)| {
            let own: Vec<_> = members.iter().map(|row| &rows[row * columns..][..columns]).collect();
            let centroids = cluster::kmeans(
                &own.concat(),
                columns,
                shares[group],
                LIST_ROUNDS,
                &mut rng(1 + group),
                monitor,
            );
            stage.advance(1).and(centroids)
        });
        let centroids = trained.collect::<Result<Vec<_>>>()?.concat();
        let mut first_list = vec![0];
        shares.iter().for_each(|share| first_list.push(first_list[first_list.len() - 1] + share));

        let mut draft = Self { columns, centres, first_list, centroids };
        let tree = draft.tree(&Basis::default())?;
        let chunks = rows.par_chunks(tree.batch() * columns);
        let assigned: Vec<_> =
            chunks.flat_map_iter(|rows| tree.assign(&mut rows.to_vec())).collect();
        let mut means = Means::new(tree.lists(), columns);
        for (row, (list, _)) in rows.chunks(columns).zip(assigned) {
            means.add(list as usize, row);
        }
        means.move_centroids(&mut draft.centroids);
        Ok(draft)
    }

    /// The tree in the coordinates of `basis`.
    pub fn tree(&self, basis: &Basis) -> Result<Tree> {
        let (centres, centroids) = (basis.points(&self.centres), basis.points(&self.centroids));
        Tree::new(
            self.columns,
            centres.into_owned(),
            self.first_list.clone(),
            centroids.into_owned(),
        )
    }
}

/// `centres` reordered so that each is followed by the nearest one left. A batch of queries runs in the
/// order of their groups, and then finds more of its lists still in the cache.
fn chain(centres: &[f32], columns: usize) -> Vec<f32> {
    let mut centres: Vec<&[f32]> = centres.chunks(columns).collect();
    for next in 1..centres.len() {
        let gap =
            |&other: &usize| plain_squared_distance(centres[next - 1], centres[other]).to_bits();
        let nearest = (next..centres.len()).min_by_key(gap).unwrap_or(next);
        centres.swap(next, nearest);
    }
    centres.concat()
}

/// The centres that are nearest to some row, and the rows of each.
fn split(rows: &[f32], columns: usize, centres: &[f32]) -> (Vec<f32>, Vec<Vec<usize>>) {
    let tiles = rows.par_chunks(TILE * columns);
    let ranks: Vec<_> =
        tiles.map(|rows| nearest::<1>(Tiles::new(rows, columns).tile(0), centres)[0]).collect();
    let mut members = vec![Vec::new(); centres.len() / columns];
    for row in 0..rows.len() / columns {
        members[ranks[row / TILE].centroid(row % TILE)].push(row);
    }
    let used = centres.chunks(columns).zip(members).filter(|(_, rows)| !rows.is_empty());
    let (centres, members): (Vec<_>, _) = used.unzip();
    (centres.concat(), members)
}

/// Shares `total` out: one each, and the rest in proportion to `sizes`, which sum to no less.
fn apportion(total: usize, sizes: &[usize]) -> Vec<usize> {
    let (spare, weight) = (total - sizes.len(), sizes.iter().sum::<usize>() - sizes.len());
    let (mut passed, mut given) = (0, 0);
    let share = |size: &usize| {
        passed += size - 1;
        let due = (spare as u64 * passed as u64 / weight.max(1) as u64) as usize;
        1 + due - std::mem::replace(&mut given, due)
    };
    sizes.iter().map(share).collect()
}
