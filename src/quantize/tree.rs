//! The centroids of the lists, in two levels: groups, and the lists within each.

use std::ops::Range;

use crate::cluster::{Column, TILE, fill_tile, nearest};
use crate::error::Result;
use crate::simd::{FLOATS, Floats, Lanes, Line};
use crate::store::{Array, Reader, Writer};

/// A point goes to the nearest list in this many of its nearest groups.
pub const PROBES: usize = 3;

/// The most lists that a tree may have.
pub const MAX_LISTS: usize = 1 << 20;

/// Lists are chosen by their offsets from their group's centre. Those are small, so they can be
/// bfloat16, which halves what a query reads. Sixteen lists of a group make a *block*.
#[derive(Clone, Debug)]
pub struct Tree {
    columns: usize,
    centres: Vec<f32>,
    /// The centres again: for each sixteen groups, a line a column.
    centre_lines: Vec<Line>,
    /// Each group's first list, then the number of lists.
    first_list: Vec<usize>,
    /// Each group's first block, then the number of blocks.
    first_block: Vec<usize>,
    /// For each block and pair of columns, a word a list.
    offsets: Array<[u32; FLOATS]>,
    /// Centre plus offset, list after list.
    centroids: Array<f32>,
}

impl Tree {
    /// A tree with these `centroids`, each moved a little so that its offset is a bfloat16.
    pub fn new(
        columns: usize,
        centres: Vec<f32>,
        first_list: Vec<usize>,
        mut centroids: Vec<f32>,
    ) -> Result<Self> {
        let mut offsets = Vec::new();
        for (centre, lists) in centres.chunks(columns).zip(first_list.windows(2)) {
            for block in
                centroids[lists[0] * columns..lists[1] * columns].chunks_mut(FLOATS * columns)
            {
                let mut words = vec![[0; FLOATS]; columns.div_ceil(2)];
                for (lane, centroid) in block.chunks_mut(columns).enumerate() {
                    for (j, (value, centre)) in centroid.iter_mut().zip(centre).enumerate() {
                        let half = ((*value - centre).to_bits() + 0x8000) >> 16;
                        words[j / 2][lane] |= half << (j % 2 * 16);
                        *value = centre + f32::from_bits(half << 16);
                    }
                }
                offsets.extend(words);
            }
        }
        Ok(Self::from_parts(
            columns,
            centres,
            first_list,
            Array::new(&offsets)?,
            Array::new(&centroids)?,
        ))
    }

    /// One list, centred on zero.
    pub fn single(columns: usize) -> Self {
        let zero = vec![0.0; columns];
        Self::new(columns, zero.clone(), vec![0, 1], zero).expect("a few pages of memory are free")
    }

    fn from_parts(
        columns: usize,
        centres: Vec<f32>,
        first_list: Vec<usize>,
        offsets: Array<[u32; FLOATS]>,
        centroids: Array<f32>,
    ) -> Self {
        let mut first_block = vec![0];
        for (group, lists) in first_list.windows(2).enumerate() {
            first_block.push(first_block[group] + (lists[1] - lists[0]).div_ceil(FLOATS));
        }
        let mut centre_lines = Vec::new();
        for block in centres.chunks(FLOATS * columns) {
            let value = |lane, j| block.get(lane * columns + j).copied().unwrap_or(f32::INFINITY);
            centre_lines
                .extend((0..columns).map(|j| Line(std::array::from_fn(|lane| value(lane, j)))));
        }
        Self { columns, centres, centre_lines, first_list, first_block, offsets, centroids }
    }

    #[inline]
    pub fn groups(&self) -> usize {
        self.first_list.len() - 1
    }

    #[inline]
    pub fn lists(&self) -> usize {
        self.first_list[self.groups()]
    }

    #[inline]
    pub fn lists_of(&self, group: usize) -> Range<usize> {
        self.first_list[group]..self.first_list[group + 1]
    }

    pub fn group_of(&self, list: usize) -> usize {
        self.first_list.partition_point(|&first| first <= list) - 1
    }

    pub fn centres(&self) -> &[f32] {
        &self.centres
    }

    #[inline]
    pub fn centre(&self, group: usize) -> &[f32] {
        &self.centres[group * self.columns..][..self.columns]
    }

    /// The words of all of a group's blocks.
    #[inline]
    pub fn blocks(&self, group: usize) -> &[[u32; FLOATS]] {
        let words = self.columns.div_ceil(2);
        &self.offsets[self.first_block[group] * words..self.first_block[group + 1] * words]
    }

    #[inline]
    pub fn centroid(&self, list: usize) -> &[f32] {
        &self.centroids[list * self.columns..][..self.columns]
    }

    /// The squared distances from `point` to the centres of one block of groups, then infinities.
    #[inline(always)]
    pub fn group_distances<L: Lanes>(&self, lanes: L, point: &[f32], block: usize) -> L::Floats {
        let (pairs, odd) =
            self.centre_lines[block * self.columns..][..self.columns].as_chunks::<2>();
        let mut sums = [lanes.splat(0.0); 2];
        for (lines, values) in pairs.iter().zip(point.as_chunks::<2>().0) {
            for i in 0..2 {
                let difference = lanes.splat(values[i]) - lanes.load(&lines[i].0);
                sums[i] = difference.mul_add(difference, sums[i]);
            }
        }
        if let [line] = odd {
            let difference = lanes.splat(point[self.columns - 1]) - lanes.load(&line.0);
            sums[0] = difference.mul_add(difference, sums[0]);
        }
        sums[0] + sums[1]
    }

    /// The squared distances to the lists of `N` `blocks` from a point `relative` to their group's
    /// centre, padded with a zero to whole pairs.
    #[inline(always)]
    pub fn list_distances<L: Lanes, const N: usize>(
        lanes: L,
        relative: &[[f32; 2]],
        blocks: &[[u32; FLOATS]],
    ) -> [L::Floats; N] {
        let blocks: [_; N] =
            std::array::from_fn(|n| &blocks[n * relative.len()..][..relative.len()]);
        let (mut even, mut odd) = ([lanes.splat(0.0); N], [lanes.splat(0.0); N]);
        for (pair, values) in relative.iter().enumerate() {
            for n in 0..N {
                let [low, high] = lanes.load_halves(&blocks[n][pair]);
                let (low, high) = (low - lanes.splat(values[0]), high - lanes.splat(values[1]));
                (even[n], odd[n]) = (low.mul_add(low, even[n]), high.mul_add(high, odd[n]));
            }
        }
        for n in 0..N {
            even[n] = even[n] + odd[n];
        }
        even
    }

    /// How many points to [`assign`](Self::assign) at once, so that each group gets full tiles.
    pub fn batch(&self) -> usize {
        (2 * TILE * self.groups()).max(2048).min((4 << 20) / self.columns)
    }

    /// Each point's list and its squared distance from it. Points become residuals from their lists.
    pub fn assign(&self, points: &mut [f32]) -> Vec<(u32, f32)> {
        let columns = self.columns;
        let mut tile = vec![Column::ZERO; columns];
        let mut visitors = vec![Vec::new(); self.groups()];
        for (row, groups) in nearest_groups(points, columns, &self.centres).iter().enumerate() {
            groups.iter().take(self.groups()).for_each(|&group| visitors[group as usize].push(row));
        }

        let mut best = vec![(0, f32::INFINITY); points.len() / columns];
        let mut nearer = |row: usize, found: (u32, f32)| {
            best[row] = std::hint::select_unpredictable(found.1 < best[row].1, found, best[row]);
        };
        for (group, visitors) in visitors.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            let lists = self.lists_of(group);
            let centroids = &self.centroids[lists.start * columns..lists.end * columns];
            for rows in visitors.chunks(TILE) {
                fill_tile(&mut tile, rows.iter().map(|row| &points[row * columns..][..columns]));
                let [near] = nearest(&tile, centroids);
                for (lane, &row) in rows.iter().enumerate() {
                    nearer(
                        row,
                        ((lists.start + near.centroid(lane)) as u32, near.distances.0[lane]),
                    );
                }
            }
        }

        for (point, &(list, _)) in points.chunks_mut(columns).zip(&best) {
            point
                .iter_mut()
                .zip(self.centroid(list as usize))
                .for_each(|(value, centroid)| *value -= centroid);
        }
        best
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array("centres", &self.centres);
        writer.bounds("groups", &self.first_list);
        writer.array("offsets", &self.offsets);
        writer.array("centroids", &self.centroids);
    }

    pub fn read(reader: &Reader, columns: usize) -> Result<Self> {
        let (centres, first_list) = (reader.floats("centres")?, reader.bounds("groups")?);
        reader.require(centres.len() == (first_list.len() - 1) * columns, "centres")?;
        let tree = Self::from_parts(
            columns,
            centres,
            first_list,
            reader.array("offsets")?,
            reader.array("centroids")?,
        );
        reader.require(tree.centroids.len() == tree.lists() * columns, "centroids")?;
        let words = tree.first_block[tree.groups()] * columns.div_ceil(2);
        reader.require(tree.lists() <= MAX_LISTS && tree.offsets.len() == words, "offsets")?;
        Ok(tree)
    }
}

/// The groups that each point tries, nearest first.
pub fn nearest_groups(points: &[f32], columns: usize, centres: &[f32]) -> Vec<[u32; PROBES]> {
    let mut tile = vec![Column::ZERO; columns];
    let mut groups = Vec::with_capacity(points.len() / columns);
    for points in points.chunks(TILE * columns) {
        fill_tile(&mut tile, points.chunks(columns));
        let ranks = nearest::<PROBES>(&tile, centres);
        let of_row = |lane| ranks.each_ref().map(|rank| rank.centroid(lane) as u32);
        groups.extend((0..points.len() / columns).map(of_row));
    }
    groups
}
