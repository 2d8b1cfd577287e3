//! Sliding a window to where it matches best.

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
        let weights = vec![0; self.signature.shares().len()];
        let mut best = Match { window, rows: 0, divergence: 0.0, weights };
        self.add(&mut best, window.lines(), window.columns(), 1);
        best.divergence = self.judge(&best);

        let mut trial = best.clone();
        let mut steps = block;
        loop {
            steps = steps.map(|step| step.div_ceil(2));
            let [across, down] = steps.map(|step| step as isize);
            let moves = [(across, 0), (0, down), (-across, 0), (0, -down)];
            // A move that has worked is tried again, until all four have failed in turn.
            let (mut turn, mut failures) = (0, 0);
            while failures < moves.len() {
                if self.try_move(&best, moves[turn % moves.len()], &mut trial) {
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

    /// Makes `trial` the window of `from` moved along one axis, and says whether it is better.
    ///
    /// Only the strips that the window gains and loses are read.
    fn try_move(&self, from: &Match, (right, down): (isize, isize), trial: &mut Match) -> bool {
        let moved = self.lattice.moved(from.window, right, down);
        let Some(to) = moved.filter(|&to| self.is_free(to)) else { return false };
        trial.weights.copy_from_slice(&from.weights);
        (trial.window, trial.rows) = (to, from.rows);

        let (first, sign) = if right + down > 0 { (from.window, 1) } else { (to, -1) };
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
        trial.divergence < from.divergence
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
