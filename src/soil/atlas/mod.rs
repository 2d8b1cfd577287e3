//! The atlas: a recipe, an index and the places of its rows, in one file.

mod analog;
mod builder;
mod file;
mod labels;
mod novelty;
mod precision;
mod query;
mod search;
mod sites;
mod spacing;
mod spread;
mod surface;
mod survey;

pub use analog::{Analog, Analogs};
pub use builder::AtlasBuilder;
use labels::Labels;
use novelty::Novelty;
#[cfg(feature = "predict")]
pub(crate) use novelty::upper_fence;
use precision::Precision;
pub use query::Query;
pub use search::AnalogSearch;
use sites::Sites;

use super::{Place, Recipe, Report};
use crate::error::{Error, Result};
use crate::index::Index;
use crate::store::Slab;

/// A survey made searchable: where else is the soil like this?
///
/// A *row* is a row's number in the survey, which on a grid is its cell's. Rows that the recipe
/// dropped keep their numbers and have no data. An atlas is itself a [`Survey`](super::Survey), in original units,
/// so a saved one can stand in for the files that it came from. Cloning shares the data.
///
/// ```
/// use soil_pq::ndarray::array;
/// use soil_pq::soil::{Atlas, Crs, Place, Query, Table};
///
/// let values = array![[21.0, 6.4], [22.0, 6.5], [48.0, 7.9], [24.0, 6.2]];
/// let places = [(-93.6, 42.0), (-93.5, 42.1), (31.2, 30.0), (34.5, 49.6)];
/// let places = places.map(|(lon, lat)| Place::new(lon, lat)).to_vec();
/// let table = Table::new(["clay", "pH"], values)?.with_places(places, Crs::WGS84)?;
///
/// let atlas = Atlas::builder().build(&table)?;
/// let found = atlas.analogs(1).beyond(500.0).run(Query::Place(Place::new(-93.6, 42.0)))?;
/// assert_eq!((found.hits[0].row, &found.hits[0].values[..]), (3, &[24.0, 6.2][..]));
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Atlas {
    recipe: Recipe,
    index: Index,
    sites: Sites,
    labels: Labels,
    /// The log-ratio levels of every row, with or without data.
    levels: Slab<f32>,
    precision: Vec<Precision>,
    novelty: Novelty,
    report: Option<Report>,
}

impl Atlas {
    /// Starts on the options.
    pub fn builder<'a>() -> AtlasBuilder<'a> {
        AtlasBuilder::default()
    }

    /// Starts a search for the `k` rows whose soil is most like a query's.
    pub fn analogs(&self, k: usize) -> AnalogSearch<'_> {
        AnalogSearch::new(self, k)
    }

    /// The number of rows that have data.
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// Whether no row has data, which is never so.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The fitted recipe, whose names are the atlas's columns.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The index of prepared values, whose ids are rows.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// What the recipe kept and dropped. An atlas opened from a file has no report.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// The rows that have data, ascending. It reads one bit a row.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn rows(&self) -> Result<impl Iterator<Item = u64>> {
        Ok(self.sites.with_data(0..self.sites.len())?.map(|row| row as u64))
    }

    /// A row's values in original units, in the order of the recipe's names.
    ///
    /// They are worked back from the prepared ones. Those of a column that was reported to a few
    /// decimals come back exactly, and others to about six digits.
    ///
    /// # Errors
    /// If the row has no data, or the file is damaged.
    pub fn values(&self, row: u64) -> Result<Vec<f32>> {
        let mut values = self.prepared(row)?;
        self.restore(row, &mut values).map(|()| values)
    }

    /// The row with data that lies nearest to `place`, however far, and its distance in km.
    ///
    /// On a grid that is the place's own cell if it has data. Among points it looks at about
    /// the root of their number.
    ///
    /// # Errors
    /// If the atlas has no coordinates, `place` is not on the map, or the file is damaged.
    pub fn nearest_row(&self, place: Place) -> Result<(u64, f64)> {
        self.sites.nearest(place).map(|(row, km)| (row as u64, km))
    }

    fn prepared(&self, row: u64) -> Result<Vec<f32>> {
        let rows = self.sites.len();
        if row >= rows as u64 {
            return Err(Error::setting("row", format!("is {row}, and the last is {}", rows - 1)));
        }
        self.index.vector(row).map_err(|error| match error {
            Error::UnknownId { .. } => Error::setting(
                "row",
                format!("is {row}, which is empty or was dropped by the recipe"),
            ),
            error => error,
        })
    }

    /// Turns the prepared `values` of a row into its original ones.
    fn restore(&self, row: u64, values: &mut [f32]) -> Result<()> {
        let groups = self.recipe.groups();
        let first = (row as usize).saturating_mul(groups);
        self.recipe.invert_in_place(values, self.levels.get(first..first.saturating_add(groups))?);
        for (value, column) in values.iter_mut().zip(&self.precision) {
            *value = column.snap(*value);
        }
        Ok(())
    }
}
