//! How well the test rows were predicted.

use ndarray::{Array2, Axis};

use super::vote::{Scope, Verdict};
use crate::soil::Report;

/// A row whose label is known, and what the vote made of it.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub truth: f32,
    pub verdict: Verdict,
}

/// What training found on the test rows, on which nothing was chosen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// What the recipe kept and dropped.
    pub preparation: Report,
    /// The labelled rows that voted on the test rows, validation rows included.
    pub training_rows: usize,
    /// The test rows.
    pub test_rows: usize,
    /// The side of the blocks that rows were split by. `None` without coordinates, or if the
    /// caller's split named all three parts.
    pub block_km: Option<f64>,
    /// The scores, with the predictor's own blanks.
    pub scores: Scores,
    /// The scores of a vote that sees position alone and leaves nothing blank. `None` without
    /// coordinates.
    pub baseline: Option<Scores>,
    /// The classes that test rows have and training rows lack, and that no vote could find.
    pub unseen: Vec<String>,
    pub(super) cases: Vec<Case>,
    pub(super) scope: Scope,
    pub(super) novel: f32,
}

impl Evaluation {
    /// The scores with another threshold of confidence. It takes one pass over the test rows.
    pub fn scores_at(&self, confidence: f32) -> Scores {
        Scores::new(&self.cases, self.scope, confidence, self.novel)
    }
}

/// Scores of one kind of prediction.
#[derive(Clone, Debug, PartialEq)]
pub enum Scores {
    /// Of classes.
    Classes(ClassScores),
    /// Of values.
    Values(ValueScores),
}

/// Scores of a classification. Classes are in the order of [`Predictor::classes`](super::Predictor::classes).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassScores {
    /// The share of rows that are right. A blank is wrong.
    pub accuracy: f64,
    /// The mean F1 of the classes that occur or are predicted.
    pub macro_f1: f64,
    /// The share of rows that are not blank.
    pub answered: f64,
    /// The share of those that are right. NaN if there are none.
    pub answered_accuracy: f64,
    /// Each class's F1. NaN if it neither occurs nor is predicted.
    pub f1: Vec<f64>,
    /// Rows by true class and predicted class, with a last column for blanks.
    pub confusion: Array2<usize>,
}

/// Scores of a regression, in the target's units.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValueScores {
    /// The root mean squared error of all rows. A blank counts with the value that was withheld.
    pub rmse: f64,
    /// One less that squared error over the rows' variance. NaN if they do not vary.
    pub r2: f64,
    /// The share of rows that are not blank.
    pub answered: f64,
    /// The root mean squared error of those. NaN if there are none.
    pub answered_rmse: f64,
}

impl Scores {
    pub(super) fn new(cases: &[Case], scope: Scope, confidence: f32, novel: f32) -> Self {
        let is_answered = |case: &Case| case.verdict.stands(confidence, novel);
        match scope {
            Scope::Classes(classes) => Self::Classes(ClassScores::new(cases, classes, is_answered)),
            Scope::Values(_) => Self::Values(ValueScores::new(cases, is_answered)),
        }
    }

    /// The four single figures, each with its field's name.
    pub fn metrics(&self) -> [(&'static str, f64); 4] {
        match *self {
            Self::Classes(ClassScores {
                accuracy, macro_f1, answered, answered_accuracy, ..
            }) => [
                ("accuracy", accuracy),
                ("macro_f1", macro_f1),
                ("answered", answered),
                ("answered_accuracy", answered_accuracy),
            ],
            Self::Values(ValueScores { rmse, r2, answered, answered_rmse }) => [
                ("rmse", rmse),
                ("r2", r2),
                ("answered", answered),
                ("answered_rmse", answered_rmse),
            ],
        }
    }
}

impl ClassScores {
    pub(super) fn new(cases: &[Case], classes: usize, is_answered: impl Fn(&Case) -> bool) -> Self {
        let mut confusion = Array2::<usize>::zeros((classes, classes + 1));
        for case in cases {
            let predicted = if is_answered(case) { case.verdict.label as usize } else { classes };
            confusion[[case.truth as usize, predicted]] += 1;
        }
        let (actual, predicted) = (confusion.sum_axis(Axis(1)), confusion.sum_axis(Axis(0)));
        let ratio = |part: usize, whole: usize| part as f64 / whole as f64;
        let f1 =
            |class: usize| ratio(2 * confusion[[class, class]], actual[class] + predicted[class]);
        let f1: Vec<_> = (0..classes).map(f1).collect();
        let (right, answered) = (confusion.diag().sum(), cases.len() - predicted[classes]);
        Self {
            accuracy: ratio(right, cases.len()),
            macro_f1: mean(f1.iter().copied().filter(|f1| !f1.is_nan())),
            answered: ratio(answered, cases.len()),
            answered_accuracy: ratio(right, answered),
            f1,
            confusion,
        }
    }
}

impl ValueScores {
    fn new(cases: &[Case], is_answered: impl Fn(&Case) -> bool) -> Self {
        let square = |case: &Case| f64::from(case.verdict.label - case.truth).powi(2);
        let truths = || cases.iter().map(|case| f64::from(case.truth));
        let (error, centre) = (mean(cases.iter().map(square)), mean(truths()));
        let variance = mean(truths().map(|truth| (truth - centre).powi(2)));
        Self {
            rmse: error.sqrt(),
            r2: if variance > 0.0 { 1.0 - error / variance } else { f64::NAN },
            answered: mean(cases.iter().map(|case| is_answered(case).into())),
            answered_rmse: mean(cases.iter().filter(|case| is_answered(case)).map(square)).sqrt(),
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    /// Four cases, of which the last is unsure.
    fn scores(scope: Scope) -> Scores {
        let case = |(truth, label, confidence)| Case {
            truth,
            verdict: Verdict { label, confidence, nearest: 1.0 },
        };
        let cases = [(0.0, 0.0, 1.0), (0.0, 2.0, 1.0), (2.0, 2.0, 1.0), (2.0, 2.0, 0.2)];
        Scores::new(&cases.map(case), scope, 0.5, f32::INFINITY)
    }

    #[test]
    fn scores_follow_their_definitions() {
        let figures = |scores: &Scores| scores.metrics().map(|(_, figure)| figure);
        let classes = scores(Scope::Classes(3));
        assert_eq!(figures(&classes), [0.5, (2.0 / 3.0 + 0.5) / 2.0, 0.75, 2.0 / 3.0]);
        let Scores::Classes(ClassScores { confusion, .. }) = classes else { unreachable!() };
        assert_eq!(confusion, array![[1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 1, 1]]);
        assert_eq!(figures(&scores(Scope::Values(1.0))), [1.0, 0.0, 0.75, (4f64 / 3.0).sqrt()]);
    }
}
