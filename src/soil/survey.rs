//! Raw soil data, whether from a table or a stack of rasters.

use ndarray::ArrayView2;

use super::Layout;
use crate::error::Result;

/// Named soil properties in their original units, which can be read more than once.
pub trait Survey: Sync {
    /// The names of the columns.
    fn names(&self) -> &[String];

    /// Where the rows lie.
    fn layout(&self) -> Layout<'_>;

    /// Passes every row to `visit`, in order, in chunks of rows by columns. Missing values are NaN.
    ///
    /// A row's number is its position in this stream. A grid gives all its cells, in whole lines.
    fn read(&self, visit: &mut dyn FnMut(ArrayView2<'_, f32>) -> Result<()>) -> Result<()>;

    /// What the survey calls a row, such as its site or sample number.
    fn label(&self, _row: usize) -> Option<&str> {
        None
    }

    /// How a laboratory reported a column, if that is known.
    fn assay(&self, _column: usize) -> Option<Assay> {
        None
    }

    /// What a user should know of how the survey was read, a line each.
    fn notes(&self) -> &[String] {
        &[]
    }
}

/// How one column was reported, in the column's own units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Assay {
    /// The detection limit, if any value is below one. Of several limits, the most common.
    pub limit: Option<f32>,
    /// The cells below a limit.
    pub below: usize,
    /// The cells above the range.
    pub above: usize,
    /// The cells that are not missing, censored ones included.
    pub reported: usize,
}
