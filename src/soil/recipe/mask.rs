//! Limits on where rows may lie.

use crate::error::{Error, Result};
use crate::soil::{Area, Crs, Layout, Raster};

#[derive(Clone, Copy, Debug)]
pub enum Mask<'a> {
    Area(&'a Area),
    Raster(&'a Raster),
}

impl Mask<'_> {
    /// Fails unless the mask can be laid over `layout`.
    pub fn check(self, layout: Layout<'_>) -> Result<()> {
        let Some(crs) = layout.crs() else {
            return Err(Error::setting("mask", "needs rows with coordinates; name their columns"));
        };
        match self {
            Self::Area(area) => area.check(crs),
            Self::Raster(raster) if agree(&raster.grid().crs, crs) => Ok(()),
            Self::Raster(_) => Err(Error::setting(
                "mask",
                "is in another coordinate system than the rows; reproject it with gdalwarp",
            )),
        }
    }

    pub fn keeps(self, layout: Layout<'_>, row: usize) -> bool {
        layout.place(row).zip(layout.crs()).is_some_and(|(place, crs)| match self {
            Self::Area(area) => area.contains(place, crs),
            Self::Raster(raster) => raster.at(place).is_some_and(|value| value != 0.0),
        })
    }
}

/// Whether two systems may be the same. Datums in degrees differ by less than a mask's cells.
fn agree(a: &Crs, b: &Crs) -> bool {
    a.is_geographic() == b.is_geographic()
        && (a.is_geographic() || a.epsg().zip(b.epsg()).is_none_or(|(a, b)| a == b))
}
