//! What a search finds.

use crate::soil::Place;

/// The answer to a search for analogs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analogs {
    /// The analogs, most alike first, and of those equally alike the lower row first.
    pub hits: Vec<Analog>,
    /// The row that stood for a query by place or row.
    pub row: Option<u64>,
    /// Whether the query has no real analog anywhere in the atlas, whatever the search's limits.
    ///
    /// That is so if the best row outside its close surroundings is past the `cut_off`.
    pub novel: bool,
    /// The [`dissimilarity`](Analog::dissimilarity) past which a row is no real analog.
    ///
    /// It is the upper quartile plus 1.5 interquartile ranges of the dissimilarity between the
    /// atlas's own rows and their best analogs outside their close surroundings.
    pub cut_off: f32,
}

/// A row whose soil is like the query's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analog {
    /// Its number in the survey; on a grid, its cell's.
    pub row: u64,
    /// What the survey calls it.
    pub label: Option<String>,
    /// Where it lies.
    pub place: Option<Place>,
    /// How far that is from the query's place.
    pub km: Option<f64>,
    /// The Euclidean distance between its prepared values and the query's.
    pub distance: f32,
    /// `distance` over the mean distance between rows: 0 for the same soil, about 1 for any soil.
    pub dissimilarity: f32,
    /// Its values in original units, in the order of the recipe's names.
    pub values: Vec<f32>,
    /// Its prepared values less the query's, and 0 where the query has none. Under a standardising
    /// recipe they are in standard deviations.
    pub differences: Vec<f32>,
}

impl Analog {
    /// The columns in which it differs from the query, the greatest difference first.
    pub fn differs_most(&self) -> Vec<usize> {
        let size = |column: &usize| self.differences[*column].abs();
        let mut columns: Vec<_> = (0..self.differences.len()).filter(|at| size(at) > 0.0).collect();
        columns.sort_by(|a, b| size(b).total_cmp(&size(a)));
        columns
    }
}
