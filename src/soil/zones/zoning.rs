//! One division of a field into zones.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use nalgebra::Dyn;
use ndarray::{ArrayView2, Axis, aview1};

use super::assignment::Assignment;
use super::field::Field;
use super::model::Mahalanobis;
use super::start::Outcome;
use super::{Agreement, Candidate, Variant};
use crate::error::Result;
use crate::input::check_length;
use crate::soil::Survey;

/// A field divided into zones, which are numbered from 0, largest first.
#[derive(Clone)]
pub struct Zoning {
    candidate: Candidate,
    labels: Vec<Option<u8>>,
    field: Arc<Field>,
    metric: Mahalanobis,
    /// The number of each of the metric's zones.
    numbers: Vec<u8>,
}

impl Zoning {
    pub(super) fn new(field: Arc<Field>, outcome: Outcome, count: usize) -> Self {
        let Outcome { candidate, assignment, metric } = outcome;
        // Zones of one size go by their first points, so that the start leaves no trace.
        let mut ranks = vec![(Reverse(0), u64::MAX); candidate.sizes.len()];
        for (&row, &zone) in field.numbers.iter().zip(assignment.zones()) {
            let (Reverse(size), first) = ranks[usize::from(zone)];
            ranks[usize::from(zone)] = (Reverse(size + 1), first.min(row));
        }
        let number = |rank| ranks.iter().filter(|&other| other < rank).count() as u8;
        let numbers: Vec<u8> = ranks.iter().map(number).collect();

        let mut labels = vec![None; field.survey_rows];
        for (&row, &zone) in field.numbers.iter().zip(assignment.zones()) {
            labels[row as usize] = Some(numbers[usize::from(zone)]);
        }
        Self { candidate: Candidate { count, ..candidate }, labels, field, metric, numbers }
    }

    /// The form of the covariances.
    pub fn variant(&self) -> Variant {
        self.candidate.variant
    }

    /// The points in each zone.
    pub fn sizes(&self) -> &[usize] {
        &self.candidate.sizes
    }

    /// The Bayesian information criterion. Higher is better.
    pub fn bic(&self) -> f64 {
        self.candidate.bic
    }

    /// How many starts of its variant and zone count ended in it.
    pub fn count(&self) -> usize {
        self.candidate.count
    }

    /// The zone of each row of the survey, or `None` where the recipe dropped the row.
    pub fn labels(&self) -> &[Option<u8>] {
        &self.labels
    }

    /// The zone of a new point, in original units and in the order of the recipe's columns.
    ///
    /// # Errors
    /// If it has the wrong length, or a value for which the recipe would drop a row.
    pub fn zone_of(&self, point: &[f32]) -> Result<u8> {
        let prepared = self.field.recipe.transform(point)?;
        Ok(self.assign(aview1(&prepared).insert_axis(Axis(0)))[0])
    }

    /// The zone of each row of another survey, or `None` where the recipe cannot take the row.
    ///
    /// Columns are found by name. The survey is read twice.
    ///
    /// # Errors
    /// If the survey lacks a column or cannot be read.
    pub fn label(&self, survey: &dyn Survey) -> Result<Vec<Option<u8>>> {
        let prepared = self.field.recipe.apply(survey)?;
        let mut labels = vec![None; prepared.survey_rows()?];
        prepared.batches(&mut |rows| {
            for (&row, zone) in rows.numbers.iter().zip(self.assign(rows.values.view())) {
                labels[row as usize] = Some(zone);
            }
            Ok(())
        })?;
        Ok(labels)
    }

    /// Compares two zonings of one survey point by point, whatever their numbering.
    ///
    /// Rows that either recipe dropped are left out. It costs two passes over the rows.
    ///
    /// # Errors
    /// If the surveys differ in their number of rows.
    pub fn compare(&self, other: &Self) -> Result<Agreement> {
        check_length("rows", self.labels.len(), other.labels.len())?;
        Ok(Agreement::new((&self.labels, self.sizes().len()), (&other.labels, other.sizes().len())))
    }

    fn assign(&self, prepared: ArrayView2<'_, f32>) -> Vec<u8> {
        let tiles = self.field.tiles_of(prepared);
        let mut assignment = Assignment::new(&tiles);
        assignment.assign(&tiles, Dyn(tiles.columns()), &self.metric);
        assignment.zones().iter().map(|&zone| self.numbers[usize::from(zone)]).collect()
    }
}

impl fmt::Debug for Zoning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Zoning").field(&self.candidate).finish_non_exhaustive()
    }
}
