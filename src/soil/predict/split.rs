//! Dividing labelled rows into folds, by blocks of space where they have places.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::cluster::Rng;
use crate::error::{Error, Result};
use crate::soil::{Layout, Place};

/// What a labelled row is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// It votes.
    Training,
    /// It is predicted to choose the settings, and then votes on the test rows.
    Validation,
    /// It is predicted once, for the [`Evaluation`](super::Evaluation).
    Test,
}

/// Rows that are predicted together, from the rows of all other folds but the test.
pub type Fold = u8;

/// Folds below this number take turns at validation. Rows of this fold only ever vote.
pub const TRAINING: Fold = 4;
pub const TEST: Fold = 5;

/// The blocks that the rows' bounding box is cut into by default.
const BLOCKS: f64 = 144.0;

/// Whether a row of fold `voter` may vote on one of fold `subject`.
pub fn may_vote(voter: Fold, subject: Fold) -> bool {
    voter != subject && voter != TEST
}

pub struct Split {
    pub folds: Vec<Fold>,
    /// For each validation row, its block, from 1. Rows of one block are too alike to judge each
    /// other. The caller's own validation rows are one block.
    pub blocks: Vec<u32>,
    /// The side of the blocks, if there are any.
    pub block_km: Option<f64>,
}

impl Split {
    /// Splits the rows with these `numbers`. Whatever `parts` leaves open is done by blocks.
    pub fn new(
        layout: Layout<'_>,
        numbers: &[u64],
        parts: Option<Vec<Part>>,
        block_km: Option<f64>,
        rng: &mut Rng,
    ) -> Result<Self> {
        let fold = |part: &Part| match part {
            Part::Training => TRAINING,
            Part::Validation => 0,
            Part::Test => TEST,
        };
        let mut folds = parts
            .as_ref()
            .map_or(vec![TRAINING; numbers.len()], |parts| parts.iter().map(fold).collect());
        let mut blocks: Vec<_> = folds.iter().map(|&fold| u32::from(fold == 0)).collect();
        let mut side = None;
        if !folds.contains(&0) {
            let open: Vec<_> = (0..folds.len()).filter(|&row| folds[row] == TRAINING).collect();
            let places: Vec<_> =
                open.iter().map(|&row| layout.place(numbers[row] as usize)).collect();
            let km = layout.crs().map_or(1.0, |crs| crs.km_per_unit());
            side = block_km
                .or_else(|| Some(default_side(&places)? * km))
                .filter(|_| layout.crs().is_some());
            let choices = &[TEST, 0, 1, 2, 3][usize::from(parts.is_some())..];
            let squares = squares(&places, side.map_or(1.0, |side| side / km));
            for (block, (rows, fold)) in (1..).zip(deal(squares, choices, rng)) {
                rows.into_iter().for_each(|at| (folds[open[at]], blocks[open[at]]) = (fold, block));
            }
        }

        let mut used: Vec<_> = (0..=TEST).filter(|fold| folds.contains(fold)).collect();
        if used.pop() != Some(TEST) || used.len() < 2 {
            let reason = match parts {
                Some(_) => {
                    "must leave rows for the test, and rows at two or more places for training"
                }
                None => {
                    "needs labelled rows in three or more blocks; add rows, or set a smaller `block_km`"
                }
            };
            return Err(Error::setting("split", reason));
        }
        Ok(Self { folds, blocks, block_km: side })
    }

    /// The folds, with the validation blocks dealt anew among them.
    pub fn reshuffled(&self, rng: &mut Rng) -> Vec<Fold> {
        let rows = || self.blocks.iter().copied().zip(self.folds.iter().copied());
        let old: BTreeMap<_, _> = rows().filter(|&(_, fold)| fold < TRAINING).collect();
        let mut folds: Vec<_> = old.values().copied().collect();
        folds.shuffle(rng);
        let new: BTreeMap<_, _> = old.into_keys().zip(folds).collect();
        rows().map(|(block, fold)| new.get(&block).copied().unwrap_or(fold)).collect()
    }
}

/// A side that cuts the bounding box into [`BLOCKS`], halved while one block has over a quarter
/// of the rows and smaller ones would part them.
fn default_side(places: &[Option<Place>]) -> Option<f64> {
    let extent = |along: fn(&Place) -> f64| {
        let all = || places.iter().flatten().map(along);
        Some(all().reduce(f64::max)? - all().reduce(f64::min)?)
    };
    let (width, height) = (extent(|place| place.x)?, extent(|place| place.y)?);
    let first = (width * height / BLOCKS).sqrt().max(width.max(height) / BLOCKS * 4.0);
    let sample: Vec<_> = places.iter().copied().step_by(places.len().div_ceil(20_000)).collect();
    let largest = |side| squares(&sample, side).iter().map(Vec::len).max().unwrap_or(0);
    let sides = || (0..24).map(|halvings| first.max(1e-9) / f64::from(1 << halvings));
    let enough = largest(sides().next_back()?).max(sample.len() / 4);
    sides().find(|&side| largest(side) <= enough)
}

/// The rows in each square. A row without a place is a block by itself.
fn squares(places: &[Option<Place>], side: f64) -> Vec<Vec<usize>> {
    let (mut squares, mut alone) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (row, place) in places.iter().enumerate() {
        match place.map(|place| [place.x, place.y].map(|along| (along / side).floor() as i64)) {
            Some(square) => squares.entry(square).or_default().push(row),
            None => alone.push(vec![row]),
        }
    }
    squares.into_values().chain(alone).collect()
}

/// Gives each block to the fold with the fewest rows so far: large blocks first, else at random.
fn deal(
    mut blocks: Vec<Vec<usize>>,
    folds: &[Fold],
    rng: &mut Rng,
) -> impl Iterator<Item = (Vec<usize>, Fold)> {
    let large = blocks.iter().map(Vec::len).sum::<usize>() / (2 * folds.len());
    blocks.shuffle(rng);
    blocks.sort_by_key(|rows| Reverse(rows.len() > large));
    let mut sizes = vec![0; folds.len()];
    blocks.into_iter().map(move |rows| {
        let emptiest = (0..folds.len()).min_by_key(|&at| sizes[at]).unwrap_or(0);
        sizes[emptiest] += rows.len();
        (rows, folds[emptiest])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::rng;
    use crate::soil::Crs;

    #[test]
    fn neighbours_share_a_fold_even_beside_an_outlier() {
        let site =
            |row: u32| Place::new(f64::from(row / 4 % 20) * 0.01, f64::from(row / 80) * 0.01);
        let places: Vec<_> = (0..1600).map(site).chain([Place::new(120.0, 50.0)]).collect();
        let numbers: Vec<_> = (0..places.len() as u64).collect();
        let layout = Layout::Points(&places, &Crs::WGS84);
        let Split { folds, block_km, .. } =
            Split::new(layout, &numbers, None, None, &mut rng(1, 0)).unwrap();
        assert!(folds.chunks(4).all(|horizons| horizons.iter().all(|&fold| fold == horizons[0])));
        assert!((3.0..12.0).contains(&block_km.unwrap()));
        for fold in [0, 1, 2, 3, TEST] {
            assert!((150..500).contains(&folds.iter().filter(|&&other| other == fold).count()));
        }
    }
}
