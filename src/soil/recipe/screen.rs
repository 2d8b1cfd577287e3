//! Deciding which rows a recipe keeps, and counting why it drops the others.

use std::collections::HashSet;
use std::ops::Range;

use rayon::prelude::*;

use super::block::Piece;
use super::step::Step;
use super::{Loss, Mask};
use crate::input::MAX_VALUE;
use crate::soil::{Layout, Place};

/// Rows that one task screens.
const TASK: usize = 4096;

/// Counts of the rows seen so far.
#[derive(Clone, Debug)]
pub struct Counts {
    /// Rows with no value at all. They are in no other count.
    pub blank: usize,
    pub kept: usize,
    /// Rows dropped, each under the first [`Loss`] that applies.
    pub lost: [usize; Loss::ALL.len()],
    /// For each column, its values that had each fault.
    pub faults: Vec<[usize; Loss::ALL.len()]>,
}

impl Counts {
    fn new(columns: usize) -> Self {
        let none = [0; Loss::ALL.len()];
        Self { blank: 0, kept: 0, lost: none, faults: vec![none; columns] }
    }

    fn add(&mut self, other: &Self) {
        self.blank += other.blank;
        self.kept += other.kept;
        let counts = self.lost.iter_mut().chain(self.faults.as_flattened_mut());
        let more = other.lost.iter().chain(other.faults.as_flattened());
        counts.zip(more).for_each(|(count, more)| *count += more);
    }

    /// The rows inside the masks that have any value.
    pub fn inside(&self) -> usize {
        self.kept + self.lost.iter().sum::<usize>() - self.lost[Loss::Masked as usize]
    }

    /// The values that `column` has inside the masks.
    pub fn present(&self, column: usize) -> usize {
        self.inside() - self.faults[column][Loss::Missing as usize]
    }
}

/// One pass's choice of rows.
pub struct Screen<'a> {
    steps: &'a [Step],
    least: Vec<f32>,
    layout: Layout<'a>,
    masks: &'a [Mask<'a>],
    /// The places kept so far, if repeats are dropped.
    seen: Option<HashSet<[u64; 2]>>,
    pub counts: Counts,
}

impl<'a> Screen<'a> {
    /// A screen that judges values alone.
    pub fn new(steps: &'a [Step]) -> Self {
        let (least, counts) = (steps.iter().map(Step::least).collect(), Counts::new(steps.len()));
        Self { steps, least, layout: Layout::Unplaced, masks: &[], seen: None, counts }
    }

    /// Judges places too.
    pub fn placed(self, layout: Layout<'a>, masks: &'a [Mask<'a>], drop_repeats: bool) -> Self {
        let seen = (drop_repeats && matches!(layout, Layout::Points(..))).then(HashSet::new);
        Self { layout, masks, seen, ..self }
    }

    /// The numbers of the rows of `piece` to keep.
    pub fn keep(&mut self, piece: Piece<'_>) -> Vec<u64> {
        let Range { start, end } = piece.numbers();
        let tasks = (start..end).into_par_iter().step_by(TASK);
        let parts: Vec<_> = tasks.map(|at| self.judge(piece, at..end.min(at + TASK))).collect();
        let mut kept = Vec::with_capacity(parts.iter().map(|(numbers, _)| numbers.len()).sum());
        for (numbers, counts) in parts {
            kept.extend(numbers);
            self.counts.add(&counts);
        }
        if let Some(seen) = &mut self.seen {
            let before = kept.len();
            // Adding zero makes -0 and 0 one key.
            let key = |place: Place| [place.x, place.y].map(|along| (along + 0.0).to_bits());
            kept.retain(|&row| {
                self.layout.place(row as usize).is_none_or(|at| seen.insert(key(at)))
            });
            self.counts.kept -= before - kept.len();
            self.counts.lost[Loss::Repeated as usize] += before - kept.len();
        }
        kept
    }

    fn judge(&self, piece: Piece<'_>, numbers: Range<usize>) -> (Vec<u64>, Counts) {
        let (mut kept, mut counts) = (Vec::new(), Counts::new(self.steps.len()));
        for number in numbers {
            let row = piece.row(number);
            // These folds do not stop early, and so run as vector code.
            let fits = |all, (&value, &least)| all & (value >= least) & (value <= MAX_VALUE);
            if row[0].is_nan() && row.iter().fold(true, |all, value| all & value.is_nan()) {
                counts.blank += 1;
            } else if !self.masks.iter().all(|mask| mask.keeps(self.layout, number)) {
                counts.lost[Loss::Masked as usize] += 1;
            } else if row.iter().zip(&self.least).fold(true, fits) {
                kept.push(number as u64);
            } else {
                let mut first = Loss::Zero;
                for ((step, &value), faults) in self.steps.iter().zip(row).zip(&mut counts.faults) {
                    if let Some(fault) = step.fault(value) {
                        faults[fault as usize] += 1;
                        first = first.min(fault);
                    }
                }
                counts.lost[first as usize] += 1;
            }
        }
        counts.kept = kept.len();
        (kept, counts)
    }
}
