//! Assigning points to zones, with a point in each lane.

use bytemuck::{cast_slice, cast_slice_mut};
use nalgebra::Dim;

use super::model::Metric;
use super::moments::pair_count;
use crate::cluster::{Column, TILE, Tiles};
use crate::simd::{self, Bytes, FLOATS, Floats, Kernel, Lanes};

/// The zone of a point that has none yet.
const NO_ZONE: u8 = u8::MAX;

/// Each point's zone and its squared distance to it.
pub(super) struct Assignment {
    zones: Vec<[u8; TILE]>,
    distances: Vec<Column>,
    points: usize,
    /// The zones before the last change.
    before: Vec<[u8; TILE]>,
    /// The first `moves` of these are the points that it moved.
    moved: Vec<u32>,
    moves: usize,
}

impl Assignment {
    pub fn new(tiles: &Tiles) -> Self {
        let (zones, points) = (vec![[NO_ZONE; TILE]; tiles.len()], tiles.rows());
        let (distances, moved) = (vec![Column::ZERO; tiles.len()], vec![0; points + TILE]);
        Self { before: zones.clone(), zones, distances, points, moved, moves: 0 }
    }

    /// Gives each point its nearest zone, the lowest in a tie.
    pub fn assign(&mut self, tiles: &Tiles, columns: impl Dim, metric: &Metric) {
        std::mem::swap(&mut self.zones, &mut self.before);
        simd::run(Pass::<_, true> { assignment: self, tiles, columns, metric });
    }

    /// Measures each point against the zone that it has.
    pub fn measure(&mut self, tiles: &Tiles, columns: impl Dim, metric: &Metric) {
        simd::run(Pass::<_, false> { assignment: self, tiles, columns, metric });
    }

    /// Gives zone `to` the farthest point of a zone that can `spare` one.
    pub fn take_farthest(&mut self, to: u8, spare: impl Fn(u8) -> bool) {
        for _ in 0..self.points {
            // Squares are ordered as their bits are, and integers are compared in vectors.
            let bits = &mut cast_slice_mut::<_, i32>(&mut self.distances)[..self.points];
            let greatest = |bits: &[i32]| bits.iter().fold(i32::MIN, |most, &bits| bits.max(most));
            let tiles = bits.chunks(TILE).map(greatest).enumerate();
            let (tile, most) = tiles.max_by_key(|&(_, most)| most).unwrap_or_default();
            let point =
                tile * TILE + bits[tile * TILE..].iter().take_while(|&&b| b != most).count();
            bits[point] = i32::MIN;
            let zone = &mut self.zones.as_flattened_mut()[point];
            if spare(*zone) {
                self.before.as_flattened_mut()[point] = std::mem::replace(zone, to);
                (self.moved[0], self.moves) = (point as u32, 1);
                return;
            }
        }
    }

    /// Visits the points that the last change moved, each with the zone that it left and the one
    /// that it joined. At first they leave zone 255.
    #[inline(always)]
    pub fn for_each_move(&self, mut visit: impl FnMut(usize, u8, u8)) {
        let zones = self.zones.as_flattened();
        let before = &self.before.as_flattened()[..zones.len()];
        // Neighbours mostly move alike and would wait for each other, so four stretches take turns.
        let (moved, quarter) = (&self.moved[..self.moves], self.moves / 4);
        for step in 0..quarter {
            for point in [0, 1, 2, 3].map(|stretch| moved[stretch * quarter + step] as usize) {
                visit(point, before[point], zones[point]);
            }
        }
        for point in moved[4 * quarter..].iter().map(|&point| point as usize) {
            visit(point, before[point], zones[point]);
        }
    }

    pub fn zones(&self) -> &[u8] {
        &self.zones.as_flattened()[..self.points]
    }

    pub fn distances(&self) -> &[f32] {
        &cast_slice(&self.distances)[..self.points]
    }
}

/// One pass over all points, in which they `MOVE` to the nearest zone or stay in their own.
struct Pass<'a, D, const MOVE: bool> {
    assignment: &'a mut Assignment,
    tiles: &'a Tiles,
    columns: D,
    metric: &'a Metric,
}

impl<D: Dim, const MOVE: bool> Kernel for Pass<'_, D, MOVE> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        match (self.metric.full, L::ROOMY) {
            (true, true) => self.run_as::<L, true, 4>(lanes),
            (false, true) => self.run_as::<L, false, 4>(lanes),
            (true, false) => self.run_as::<L, true, 1>(lanes),
            (false, false) => self.run_as::<L, false, 1>(lanes),
        }
    }
}

impl<D: Dim, const MOVE: bool> Pass<'_, D, MOVE> {
    /// Works on `N` vectors of points at a time.
    #[inline(always)]
    fn run_as<L: Lanes, const FULL: bool, const N: usize>(self, lanes: L) {
        let Assignment { zones, distances, points, before, moved, moves } = self.assignment;
        let columns = self.columns.value();
        let stride = columns + pair_count(columns, FULL);
        for (index, (zones, distances)) in zones.iter_mut().zip(distances).enumerate() {
            let tile = &self.tiles.tile(index)[..columns];
            let had = if MOVE { Column::ZERO } else { Column(zones.map(f32::from)) };
            for first in (0..TILE / FLOATS).step_by(N) {
                let had = load::<L, N>(lanes, &had, first);
                let (mut least, mut chosen) = ([lanes.splat(f32::MAX); N], [lanes.splat(0.0); N]);
                let mut zone = lanes.splat(0.0);
                for terms in self.metric.terms.chunks_exact(stride) {
                    let distance = squared_distance::<L, FULL, N>(lanes, tile, first, terms);
                    for v in 0..N {
                        if MOVE {
                            let nearer = distance[v].less(least[v]);
                            chosen[v] = L::Floats::select(nearer, zone, chosen[v]);
                            least[v] = distance[v].min(least[v]);
                        } else {
                            least[v] = L::Floats::select(had[v].less(zone), least[v], distance[v]);
                        }
                    }
                    zone = zone + lanes.splat(1.0);
                }
                for v in 0..N {
                    distances.0.as_chunks_mut().0[first + v] = least[v].to_array();
                    if MOVE {
                        zones.as_chunks_mut().0[first + v] = chosen[v].to_bytes();
                    }
                }
            }
        }
        *moves = list_moves(lanes, before, zones, *points, moved);
    }
}

/// Writes the points whose zones differ into `moved`, and counts them.
#[inline(always)]
fn list_moves<L: Lanes>(
    lanes: L,
    before: &[[u8; TILE]],
    after: &[[u8; TILE]],
    points: usize,
    moved: &mut [u32],
) -> usize {
    let mut count = 0;
    for (index, (before, after)) in before.iter().zip(after).enumerate() {
        let (old, new) = (lanes.load_bytes(before), lanes.load_bytes(after));
        let real = u64::MAX >> ((index + 1) * TILE).saturating_sub(points);
        let mut changed = real & !(old.at_most(new) & new.at_most(old));
        let found = changed.count_ones() as usize;
        // Whole eights make for fewer branches. What lies past the count is written over.
        for eight in &mut moved[count..].as_chunks_mut::<8>().0[..found.div_ceil(8)] {
            for point in eight {
                *point = (index * TILE) as u32 + changed.trailing_zeros();
                changed &= changed.wrapping_sub(1);
            }
        }
        count += found;
    }
    count
}

#[inline(always)]
fn load<L: Lanes, const N: usize>(lanes: L, column: &Column, first: usize) -> [L::Floats; N] {
    let mut vectors = [lanes.splat(0.0); N];
    for (vector, values) in vectors.iter_mut().zip(&column.0.as_chunks().0[first..]) {
        *vector = lanes.load(values);
    }
    vectors
}

/// The squared length of each point under one zone's `terms`.
#[inline(always)]
fn squared_distance<L: Lanes, const FULL: bool, const N: usize>(
    lanes: L,
    tile: &[Column],
    first: usize,
    mut terms: &[f32],
) -> [L::Floats; N] {
    let mut total = [lanes.splat(0.0); N];
    for row in 0..tile.len() {
        let columns = &tile[if FULL { 0 } else { row }..row + 1];
        let (own, rest) = terms.split_at(1 + columns.len());
        let mut mapped = [lanes.splat(own[0]); N];
        for (column, &weight) in columns.iter().zip(&own[1..]) {
            let values = load::<L, N>(lanes, column, first);
            for v in 0..N {
                mapped[v] = values[v].mul_add(lanes.splat(weight), mapped[v]);
            }
        }
        for v in 0..N {
            total[v] = mapped[v].mul_add(mapped[v], total[v]);
        }
        terms = rest;
    }
    total
}
