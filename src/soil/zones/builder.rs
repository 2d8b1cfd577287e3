//! The options of a search for zones, and the loop over its starts.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::field::Field;
use super::start::{Rules, Start};
use super::tally::Counter;
use super::{Score, Tally, Variant, Zones};
use crate::error::{Error, Result};
use crate::input::check_limit;
use crate::progress::{Monitor, monitor_options};
use crate::soil::{Preset, Recipe, RecipeBuilder, Survey};

const MAX_ZONES: usize = 255;
const MAX_STARTS: usize = 1_000_000_000;
/// About how many points a thread zones between two reports of progress.
const BATCH_POINTS: usize = 1 << 22;

/// The options of a search for management zones, from [`Zones::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ZonesBuilder<'a> {
    recipe: RecipeBuilder<'a>,
    counts: BTreeSet<usize>,
    variants: Vec<Variant>,
    starts: usize,
    rules: Rules,
    monitor: Monitor<'a>,
}

impl Default for ZonesBuilder<'_> {
    fn default() -> Self {
        Self {
            recipe: Recipe::builder().preset(Preset::Standard),
            counts: (1..=10).collect(),
            variants: Variant::ALL.into(),
            starts: 100,
            rules: Rules { seed: 0, score: Score::default(), min_points: 30 },
            monitor: Monitor::default(),
        }
    }
}

impl<'a> ZonesBuilder<'a> {
    /// How the survey is prepared. The default is [`Preset::Standard`] over all columns.
    pub fn recipe(mut self, recipe: RecipeBuilder<'a>) -> Self {
        self.recipe = recipe;
        self
    }

    /// The numbers of zones to try, each from 1 to 255. The default is `1..=10`.
    pub fn counts(mut self, counts: impl IntoIterator<Item = usize>) -> Self {
        self.counts.clear();
        // One count past the limit is enough for the error, however long the range.
        counts.into_iter().any(|count| self.counts.insert(count) && count > MAX_ZONES);
        self
    }

    /// The covariance variants to try. The default is all six.
    ///
    /// On one column each is the same as a spherical one, which is searched in its place.
    pub fn variants(mut self, variants: impl IntoIterator<Item = Variant>) -> Self {
        self.variants = variants.into_iter().collect();
        self
    }

    /// The starts for each variant and zone count, up to a billion. The default is 100.
    pub fn starts(mut self, starts: usize) -> Self {
        self.starts = starts;
        self
    }

    /// How zonings are scored. The default is [`Score::Gaussian`].
    pub fn score(mut self, score: Score) -> Self {
        self.rules.score = score;
        self
    }

    /// A zoning with a zone of fewer points is set aside as degenerate. The default is 30.
    pub fn min_points(mut self, points: usize) -> Self {
        self.rules.min_points = points.max(1);
        self
    }

    /// The seed of the starts. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.rules.seed = seed;
        self
    }

    monitor_options!('a);

    /// Makes every start, in the caller's rayon pool. The result is the same at any thread count.
    ///
    /// A start takes some tens of rounds, each in proportion to points × zones × columns, or to
    /// the square of the columns under a full covariance. Memory is in proportion to the survey,
    /// whatever the number of starts.
    ///
    /// # Errors
    /// If an option is out of range, the survey cannot be prepared, it has too few points or a
    /// constant column, every start is degenerate, or the caller cancels.
    pub fn search(&self, survey: &dyn Survey) -> Result<Zones> {
        let fewest_zones = self.check()?;
        let prepared = self.recipe.clone().monitor(self.monitor.clone()).prepare(survey)?;
        let (points, min_points) = (prepared.len(), self.rules.min_points);
        if points < fewest_zones.saturating_mul(min_points) {
            let reason = format!(
                "{points} points are too few for {fewest_zones} × {min_points} points a zone; \
                 give more points, ask for fewer zones or lower `min_points`"
            );
            return Err(Error::Unsuitable { reason });
        }
        check_limit("points", points, i32::MAX as usize)?;
        let field = Field::new(&prepared)?;
        let tallies = self.tally(&field)?;
        Zones::new(field, self.rules, prepared.report().clone(), tallies)
    }

    /// Checks the options, and returns the lowest zone count.
    fn check(&self) -> Result<usize> {
        if self.variants.is_empty() {
            return Err(Error::setting("variants", "is empty; give at least one"));
        }
        if !(1..=MAX_STARTS).contains(&self.starts) {
            return Err(Error::setting("starts", format!("must be from 1 to {MAX_STARTS}")));
        }
        match (self.counts.first(), self.counts.last()) {
            (Some(&fewest @ 1..), Some(..=MAX_ZONES)) => Ok(fewest),
            _ => Err(Error::setting("counts", format!("must be 1 to {MAX_ZONES} zones"))),
        }
    }

    /// Runs batches of starts in parallel, and counts their outcomes in order.
    fn tally(&self, field: &Field) -> Result<Vec<Tally>> {
        let simplified = |variant: &Variant| variant.simplified(field.tiles.columns());
        let variants: BTreeSet<Variant> = self.variants.iter().map(simplified).collect();
        let mut starts = self.counts.iter().flat_map(|&zones| {
            variants.iter().flat_map(move |&variant| {
                (0..self.starts).map(move |number| Start { variant, zones, number })
            })
        });
        let total = (self.counts.len() * variants.len()).saturating_mul(self.starts);
        let per_thread = (BATCH_POINTS / field.tiles.rows()).clamp(4, 1024);
        let batch_len = per_thread * rayon::current_num_threads();

        let (mut tallies, mut counter) = (Vec::new(), None);
        for done in (0..total).step_by(batch_len) {
            self.monitor.report("starts", done, total)?;
            let batch: Vec<Start> = starts.by_ref().take(batch_len).collect();
            let outcomes = batch.par_iter().with_max_len(4).map(|start| {
                self.monitor.check()?;
                Ok(start.run(field, self.rules).map(|outcome| outcome.candidate))
            });
            for (start, outcome) in batch.iter().zip(outcomes.collect::<Result<Vec<_>>>()?) {
                counter
                    .get_or_insert_with(|| Counter::new(start.variant, start.zones))
                    .add(outcome);
                let last = start.number + 1 == self.starts;
                tallies.extend(counter.take_if(|_| last).map(Counter::finish));
            }
        }
        self.monitor.report("starts", total, total)?;
        Ok(tallies)
    }
}
