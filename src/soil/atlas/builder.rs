//! Building an atlas, in memory or through files.

use std::path::Path;

use rayon::prelude::*;

use super::{Atlas, Labels, Novelty, Precision, Sites};
use crate::error::Result;
use crate::index::Index;
use crate::input::{as_rows, check_length};
use crate::progress::{Monitor, monitor_options};
use crate::soil::{Prepared, RecipeBuilder, Survey};
use crate::source::{Chunk, Source};
use crate::store::{Slab, SlabMut, Spool};

/// Options for building an [`Atlas`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AtlasBuilder<'a> {
    recipe: RecipeBuilder<'a>,
    seed: u64,
    monitor: Monitor<'a>,
}

impl<'a> AtlasBuilder<'a> {
    /// How values are chosen and prepared. The default is [`Preset::Soil`](crate::soil::Preset).
    pub fn recipe(mut self, recipe: RecipeBuilder<'a>) -> Self {
        self.recipe = recipe;
        self
    }

    /// The seed of every random choice; by default 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    monitor_options!('a);

    /// Builds in memory, on the caller's rayon pool.
    ///
    /// It reads the survey twice, and at its peak holds the rows with data twice, at four bytes a value.
    ///
    /// # Errors
    /// As [`RecipeBuilder::prepare`], and if the build is cancelled.
    pub fn build(&self, survey: &dyn Survey) -> Result<Atlas> {
        self.build_beside(survey, None)
    }

    /// Builds an atlas that need not fit in memory, saves it at `path`, and returns it mapped.
    ///
    /// It reads the survey twice, and needs room beside `path` for about three times the file.
    /// The atlas returned rests on nameless files there, which go when it is dropped.
    ///
    /// # Errors
    /// As [`build`](Self::build), and if a file cannot be written. Any old file is then left as it was.
    pub fn build_to_file(&self, survey: &dyn Survey, path: impl AsRef<Path>) -> Result<Atlas> {
        let atlas = self.build_beside(survey, Some(path.as_ref()))?;
        self.monitor.report("saving", 0, 0)?;
        atlas.save(path).map(|()| atlas)
    }

    /// Keeps large arrays in files beside `path`, or without one in memory.
    fn build_beside(&self, survey: &dyn Survey, path: Option<&Path>) -> Result<Atlas> {
        let mut levels = Spool::new(path)?;
        let prepared = self.recipe.clone().monitor(self.monitor.clone()).prepare(survey)?;
        let (layout, report) = (survey.layout(), prepared.report());
        let sites = Sites::new(layout, layout.len().unwrap_or(report.rows), prepared.numbers())?;

        let columns = prepared.recipe().columns();
        let builder = Index::builder().seed(self.seed).monitor(self.monitor.clone());
        let (precision, index) = if let Some(path) = path {
            let mut values = Spool::new(Some(path))?;
            let precision = self.gather(&prepared, &mut levels, |rows| values.extend(rows))?;
            let source = Spooled { values: values.finish()?, prepared: &prepared };
            (precision, builder.build_spooled(&source, path)?)
        } else {
            let mut values = SlabMut::zeroed(prepared.len() * columns)?;
            let mut room = &mut values[..];
            let precision = self.gather(&prepared, &mut levels, |rows| {
                room.split_off_mut(..rows.len())
                    .expect("only kept rows come")
                    .copy_from_slice(rows);
                Ok(())
            })?;
            let ids: Vec<u64> = prepared.numbers().collect();
            (precision, builder.ids(&ids).build(as_rows(&values, columns))?)
        };

        self.monitor.report("measuring novelty", 0, 0)?;
        Ok(Atlas {
            recipe: prepared.recipe().clone(),
            labels: Labels::new(survey, sites.len())?,
            novelty: Novelty::fit(&index, layout, self.seed)?,
            levels: levels.finish()?,
            report: Some(report.clone()),
            index,
            sites,
            precision,
        })
    }

    /// Reads the survey, passing on the prepared values, and finds each column's precision.
    fn gather(
        &self,
        prepared: &Prepared<'_>,
        levels: &mut Spool<f32>,
        mut keep: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<Vec<Precision>> {
        let mut precision = vec![Precision::UNSEEN; prepared.recipe().columns()];
        let (blank, mut next, mut done) = (vec![0.0; prepared.recipe().groups()], 0, 0);
        prepared.batches_with_raw(&mut |rows, raw| {
            precision.par_iter_mut().enumerate().for_each(|(column, precision)| {
                precision.observe(rows.numbers.iter().map(|&row| raw.row(row as usize)[column]));
            });
            if !blank.is_empty() {
                for (&row, own) in rows.numbers.iter().zip(rows.levels.rows()) {
                    (next..row).try_for_each(|_| levels.extend(&blank))?;
                    levels.extend(own.as_slice().expect("a row is contiguous"))?;
                    next = row + 1;
                }
            }
            keep(rows.values.as_slice().expect("a batch is contiguous"))?;
            done += rows.numbers.len();
            self.monitor.report("preparing rows", done, prepared.len())
        })?;
        check_length("rows", prepared.len(), done).map(|()| precision)
    }
}

/// Prepared rows on disk, which are quicker to read again than the survey.
struct Spooled<'a> {
    values: Slab<f32>,
    prepared: &'a Prepared<'a>,
}

impl Source for Spooled<'_> {
    fn read(&self, visit: &mut dyn FnMut(Chunk<'_>) -> Result<()>) -> Result<()> {
        let (columns, mut numbers) = (self.prepared.recipe().columns(), self.prepared.numbers());
        self.values.all()?.chunks(4096 * columns).try_for_each(|values| {
            let ids: Vec<u64> = numbers.by_ref().take(values.len() / columns).collect();
            visit(Chunk { rows: as_rows(values, columns), ids: Some(&ids) })
        })
    }
}
