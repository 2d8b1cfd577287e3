//! The points of a field, laid out once for all starts.

use ndarray::{Array1, ArrayView2, Axis};

use super::moments::Terms;
use crate::cluster::Tiles;
use crate::error::{Error, Result};
use crate::soil::taxonomy::survey_rows;
use crate::soil::{Layout, Prepared, Recipe};

/// Prepared points, centred on their mean.
pub(super) struct Field {
    pub recipe: Recipe,
    /// The number of rows in the survey, dropped ones too.
    pub survey_rows: usize,
    /// Each point's row in the survey.
    pub numbers: Vec<u64>,
    pub tiles: Tiles,
    pub terms: Terms,
    /// Each column's variance.
    pub variances: Vec<f64>,
    mean: Array1<f32>,
}

impl Field {
    pub fn new(prepared: &Prepared<'_>, layout: Layout<'_>) -> Result<Self> {
        let (recipe, rows) = (prepared.recipe().clone(), prepared.collect()?);
        let exact = rows.values.mapv(f64::from);
        let mean = exact.mean_axis(Axis(0)).ok_or(Error::NoRows)?;
        let variances = exact.var_axis(Axis(0), 0.0).to_vec();
        if let Some(constant) = variances.iter().position(|&variance| variance == 0.0) {
            let reason = "is the same at every point and cannot tell zones apart; leave it out";
            let name = recipe.names()[constant].clone();
            return Err(Error::Column { name, reason: reason.into() });
        }
        let mean = mean.mapv(|mean| mean as f32);
        Ok(Self {
            survey_rows: survey_rows(prepared, layout)?,
            tiles: centred_tiles(rows.values.view(), &mean),
            terms: Terms::new(&(&rows.values - &mean)),
            numbers: rows.numbers,
            recipe,
            variances,
            mean,
        })
    }

    /// Other prepared points, laid out as the field's own are.
    pub fn tiles_of(&self, rows: ArrayView2<'_, f32>) -> Tiles {
        centred_tiles(rows, &self.mean)
    }
}

fn centred_tiles(rows: ArrayView2<'_, f32>, mean: &Array1<f32>) -> Tiles {
    Tiles::new(&Vec::from_iter(&rows - mean), mean.len())
}
