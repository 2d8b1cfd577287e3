//! The points of a field, laid out once for all starts.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::moments::Terms;
use crate::cluster::{TILE, Tiles};
use crate::error::{Error, Result};
use crate::soil::{Prepared, Recipe};

/// Prepared points, centred on their mean.
pub(super) struct Field {
    pub recipe: Recipe,
    /// The number of rows in the survey, dropped ones too.
    pub survey_rows: usize,
    /// Each point's row in the survey.
    pub numbers: Vec<u64>,
    /// The points, with similar ones in a tile, so that they change zone together.
    pub tiles: Tiles,
    /// The same in the survey's order, for seeding.
    pub as_given: Tiles,
    pub terms: Terms,
    /// Each column's variance.
    pub variances: Vec<f64>,
    mean: Array1<f32>,
}

impl Field {
    pub fn new(prepared: &Prepared<'_>) -> Result<Self> {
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
        let centred = &rows.values - &mean;
        let mut order: Vec<usize> = (0..centred.nrows()).collect();
        arrange(centred.view(), &mut order);
        let arranged = centred.select(Axis(0), &order);
        Ok(Self {
            survey_rows: prepared.survey_rows()?,
            terms: Terms::new(&arranged),
            tiles: tiles(arranged),
            as_given: tiles(centred),
            numbers: order.iter().map(|&point| rows.numbers[point]).collect(),
            recipe,
            variances,
            mean,
        })
    }

    /// Other prepared points, laid out as the field's own are.
    pub fn tiles_of(&self, rows: ArrayView2<'_, f32>) -> Tiles {
        tiles(&rows - &self.mean)
    }
}

fn tiles(points: Array2<f32>) -> Tiles {
    let columns = points.ncols();
    Tiles::new(&Vec::from_iter(points), columns)
}

/// Orders some `points` as the leaves of a kd-tree, each of which is a tile.
fn arrange(values: ArrayView2<'_, f32>, points: &mut [usize]) {
    if points.len() <= TILE {
        return;
    }
    let spread = |column: &ArrayView1<'_, f32>| {
        let sample = points.iter().step_by(points.len() / TILE).map(|&point| column[point]);
        Array1::from_iter(sample).var(0.0).to_bits()
    };
    let Some(widest) = values.columns().into_iter().max_by_key(spread) else { return };
    let middle = (points.len() / 2).next_multiple_of(TILE);
    points.select_nth_unstable_by(middle, |&a, &b| widest[a].total_cmp(&widest[b]));
    let (low, high) = points.split_at_mut(middle);
    rayon::join(|| arrange(values, low), || arrange(values, high));
}
