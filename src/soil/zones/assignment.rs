//! Assigning points to zones, with a point in each lane.

use bytemuck::{cast_slice, cast_slice_mut};
use nalgebra::Dim;

use super::model::Mahalanobis;
use super::moments::pair_count;
use crate::cluster::{Column, TILE, Tiles};
use crate::simd::{self, Bytes, FLOATS, Floats, Kernel, Lanes};

/// The zone of a point that has none yet.
const NO_ZONE: u8 = u8::MAX;

/// Points of one tile that left one zone and joined another. At first they leave zone 255.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub tile: usize,
    /// A bit for each lane.
    pub points: u64,
    pub from: u8,
    pub to: u8,
}

/// Each point's zone and its squared distance to it.
pub(super) struct Assignment {
    zones: Vec<[u8; TILE]>,
    distances: Vec<Column>,
    points: usize,
    /// The zones before the last change.
    before: Vec<[u8; TILE]>,
}

impl Assignment {
    pub fn new(tiles: &Tiles) -> Self {
        let (zones, points) = (vec![[NO_ZONE; TILE]; tiles.len()], tiles.rows());
        Self { before: zones.clone(), zones, distances: vec![Column::ZERO; tiles.len()], points }
    }

    /// Gives each point its nearest zone, the lowest in a tie.
    pub fn assign(&mut self, tiles: &Tiles, columns: impl Dim, metric: &Mahalanobis) {
        std::mem::swap(&mut self.zones, &mut self.before);
        simd::run(Pass::<_, true> { assignment: self, tiles, columns, metric });
    }

    /// Measures each point against the zone that it has.
    pub fn measure(&mut self, tiles: &Tiles, columns: impl Dim, metric: &Mahalanobis) {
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
            if spare(self.zones()[point]) {
                self.before.copy_from_slice(&self.zones);
                self.zones.as_flattened_mut()[point] = to;
                return;
            }
        }
    }

    /// Lists the points that the last change moved. No branch depends on them, since none could be
    /// predicted: an entry is always pushed, and taken back if it is empty.
    #[inline(always)]
    pub fn list_moves<L: Lanes>(&self, lanes: L, moves: &mut Vec<Move>) {
        moves.clear();
        for (tile, (before, after)) in self.before.iter().zip(&self.zones).enumerate() {
            let real = u64::MAX >> ((tile + 1) * TILE).saturating_sub(self.points);
            let points = real & !equal(lanes.load_bytes(before), lanes.load_bytes(after));
            moves.push(Move { tile, points, from: 0, to: 0 });
            moves.truncate(moves.len() - usize::from(points == 0));
        }
        // Each entry keeps the points that move as its first does, and leaves the rest to a new one.
        let mut at = 0;
        while let Some(&Move { tile, points: moved, .. }) = moves.get(at) {
            let (before, after, lane) =
                (&self.before[tile], &self.zones[tile], moved.trailing_zeros() as usize % TILE);
            let (from, to) = (before[lane], after[lane]);
            let points = moved
                & equal(lanes.load_bytes(before), lanes.splat_byte(from))
                & equal(lanes.load_bytes(after), lanes.splat_byte(to));
            moves[at] = Move { tile, points, from, to };
            moves.push(Move { tile, points: moved ^ points, from, to });
            moves.truncate(moves.len() - usize::from(moved == points));
            at += 1;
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
    metric: &'a Mahalanobis,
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
        let Assignment { zones, distances, .. } = self.assignment;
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
    }
}

/// A bit for each lane in which the two agree.
#[inline(always)]
fn equal<B: Bytes>(a: B, b: B) -> u64 {
    a.at_most(b) & b.at_most(a)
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
