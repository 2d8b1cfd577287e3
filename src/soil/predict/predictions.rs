//! Applying a predictor to a survey or a sample.

use rayon::prelude::*;

use super::Predictor;
use super::builder::check_confidence;
use super::vote::Scope;
use crate::error::Result;
use crate::progress::{Monitor, monitor_options};
use crate::soil::Survey;

/// What was predicted for one row. The default is that of a row without usable values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Prediction<'p> {
    /// The value in original units, or the class's code. `None` if the row is left blank.
    pub value: Option<f32>,
    /// The class's name. `None` for values, and if the row is left blank.
    pub class: Option<&'p str>,
    /// From 0 to 1: the winning class's share of the vote, or one less the voters' scatter about
    /// the value over the deviation of all labels. `None` if the row has no usable values.
    pub confidence: Option<f32>,
    /// Whether the row is unlike all labelled ones.
    pub novel: bool,
}

/// Options for predicting, which start from those that the predictor was trained with.
#[derive(Clone, Debug)]
#[must_use]
pub struct Predict<'p> {
    pub(super) predictor: &'p Predictor,
    pub(super) confidence: f32,
    pub(super) blank_novel: bool,
    pub(super) monitor: Monitor<'p>,
}

impl<'p> Predict<'p> {
    /// Leaves blank any prediction with less confidence, from 0 to 1.
    pub fn confidence(mut self, least: f32) -> Self {
        self.confidence = least;
        self
    }

    /// Whether to leave blank the rows that are unlike all labelled ones.
    pub fn blank_novel(mut self, blank: bool) -> Self {
        self.blank_novel = blank;
        self
    }

    monitor_options!('p);

    /// Predicts one sample, in original units and in the order of the recipe's names.
    ///
    /// # Errors
    /// If the recipe cannot take the sample, or the predictor has windows.
    pub fn sample(&self, values: &[f32]) -> Result<Prediction<'p>> {
        check_confidence(self.confidence)?;
        self.predictor.features.grid_for_windows(None)?;
        self.one(&self.predictor.features.recipe.transform(values)?, &mut Vec::new())
    }

    /// Predicts every row of `survey`, whose columns are found by name, at 40 bytes a row.
    ///
    /// # Errors
    /// As [`stream`](Self::stream).
    pub fn run(&self, survey: &dyn Survey) -> Result<Vec<Prediction<'p>>> {
        let mut all = Vec::new();
        self.stream(survey, |predictions| {
            all.extend(predictions);
            Ok(())
        })?;
        Ok(all)
    }

    /// Passes the predictions of all rows to `visit`, in order and in chunks, in bounded memory.
    /// Each usable row costs one search, in parallel.
    ///
    /// # Errors
    /// If the survey lacks a column or cannot be read, or its grid does not suit the windows.
    pub fn stream(
        &self,
        survey: &dyn Survey,
        mut visit: impl FnMut(&[Prediction<'p>]) -> Result<()>,
    ) -> Result<()> {
        check_confidence(self.confidence)?;
        let total = survey.layout().grid().map_or(0, |grid| grid.len());
        let mut chunk = Vec::new();
        self.predictor.features.read(survey, &|_| true, &mut |batch| {
            let rows = (0..batch.numbers.len()).into_par_iter();
            let found =
                rows.map_init(Vec::new, |point, row| self.one(batch.features.row(row), point));
            chunk.clear();
            chunk.resize(batch.span.len(), Prediction::default());
            for (&number, prediction) in
                batch.numbers.iter().zip(found.collect::<Result<Vec<_>>>()?)
            {
                chunk[number as usize - batch.span.start] = prediction;
            }
            visit(&chunk)?;
            self.monitor.report("predicting", batch.span.end, total)
        })?;
        Ok(())
    }

    fn one<'a>(
        &self,
        features: impl IntoIterator<Item = &'a f32>,
        point: &mut Vec<f32>,
    ) -> Result<Prediction<'p>> {
        let Predictor { gains, electorate, rule, scope, classes, novel, .. } = self.predictor;
        point.clear();
        point.extend(gains.point(features));
        let verdict = rule.verdict(&electorate.nearest(point, rule.k, None)?, *scope);
        let stands =
            verdict.stands(self.confidence, if self.blank_novel { *novel } else { f32::INFINITY });
        let class = matches!(scope, Scope::Classes(_)).then(|| &classes[verdict.label as usize]);
        Ok(Prediction {
            value: stands.then(|| class.map_or(verdict.label, |class| class.code)),
            class: class.filter(|_| stands).map(|class| &*class.name),
            confidence: Some(verdict.confidence),
            novel: verdict.nearest > *novel,
        })
    }
}
