//! Fitting a recipe in a streaming pass.

use rayon::prelude::*;

use super::block::{BLOCK, Block, Piece};
use super::moments::Moments;
use super::report::check_loss;
use super::screen::{Counts, Screen};
use super::step::{Step, halve_limit};
use super::{Prepared, Recipe, RecipeBuilder, Report, Scale, Transform};
use crate::bits::Bits;
use crate::error::Result;
use crate::soil::Survey;

pub fn prepare<'s>(
    builder: &RecipeBuilder<'_>,
    survey: &'s dyn Survey,
    mut columns: Vec<usize>,
    max_loss: f64,
) -> Result<Prepared<'s>> {
    let mut recipe = builder.compose(survey.names(), &columns)?;
    let mut pass = Pass::run(builder, &recipe, survey, &columns)?;

    let (used, empty): (Vec<_>, Vec<_>) =
        (0..columns.len()).partition(|&column| pass.counts.present(column) > 0);
    let empty: Vec<_> = empty.into_iter().map(|column| recipe.names[column].clone()).collect();
    if !empty.is_empty() && !used.is_empty() {
        columns = used.into_iter().map(|column| columns[column]).collect();
        recipe = builder.compose(survey.names(), &columns)?;
        pass = Pass::run(builder, &recipe, survey, &columns)?;
    }
    check_loss(&recipe.names, survey.layout(), &pass.counts, max_loss)?;

    // What stands for zero is known only now, and the scales depend on it.
    for (step, column) in recipe.steps.iter_mut().zip(&pass.columns) {
        step.zero = column.smallest.map_or(1.0, |smallest| (smallest / 2.0).max(f32::MIN_POSITIVE));
    }
    if is_scaled(&recipe) && pass.columns.iter().any(|column| column.has_zero) {
        pass = Pass::run(builder, &recipe, survey, &columns)?;
    }
    for (step, column) in recipe.steps.iter_mut().zip(&pass.columns) {
        (step.centre, step.spread) = column.centre_and_spread(step);
    }
    let report = Report { empty, ..Report::new(&recipe, survey, &columns, &pass.counts) };
    Ok(Prepared { survey, columns, recipe, kept: pass.kept, report })
}

fn is_scaled(recipe: &Recipe) -> bool {
    recipe.steps.iter().any(|step| step.scale != Scale::None)
}

/// What one reading of the survey found.
struct Pass {
    kept: Bits,
    counts: Counts,
    columns: Vec<Summary>,
}

impl Pass {
    fn run(
        builder: &RecipeBuilder<'_>,
        recipe: &Recipe,
        survey: &dyn Survey,
        columns: &[usize],
    ) -> Result<Self> {
        let layout = survey.layout();
        let total = layout.len().unwrap_or(0);
        let mut screen =
            Screen::new(&recipe.steps).placed(layout, &builder.masks, builder.drops_repeats());
        let (mut kept, mut totals) = (Bits::default(), vec![Summary::EMPTY; columns.len()]);
        Piece::read(survey, columns, &mut |piece| {
            let numbers = screen.keep(piece);
            let blocks = numbers.par_chunks(BLOCK).map_init(Block::default, |block, numbers| {
                block.gather(piece, numbers);
                Summary::of_block(block, recipe)
            });
            // Merging in order keeps the sums the same at any thread count.
            for block in blocks.collect::<Vec<_>>() {
                totals.iter_mut().zip(&block).for_each(|(total, part)| total.merge(part));
            }
            kept.extend(numbers.into_iter().map(|number| number as usize));
            builder.monitor.report("fitting the recipe", piece.numbers().end, total)
        })?;
        Ok(Self { kept, counts: screen.counts, columns: totals })
    }
}

/// One column of the rows kept.
#[derive(Clone, Copy)]
struct Summary {
    /// The smallest positive raw value, in a [`Transform::LogAssay`] column.
    smallest: Option<f32>,
    /// Whether such a column has a raw zero.
    has_zero: bool,
    /// Of the values as they come to be scaled.
    moments: Moments,
}

impl Summary {
    const EMPTY: Self = Self { smallest: None, has_zero: false, moments: Moments::EMPTY };

    fn of_block(block: &mut Block, recipe: &Recipe) -> Vec<Self> {
        let raw = |(step, values): (&Step, &[f32])| {
            if step.transform != Transform::LogAssay {
                return Self::EMPTY;
            }
            let sizes = values.iter().map(|&value| halve_limit(value));
            let smallest = sizes.filter(|&size| size > 0.0).reduce(f32::min);
            Self { smallest, has_zero: values.contains(&0.0), ..Self::EMPTY }
        };
        let mut summaries: Vec<_> = recipe.steps.iter().zip(block.columns()).map(raw).collect();
        if is_scaled(recipe) {
            block.transform(&recipe.steps, &recipe.sizes);
            let pairs = summaries.iter_mut().zip(block.columns());
            pairs.for_each(|(summary, values)| summary.moments = Moments::of(values));
        }
        summaries
    }

    fn merge(&mut self, other: &Self) {
        self.smallest = self.smallest.into_iter().chain(other.smallest).reduce(f32::min);
        self.has_zero |= other.has_zero;
        self.moments.merge(&other.moments);
    }

    fn centre_and_spread(&self, step: &Step) -> (f64, f64) {
        let Moments { mean, min, max, .. } = self.moments;
        let (centre, spread) = match step.scale {
            Scale::None => (0.0, 1.0),
            Scale::Standard | Scale::Sigmoid => (mean, self.moments.deviation()),
            Scale::Range => (min.into(), f64::from(max) - f64::from(min)),
        };
        // A constant column is not stretched, nor is the rounding noise of a constant ratio.
        let noise = if step.group.is_some() { 1e-5 } else { 0.0 };
        (centre, if spread > noise { spread } else { 1.0 })
    }
}
