//! The options of a taxonomy, and the passes that build it.

use ndarray::Array2;

use super::Taxonomy;
use super::axes::Axes;
use super::census::Census;
use crate::cluster::{rng, sample};
use crate::error::Result;
use crate::input::{check_length, check_limit};
use crate::progress::{Monitor, monitor_options};
use crate::quantize::{ProductQuantizer, Rotation};
use crate::soil::{Prepared, PreparedRows, RecipeBuilder, Survey};

/// The most rows that are held for training.
const TRAINING_ROWS: usize = 1 << 17;
/// Up to this many prepared values are held in memory, which saves one read of the survey.
const HELD_VALUES: usize = 1 << 25;

/// The options of a [`Taxonomy`], from [`Taxonomy::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TaxonomyBuilder<'a> {
    recipe: RecipeBuilder<'a>,
    subspaces: usize,
    centroids: usize,
    rotation: Rotation,
    seed: u64,
    monitor: Monitor<'a>,
}

impl Default for TaxonomyBuilder<'_> {
    fn default() -> Self {
        let (recipe, monitor) = Default::default();
        Self { recipe, subspaces: 1, centroids: 32, rotation: Rotation::None, seed: 0, monitor }
    }
}

impl<'a> TaxonomyBuilder<'a> {
    /// How the survey is prepared. The default is [`Preset::Soil`](crate::soil::Preset::Soil).
    pub fn recipe(mut self, recipe: RecipeBuilder<'a>) -> Self {
        self.recipe = recipe;
        self
    }

    /// M, the number of parts that the columns are split into. The default is 1.
    pub fn subspaces(mut self, subspaces: usize) -> Self {
        self.subspaces = subspaces;
        self
    }

    /// K, the centroids in each subspace, from 1 to 256. The default is 32.
    pub fn centroids(mut self, centroids: usize) -> Self {
        self.centroids = centroids;
        self
    }

    /// A rotation before the split. The default is none: subspaces are runs of columns.
    ///
    /// Correlated subspaces leave many classes empty, and [`Rotation::Pca`] fills most of them.
    pub fn rotation(mut self, rotation: Rotation) -> Self {
        self.rotation = rotation;
        self
    }

    /// The seed of the sample and of k-means. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    monitor_options!('a);

    /// Derives the classes of a survey, in the caller's rayon pool.
    ///
    /// A survey of up to 128 MB is read twice and held; a larger one is streamed three times. The
    /// result takes 4 bytes a survey row, 8 more for each row kept, and for each class 4 bytes a
    /// column and about 60 more. Building takes about twice that.
    ///
    /// # Errors
    /// If an option is out of range, the survey cannot be prepared, or the caller cancels.
    pub fn build(&self, survey: &dyn Survey) -> Result<Taxonomy> {
        let prepared = self.recipe.clone().monitor(self.monitor.clone()).prepare(survey)?;
        check_limit("rows", prepared.len(), u32::MAX as usize - 1)?;
        let small = prepared.len().saturating_mul(prepared.recipe().columns()) <= HELD_VALUES;
        let held = small.then(|| prepared.collect()).transpose()?;
        let passes = Passes { prepared: &prepared, held, monitor: &self.monitor };

        let training = passes.sample(self.seed)?;
        let quantizer = ProductQuantizer::builder()
            .subspaces(self.subspaces)
            .centroids(self.centroids)
            .rotation(self.rotation)
            .seed(self.seed)
            .monitor(self.monitor.without_progress())
            .train(training.view())?;

        let mut census = Census::new(&prepared, survey.layout(), quantizer)?;
        passes.run("classifying", |rows, _| census.add(rows))?;
        census.finish(&Axes::new(training))
    }
}

/// Passes over the prepared rows, from memory or from the survey.
struct Passes<'a> {
    prepared: &'a Prepared<'a>,
    held: Option<PreparedRows>,
    monitor: &'a Monitor<'a>,
}

impl Passes<'_> {
    /// Gives `visit` each batch with the number of rows before it.
    fn run(
        &self,
        stage: &'static str,
        mut visit: impl FnMut(&PreparedRows, usize) -> Result<()>,
    ) -> Result<()> {
        let (mut done, total) = (0, self.prepared.len());
        let mut step = |rows: &PreparedRows| {
            self.monitor.report(stage, done, total)?;
            visit(rows, done).map(|()| done += rows.numbers.len())
        };
        match &self.held {
            Some(rows) => step(rows)?,
            None => self.prepared.batches(&mut step)?,
        }
        check_length("rows", total, done)?;
        self.monitor.report(stage, done, total)
    }

    /// Rows drawn at random, in random order.
    fn sample(&self, seed: u64) -> Result<Array2<f32>> {
        let drawn = sample(&mut rng(seed, 0), self.prepared.len(), TRAINING_ROWS);
        let mut chosen: Vec<(usize, usize)> = drawn.into_iter().zip(0..).collect();
        chosen.sort_unstable();
        let mut training = Array2::zeros((chosen.len(), self.prepared.recipe().columns()));
        let mut chosen = chosen.into_iter().peekable();
        self.run("sampling", |rows, before| {
            while let Some((row, place)) =
                chosen.next_if(|(row, _)| row - before < rows.numbers.len())
            {
                training.row_mut(place).assign(&rows.values.row(row - before));
            }
            Ok(())
        })?;
        Ok(training)
    }
}
