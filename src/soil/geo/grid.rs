//! Raster grids.

use std::ops::Range;

use super::{Crs, EARTH_RADIUS_KM, Place};
use crate::error::{Error, Result};
use crate::input::check_length;

/// The most cells on a side: the equator at 10 m.
const MAX_SIDE: usize = 1 << 22;

/// The most cells in all: the globe at 125 m.
const MAX_CELLS: u64 = 1 << 36;

/// A north-up raster grid, whose cells are numbered line by line from the north-west.
///
/// It may have up to 2²² cells on a side and 2³⁶ in all.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Cells from west to east.
    pub width: usize,
    /// Cells from north to south.
    pub height: usize,
    /// The outer corner of the north-west cell.
    pub origin: Place,
    /// A cell's width and height, both positive.
    pub cell: [f64; 2],
    /// The coordinate system.
    pub crs: Crs,
}

impl Grid {
    /// The number of cells.
    pub fn len(&self) -> usize {
        self.width * self.height
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The centre of a cell.
    #[inline]
    pub fn place(&self, cell: usize) -> Place {
        let (line, column) = (cell / self.width.max(1), cell % self.width.max(1));
        Place {
            x: self.origin.x + (column as f64 + 0.5) * self.cell[0],
            y: self.origin.y - (line as f64 + 0.5) * self.cell[1],
        }
    }

    /// The cell that holds `place`, if any. Longitudes may be off by whole turns.
    ///
    /// A cell holds its north and west edges, and the grid's last cells their other edges too.
    pub fn cell_at(&self, place: Place) -> Option<usize> {
        let along = |cells: f64, count: usize| {
            let last = count.checked_sub(1)?;
            (0.0..=count as f64).contains(&cells).then(|| (cells as usize).min(last))
        };
        let mut east = self.crs.east_of(self.origin.x, place.x) / self.cell[0];
        if self.wraps() && east > self.width as f64 {
            east = self.width as f64; // A rounded cell size leaves a sliver at the seam.
        }
        let line = along((self.origin.y - place.y) / self.cell[1], self.height)?;
        Some(line * self.width + along(east, self.width)?)
    }

    /// The area of each cell of a line, in square kilometres.
    pub fn cell_km2(&self, line: usize) -> f64 {
        let [width, height] = self.cell;
        if !self.crs.is_geographic() {
            return width * height * self.crs.km_per_unit().powi(2);
        }
        let sine = |line: usize| {
            (self.origin.y - line as f64 * height).clamp(-90.0, 90.0).to_radians().sin()
        };
        EARTH_RADIUS_KM.powi(2) * width.to_radians() * (sine(line) - sine(line + 1))
    }

    /// Whether the grid goes round the globe, so that its last column borders its first.
    pub(crate) fn wraps(&self) -> bool {
        let gap = 360.0 - self.width as f64 * self.cell[0];
        self.crs.is_geographic() && gap.abs() < self.cell[0] / 2.0
    }

    /// Runs of cells that include all whose centres lie in a box of west, south, east and north.
    pub(crate) fn runs_under(
        &self,
        bounds: [f64; 4],
    ) -> impl Iterator<Item = Range<usize>> + Clone {
        let ([west, south, east, north], [dx, dy], width) = (bounds, self.cell, self.width);
        let cells = |from: f64, length: f64, count: usize| {
            (from.floor() as usize).min(count)..((from + length).ceil() as usize).min(count)
        };
        let offset = self.crs.east_of(self.origin.x, west);
        let near = cells(offset / dx, (east - west) / dx, width);
        // In degrees the box may reach the grid from the other side of the globe too.
        let far = cells((offset - 360.0) / dx, (east - west) / dx, near.start);
        let far = if self.crs.is_geographic() { far } else { 0..0 };
        cells((self.origin.y - north) / dy, (north - south) / dy, self.height).flat_map(
            move |line| {
                [&far, &near]
                    .map(|columns| line * width + columns.start..line * width + columns.end)
            },
        )
    }

    /// How many lines of `layers` layers make a chunk of a survey: about 4 MB.
    pub(crate) fn lines_per_chunk(&self, layers: usize) -> usize {
        ((1 << 20) / (self.width * layers).max(1)).clamp(1, self.height)
    }

    /// Fails unless the grid is sound and has so many `cells`.
    pub(crate) fn check_cells(&self, cells: usize) -> Result<()> {
        self.check().and_then(|()| check_length("cells", self.len(), cells))
    }

    /// Fails unless the public fields describe a grid.
    pub(crate) fn check(&self) -> Result<()> {
        let side = self.width.max(self.height);
        if side > MAX_SIDE {
            let (found, limit) = (side as u64, MAX_SIDE as u64);
            return Err(Error::Limit { what: "cells on a side", found, limit });
        }
        let cells = self.width as u64 * self.height as u64;
        if cells > MAX_CELLS {
            return Err(Error::Limit { what: "cells", found: cells, limit: MAX_CELLS });
        }
        let sizes = [self.cell[0], self.cell[1], self.crs.km_per_unit()];
        let positive = sizes.iter().all(|&size| size > 0.0 && size.is_finite());
        if cells == 0 || !positive || !self.origin.is_finite() {
            return Err(Error::setting(
                "grid",
                "needs cells of a positive size and a finite origin",
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_grid_round_the_globe_wraps() {
        let origin = Place::new(-180.0, 90.0);
        let grid = |width| Grid { width, height: 180, origin, cell: [1.0; 2], crs: Crs::WGS84 };
        assert!(grid(360).wraps() && !grid(359).wraps());
    }
}
