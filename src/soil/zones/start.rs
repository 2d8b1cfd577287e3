//! One start, from seeding to score.

use std::f64::consts::TAU;

use nalgebra::allocator::Allocator;
use nalgebra::{Const, DefaultAllocator, Dim, Dyn};

use super::assignment::Assignment;
use super::field::Field;
use super::model::{Mahalanobis, Model};
use super::moments::Moments;
use super::variant::Shape;
use super::{Candidate, Score, Variant};
use crate::cluster::{rng, seed_centroids};

/// A start has settled once its centres' summed squared shift is at most this.
const TOLERANCE: f64 = 1e-4;
const MAX_ROUNDS: usize = 300;

/// What all starts of a search share.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub seed: u64,
    pub score: Score,
    pub min_points: usize,
}

/// Which start to make. It draws the same seeds whatever else is searched.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub variant: Variant,
    pub zones: usize,
    pub number: usize,
}

/// Where a start ended.
pub(super) struct Outcome {
    pub candidate: Candidate,
    pub assignment: Assignment,
    /// The distances by which the points were last assigned.
    pub metric: Mahalanobis,
}

impl Start {
    /// Makes the start. It gives `None` if the result is degenerate.
    pub fn run(self, field: &Field, rules: Rules) -> Option<Outcome> {
        if self.zones.saturating_mul(rules.min_points) > field.tiles.rows() {
            return None;
        }
        // The usual widths get unrolled loops and matrices on the stack.
        match field.tiles.columns() {
            2 => self.run_on(field, rules, Const::<2>),
            3 => self.run_on(field, rules, Const::<3>),
            columns => self.run_on(field, rules, Dyn(columns)),
        }
    }

    pub fn seeds(self, field: &Field, seed: u64) -> Vec<f32> {
        let stream = (self.number as u64) << 16 | (self.zones as u64) << 8 | self.variant as u64;
        seed_centroids(&field.as_given, self.zones, &mut rng(seed, stream))
    }

    fn run_on<D: Dim>(self, field: &Field, rules: Rules, columns: D) -> Option<Outcome>
    where
        DefaultAllocator: Allocator<D, D>,
    {
        let Self { variant, zones, number } = self;
        let seeds = self.seeds(field, rules.seed);
        let mut metric = Mahalanobis::euclidean(&seeds);
        let mut model = Model::new(variant, columns, &seeds);
        let mut moments =
            Moments::new(&field.terms, columns, variant.shape() == Shape::Full, zones);
        let mut assignment = Assignment::new(&field.tiles);
        let (mut history, mut last_round) = (Vec::new(), MAX_ROUNDS);
        for round in 0.. {
            assignment.assign(&field.tiles, columns, &metric);
            moments.update(&assignment);
            for zone in 0..zones {
                if moments.size(zone) == 0 {
                    assignment.take_farthest(zone as u8, |other| moments.size(other.into()) > 1);
                    moments.update(&assignment);
                }
            }
            let shift = model.fit(&moments);
            // Zones often collapse and grow again in a cycle, whose whole turns can be left out.
            let state = moments.fingerprint();
            if history.contains(&state) {
                let period = history.iter().rev().take_while(|&&past| past != state).count() + 1;
                last_round = round + (last_round - round) % period;
            }
            history.push(state);
            if round > 0 && shift <= TOLERANCE || round == last_round {
                break;
            }
            model.write_metric(field, &mut metric)?;
        }

        let mut sizes: Vec<usize> = (0..zones).map(|zone| moments.size(zone)).collect();
        if sizes.iter().any(|&size| size < rules.min_points) {
            return None;
        }
        let (points, width) = (field.tiles.rows() as f64, columns.value() as f64);
        let (mut likelihood, mut distances) = (0.0, 0.0);
        for (zone, size) in sizes.iter().map(|&size| size as f64).enumerate() {
            let (log_determinant, mean_square) = model.spread(zone, field)?;
            likelihood +=
                size * ((size / points).ln() - (width * TAU.ln() + log_determinant) / 2.0);
            distances += size * mean_square;
        }
        if rules.score == Score::Centaurus {
            let mut fitted = metric.clone();
            model.write_metric(field, &mut fitted)?;
            assignment.measure(&field.tiles, columns, &fitted);
            distances = assignment.distances().iter().map(|square| f64::from(square.sqrt())).sum();
        }
        let penalty = variant.parameters(zones, columns.value()) as f64 * points.ln();
        let bic = likelihood - (distances + penalty) / 2.0;

        sizes.sort_unstable_by(|a, b| b.cmp(a));
        let fingerprint = moments.fingerprint();
        let candidate = Candidate { variant, sizes, bic, count: 1, start: number, fingerprint };
        Some(Outcome { candidate, assignment, metric })
    }
}

#[cfg(test)]
mod tests;
