//! Sliding a window to where it matches best.

use std::cmp::Ordering;
use std::ops::Range;

use super::lattice::{Lattice, Window};
use super::signature::{BLANK, Signature};

/// A window with its exact mix.
#[derive(Clone)]
pub(super) struct Match {
    pub window: Window,
    pub rows: usize,
    /// Over 1 if the window has too few rows, and the more so the fewer it has.
    pub divergence: f64,
    weights: Vec<i64>,
}

impl Match {
    /// Best first.
    pub fn order(&self, other: &Self) -> Ordering {
        self.divergence.total_cmp(&other.divergence)
    }

    /// Becomes `other`, without allocating.
    fn copy(&mut self, other: &Self) -> &mut Self {
        self.weights.copy_from_slice(&other.weights);
        (self.window, self.rows, self.divergence) = (other.window, other.rows, other.divergence);
        self
    }
}

pub(super) struct Slider<'a> {
    pub lattice: &'a Lattice<'a>,
    pub signature: &'a Signature,
    pub min_rows: usize,
    /// The windows that no match may overlap.
    pub taken: Vec<Window>,
}

impl Slider<'_> {
    pub fn is_free(&self, window: Window) -> bool {
        !self.taken.iter().any(|&taken| self.lattice.overlap(taken, window))
    }

    /// Moves `window` while that improves it, first by half a `block` and last by single cells.
    pub fn slide(&self, window: Window, block: [usize; 2]) -> Match {
        let mut best = self.count(window);
        let mut trial = best.clone();
        let mut steps = block;
        loop {
            steps = steps.map(|step| step.div_ceil(2));
            let [across, down] = steps.map(|step| step as isize);
            let moves = [(across, 0), (0, down), (-across, 0), (0, -down)];
            // A move that has worked is tried again, until all four have failed in turn.
            let (mut turn, mut failures) = (0, 0);
            while failures < moves.len() {
                let step = moves[turn % moves.len()];
                let to =
                    self.lattice.moved(best.window, step.0, step.1).filter(|&to| self.is_free(to));
                if let Some(to) = to
                    && self.shift(trial.copy(&best), to, step) < best.divergence
                {
                    std::mem::swap(&mut best, &mut trial);
                    failures = 0;
                } else {
                    (turn, failures) = (turn + 1, failures + 1);
                }
            }
            if steps == [1, 1] {
                return best;
            }
        }
    }

    /// The best free window among all whose corners lie in the `block` at that of `window`.
    pub fn scan(&self, window: Window, block: [usize; 2]) -> Option<Match> {
        let (mut top, mut best) = (self.count(window), None::<Match>);
        let mut trial = top.clone();
        for _ in 0..block[0] {
            trial.copy(&top);
            for down in 1..=block[1] {
                let better = best.as_ref().is_none_or(|best| trial.divergence < best.divergence);
                if better && self.is_free(trial.window) {
                    best = Some(trial.clone());
                }
                match self.lattice.moved(trial.window, 0, 1) {
                    Some(to) if down < block[1] => self.shift(&mut trial, to, (0, 1)),
                    _ => break,
                };
            }
            let Some(to) = self.lattice.moved(top.window, 1, 0) else { break };
            self.shift(&mut top, to, (1, 0));
        }
        best
    }

    fn count(&self, window: Window) -> Match {
        let weights = vec![0; self.signature.shares().len()];
        let mut counted = Match { window, rows: 0, divergence: 0.0, weights };
        self.add(&mut counted, window.lines(), window.columns(), 1);
        Match { divergence: self.judge(&counted), ..counted }
    }

    /// Moves `trial` along one axis `to` another window, and returns its new divergence.
    ///
    /// Only the strips that it gains and loses are read.
    fn shift(&self, trial: &mut Match, to: Window, (right, down): (isize, isize)) -> f64 {
        let from = std::mem::replace(&mut trial.window, to);
        let (first, sign) = if right + down > 0 { (from, 1) } else { (to, -1) };
        let step = (right + down).unsigned_abs();
        let (lines, columns) = (first.lines(), first.columns());
        if down == 0 {
            self.add(trial, lines.clone(), columns.start..columns.start + step, -sign);
            self.add(trial, lines, columns.end..columns.end + step, sign);
        } else {
            self.add(trial, lines.start..lines.start + step, columns.clone(), -sign);
            self.add(trial, lines.end..lines.end + step, columns, sign);
        }
        trial.divergence = self.judge(trial);
        trial.divergence
    }

    /// Adds some cells to a mix, or with a `sign` of -1 takes them away.
    fn add(&self, mix: &mut Match, lines: Range<usize>, columns: Range<usize>, sign: i64) {
        let mut rows = 0;
        for line in lines {
            let weight = sign * self.lattice.weights[line];
            for classes in self.lattice.classes(line, columns.clone()) {
                for &class in classes {
                    let slot = self.signature.slot(class);
                    mix.weights[slot] += weight;
                    rows += isize::from(slot != BLANK);
                }
            }
        }
        mix.rows = mix.rows.wrapping_add_signed(sign as isize * rows);
    }

    fn judge(&self, mix: &Match) -> f64 {
        match self.min_rows.saturating_sub(mix.rows) {
            0 => self.signature.divergence(&mix.weights),
            lacking => 1.0 + lacking as f64,
        }
    }
}
