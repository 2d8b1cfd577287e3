//! Choosing a voting rule on the validation folds, then applying it once to the test rows.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::scores::{Case, ClassScores};
use super::split::{Fold, Split, TEST, TRAINING, may_vote};
use super::vote::{Electorate, Rule, Scope, Voter};
use crate::cluster::rng;
use crate::error::Result;
use crate::progress::Monitor;
use crate::soil::atlas::upper_fence;

/// The settings that are tried, in this order.
const KS: [usize; 6] = [3, 5, 10, 20, 40, 80];
const POWERS: [u32; 3] = [1, 2, 4];

/// The share of the loss that a larger k must remove, since it slows each prediction.
const PROGRESS: f64 = 0.02;

/// The most validation rows that are predicted, and the most times that each is.
const SUBJECTS: usize = 20_000;
const DEALS: usize = 16;

/// Builds the electorate of the given rows.
pub type Convene<'a> = &'a (dyn Fn(&[usize]) -> Result<Electorate> + Sync);

/// Who votes on a fold.
#[derive(Clone, Copy)]
pub enum Voters<'a> {
    /// The rows that may, out of one electorate of all.
    Filtered(&'a Electorate),
    /// An electorate built for that fold alone, so that no synthetic row descends from it.
    Balanced(Convene<'a>),
}

pub struct Tryout<'a> {
    pub labels: &'a [f32],
    pub split: &'a Split,
    pub seed: u64,
    pub scope: Scope,
    /// The parts of the rule that are fixed.
    pub k: Option<usize>,
    pub power: Option<u32>,
    pub monitor: &'a Monitor<'a>,
}

pub struct Outcome {
    pub rule: Rule,
    /// The distance to the nearest voter beyond which a row is novel.
    pub novel: f32,
    pub cases: Vec<Case>,
}

impl Tryout<'_> {
    /// Tries the rows as `points`.
    pub fn run(&self, points: ArrayView2<'_, f32>, voters: Voters<'_>) -> Result<Outcome> {
        let ks = self.k.map_or(KS.to_vec(), |k| vec![k]);
        let powers = self.power.map_or(POWERS.to_vec(), |power| vec![power]);
        let polls = self.validate(points, voters, ks[ks.len() - 1])?;

        let best_with = |k: usize| {
            let rules = powers.iter().map(|&power| Rule { k, power });
            rules
                .map(|rule| (self.loss(rule, &polls, voters), rule))
                .min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut steps = ks.iter().filter_map(|&k| best_with(k));
        let (mut loss, mut rule) = steps.next().expect("there is a setting to try");
        while let Some(better) = steps.next().filter(|next| next.0 < (1.0 - PROGRESS) * loss) {
            (loss, rule) = better;
        }

        self.monitor.report("testing", 0, 1)?;
        let case =
            |truth, voters: Vec<Voter>| Case { truth, verdict: rule.verdict(&voters, self.scope) };
        let cases = self.poll((points, voters), (&self.split.folds, TEST), 1, rule.k, case)?;
        // Where most rows have exact copies, counting those would leave any other row blank.
        let unlike =
            |voters: &[Voter]| voters.iter().map(|voter| voter.distance).find(|&far| far > 0.0);
        let novel =
            upper_fence(&mut Vec::from_iter(polls.iter().filter_map(|poll| unlike(&poll.1))));
        Ok(Outcome { rule, novel, cases })
    }

    /// The label and the `k` nearest voters of validation rows.
    ///
    /// With few rows, much depends on which blocks share a fold, so they are dealt several times.
    fn validate(
        &self,
        points: ArrayView2<'_, f32>,
        voters: Voters<'_>,
        k: usize,
    ) -> Result<Vec<(f32, Vec<Voter>)>> {
        let rows = self.split.folds.iter().filter(|&&fold| fold < TRAINING).count();
        let deals =
            if let Voters::Filtered(_) = voters { (SUBJECTS / rows).clamp(1, DEALS) } else { 1 };
        let (mut polls, mut rng) = (Vec::new(), rng(self.seed, 3));
        for deal in 0..deals {
            self.monitor.report("validating", deal, deals)?;
            let folds =
                if deal == 0 { self.split.folds.clone() } else { self.split.reshuffled(&mut rng) };
            for fold in 0..TRAINING {
                let step = rows.div_ceil(SUBJECTS);
                polls.extend(self.poll(
                    (points, voters),
                    (&folds, fold),
                    step,
                    k,
                    |truth, voters| (truth, voters),
                )?);
            }
        }
        Ok(polls)
    }

    /// Passes the label and the `k` nearest voters of every `step`-th row of `fold` to `digest`.
    fn poll<T: Send>(
        &self,
        (points, voters): (ArrayView2<'_, f32>, Voters<'_>),
        (folds, fold): (&[Fold], Fold),
        step: usize,
        k: usize,
        digest: impl Fn(f32, Vec<Voter>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let rows = || 0..folds.len();
        let subjects: Vec<_> = rows().filter(|&row| folds[row] == fold).step_by(step).collect();
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        let admit = |id: u64| may_vote(folds[id as usize], fold);
        let own;
        let (electorate, admit): (_, Option<&(dyn Fn(u64) -> bool + Sync)>) = match voters {
            Voters::Filtered(electorate) => (electorate, Some(&admit)),
            Voters::Balanced(convene) => {
                own = convene(&rows().filter(|&row| admit(row as u64)).collect::<Vec<_>>())?;
                (&own, None)
            }
        };
        let ask = |row: usize| {
            self.monitor.check()?;
            Ok(digest(self.labels[row], electorate.nearest(&points.row(row).to_vec(), k, admit)?))
        };
        subjects.into_par_iter().map(ask).collect()
    }

    /// Balancing aims at macro-F1. Otherwise the rule's own loss is the steadier guide.
    fn loss(&self, rule: Rule, polls: &[(f32, Vec<Voter>)], voters: Voters<'_>) -> f64 {
        if let (Voters::Balanced(_), Scope::Classes(classes)) = (voters, self.scope) {
            let case = |(truth, voters): &(f32, Vec<Voter>)| Case {
                truth: *truth,
                verdict: rule.verdict(voters, self.scope),
            };
            let cases: Vec<_> = polls.par_iter().map(case).collect();
            return 1.0 - ClassScores::new(&cases, classes, |_| true).macro_f1;
        }
        let losses = polls.par_iter().map(|(truth, voters)| rule.loss(voters, self.scope, *truth));
        let total: f64 = losses.collect::<Vec<_>>().iter().sum();
        // Squaring puts absolute errors on the footing of the Brier score.
        if let Scope::Values(_) = self.scope { total * total } else { total }
    }
}
