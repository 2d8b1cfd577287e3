//! A survey seen through a recipe.

use std::fmt;

use ndarray::Array2;

use super::block::Piece;
use super::{Recipe, Report};
use crate::bits::Bits;
use crate::error::Result;
use crate::input::check_length;
use crate::soil::Survey;
use crate::source::{Chunk, Source};

/// Prepared rows in memory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PreparedRows {
    /// The prepared values, rows by columns.
    pub values: Array2<f32>,
    /// Each row's number in its survey, ascending.
    pub numbers: Vec<u64>,
    /// Each row's mean logarithm in each log-ratio group, which [`Recipe::invert`] needs.
    pub levels: Array2<f32>,
}

/// The rows of a survey that a recipe keeps, transformed as they are read.
///
/// It holds one bit a row, so the survey need not fit in memory. As a [`Source`], its ids are
/// the rows' numbers in the survey.
pub struct Prepared<'s> {
    pub(super) survey: &'s dyn Survey,
    /// The positions of the recipe's columns in the survey.
    pub(super) columns: Vec<usize>,
    pub(super) recipe: Recipe,
    pub(super) kept: Bits,
    pub(super) report: Report,
}

impl Prepared<'_> {
    /// The fitted recipe.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// What was kept and dropped.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The number of rows kept.
    pub fn len(&self) -> usize {
        self.report.kept
    }

    /// Whether no row was kept.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The numbers of the rows kept, ascending. The survey is not read.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.kept.iter().map(|number| number as u64)
    }

    /// Reads the survey once and holds all prepared rows, at four bytes a value.
    ///
    /// # Errors
    /// If the survey cannot be read, or has lost rows since it was prepared.
    pub fn collect(&self) -> Result<PreparedRows> {
        let mut rows = self.recipe.blank_rows(self.numbers().collect());
        let mut done = 0;
        Piece::read(self.survey, &self.columns, &mut |piece| {
            let end = rows.numbers.partition_point(|&row| row < piece.numbers().end as u64);
            self.recipe.fill(piece, &mut rows, done..end);
            done = end;
            Ok(())
        })?;
        check_length("rows", self.len(), done)?;
        Ok(rows)
    }

    /// The number of rows in the survey, dropped and blank ones too, if its layout has as many.
    pub(crate) fn survey_rows(&self) -> Result<usize> {
        let layout = self.survey.layout();
        let rows = layout.grid().map_or(self.report.rows, |grid| grid.len());
        check_length("places", rows, layout.len().unwrap_or(rows))?;
        let reached = self.kept.iter().next_back().map_or(0, |last| last + 1);
        check_length("rows", rows, rows.max(reached)).map(|()| rows)
    }

    /// Streams the prepared rows. No batch is empty.
    pub(crate) fn batches(&self, visit: &mut dyn FnMut(&PreparedRows) -> Result<()>) -> Result<()> {
        self.batches_with_raw(&mut |rows, _| visit(rows))
    }

    /// As [`batches`](Self::batches), with the raw rows that each batch came from.
    pub(crate) fn batches_with_raw(
        &self,
        visit: &mut dyn FnMut(&PreparedRows, Piece<'_>) -> Result<()>,
    ) -> Result<()> {
        Piece::read(self.survey, &self.columns, &mut |piece| {
            let numbers = self.kept.within(piece.numbers()).map(|number| number as u64).collect();
            let rows = self.recipe.rows(piece, numbers);
            if rows.numbers.is_empty() { Ok(()) } else { visit(&rows, piece) }
        })
    }
}

impl Source for Prepared<'_> {
    fn read(&self, visit: &mut dyn FnMut(Chunk<'_>) -> Result<()>) -> Result<()> {
        self.batches(&mut |rows| {
            visit(Chunk { rows: rows.values.view(), ids: Some(&rows.numbers) })
        })
    }
}

impl fmt::Debug for Prepared<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("report", &self.report).finish_non_exhaustive()
    }
}
