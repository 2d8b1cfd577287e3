//! Queries made from a part's own rows, which stand in for real ones in calibration.

use std::ops::Range;

use rand::RngExt;

use super::part::Part;
use crate::cluster::{self, Rng};
use crate::error::Result;
use crate::simd;

/// The rows that are considered for each far query.
const POOL: usize = 32;

/// A query, and the rows that must not count as its neighbours, since a new sample is seldom in
/// the index.
pub struct StandIn {
    pub query: Vec<f32>,
    /// The row that it was made from, and that row's copies.
    own: usize,
    pub copies: Range<usize>,
    /// The squared distance within which other rows are of that row's clump.
    clump: f32,
}

impl StandIn {
    /// `count` queries like the rows, or one for each original if those are fewer.
    pub fn near(part: &Part, count: usize, rng: &mut Rng) -> Result<Vec<Self>> {
        originals(part, count, rng).into_iter().map(|own| Self::like(part, own, rng)).collect()
    }

    /// As many that are unlike every row.
    ///
    /// They start from rows that lie far from their list's centroid, which are the hard ones to find.
    /// Half are moved away. The others stay, but are blind to any tight clump about them.
    pub fn far(part: &Part, count: usize, rng: &mut Rng) -> Result<Vec<Self>> {
        let mut drawn = Vec::new();
        for own in originals(part, POOL * count, rng) {
            let centroid = part.model().tree.centroid(part.list_of(own));
            let squared = simd::plain_squared_distance(&part.decoded(own)?, centroid);
            drawn.push((rng.random::<f32>() / squared, own, squared));
        }
        drawn.sort_by(|a, b| a.0.total_cmp(&b.0));
        let make = |(number, (_, own, squared)): (usize, (f32, usize, f32))| {
            let like = Self::like(part, own, rng)?;
            match number % 2 {
                0 => like.displaced(part, rng),
                _ => Ok(Self { clump: 0.01 * squared, ..like }),
            }
        };
        drawn.into_iter().take(count).enumerate().map(make).collect()
    }

    /// Whether the row at `position` and the `squared` distance may be a neighbour.
    pub fn sees(&self, squared: f32, position: usize) -> bool {
        squared >= self.clump && position != self.own && !self.copies.contains(&position)
    }

    /// A decoded row lies suspiciously close to the centroids, so it gets back as much error as coding
    /// took away.
    fn like(part: &Part, own: usize, rng: &mut Rng) -> Result<Self> {
        let (list, mut query) = (part.list_of(own), part.vectors(own..own + 1)?.into_owned());
        if part.kept.is_none() {
            let each = part.lists[list].error / (query.len() as f32).sqrt();
            query.iter_mut().for_each(|value| *value += if rng.random() { each } else { -each });
        }
        Ok(Self { query, own, copies: part.originals(list)?.copies(own), clump: 0.0 })
    }

    /// Moves the query half to four times its list's radius. The direction is that between two rows
    /// with its signs shuffled, so it has the scales of the columns but not their correlations.
    fn displaced(mut self, part: &Part, rng: &mut Rng) -> Result<Self> {
        let other = rng.random_range(0..part.positions());
        let other = part.vectors(other..other + 1)?;
        let signed = |(a, b): (&f32, &f32)| if rng.random() { a - b } else { b - a };
        let step: Vec<f32> = other.iter().zip(&self.query).map(signed).collect();
        let length = step.iter().map(|value| value * value).sum::<f32>().sqrt();
        let radius = part.lists[part.list_of(self.own)].radius;
        let share = (radius * rng.random_range(-1.0..2.0_f32).exp2() / length).min(1.0);
        self.query.iter_mut().zip(step).for_each(|(value, step)| *value += share * step);
        Ok(self)
    }
}

/// The positions of up to `count` originals, in random order.
fn originals(part: &Part, count: usize, rng: &mut Rng) -> Vec<usize> {
    let mut firsts = vec![0];
    for list in 0..part.lists.len() {
        firsts.push(firsts[list] + part.scanned(list));
    }
    let position = |pick: usize| {
        let list = firsts.partition_point(|&first| first <= pick) - 1;
        part.lists[list].start as usize + pick - firsts[list]
    };
    cluster::sample(rng, firsts[part.lists.len()], count).into_iter().map(position).collect()
}
