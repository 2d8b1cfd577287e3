//! Labelled points, and what the nearest of them say.

use ndarray::ArrayView2;

use crate::error::{Error, Result};
use crate::index::{Index, IndexBuilder};
use crate::progress::Monitor;

/// A labelled neighbour.
#[derive(Clone, Copy, Debug)]
pub struct Voter {
    pub distance: f32,
    /// A value, or a class's position.
    pub label: f32,
}

/// An index whose ids are positions in `labels`.
#[derive(Clone, Debug)]
pub struct Electorate {
    pub index: Index,
    pub labels: Vec<f32>,
    pub exact: bool,
}

/// How electorates are built.
#[derive(Clone, Copy)]
pub struct Indexing<'a> {
    pub seed: u64,
    pub exact: bool,
    pub monitor: &'a Monitor<'a>,
}

impl<'a> Indexing<'a> {
    pub fn builder(self) -> IndexBuilder<'a> {
        Index::builder().seed(self.seed).monitor(self.monitor.without_progress())
    }

    pub fn electorate(self, points: ArrayView2<'_, f32>, labels: Vec<f32>) -> Result<Electorate> {
        Ok(Electorate { index: self.builder().build(points)?, labels, exact: self.exact })
    }
}

impl Electorate {
    /// The `k` voters nearest to `point`, nearest first. With `admit`, only those that it admits.
    pub fn nearest(
        &self,
        point: &[f32],
        k: usize,
        admit: Option<&(dyn Fn(u64) -> bool + Sync)>,
    ) -> Result<Vec<Voter>> {
        let search = self.index.search(k);
        let search = if self.exact { search.exact() } else { search };
        let hits = match admit {
            Some(admit) => search.filter(admit).run(point)?,
            None => search.run(point)?,
        };
        let voter = |hit: crate::Hit| match self.labels.get(hit.id as usize) {
            Some(&label) => Ok(Voter { distance: hit.distance, label }),
            None => Err(Error::damaged("a row has no label")),
        };
        if hits.is_empty() {
            return Err(Error::damaged("no labelled row can be found"));
        }
        hits.into_iter().map(voter).collect()
    }
}

/// What the labels are.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// This many classes.
    Classes(usize),
    /// Values with this deviation.
    Values(f32),
}

/// The `k` nearest voters count, each by its distance to the power of minus `power`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub k: usize,
    pub power: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub label: f32,
    /// From 0 to 1.
    pub confidence: f32,
    /// The distance to the nearest voter.
    pub nearest: f32,
}

impl Verdict {
    /// Whether it is sure enough, and near enough to a voter, not to be left blank.
    pub fn stands(self, confidence: f32, novel: f32) -> bool {
        // Shares that add up to the threshold may round to just under it.
        self.confidence + 1e-6 >= confidence && self.nearest <= novel
    }
}

impl Rule {
    /// Labels with their shares of the vote. Exact matches, if there are any, take all of it.
    fn shares(self, voters: &[Voter]) -> Vec<(f32, f32)> {
        let nearness = |voter: &Voter| {
            if voter.distance > 0.0 { voters[0].distance / voter.distance } else { 1.0 }
        };
        let weigh = |voter: &Voter| (voter.label, nearness(voter).powi(self.power as i32));
        let mut shares: Vec<_> = voters.iter().take(self.k).map(weigh).collect();
        let total: f32 = shares.iter().map(|&(_, weight)| weight).sum();
        shares.iter_mut().for_each(|(_, weight)| *weight /= total);
        shares
    }

    /// As [`shares`](Self::shares), with each class once.
    fn class_shares(self, voters: &[Voter]) -> Vec<(f32, f32)> {
        let mut shares = self.shares(voters);
        let mut classes = 0;
        for at in 0..shares.len() {
            let (label, share) = shares[at];
            match shares[..classes].iter_mut().find(|class| class.0 == label) {
                Some(class) => class.1 += share,
                None => (shares[classes], classes) = ((label, share), classes + 1),
            }
        }
        shares.truncate(classes);
        shares
    }

    /// Counts the vote of one or more `voters`. A tie goes to the lower class.
    pub fn verdict(self, voters: &[Voter], scope: Scope) -> Verdict {
        let (label, confidence) = match scope {
            Scope::Classes(_) => {
                let order =
                    |a: &(f32, f32), b: &(f32, f32)| a.1.total_cmp(&b.1).then(b.0.total_cmp(&a.0));
                self.class_shares(voters).into_iter().max_by(order).unwrap_or_default()
            }
            Scope::Values(deviation) => {
                // Summing offsets keeps the digits of values that sit far from zero.
                let (shares, base) = (self.shares(voters), voters[0].label);
                let mean =
                    base + shares.iter().map(|(label, share)| (label - base) * share).sum::<f32>();
                let squares = shares.iter().map(|(label, _)| ((label - mean) / deviation).powi(2));
                (mean, 1.0 - (squares.sum::<f32>() / shares.len() as f32).sqrt())
            }
        };
        Verdict { label, confidence: confidence.clamp(0.0, 1.0), nearest: voters[0].distance }
    }

    /// The absolute error of the value, or the squared error of the shares (the Brier score).
    pub fn loss(self, voters: &[Voter], scope: Scope, truth: f32) -> f64 {
        if let Scope::Values(_) = scope {
            return f64::from(self.verdict(voters, scope).label - truth).abs();
        }
        let term =
            |(label, share): (f32, f32)| share * (share - if label == truth { 2.0 } else { 0.0 });
        f64::from(1.0 + self.class_shares(voters).into_iter().map(term).sum::<f32>())
    }
}
