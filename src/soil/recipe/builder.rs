//! Composing a recipe.

use super::step::Step;
use super::{Mask, Prepared, Preset, Recipe, Scale, Transform, fit};
use crate::error::{Error, Result};
use crate::progress::{Monitor, monitor_options};
use crate::soil::{Area, Raster, Survey, find_column, find_columns, name_words, owned_names};

/// A recipe before it is fitted: a [`Preset`] and changes to it, of which later ones win.
///
/// Names match whatever their case and spacing, and `*` stands for any letters, so `clay*` is a
/// property at every depth and `*_sl1*` every property at one.
///
/// ```
/// use soil_pq::ndarray::array;
/// use soil_pq::soil::{Recipe, Scale, Table};
///
/// let values = array![[20.0, 45.0, 35.0, 1.2], [5.0, 80.0, 15.0, 0.4], [48.0, 12.0, 40.0, 9.0]];
/// let table = Table::new(["clay", "sand", "silt", "carbon"], values)?;
/// let prepared = Recipe::builder()
///     .log_ratio(["clay", "sand", "silt"])
///     .scale(["carbon"], Scale::Sigmoid)
///     .weight(["carbon"], 2.0)
///     .prepare(&table)?;
/// assert_eq!(prepared.recipe().groups(), 1);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RecipeBuilder<'a> {
    preset: Preset,
    /// A recipe whose steps overrule the preset's.
    model: Option<Recipe>,
    columns: Vec<String>,
    without: Vec<String>,
    ph: Vec<String>,
    changes: Vec<(Vec<String>, Change)>,
    drop_repeats: Option<bool>,
    max_loss: Option<f64>,
    pub(super) masks: Vec<Mask<'a>>,
    pub(super) monitor: Monitor<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Transform(Transform),
    LogRatio,
    Scale(Scale),
    Weight(f32),
}

impl<'a> RecipeBuilder<'a> {
    /// The recipe to start from. The default is [`Preset::Soil`].
    pub fn preset(mut self, preset: Preset) -> Self {
        (self.preset, self.model) = (preset, None);
        self
    }

    /// The columns to use, in this order. The default is all that have any value.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.columns.extend(owned_names(names));
        self
    }

    /// Columns to leave out.
    pub fn without(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.without.extend(owned_names(names));
        self
    }

    /// The pH columns, which presets do not log.
    ///
    /// The default is those named like `pH`, `pH (water)`, `phh2o`, `PHIHOX` or `PhCaCl2`.
    pub fn ph(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.ph.extend(owned_names(names));
        self
    }

    /// Gives columns another transform, and takes them out of any log-ratio group.
    pub fn transform(
        self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        to: Transform,
    ) -> Self {
        self.change(names, Change::Transform(to))
    }

    /// Makes two or more columns the parts of one composition: each takes
    /// [`Transform::LogAssay`], less the row's mean of those logarithms.
    pub fn log_ratio(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.change(names, Change::LogRatio)
    }

    /// Gives columns another scale.
    pub fn scale(self, names: impl IntoIterator<Item = impl AsRef<str>>, to: Scale) -> Self {
        self.change(names, Change::Scale(to))
    }

    /// Multiplies the columns' share of the squared distance by `weight`, from 1e-6 to 1e6.
    ///
    /// Weights multiply, so one by property combines with one by depth.
    pub fn weight(self, names: impl IntoIterator<Item = impl AsRef<str>>, weight: f32) -> Self {
        self.change(names, Change::Weight(weight))
    }

    /// Keeps only the first usable row at each place. The default is off but for
    /// [`Preset::Paper`], since horizons and repeated surveys share places rightly.
    pub fn drop_repeats(mut self, drop: bool) -> Self {
        self.drop_repeats = Some(drop);
        self
    }

    /// Keeps only rows inside `area`, such as a land outline.
    pub fn within(mut self, area: &'a Area) -> Self {
        self.masks.push(Mask::Area(area));
        self
    }

    /// Keeps only rows where `raster` has a value other than zero. It may have any grid.
    pub fn mask(mut self, raster: &'a Raster) -> Self {
        self.masks.push(Mask::Raster(raster));
        self
    }

    /// The share of rows, 0 to 1, that unusable values may cost. The default is 0.5.
    pub fn max_loss(mut self, share: f64) -> Self {
        self.max_loss = Some(share);
        self
    }

    monitor_options!('a);

    /// Passes on the callbacks of the builder that this one serves.
    pub(crate) fn monitor(mut self, monitor: Monitor<'a>) -> Self {
        self.monitor = monitor;
        self
    }

    /// Fits the recipe to `survey` and chooses its rows.
    ///
    /// It reads the survey once, in bounded memory and in parallel. An empty column, or zeros in a
    /// [`Transform::LogAssay`] column of a scaled recipe, cost one more pass each.
    ///
    /// # Errors
    /// If a name is unknown, an option cannot work, the survey cannot be read, or too many rows
    /// are lost. [`Error::RowsLost`] names the columns responsible.
    pub fn prepare<'s>(&self, survey: &'s dyn Survey) -> Result<Prepared<'s>> {
        let max_loss = self.max_loss.unwrap_or(0.5);
        if !(0.0..=1.0).contains(&max_loss) {
            return Err(Error::setting("max_loss", "must be from 0 to 1"));
        }
        self.masks.iter().try_for_each(|mask| mask.check(survey.layout()))?;
        let mut columns = match &self.model {
            _ if !self.columns.is_empty() => find_columns(survey.names(), &self.columns)?,
            Some(model) => model.columns_in(survey)?,
            None => (0..survey.names().len()).collect(),
        };
        let without = find_columns(survey.names(), &self.without)?;
        columns.retain(|column| !without.contains(column));
        fit::prepare(self, survey, columns, max_loss)
    }

    fn change(mut self, names: impl IntoIterator<Item = impl AsRef<str>>, change: Change) -> Self {
        self.changes.push((owned_names(names), change));
        self
    }

    pub(super) fn drops_repeats(&self) -> bool {
        self.drop_repeats.unwrap_or(self.preset == Preset::Paper)
    }

    /// The recipe for some `columns` of those `known`, with nothing fitted.
    pub(super) fn compose(&self, known: &[String], columns: &[usize]) -> Result<Recipe> {
        if columns.is_empty() {
            return Err(Error::setting("columns", "leaves no numeric column; choose at least one"));
        }
        let ph = find_columns(known, &self.ph)?;
        let is_ph =
            |at: usize| if ph.is_empty() { named_like_ph(&known[at]) } else { ph.contains(&at) };
        let mut steps: Vec<_> = (0..known.len()).map(|at| self.preset.step(is_ph(at))).collect();
        let groups = self.model.as_ref().map_or(1, Recipe::groups);
        let model = self.model.iter().flat_map(|model| model.names.iter().zip(&model.steps));
        for (name, step) in model {
            if let Ok(column) = find_column(known, name) {
                steps[column] = *step;
            }
        }
        for (number, (names, change)) in self.changes.iter().enumerate() {
            for column in find_columns(known, names)? {
                change.apply(&mut steps[column], groups + number)?;
            }
        }
        let names = columns.iter().map(|&column| known[column].clone()).collect();
        let recipe = Recipe::new(names, columns.iter().map(|&column| steps[column]).collect());
        let alone = |step: &Step| step.group.is_some_and(|group| recipe.sizes[group] == 1);
        if let Some(column) = recipe.steps.iter().position(alone) {
            let reason = "is alone in its log-ratio group; add columns or choose another recipe";
            return Err(recipe.refusal(column, reason.into()));
        }
        Ok(recipe)
    }
}

/// Starts from the columns and steps of a fitted recipe, to fit them again.
impl From<&Recipe> for RecipeBuilder<'_> {
    fn from(recipe: &Recipe) -> Self {
        Self { model: Some(recipe.clone()), ..Self::default() }
    }
}

impl Change {
    fn apply(self, step: &mut Step, group: usize) -> Result<()> {
        match self {
            Self::Transform(transform) => (step.transform, step.group) = (transform, None),
            Self::LogRatio => (step.transform, step.group) = (Transform::LogAssay, Some(group)),
            Self::Scale(scale) => step.scale = scale,
            Self::Weight(weight) if (1e-6..=1e6).contains(&weight) => {
                step.factor *= f64::from(weight).sqrt();
            }
            Self::Weight(_) => {
                let reason = "must be from 1e-6 to 1e6; leave a column out with `without`";
                return Err(Error::setting("weight", reason));
            }
        }
        Ok(())
    }
}

/// Whether a word of `name` is `pH`, alone or joined to the solution that it was measured in.
fn named_like_ph(name: &str) -> bool {
    const SOLUTIONS: [&str; 7] = ["h2o", "water", "kcl", "cacl", "ihox", "ikcl", "aq"];
    name_words(name).iter().filter_map(|word| word.strip_prefix("ph")).any(|rest| {
        rest.bytes().all(|byte| byte.is_ascii_digit())
            || SOLUTIONS.iter().any(|solution| rest.starts_with(solution))
    })
}
