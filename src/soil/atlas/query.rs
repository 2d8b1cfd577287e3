//! What to look for.

use super::Atlas;
use crate::error::{Error, Result};
use crate::soil::Place;

/// The soil whose analogs are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Query<'a> {
    /// That of the nearest row with data, or the first of several, which is left out of the hits.
    ///
    /// It must lie within three diagonals of a cell, or among points within the distance at which
    /// a typical one has 16 others. For a place further out, see [`Atlas::nearest_row`].
    Place(Place),
    /// That of a row, which is left out of the hits.
    Row(u64),
    /// A sample with every property, in original units and the order of the recipe's names.
    Values(&'a [f32]),
    /// A sample with some or all properties, by name and in original units. The others play no part.
    Sample(&'a [(&'a str, f32)]),
}

/// A query in the index's terms.
pub struct Resolved {
    /// The prepared values, with 0 for those not given.
    pub vector: Vec<f32>,
    /// 1 for each column given and 0 for the others, unless all are given.
    pub weights: Option<Vec<f32>>,
    pub row: Option<u64>,
    pub place: Option<Place>,
}

/// A place this near to data has it, however dense the data. A phone's position is no better.
const LEAST_REACH_KM: f64 = 0.05;

impl Query<'_> {
    pub(super) fn resolve(self, atlas: &Atlas) -> Result<Resolved> {
        let place_of = |row| atlas.sites.layout().place(row as usize);
        let (mut vector, row, place) = match self {
            Self::Place(place) => {
                let (row, km) = atlas.nearest_row(place)?;
                if km > atlas.novelty.surroundings().max(LEAST_REACH_KM) {
                    let Place { x, y } = place_of(row).unwrap_or(place);
                    let [x, y] = [x, y].map(|coordinate| (coordinate * 1e6).round() / 1e6);
                    return Err(Error::FarFromData { km, x, y });
                }
                (atlas.prepared(row)?, Some(row), Some(place))
            }
            Self::Row(row) => (atlas.prepared(row)?, Some(row), place_of(row)),
            Self::Values(values) => (atlas.recipe.transform(values)?, None, None),
            Self::Sample(sample) => (atlas.recipe.transform_partial(sample)?, None, None),
        };
        let given: Vec<f32> = vector.iter().map(|value| f32::from(!value.is_nan())).collect();
        vector.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = 0.0);
        Ok(Resolved { vector, weights: given.contains(&0.0).then_some(given), row, place })
    }
}
