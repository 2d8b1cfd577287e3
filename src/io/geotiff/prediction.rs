//! Predictions as a GeoTIFF.

use std::path::Path;

use super::GeoTiffWriter;
use crate::error::{Error, Result};
use crate::soil::Survey;
use crate::soil::predict::{Predict, Prediction};

impl Predict<'_> {
    /// Predicts every cell of a raster `survey` into a GeoTIFF, in chunks and in bounded memory.
    ///
    /// Its two `f32` bands hold the value or class code, and the confidence. Blanks are NaN.
    ///
    /// # Errors
    /// As [`stream`](Self::stream), and if the survey has no grid or the file cannot be written.
    /// Any old file is then left as it was.
    pub fn write_geotiff(&self, survey: &dyn Survey, path: impl AsRef<Path>) -> Result<()> {
        let Some(grid) = survey.layout().grid() else {
            let reason = "only rasters can be predicted into a GeoTIFF; these rows have no grid";
            return Err(Error::Unsuitable { reason: reason.into() });
        };
        let bands = |cell: &Prediction<'_>| {
            [cell.value, cell.confidence].map(|band| band.unwrap_or(f32::NAN))
        };
        GeoTiffWriter::builder().bands(["prediction", "confidence"]).write(path, grid, |push| {
            self.stream(survey, |cells| push(&cells.iter().flat_map(bands).collect::<Vec<_>>()))
        })
    }
}
