//! From a survey's rows to the points whose neighbours vote.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use super::windows::Windows;
use crate::error::{Error, Result};
use crate::input::as_rows;
use crate::soil::recipe::Piece;
use crate::soil::{Grid, Recipe, Survey};

/// The most windows, and the largest.
const MOST_WINDOWS: usize = 8;
const LARGEST_WINDOW: usize = 101;

/// A row's prepared values, followed by their means over each window.
#[derive(Clone, Debug)]
pub struct Features {
    pub recipe: Recipe,
    /// Odd sizes in cells, ascending.
    pub windows: Vec<usize>,
    /// The size of the cells that the windows were meant for.
    pub cell: [f64; 2],
}

/// The features of some rows.
pub struct Batch<'a> {
    /// The rows of the survey that this batch accounts for. Batches follow each other without gaps.
    pub span: Range<usize>,
    /// Those of them that have features.
    pub numbers: &'a [u64],
    pub features: ArrayView2<'a, f32>,
}

impl Features {
    pub fn are_sound(windows: &[usize]) -> bool {
        windows.len() <= MOST_WINDOWS
            && windows.is_sorted_by(|a, b| a < b)
            && windows.iter().all(|size| size % 2 == 1 && (3..=LARGEST_WINDOW).contains(size))
    }

    pub fn len(&self) -> usize {
        self.recipe.columns() * (1 + self.windows.len())
    }

    /// Such as `clay` and `clay 3x3`.
    pub fn names(&self) -> Vec<String> {
        let own = self.recipe.names();
        let means = |size| own.iter().map(move |name| format!("{name} {size}x{size}"));
        own.iter().cloned().chain(self.windows.iter().flat_map(means)).collect()
    }

    /// Streams the features of the `wanted` rows whose values the recipe can take, and returns
    /// the number of rows in the survey.
    pub fn read(
        &self,
        survey: &dyn Survey,
        wanted: &(dyn Fn(usize) -> bool + Sync),
        visit: &mut dyn FnMut(Batch<'_>) -> Result<()>,
    ) -> Result<usize> {
        let grid = self.grid_for_windows(survey.layout().grid())?;
        let mut windows = grid.map(|grid| Windows::new(grid, &self.windows, self.recipe.columns()));
        let mut done = 0;
        Piece::read(survey, &self.recipe.columns_in(survey)?, &mut |piece| {
            let (numbers, values, end) = match &mut windows {
                Some(windows) => {
                    let rows = self.recipe.usable_rows(piece, &|_| true);
                    let (numbers, values) = windows.push(&rows, piece.numbers().end, wanted);
                    (numbers, values, windows.cells_done())
                }
                None => {
                    let rows = self.recipe.usable_rows(piece, wanted);
                    (rows.numbers, rows.values.into_raw_vec_and_offset().0, piece.numbers().end)
                }
            };
            let features = as_rows(&values, self.len());
            visit(Batch {
                span: std::mem::replace(&mut done, end)..end,
                numbers: &numbers,
                features,
            })
        })?;
        Ok(done)
    }

    /// `grid` if there are windows, or an error if it does not suit them.
    pub fn grid_for_windows<'a>(&self, grid: Option<&'a Grid>) -> Result<Option<&'a Grid>> {
        let is_alike = |(a, b): (&f64, f64)| (0.8..=1.25).contains(&(a / b));
        let reason = match grid {
            _ if self.windows.is_empty() => return Ok(None),
            Some(grid) if grid.cell.iter().zip(self.cell).all(is_alike) => return Ok(Some(grid)),
            Some(grid) => format!(
                "were learned on cells {} wide, not {}; resample the rasters, or train without windows",
                self.cell[0], grid.cell[0]
            ),
            None => "need a raster; for tables and single samples, train without windows".into(),
        };
        Err(Error::setting("windows", reason))
    }
}

/// A factor for each feature. A feature whose factor is zero is left out.
#[derive(Clone, Debug)]
pub struct Gains(pub Vec<f32>);

impl Gains {
    pub fn used(&self) -> usize {
        self.0.iter().filter(|&&gain| gain > 0.0).count()
    }

    /// The coordinates of one row of features.
    pub fn point<'a>(
        &self,
        features: impl IntoIterator<Item = &'a f32>,
    ) -> impl Iterator<Item = f32> {
        let pairs = features.into_iter().zip(&self.0);
        pairs.filter(|&(_, &gain)| gain > 0.0).map(|(value, gain)| value * gain)
    }

    pub fn points(&self, features: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut values = Vec::with_capacity(features.nrows() * self.used());
        features.rows().into_iter().for_each(|row| values.extend(self.point(row)));
        Array2::from_shape_vec((features.nrows(), self.used()), values).expect("one gain a feature")
    }
}
