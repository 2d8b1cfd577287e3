//! Learning how much each feature counts, by diagonal neighbourhood components analysis.
//!
//! Each validation row takes a soft vote of its candidates from other blocks, with weights that
//! fall exponentially with distance. That vote's loss is smooth in the logarithms of the gains, and
//! is descended for a round. Then candidates are sought anew, until a round brings no gain.

use std::collections::HashMap;

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::features::Gains;
use super::split::{Fold, TRAINING};
use super::vote::{Indexing, Scope};
use crate::cluster::{rng, sample};
use crate::error::Result;

/// The most rows that take part, the most of them that are predicted, and the candidates of each.
const ROWS: usize = 40_000;
const SUBJECTS: usize = 4000;
const CANDIDATES: usize = 48;

/// The most squared differences to hold.
const BUDGET: usize = 1 << 24;

const ROUNDS: usize = 10;
const STEPS: i32 = 15;
const STEP_SIZE: f32 = 0.08;

/// The share of the loss that a round must remove for another to follow.
const PROGRESS: f32 = 0.003;

/// The penalty on a squared logarithm of a gain, in units of the loss of one independent case.
const CAUTION: f32 = 0.25;

/// Features that together make up less than this share of the squared distance are dropped.
const NEGLIGIBLE: f32 = 0.03;

/// Labelled rows, as the learning sees them.
pub struct Lesson<'a> {
    pub features: ArrayView2<'a, f32>,
    pub labels: &'a [f32],
    pub folds: &'a [Fold],
    pub blocks: &'a [u32],
    pub scope: Scope,
    /// Whether each class counts the same, however many rows it has.
    pub even: bool,
}

/// One validation row and its candidates.
struct Subject {
    /// The squared differences, feature after feature, with one lane a candidate.
    squares: Vec<[f32; CANDIDATES]>,
    /// What each candidate says: 1 for the right class and 0 for another, or its value's error.
    votes: [f32; CANDIDATES],
    candidates: usize,
    importance: f32,
}

impl Lesson<'_> {
    /// Improves on `start`. Test rows play no part.
    pub fn learn(&self, start: Gains, search: Indexing<'_>) -> Result<Gains> {
        let (rows, subjects) = self.choose_rows(search.seed);
        let (importance, independent) = self.importance(&rows[..subjects]);
        let objective = |subjects: &[Subject], logs: &[f32]| {
            objective(subjects, logs, self.scope, CAUTION / independent as f32)
        };
        let features = self.features.select(Axis(0), &rows);
        let gather = |gains: &Gains| {
            let points = gains.points(features.view());
            let index = search.builder().build(points.view())?;
            let subject = |(at, &importance): (usize, &f32)| {
                let admit = |id: u64| self.blocks[rows[id as usize]] != self.blocks[rows[at]];
                let hits = index
                    .search(CANDIDATES)
                    .recall(0.95)
                    .filter(admit)
                    .run(&points.row(at).to_vec())?;
                let candidates: Vec<_> = hits.iter().map(|hit| rows[hit.id as usize]).collect();
                Ok(self.subject(rows[at], &candidates, &start, importance))
            };
            importance.par_iter().enumerate().map(subject).collect::<Result<Vec<_>>>()
        };
        let gains = |logs: &[f32]| {
            Gains(start.0.iter().zip(logs).map(|(gain, log)| gain * log.exp()).collect())
        };

        let mut subjects = gather(&start)?;
        let mut logs = vec![first_log(&subjects); start.0.len()];
        let (mut best, mut descent) = (objective(&subjects, &logs).0, Adam::new(logs.len()));
        for round in 0..ROUNDS {
            search.monitor.report("learning weights", round, ROUNDS)?;
            let mut trial = logs.clone();
            for _ in 0..STEPS {
                let slope = objective(&subjects, &trial).1;
                descent.step(&mut trial, &slope);
            }
            let fresh = gather(&gains(&trial))?;
            let loss = objective(&fresh, &trial).0;
            let gain = best - loss;
            if gain > 0.0 {
                (logs, subjects, best) = (trial, fresh, loss);
            }
            if gain <= PROGRESS * best {
                break;
            }
        }
        drop_negligible(&mut logs, &subjects);
        Ok(gains(&logs))
    }

    /// The rows that take part, and how many of the first of them are subjects.
    fn choose_rows(&self, seed: u64) -> (Vec<usize>, usize) {
        let mut rng = rng(seed, 1);
        let mut pick = |keep: fn(Fold) -> bool, most: usize| {
            let all: Vec<_> = (0..self.folds.len()).filter(|&row| keep(self.folds[row])).collect();
            sample(&mut rng, all.len(), most).into_iter().map(|at| all[at]).collect::<Vec<_>>()
        };
        let mut rows = pick(|fold| fold < TRAINING, ROWS);
        let subjects =
            rows.len().min(SUBJECTS).min((BUDGET / CANDIDATES / self.features.ncols()).max(100));
        rows.extend(pick(|fold| fold == TRAINING, ROWS));
        (rows, subjects)
    }

    /// Each subject's share of the loss, and how many independent cases they amount to.
    ///
    /// The rows of one class in one block are much alike, so they count by the root of their number.
    fn importance(&self, subjects: &[usize]) -> (Vec<f32>, usize) {
        let class = |row: usize| {
            if let Scope::Classes(_) = self.scope { self.labels[row] as u32 } else { 0 }
        };
        let has_blocks = subjects.iter().any(|&row| self.blocks[row] != self.blocks[subjects[0]]);
        let patch =
            |row: usize| (class(row), if has_blocks { self.blocks[row] as usize } else { row });
        let (mut patches, mut classes) = (HashMap::<_, f32>::new(), HashMap::<_, f32>::new());
        subjects.iter().for_each(|&row| *patches.entry(patch(row)).or_default() += 1.0);
        let alone = |row: usize| patches[&patch(row)].sqrt().recip();
        subjects.iter().for_each(|&row| *classes.entry(class(row)).or_default() += alone(row));
        let share = |&row: &usize| alone(row) / if self.even { classes[&class(row)] } else { 1.0 };
        let total: f32 = subjects.iter().map(share).sum();
        (subjects.iter().map(|row| share(row) / total).collect(), patches.len())
    }

    fn subject(&self, row: usize, candidates: &[usize], start: &Gains, importance: f32) -> Subject {
        let mut squares = vec![[0.0; CANDIDATES]; start.0.len()];
        let mut votes = [0.0; CANDIDATES];
        for (lane, &other) in candidates.iter().enumerate() {
            let pairs = self.features.row(row).into_iter().zip(self.features.row(other));
            for ((lanes, (a, b)), gain) in squares.iter_mut().zip(pairs).zip(&start.0) {
                lanes[lane] = ((a - b) * gain).powi(2);
            }
            votes[lane] = match self.scope {
                Scope::Classes(_) => f32::from(self.labels[other] == self.labels[row]),
                Scope::Values(deviation) => (self.labels[other] - self.labels[row]) / deviation,
            };
        }
        Subject { squares, votes, candidates: candidates.len(), importance }
    }
}

impl Subject {
    /// The candidates' distances under squared gains `weights`.
    fn distances(&self, weights: &[f32]) -> [f32; CANDIDATES] {
        let mut sums = [0.0; CANDIDATES];
        for (lanes, weight) in self.squares.iter().zip(weights) {
            sums.iter_mut().zip(lanes).for_each(|(sum, square)| *sum += weight * square);
        }
        sums.map(f32::sqrt)
    }

    /// The loss. Its slope by each squared gain is added to `slope`.
    fn loss(&self, weights: &[f32], scope: Scope, slope: &mut [f32]) -> f32 {
        if self.candidates == 0 {
            return 0.0;
        }
        let distances = self.distances(weights);
        let nearest = distances[..self.candidates].iter().copied().fold(f32::MAX, f32::min);
        let mut shares = distances.map(|distance| (nearest - distance).exp());
        shares[self.candidates..].fill(0.0);
        let total: f32 = shares.iter().sum();
        let vote =
            shares.iter().zip(self.votes).map(|(share, vote)| share * vote).sum::<f32>() / total;
        // Both losses flatten, which keeps hopeless rows and outliers from steering.
        let (loss, by_vote) = match scope {
            Scope::Classes(_) => ((1.1 / (vote + 0.1)).ln(), -1.0 / (vote + 0.1)),
            Scope::Values(_) => ((16.0 * vote * vote).ln_1p(), 2.0 * vote / (vote * vote + 0.0625)),
        };
        let by_square: [f32; CANDIDATES] = std::array::from_fn(|lane| {
            let by_distance = by_vote * shares[lane] / total * (vote - self.votes[lane]);
            self.importance * by_distance / (2.0 * distances[lane] + 1e-6)
        });
        for (slope, lanes) in slope.iter_mut().zip(&self.squares) {
            *slope += ndarray::aview1(lanes).dot(&ndarray::aview1(&by_square));
        }
        self.importance * loss
    }
}

/// The mean loss under the gains `exp(logs)`, and its slope by each of `logs`.
///
/// A penalty of this `strength` on unequal gains keeps a few cases from deciding.
fn objective(subjects: &[Subject], logs: &[f32], scope: Scope, strength: f32) -> (f32, Vec<f32>) {
    let weights: Vec<_> = logs.iter().map(|log| (2.0 * log).exp()).collect();
    let part = |subjects: &[Subject]| {
        let mut slope = vec![0.0; logs.len()];
        let loss: f32 =
            subjects.iter().map(|subject| subject.loss(&weights, scope, &mut slope)).sum();
        (loss, slope)
    };
    let parts: Vec<_> = subjects.par_chunks(128).map(part).collect();
    let mean = logs.iter().sum::<f32>() / logs.len() as f32;
    let penalty: f32 = logs.iter().map(|log| strength * (log - mean).powi(2)).sum();
    let slope = |at: usize| {
        let by_weight: f32 = parts.iter().map(|(_, slope)| slope[at]).sum();
        2.0 * (weights[at] * by_weight + strength * (logs[at] - mean))
    };
    (
        penalty + parts.iter().map(|(loss, _)| loss).sum::<f32>(),
        (0..logs.len()).map(slope).collect(),
    )
}

/// The common logarithm of a gain that puts the tenth candidate about four units away.
fn first_log(subjects: &[Subject]) -> f32 {
    let ones = vec![1.0; subjects.first().map_or(0, |subject| subject.squares.len())];
    let tenth = |subject: &Subject| subject.distances(&ones)[subject.candidates.clamp(1, 10) - 1];
    let mut distances: Vec<_> =
        subjects.iter().map(tenth).filter(|&distance| distance > 0.0).collect();
    distances.sort_by(f32::total_cmp);
    distances.get(distances.len() / 2).map_or(0.0, |median| (4.0 / median).clamp(1e-4, 1e4).ln())
}

/// Sets to nothing the gains that hardly move the distance to candidates. Searches get faster.
fn drop_negligible(logs: &mut [f32], subjects: &[Subject]) {
    let spread = |at: usize| subjects.iter().flat_map(|subject| subject.squares[at]).sum::<f32>();
    let mut parts: Vec<_> =
        (0..logs.len()).map(|at| (spread(at) * (2.0 * logs[at]).exp(), at)).collect();
    parts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut allowance = NEGLIGIBLE * parts.iter().map(|&(part, _)| part).sum::<f32>();
    // A feature that matters so much that candidates never differ in it has a high gain.
    let typical = logs.iter().sum::<f32>() / logs.len() as f32;
    for (part, at) in parts {
        if logs[at] < typical && part < allowance {
            (logs[at], allowance) = (f32::NEG_INFINITY, allowance - part);
        }
    }
}

/// Kingma and Ba's descent, whose steps do not depend on the scale of the slope.
struct Adam {
    /// Running means of each slope and of its square.
    moments: Vec<(f32, f32)>,
    steps: i32,
}

impl Adam {
    fn new(parameters: usize) -> Self {
        Self { moments: vec![(0.0, 0.0); parameters], steps: 0 }
    }

    fn step(&mut self, parameters: &mut [f32], slope: &[f32]) {
        self.steps += 1;
        let unbiased = |mean: f32, memory: f32| mean / (1.0 - memory.powi(self.steps));
        for ((parameter, slope), (mean, square)) in
            parameters.iter_mut().zip(slope).zip(&mut self.moments)
        {
            (*mean, *square) = (0.8 * *mean + 0.2 * slope, 0.99 * *square + 0.01 * slope * slope);
            *parameter -=
                STEP_SIZE * unbiased(*mean, 0.8) / (unbiased(*square, 0.99).sqrt() + 1e-9);
        }
    }
}
