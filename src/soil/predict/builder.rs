//! The options of training.

use std::fmt;
use std::sync::Arc;

use super::features::Features;
use super::{Balance, Evaluation, Part, Predictor, Target, train};
use crate::error::{Error, Result};
use crate::progress::{Monitor, monitor_options};
use crate::soil::{RecipeBuilder, Survey};

/// The most voters and the highest power.
pub const LARGEST_K: usize = 1000;
pub const HIGHEST_POWER: u32 = 16;

/// Options for training a [`Predictor`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PredictorBuilder<'a> {
    pub(super) recipe: RecipeBuilder<'a>,
    pub(super) windows: Option<Vec<usize>>,
    pub(super) every: usize,
    pub(super) split: Option<Splitter<'a>>,
    pub(super) block_km: Option<f64>,
    pub(super) k: Option<usize>,
    pub(super) power: Option<u32>,
    pub(super) learn_weights: bool,
    pub(super) balance: Option<Balance>,
    pub(super) confidence: f32,
    pub(super) blank_novel: bool,
    pub(super) exact: bool,
    pub(super) seed: u64,
    pub(super) monitor: Monitor<'a>,
}

#[derive(Clone)]
pub struct Splitter<'a>(pub Arc<dyn Fn(usize) -> Part + Send + Sync + 'a>);

impl fmt::Debug for Splitter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Splitter").finish_non_exhaustive()
    }
}

impl Default for PredictorBuilder<'_> {
    fn default() -> Self {
        Self {
            recipe: RecipeBuilder::default(),
            windows: None,
            every: 1,
            split: None,
            block_km: None,
            k: None,
            power: None,
            learn_weights: true,
            balance: None,
            confidence: 0.0,
            blank_novel: true,
            exact: false,
            seed: 0,
            monitor: Monitor::default(),
        }
    }
}

impl<'a> PredictorBuilder<'a> {
    /// How values are prepared. The default is [`Preset::Soil`](crate::soil::Preset::Soil).
    pub fn recipe(mut self, recipe: RecipeBuilder<'a>) -> Self {
        self.recipe = recipe;
        self
    }

    /// Adds each column's means over squares of these sizes: up to eight odd numbers of cells,
    /// from 3 to 101. The default is 3, 7 and 15 for rasters. Tables have none.
    pub fn windows(mut self, sizes: impl IntoIterator<Item = usize>) -> Self {
        let mut sizes: Vec<_> = sizes.into_iter().collect();
        sizes.sort_unstable();
        sizes.dedup();
        self.windows = Some(sizes);
        self
    }

    /// Uses only every `n`-th of the usable labelled rows, from the first. The default is all.
    pub fn every(mut self, n: usize) -> Self {
        self.every = n;
        self
    }

    /// Assigns each row, by its number in the survey. If none is for validation, training rows
    /// take turns at it by blocks. The default is by blocks throughout, with a fifth for the test.
    pub fn split(mut self, part: impl Fn(usize) -> Part + Send + Sync + 'a) -> Self {
        self.split = Some(Splitter(Arc::new(part)));
        self
    }

    /// The side of the blocks. The default cuts the labelled area into about 144.
    pub fn block_km(mut self, km: f64) -> Self {
        self.block_km = Some(km);
        self
    }

    /// The analogs that vote, from 1 to 1,000. The default is chosen on validation.
    pub fn k(mut self, k: usize) -> Self {
        self.k = Some(k);
        self
    }

    /// Weighs each vote by its distance to minus this power, up to 16, so 0 makes all equal.
    /// The default is chosen on validation.
    pub fn power(mut self, power: u32) -> Self {
        self.power = Some(power);
        self
    }

    /// Whether to learn how much each feature counts, and drop the idle ones. The default is yes.
    pub fn learn_weights(mut self, learn: bool) -> Self {
        self.learn_weights = learn;
        self
    }

    /// Evens out classes among the voters, never among the rows that they are judged on.
    pub fn balance(mut self, balance: Balance) -> Self {
        self.balance = Some(balance);
        self
    }

    /// Leaves blank any prediction with less confidence, from 0 to 1. The default is 0.
    pub fn confidence(mut self, least: f32) -> Self {
        self.confidence = least;
        self
    }

    /// Whether to leave blank the rows that are unlike all labelled ones. The default is yes.
    pub fn blank_novel(mut self, blank: bool) -> Self {
        self.blank_novel = blank;
        self
    }

    /// Finds the true nearest analogs, not 99% of them.
    pub fn exact(mut self) -> Self {
        self.exact = true;
        self
    }

    /// The seed of the split, the balancing and the index. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    monitor_options!('a);

    /// Chooses the settings on validation rows, scores them on test rows, and returns a predictor
    /// in which all labelled rows vote.
    ///
    /// It streams the survey twice, or three times to balance, and holds the labelled rows.
    ///
    /// # Errors
    /// If an option is out of range, the recipe fails, the target does not fit the survey, or the
    /// labelled rows are too few to split.
    pub fn train(&self, survey: &dyn Survey, target: &Target) -> Result<(Predictor, Evaluation)> {
        check_confidence(self.confidence)?;
        let faults = [
            (
                self.windows.as_ref().is_some_and(|sizes| !Features::are_sound(sizes)),
                "windows",
                "must be up to eight odd sizes from 3 to 101",
            ),
            (self.every == 0, "every", "must be 1 or more"),
            (
                self.block_km.is_some_and(|km| !(km.is_normal() && km > 0.0)),
                "block_km",
                "must be above 0",
            ),
            (
                self.block_km.is_some() && survey.layout().crs().is_none(),
                "block_km",
                "needs rows with coordinates",
            ),
            (self.k.is_some_and(|k| !(1..=LARGEST_K).contains(&k)), "k", "must be from 1 to 1000"),
            (self.power.is_some_and(|power| power > HIGHEST_POWER), "power", "must be at most 16"),
            (
                self.balance.is_some() && target.classes.is_none(),
                "balance",
                "is for classes, not values",
            ),
        ];
        match faults.into_iter().find(|&(is_fault, ..)| is_fault) {
            Some((_, name, reason)) => Err(Error::setting(name, reason)),
            None => train::train(self, survey, target),
        }
    }
}

pub fn check_confidence(least: f32) -> Result<()> {
    match (0.0..=1.0).contains(&least) {
        true => Ok(()),
        false => Err(Error::setting("confidence", "must be from 0 to 1")),
    }
}
