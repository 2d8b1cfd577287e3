//! Predicting classes and properties by a vote of analogs.

mod balance;
mod builder;
mod classes;
mod features;
mod file;
mod labelled;
mod predictions;
mod scores;
mod split;
mod target;
mod train;
mod trial;
mod vote;
mod weights;
mod windows;

pub use balance::Balance;
pub use builder::PredictorBuilder;
pub use classes::ClassCode;
use features::{Features, Gains};
use labelled::Labelled;
pub use predictions::{Predict, Prediction};
pub use scores::{ClassScores, Evaluation, Scores, ValueScores};
pub use split::Part;
pub use target::{Target, Task};
use vote::{Electorate, Rule, Scope};

use super::{Recipe, Survey};
use crate::error::{Error, Result};
use crate::progress::Monitor;

/// Labelled rows that predict a class or a value for any other, by a vote of its nearest analogs.
///
/// ```
/// use soil_pq::ndarray::Array2;
/// use soil_pq::soil::predict::{Predictor, Target};
/// use soil_pq::soil::Table;
///
/// let clay = Array2::from_shape_fn((200, 1), |(row, _)| row as f32 * 0.3);
/// let textures = clay.iter().map(|&clay| if clay > 35.0 { "heavy" } else { "light" });
/// let target = Target::classes(textures)?;
/// let (predictor, evaluation) = Predictor::builder().train(&Table::new(["clay"], clay)?, &target)?;
///
/// println!("{:?}", evaluation.scores.metrics());
/// assert_eq!(predictor.predict().sample(&[48.0])?.class, Some("heavy"));
/// assert!(predictor.predict().sample(&[95.0])?.novel);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Predictor {
    features: Features,
    gains: Gains,
    electorate: Electorate,
    rule: Rule,
    scope: Scope,
    classes: Vec<ClassCode>,
    /// The distance to the nearest voter beyond which a row is novel.
    novel: f32,
    blank_novel: bool,
    confidence: f32,
}

impl Predictor {
    /// Options for training, whose defaults choose every setting on validation rows.
    pub fn builder<'a>() -> PredictorBuilder<'a> {
        PredictorBuilder::default()
    }

    /// Starts a prediction.
    pub fn predict(&self) -> Predict<'_> {
        let Self { confidence, blank_novel, .. } = *self;
        Predict { predictor: self, confidence, blank_novel, monitor: Monitor::default() }
    }

    /// Adds the labelled rows of another survey as voters, and returns their number.
    ///
    /// It streams the survey once. New classes join the old ones. The recipe, the weights and
    /// the other settings stay, and the new rows are not balanced.
    ///
    /// # Errors
    /// If the target is of the other kind or does not fit the survey, or the survey lacks a column.
    /// The predictor is then unchanged.
    pub fn add(&mut self, survey: &dyn Survey, target: &Target) -> Result<usize> {
        if target.classes.is_some() == self.classes.is_empty() {
            let kind = if self.classes.is_empty() { "values" } else { "classes" };
            return Err(Error::setting("target", format!("must hold {kind}, as in training")));
        }
        let mut new =
            Labelled::read(survey, target, &self.features, &|_| true, &Monitor::default())?;
        let (mut classes, mut scope) = (self.classes.clone(), self.scope);
        if let Some(names) = &target.classes {
            let positions = classes::enrol(&mut classes, names)?;
            new.labels.iter_mut().for_each(|label| *label = positions[*label as usize] as f32);
            scope = Scope::Classes(classes.len());
        }
        let Electorate { index, labels, .. } = &mut self.electorate;
        let ids: Vec<_> = (labels.len() as u64..).take(new.labels.len()).collect();
        index.add(self.gains.points(new.features.view()).view(), &ids)?;
        labels.extend(new.labels);
        (self.classes, self.scope) = (classes, scope);
        Ok(ids.len())
    }

    /// The fitted recipe, whose names are the columns that a survey needs.
    pub fn recipe(&self) -> &Recipe {
        &self.features.recipe
    }

    /// The classes, or none if values are predicted.
    pub fn classes(&self) -> &[ClassCode] {
        &self.classes
    }

    /// The rows that can vote, synthetic ones included.
    pub fn voters(&self) -> usize {
        self.electorate.labels.len()
    }

    /// How many analogs vote on a row.
    pub fn k(&self) -> usize {
        self.rule.k
    }

    /// A vote counts by its distance to minus this power.
    pub fn power(&self) -> u32 {
        self.rule.power
    }

    /// Each feature's name, such as `clay` or `clay 3x3`, and the weight of its prepared value in
    /// the squared distance. The weights sum to 1.
    pub fn weights(&self) -> Vec<(String, f32)> {
        let squares = self.gains.0.iter().map(|gain| gain * gain);
        let total: f32 = squares.clone().sum();
        self.features.names().into_iter().zip(squares.map(|square| square / total)).collect()
    }
}
