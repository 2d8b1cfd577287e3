//! Recipes: how raw soil properties become rows whose distances mean something.

mod block;
mod builder;
mod file;
mod fit;
mod mask;
mod moments;
mod prepared;
mod report;
mod screen;
mod step;

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

pub(crate) use block::Piece;
use block::{BLOCK, Block};
pub use builder::RecipeBuilder;
use mask::Mask;
pub use prepared::{Prepared, PreparedRows};
pub use report::{Dropped, Loss, Report};
use screen::Screen;
use step::Step;
pub use step::{Preset, Scale, Transform};

use super::{Survey, find_column};
use crate::bits::Bits;
use crate::error::{Error, Result};
use crate::input::{MAX_VALUE, check_length};

/// A fitted way from original units to prepared values and back.
///
/// Each column is transformed, centred within its log-ratio group if it has one, scaled and
/// weighted. A query goes through the very code that the rows did.
///
/// ```
/// use soil_pq::ndarray::array;
/// use soil_pq::soil::{Preset, Recipe, Table};
///
/// let values = array![[21.0, 6.4], [f32::NAN, 5.0], [35.0, 7.9]];
/// let table = Table::new(["clay", "pH"], values)?;
/// let prepared = Recipe::builder().preset(Preset::Soil).prepare(&table)?;
/// let rows = prepared.collect()?;
/// assert_eq!(rows.numbers, [0, 2]);
///
/// let query = prepared.recipe().transform(&[35.0, 7.9])?;
/// assert_eq!(query, rows.values.row(1).to_vec());
/// assert!((prepared.recipe().invert(&query, &[])?[0] - 35.0).abs() < 1e-4);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    names: Vec<String>,
    steps: Vec<Step>,
    /// The number of columns in each log-ratio group.
    sizes: Vec<usize>,
}

impl Recipe {
    /// Starts from [`Preset::Soil`] over all columns.
    pub fn builder<'a>() -> RecipeBuilder<'a> {
        RecipeBuilder::default()
    }

    /// Numbers the groups of `steps` from 0, without gaps.
    fn new(names: Vec<String>, mut steps: Vec<Step>) -> Self {
        let mut groups: Vec<_> = steps.iter().filter_map(|step| step.group).collect();
        groups.sort_unstable();
        groups.dedup();
        let mut sizes = vec![0; groups.len()];
        for group in steps.iter_mut().filter_map(|step| step.group.as_mut()) {
            *group = groups.partition_point(|other| other < group);
            sizes[*group] += 1;
        }
        Self { names, steps, sizes }
    }

    /// The names of the columns, in the order of every row and query.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.names.len()
    }

    /// The position of a column, whatever the case and spacing of `name`.
    ///
    /// # Errors
    /// If no column has the name, or several do.
    pub fn column(&self, name: &str) -> Result<usize> {
        find_column(&self.names, name)
    }

    /// The number of log-ratio groups, and so of levels a row.
    pub fn groups(&self) -> usize {
        self.sizes.len()
    }

    /// Prepares one sample, given in original units in the order of [`names`](Self::names).
    ///
    /// # Errors
    /// If it has the wrong length, or a value for which a row would be dropped.
    pub fn transform(&self, sample: &[f32]) -> Result<Vec<f32>> {
        check_length("values", self.columns(), sample.len())?;
        self.transform_given(sample, |_| true)
    }

    /// Prepares a sample that has only some properties. The others come back as NaN.
    ///
    /// # Errors
    /// If there is no value, a name is unknown or given twice, a value cannot be transformed, or
    /// a log-ratio group is given in part.
    pub fn transform_partial(&self, sample: &[(impl AsRef<str>, f32)]) -> Result<Vec<f32>> {
        if sample.is_empty() {
            return Err(Error::setting("sample", "has no values; give at least one"));
        }
        let (mut values, mut given) = (vec![1.0; self.columns()], vec![false; self.columns()]);
        let mut begun = vec![false; self.groups()];
        for (name, value) in sample {
            let column = self.column(name.as_ref())?;
            if std::mem::replace(&mut given[column], true) {
                return Err(self.refusal(column, "is given twice; give it once".into()));
            }
            values[column] = *value;
            self.steps[column].group.inspect(|&group| begun[group] = true);
        }
        let needed = |column: usize| self.steps[column].group.is_some_and(|group| begun[group]);
        if let Some(column) = (0..self.columns()).find(|&column| !given[column] && needed(column)) {
            let reason = "is missing, and a log-ratio needs every column of its group; give it too";
            return Err(self.refusal(column, reason.into()));
        }
        self.transform_given(&values, |column| given[column])
    }

    fn transform_given(&self, values: &[f32], given: impl Fn(usize) -> bool) -> Result<Vec<f32>> {
        for (column, (step, &value)) in self.steps.iter().zip(values).enumerate() {
            let repair = match step.fault(value) {
                None => continue,
                Some(Loss::Negative | Loss::Zero) if step.least() > 0.0 => "above 0",
                Some(Loss::Negative) => "of 0 or more",
                Some(_) => "within ±1e15",
            };
            let reason =
                format!("is {value:?}, which the recipe cannot take; give a value {repair}");
            return Err(self.refusal(column, reason));
        }
        let mut prepared = vec![0.0; self.columns()];
        let mut block = Block::default();
        self.run(&mut block, Piece { first: 0, width: self.columns(), values }, &[0]);
        block.scatter_values(&mut prepared);
        for (column, value) in prepared.iter_mut().enumerate() {
            if !given(column) {
                *value = f32::NAN;
            } else if value.abs() > MAX_VALUE {
                return Err(self.refusal(column, "is too far from the data; check its unit".into()));
            }
        }
        Ok(prepared)
    }

    fn refusal(&self, column: usize, reason: String) -> Error {
        Error::Column { name: self.names[column].clone(), reason }
    }

    /// Maps a prepared `row` back to original units.
    ///
    /// `levels` is the row's line of [`PreparedRows::levels`], and empty without log-ratios. A value that
    /// was below a detection limit, or a zero under a log-ratio, comes back as its stand-in.
    ///
    /// # Errors
    /// If `row` or `levels` has the wrong length.
    pub fn invert(&self, row: &[f32], levels: &[f32]) -> Result<Vec<f32>> {
        check_length("values", self.columns(), row.len())?;
        check_length("log-ratio levels", self.groups(), levels.len())?;
        let mut values = row.to_vec();
        self.invert_in_place(&mut values, levels);
        Ok(values)
    }

    /// As [`invert`](Self::invert), for a `row` and `levels` of the right lengths.
    pub(crate) fn invert_in_place(&self, row: &mut [f32], levels: &[f32]) {
        for (step, value) in self.steps.iter().zip(row) {
            *value = step.invert(*value, step.group.map_or(0.0, |group| levels[group]));
        }
    }

    /// Applies the recipe, as fitted, to another survey, whose columns are found by name.
    ///
    /// It reads the survey once, and drops any number of rows whose values it cannot take. Masks
    /// and repeats play no part.
    ///
    /// # Errors
    /// If the survey lacks a column or cannot be read.
    pub fn apply<'s>(&self, survey: &'s dyn Survey) -> Result<Prepared<'s>> {
        let columns = self.columns_in(survey)?;
        let (mut screen, mut kept) = (Screen::new(&self.steps), Bits::default());
        Piece::read(survey, &columns, &mut |piece| {
            kept.extend(screen.keep(piece).into_iter().map(|number| number as usize));
            Ok(())
        })?;
        let report = Report::new(self, survey, &columns, &screen.counts);
        Ok(Prepared { survey, columns, recipe: self.clone(), kept, report })
    }

    /// The positions of the recipe's columns in `survey`.
    pub(crate) fn columns_in(&self, survey: &dyn Survey) -> Result<Vec<usize>> {
        self.names.iter().map(|name| find_column(survey.names(), name)).collect()
    }

    /// Prepares the `wanted` rows of `piece` whose values the recipe can take.
    #[cfg(feature = "predict")]
    pub(crate) fn usable_rows(
        &self,
        piece: Piece<'_>,
        wanted: &dyn Fn(usize) -> bool,
    ) -> PreparedRows {
        let mut numbers = Screen::new(&self.steps).keep(piece);
        numbers.retain(|&number| wanted(number as usize));
        self.rows(piece, numbers)
    }

    /// The deviation that a standardised column was given.
    #[cfg(feature = "predict")]
    pub(crate) fn intended_deviation(&self, column: usize) -> Option<f32> {
        let Step { scale, factor, .. } = self.steps[column];
        (scale == Scale::Standard).then_some(factor as f32)
    }

    fn rows(&self, piece: Piece<'_>, numbers: Vec<u64>) -> PreparedRows {
        let all = 0..numbers.len();
        let mut rows = self.blank_rows(numbers);
        self.fill(piece, &mut rows, all);
        rows
    }

    fn blank_rows(&self, numbers: Vec<u64>) -> PreparedRows {
        let zeros = |width| Array2::zeros((numbers.len(), width));
        PreparedRows { values: zeros(self.columns()), levels: zeros(self.groups()), numbers }
    }

    /// Fills in the `part` of `rows` that lies in `piece`.
    fn fill(&self, piece: Piece<'_>, rows: &mut PreparedRows, part: Range<usize>) {
        fn blocks<'a>(array: &'a mut Array2<f32>, part: &Range<usize>) -> Vec<&'a mut [f32]> {
            let width = array.ncols();
            let all = array.as_slice_mut().expect("a new array is contiguous");
            let part_of_all = &mut all[part.start * width..part.end * width];
            let mut blocks: Vec<_> = part_of_all.chunks_mut(BLOCK * width.max(1)).collect();
            blocks.resize_with(part.len().div_ceil(BLOCK), Default::default);
            blocks
        }
        let (values, levels) = (blocks(&mut rows.values, &part), blocks(&mut rows.levels, &part));
        (rows.numbers[part].par_chunks(BLOCK), values, levels).into_par_iter().for_each_init(
            Block::default,
            |block, (numbers, values, levels)| {
                self.run(block, piece, numbers);
                block.scatter_values(values);
                block.scatter_levels(levels);
            },
        );
    }

    fn run(&self, block: &mut Block, piece: Piece<'_>, numbers: &[u64]) {
        block.gather(piece, numbers);
        block.transform(&self.steps, &self.sizes);
        block.scale(&self.steps);
    }
}
