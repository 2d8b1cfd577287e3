//! The labelled rows of a survey, in memory.

use ndarray::{Array2, ArrayView1, Axis, concatenate};
use rayon::prelude::*;

use super::features::{Features, Gains};
use super::vote::{Electorate, Indexing, Scope};
use super::{Balance, Target};
use crate::error::{Error, Result};
use crate::progress::Monitor;
use crate::soil::recipe::Piece;
use crate::soil::{Layout, Survey};

pub struct Labelled {
    /// The rows' numbers in the survey, ascending.
    pub numbers: Vec<u64>,
    pub labels: Vec<f32>,
    pub features: Array2<f32>,
}

impl Labelled {
    /// The `wanted` rows that have both a label and usable values.
    pub fn read(
        survey: &dyn Survey,
        target: &Target,
        features: &Features,
        wanted: &(dyn Fn(usize) -> bool + Sync),
        monitor: &Monitor<'_>,
    ) -> Result<Self> {
        let (mut numbers, mut values) = (Vec::new(), Vec::new());
        let rows =
            features.read(survey, &|row| target.is_known(row) && wanted(row), &mut |batch| {
                numbers.extend(batch.numbers);
                values.extend(batch.features.as_slice().expect("a batch is contiguous"));
                monitor.report("reading labelled rows", batch.span.end, target.labels.len())
            })?;
        target.check(survey, rows)?;
        if numbers.is_empty() {
            let reason = "has no label on any usable row; check that it covers the survey";
            return Err(Error::setting("target", reason));
        }
        let labels = numbers.iter().map(|&row| target.labels[row as usize]).collect();
        let features = Array2::from_shape_vec((numbers.len(), features.len()), values);
        Ok(Self { numbers, labels, features: features.expect("each row has every feature") })
    }

    /// What the labels of `rows` are.
    pub fn scope(&self, target: &Target, rows: &[usize]) -> Scope {
        match &target.classes {
            Some(classes) => Scope::Classes(classes.len()),
            None => Scope::Values(deviation(ArrayView1::from(&self.labels), rows).unwrap_or(1.0)),
        }
    }

    /// Gains that standardise again, over `rows`, whatever the recipe standardises.
    pub fn even_gains(&self, features: &Features, rows: &[usize]) -> Gains {
        let gain = |at: usize| {
            let intended = features.recipe.intended_deviation(at % features.recipe.columns())?;
            // A feature that hardly varies among these rows is not blown up.
            Some((intended / deviation(self.features.column(at), rows)?).min(1e3))
        };
        Gains((0..features.len()).into_par_iter().map(|at| gain(at).unwrap_or(1.0)).collect())
    }

    /// Each row's place as a point in space, near the origin. An unknown place is the origin.
    pub fn positions(&self, layout: Layout<'_>) -> Option<Array2<f32>> {
        let on_globe = layout.crs()?.is_geographic();
        let point = |&row: &u64| {
            let place = layout.place(row as usize)?;
            let ((sin_x, cos_x), (sin_y, cos_y)) =
                (place.x.to_radians().sin_cos(), place.y.to_radians().sin_cos());
            Some(if on_globe {
                [cos_y * cos_x, cos_y * sin_x, sin_y]
            } else {
                [place.x, place.y, 0.0]
            })
        };
        let origin = self.numbers.iter().find_map(point)?;
        let offset = |point: [f64; 3]| [0, 1, 2].map(|axis| (point[axis] - origin[axis]) as f32);
        Some(
            self.numbers
                .iter()
                .map(|row| point(row).map_or([0.0; 3], offset))
                .collect::<Vec<_>>()
                .into(),
        )
    }
}

/// The population deviation of some `rows` of `values`, unless it is zero.
fn deviation(values: ArrayView1<'_, f32>, rows: &[usize]) -> Option<f32> {
    let values: ndarray::Array1<f64> = rows.iter().map(|&row| f64::from(values[row])).collect();
    Some(values.std(0.0) as f32).filter(|deviation| deviation.is_normal())
}

/// Builds balanced electorates from labelled rows.
pub struct Balancer<'a> {
    balance: Balance,
    features: &'a Features,
    labels: &'a [f32],
    /// Each row's values in original units, then its window means.
    rows: Array2<f32>,
}

impl<'a> Balancer<'a> {
    pub fn new(
        balance: Balance,
        survey: &dyn Survey,
        features: &'a Features,
        labelled: &'a Labelled,
    ) -> Result<Self> {
        let mut rows = labelled.features.clone();
        let mut waiting =
            labelled.numbers.iter().map(|&number| number as usize).enumerate().peekable();
        Piece::read(survey, &features.recipe.columns_in(survey)?, &mut |piece| {
            while let Some((at, number)) =
                waiting.next_if(|(_, number)| piece.numbers().contains(number))
            {
                rows.row_mut(at).iter_mut().zip(piece.row(number)).for_each(|(to, raw)| *to = *raw);
            }
            Ok(())
        })?;
        Ok(Self { balance, features, labels: &labelled.labels, rows })
    }

    /// An electorate that knows nothing but these `rows`.
    pub fn electorate(
        &self,
        rows: &[usize],
        gains: &Gains,
        search: Indexing<'_>,
    ) -> Result<Electorate> {
        let classes: Vec<_> = rows.iter().map(|&row| self.labels[row] as u32).collect();
        let (rows, classes) =
            self.balance.apply(self.rows.select(Axis(0), rows).view(), &classes, search.seed)?;
        let (raw, means) = rows.view().split_at(Axis(1), self.features.recipe.columns());
        let (width, values): (_, Vec<_>) = (raw.ncols(), raw.iter().copied().collect());
        let own =
            self.features.recipe.usable_rows(Piece { first: 0, width, values: &values }, &|_| true);
        let features = concatenate(Axis(1), &[own.values.view(), means]);
        let points = gains.points(features.expect("each value came from a usable row").view());
        search.electorate(points.view(), classes.into_iter().map(|class| class as f32).collect())
    }
}
