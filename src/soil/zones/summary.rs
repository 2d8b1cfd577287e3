//! What a search for zones has found.

use std::fmt;
use std::sync::Arc;

use super::field::Field;
use super::start::{Rules, Start};
use super::{Candidate, Record, Tally, ZonesBuilder, Zoning};
use crate::error::{Error, Result};
use crate::soil::Report;

/// The result of a search for a field's management zones.
///
/// ```
/// use soil_pq::ndarray::Array2;
/// use soil_pq::soil::zones::Zones;
/// use soil_pq::soil::Table;
///
/// // Two thirds of this synthetic field conduct little, and one third much.
/// let values = Array2::from_shape_fn((300, 2), |(point, column)| {
///     let noise = ((point * point + 7 * column * point) as f32).sin();
///     noise + if point < 200 { 20.0 } else { 60.0 }
/// });
/// let survey = Table::new(["shallow", "deep"], values)?;
///
/// let zones = Zones::builder().counts(1..=2).starts(20).search(&survey)?;
/// assert_eq!(zones.best().sizes(), [200, 100]);
/// assert_eq!(zones.best().zone_of(&[58.0, 61.0])?, 1);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone)]
pub struct Zones {
    field: Arc<Field>,
    rules: Rules,
    report: Report,
    tallies: Vec<Tally>,
    best: Zoning,
    most_common: Option<Zoning>,
}

impl Zones {
    /// The options of a search.
    pub fn builder<'a>() -> ZonesBuilder<'a> {
        ZonesBuilder::default()
    }

    pub(super) fn new(
        field: Field,
        rules: Rules,
        report: Report,
        tallies: Vec<Tally>,
    ) -> Result<Self> {
        let field = Arc::new(field);
        // Ties go to the first, which has the fewest zones and the simplest variant.
        let best = tallies.iter().filter_map(|tally| tally.best.first());
        let best = best.min_by(|a, b| b.bic.total_cmp(&a.bic)).ok_or_else(|| {
            let reason = format!(
                "every start ended with a zone under {} points or a singular covariance; ask for \
                 fewer zones, more starts, a lower `min_points` or a spherical variant, or remove \
                 outliers and columns that repeat others",
                rules.min_points
            );
            Error::Unsuitable { reason }
        })?;
        let divided = tallies.iter().filter(|tally| tally.zones > 1);
        let common = divided.filter_map(|tally| tally.common.first());
        let common = common.min_by(|a, b| b.count.cmp(&a.count).then(b.bic.total_cmp(&a.bic)));

        let best = replay(&field, rules, best)?;
        let most_common = common.map(|common| replay(&field, rules, common)).transpose()?;
        Ok(Self { field, rules, report, tallies, best, most_common })
    }

    /// The zoning with the highest BIC.
    pub fn best(&self) -> &Zoning {
        &self.best
    }

    /// The zoning with two or more zones that the most starts of one variant ended in, if any did.
    pub fn most_common(&self) -> Option<&Zoning> {
        self.most_common.as_ref()
    }

    /// A tally for each zone count and variant, in that order.
    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    /// The zonings of all tallies, the best and the common ones, each once and best first.
    pub fn candidates(&self) -> Vec<&Candidate> {
        let tallied = self.tallies.iter().flat_map(|tally| {
            let new = |common: &&Candidate| !tally.best.contains(common);
            tally.best.iter().chain(tally.common.iter().filter(new))
        });
        let mut all: Vec<_> = tallied.collect();
        all.sort_by(|a, b| b.bic.total_cmp(&a.bic));
        all
    }

    /// The whole zoning behind a line of a tally. It costs one start.
    ///
    /// # Errors
    /// If the candidate comes from another search or another [`Backend`](crate::Backend).
    pub fn zoning(&self, candidate: &Candidate) -> Result<Zoning> {
        replay(&self.field, self.rules, candidate)
    }

    /// Each zone count with the share of its starts, over all variants, that were degenerate.
    pub fn degenerate_shares(&self) -> Vec<(usize, f64)> {
        let share = |tallies: &[Tally]| {
            let degenerate: usize = tallies.iter().map(|tally| tally.degenerate).sum();
            (tallies[0].zones, degenerate as f64 / (tallies.len() * tallies[0].starts) as f64)
        };
        self.tallies.chunk_by(|a, b| a.zones == b.zones).map(share).collect()
    }

    /// The best score against the number of starts. If it still rose late, more would help.
    pub fn records(&self) -> Vec<Record> {
        let mut all: Vec<_> = self.tallies.iter().flat_map(|tally| tally.records.clone()).collect();
        all.sort_by(|a, b| a.starts.cmp(&b.starts).then(b.bic.total_cmp(&a.bic)));
        all.dedup_by(|later, record| later.bic <= record.bic);
        all
    }

    /// The columns that the recipe used and the rows that it dropped.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

fn replay(field: &Arc<Field>, rules: Rules, candidate: &Candidate) -> Result<Zoning> {
    let &Candidate { variant, start: number, count, fingerprint, .. } = candidate;
    let outcome = Start { variant, zones: candidate.sizes.len(), number }.run(field, rules);
    let same = outcome.filter(|outcome| outcome.candidate.fingerprint == fingerprint);
    same.map(|outcome| Zoning::new(field.clone(), outcome, count)).ok_or_else(|| {
        Error::setting("candidate", "is from another search or back end; take it from this one")
    })
}

impl fmt::Debug for Zones {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Zones").field("best", &self.best).finish_non_exhaustive()
    }
}
