//! Each zone's running sums, from which its centre and covariance follow.
//!
//! Only the points that change zone are added and subtracted. The sums are integers and therefore
//! exact: they depend on a zone's points, never on how these got there.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use nalgebra::Dim;
use ndarray::{Array2, Axis};

use super::assignment::{Assignment, Move};
use crate::bits::Ones;
use crate::cluster::TILE;
use crate::simd::{self, Kernel, Lanes};

/// Up to this many columns and points, what each point adds to the sums is worked out once and looked
/// up. A larger table would not stay in the cache.
const TABLED_COLUMNS: usize = 6;
const TABLED_POINTS: usize = 1 << 17;

/// Sums that are added as one vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Block([i64; 8]);

/// What each point adds to its zone: 1, its values, and their products in the order of [`for_each_pair`].
pub(super) struct Terms {
    /// The points, one after another, as whole multiples of `units`.
    whole: Vec<i32>,
    /// For each column, about the finest step at which a sum of squares fits an `i64`.
    units: Vec<f64>,
    /// Each point's terms without and with the products of different columns, if they are few.
    /// They are padded to whole tiles.
    tables: [Vec<Block>; 2],
}

impl Terms {
    pub fn new(centred: &Array2<f32>) -> Self {
        let columns = centred.ncols();
        let squares = centred.fold_axis(Axis(0), 0.0, |sum, &x| sum + f64::from(x).powi(2));
        let units = squares.mapv(|sum| (sum / 2f64.powi(61)).sqrt()).to_vec();
        let values = centred.iter().zip(units.iter().cycle());
        let whole: Vec<i32> =
            values.map(|(&x, unit)| (f64::from(x) / unit).round() as i32).collect();
        let few = columns <= TABLED_COLUMNS && centred.nrows() <= TABLED_POINTS;
        let tabled = if few { centred.nrows().next_multiple_of(TILE) } else { 0 };
        let tables = [false, true].map(|full| {
            let mut table = vec![Block::zeroed(); tabled * blocks(columns, full)];
            for (line, point) in table.chunks_mut(blocks(columns, full)).zip(whole.chunks(columns))
            {
                add_terms(cast_slice_mut(line), point, full);
            }
            table
        });
        Self { whole, units, tables }
    }
}

/// Adds a point's terms to `line`.
#[inline(always)]
fn add_terms(line: &mut [i64], point: &[i32], full: bool) {
    let mut rest = line;
    let mut add = |factor: i32, values: &[i32]| {
        let sums = rest.split_off_mut(..values.len()).unwrap_or_default();
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum = sum.wrapping_add(i64::from(factor) * i64::from(value));
        }
    };
    add(1, &[1]);
    add(1, point);
    for (i, &value) in point.iter().enumerate() {
        add(value, &point[if full { 0 } else { i }..=i]);
    }
}

/// For each zone, the sums of its points' [`Terms`].
pub(super) struct Moments<'a, D> {
    terms: &'a Terms,
    columns: D,
    full: bool,
    /// A line for points without a zone, which is never read, then one for each zone.
    sums: Vec<Block>,
    /// Kept between updates for its memory.
    moves: Vec<Move>,
}

impl<'a, D: Dim> Moments<'a, D> {
    pub fn new(terms: &'a Terms, columns: D, full: bool, zones: usize) -> Self {
        let sums = vec![Block::zeroed(); (zones + 1) * blocks(columns.value(), full)];
        Self { terms, columns, full, sums, moves: Vec::new() }
    }

    /// Follows the last change of `assignment`.
    pub fn update(&mut self, assignment: &Assignment) {
        match self.full {
            true => simd::run(Update::<D, true>(self, assignment)),
            false => simd::run(Update::<D, false>(self, assignment)),
        }
    }

    fn line(&self, zone: usize) -> &[i64] {
        let len = blocks(self.columns.value(), self.full);
        cast_slice(&self.sums[(zone + 1) * len..][..len])
    }

    pub fn size(&self, zone: usize) -> usize {
        self.line(zone)[0] as usize
    }

    /// A hash of the sums, which stands for the zones' sets of points whatever their numbering.
    pub fn fingerprint(&self) -> u64 {
        let (columns, len) = (self.columns.value(), blocks(self.columns.value(), self.full));
        let mix = |hash: u64, &sum: &i64| {
            (hash ^ sum as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        let zones = (0..self.sums.len() / len - 1).map(|zone| &self.line(zone)[..=2 * columns]);
        zones.map(|line| line.iter().fold(0, mix)).fold(0, u64::wrapping_add)
    }

    /// Writes the mean of a zone that has points, and its covariances in the order of [`for_each_pair`].
    #[inline]
    pub fn describe(&self, zone: usize, centre: &mut [f64], covariances: &mut [f64]) {
        let (sums, products) = self.line(zone)[1..].split_at(self.columns.value());
        let (share, units) = (1.0 / self.size(zone) as f64, &self.terms.units);
        for ((centre, &sum), unit) in centre.iter_mut().zip(sums).zip(units) {
            *centre = sum as f64 * unit * share;
        }
        for_each_pair(sums.len(), self.full, |at, i, j| {
            let mean_product = products[at] as f64 * units[i] * units[j] * share;
            covariances[at] = mean_product - centre[i] * centre[j];
        });
    }
}

/// The compiler vectorises its sums with the back end's instructions.
struct Update<'a, 'b, D, const FULL: bool>(&'a mut Moments<'b, D>, &'a Assignment);

impl<D: Dim, const FULL: bool> Kernel for Update<'_, '_, D, FULL> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(moments, assignment) = self;
        assignment.list_moves(lanes, &mut moments.moves);
        let tabled = !moments.terms.tables[0].is_empty();
        match tabled.then(|| blocks(moments.columns.value(), FULL)) {
            Some(1) => moments.follow_by_table::<1>(),
            Some(2) => moments.follow_by_table::<2>(),
            Some(3) => moments.follow_by_table::<3>(),
            Some(4) => moments.follow_by_table::<4>(),
            _ => moments.follow::<FULL>(),
        }
    }
}

impl<D: Dim> Moments<'_, D> {
    #[inline(always)]
    fn follow_by_table<const BLOCKS: usize>(&mut self) {
        let (tiles, _) =
            self.terms.tables[usize::from(self.full)].as_chunks::<BLOCKS>().0.as_chunks::<TILE>();
        for moved in &self.moves {
            let (mut flow, tile) = ([Block::zeroed(); BLOCKS], &tiles[moved.tile]);
            for lane in (Ones { first: 0, word: moved.points }) {
                add_blocks(&mut flow, &tile[lane], 1);
            }
            transfer(&mut self.sums, &flow, moved);
        }
    }

    #[inline(always)]
    fn follow<const FULL: bool>(&mut self) {
        let columns = self.columns.value();
        let mut flow = vec![Block::zeroed(); blocks(columns, FULL)];
        for moved in &self.moves {
            flow.fill(Block::zeroed());
            for point in (Ones { first: moved.tile * TILE, word: moved.points }) {
                add_terms(
                    cast_slice_mut(&mut flow),
                    &self.terms.whole[point * columns..][..columns],
                    FULL,
                );
            }
            transfer(&mut self.sums, &flow, moved);
        }
    }
}

/// Takes the terms of the `moved` points from the sums of one zone to those of the other.
#[inline(always)]
fn transfer(sums: &mut [Block], flow: &[Block], moved: &Move) {
    for (zone, sign) in [(moved.from, -1), (moved.to, 1)] {
        let line = usize::from(zone.wrapping_add(1));
        add_blocks(&mut sums[line * flow.len()..][..flow.len()], flow, sign);
    }
}

#[inline(always)]
fn add_blocks(sums: &mut [Block], terms: &[Block], sign: i64) {
    for (Block(sums), &Block(terms)) in sums.iter_mut().zip(terms) {
        *sums = std::array::from_fn(|i| sums[i].wrapping_add(sign * terms[i]));
    }
}

/// Visits the entries of a matrix's lower triangle if `full`, or else of its diagonal, each with
/// its number, row and column.
#[inline(always)]
pub(super) fn for_each_pair(
    columns: usize,
    full: bool,
    mut visit: impl FnMut(usize, usize, usize),
) {
    for i in 0..columns {
        match full {
            true => (0..i + 1).for_each(|j| visit(pair_count(i, true) + j, i, j)),
            false => visit(i, i, i),
        }
    }
}

/// How many entries [`for_each_pair`] visits.
#[inline(always)]
pub(super) fn pair_count(columns: usize, full: bool) -> usize {
    if full { columns * (columns + 1) / 2 } else { columns }
}

/// The blocks in a line of sums.
#[inline(always)]
fn blocks(columns: usize, full: bool) -> usize {
    (1 + columns + pair_count(columns, full)).div_ceil(8)
}
