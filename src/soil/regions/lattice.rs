//! Classes on a grid, in which a window is a few slices.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::grouping::group_by_key;
use crate::soil::taxonomy::{NO_CLASS, Runs};
use crate::soil::{Crs, Grid, Place};

/// Cells along a side of a window, when points are laid on a grid.
const CELLS_A_SIDE: [f64; 5] = [32.0, 16.0, 8.0, 4.0, 2.0];
/// The grid for points is the finest with at most this many cells a point, but may always have
/// the cells of [`SMALL`], and never more than [`LARGEST`].
const CELLS_A_POINT: f64 = 4.0;
const SMALL: f64 = (1 << 18) as f64;
const LARGEST: f64 = (1 << 26) as f64;
/// The weight of a row in the largest cell. Whole weights add and subtract without drift.
const FULL_WEIGHT: f64 = (1 << 24) as f64;

/// A rectangle of cells. On a grid that goes round the globe, it may pass the last column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Window {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl Window {
    pub fn columns(self) -> Range<usize> {
        self.left..self.left + self.width
    }

    pub fn lines(self) -> Range<usize> {
        self.top..self.top + self.height
    }
}

/// The classes of a taxonomy's rows, cell by cell.
pub(super) struct Lattice<'a> {
    pub grid: Grid,
    pub wraps: bool,
    classes: Cow<'a, [u32]>,
    /// Where each cell begins in `classes`, unless each has exactly one.
    starts: Option<Vec<usize>>,
    /// What a row weighs on each line.
    pub weights: Vec<i64>,
}

impl<'a> Lattice<'a> {
    pub fn of_grid(grid: &Grid, classes: &'a [u32]) -> Self {
        let areas: Vec<f64> = (0..grid.height).map(|line| grid.cell_km2(line)).collect();
        let scale = FULL_WEIGHT / areas.iter().copied().fold(0.0, f64::max);
        let weights = areas.iter().map(|area| ((area * scale).round() as i64).max(1)).collect();
        let (classes, wraps) = (classes.into(), grid.wraps());
        Self { grid: grid.clone(), wraps, classes, starts: None, weights }
    }

    /// Lays points on a grid that has a whole number of cells within `bounds`.
    pub fn of_points(
        places: &[Place],
        crs: &Crs,
        classes: &[u32],
        bounds: [f64; 4],
    ) -> Result<Self> {
        let classed = || {
            let rows = places.iter().copied().zip(classes.iter().copied());
            rows.filter(|&(place, class)| class != NO_CLASS && place.is_finite())
        };
        // Longitudes are taken within half a turn of the area, so that it is never cut in two.
        let [west, south, east, north] = bounds;
        let seam = west.midpoint(east) - 180.0;
        let x_of = |x: f64| if crs.is_geographic() { seam + crs.east_of(seam, x) } else { x };
        let [left, bottom, right, top] = classed().fold(bounds, |[w, s, e, n], (place, _)| {
            [w.min(x_of(place.x)), s.min(place.y), e.max(x_of(place.x)), n.max(place.y)]
        });

        let windows = (right - left) / (east - west) * (top - bottom) / (north - south);
        let wanted = (CELLS_A_POINT * places.len() as f64).clamp(SMALL, LARGEST);
        let side = CELLS_A_SIDE.into_iter().find(|side| windows * side * side <= wanted);
        let cell = [east - west, north - south].map(|length| length / side.unwrap_or(2.0));
        let before = [((west - left) / cell[0]).ceil(), ((top - north) / cell[1]).ceil()];
        let origin = Place::new(west - before[0] * cell[0], north + before[1] * cell[1]);
        let (width, height) = ((right - origin.x) / cell[0], (origin.y - bottom) / cell[1]);
        if !(1.0..=LARGEST).contains(&(width.ceil() * height.ceil())) {
            let reason = "is too small for how far the points are spread; give a larger one";
            return Err(Error::setting("area", reason));
        }
        let (width, height) = (width.ceil() as usize, height.ceil() as usize);

        let cell_of = |place: Place| {
            let line = (((origin.y - place.y) / cell[1]) as usize).min(height - 1);
            line * width + (((x_of(place.x) - origin.x) / cell[0]) as usize).min(width - 1)
        };
        let rows: Vec<_> = classed().map(|(place, class)| (cell_of(place), class)).collect();
        let (starts, sorted) = group_by_key(width * height, rows.iter().copied());
        let grid = Grid { width, height, origin, cell, crs: crs.clone() };
        let weights = vec![1; height];
        Ok(Self { grid, wraps: false, classes: sorted.into(), starts: Some(starts), weights })
    }

    /// The classes in some `columns` of a line, which may go on past its end and round the globe.
    #[inline]
    pub fn classes(&self, line: usize, columns: Range<usize>) -> [&[u32]; 2] {
        let width = self.grid.width;
        let start = if columns.start > width { columns.start - width } else { columns.start };
        let end = start + columns.len();
        [(start, end.min(width)), (0, end.saturating_sub(width))].map(|(start, end)| {
            let cells = line * width + start..line * width + end;
            match &self.starts {
                Some(starts) => &self.classes[starts[cells.start]..starts[cells.end]],
                None => &self.classes[cells],
            }
        })
    }

    pub fn runs(&self) -> Runs {
        let (width, height) = (self.grid.width, self.grid.height);
        if self.starts.is_none() {
            return Runs::new(height, |line| {
                (0..).zip(self.classes(line, 0..width)[0].iter().copied())
            });
        }
        let cell = |line, x: usize| {
            self.classes(line, x..x + 1)[0].iter().map(move |&class| (x as u32, class))
        };
        Runs::new(height, |line| (0..width).flat_map(move |x| cell(line, x)))
    }

    /// The cells whose centres lie within `bounds`, if any do.
    pub fn window(&self, [west, south, east, north]: [f64; 4]) -> Option<Window> {
        let Grid { width, height, origin, cell, ref crs } = self.grid;
        let cells = |from: f64, to: f64, limit: usize| {
            let (first, end) = ((from - 0.5).ceil() as usize, (to + 0.5).floor() as usize);
            (first < end.min(limit)).then(|| (first, end.min(limit) - first))
        };
        let (top, height) =
            cells((origin.y - north) / cell[1], (origin.y - south) / cell[1], height)?;
        let limit = if self.wraps { 2 * width } else { width };
        let columns =
            |offset: f64| cells(offset / cell[0], (offset + east - west) / cell[0], limit);
        let offset = crs.east_of(origin.x, west);
        // An area may begin west of the grid, which in degrees looks like far to its east.
        let turned =
            (crs.is_geographic() && !self.wraps).then(|| columns(offset - 360.0)).flatten();
        let (left, across) = match (turned, columns(offset)) {
            (Some(_), Some(_)) => (0, width),
            (one, other) => one.or(other)?,
        };
        Some(Window { left: left % width, top, width: across.min(width), height })
    }

    /// West, south, east and north of a window.
    pub fn bounds(&self, window: Window) -> [f64; 4] {
        let Grid { origin, cell, .. } = self.grid;
        let x = |column: usize| origin.x + column as f64 * cell[0];
        let y = |line: usize| origin.y - line as f64 * cell[1];
        [x(window.left), y(window.lines().end), x(window.columns().end), y(window.top)]
    }

    /// The window moved right and down, unless it would leave the grid.
    pub fn moved(&self, window: Window, right: isize, down: isize) -> Option<Window> {
        let left = if self.wraps {
            (window.left as isize + right).rem_euclid(self.grid.width as isize) as usize
        } else {
            window.left.checked_add_signed(right).filter(|x| x + window.width <= self.grid.width)?
        };
        let top = window.top.checked_add_signed(down)?;
        (top + window.height <= self.grid.height).then_some(Window { left, top, ..window })
    }

    /// Whether two windows of one size share a cell.
    pub fn overlap(&self, a: Window, b: Window) -> bool {
        let apart = a.left.abs_diff(b.left);
        let apart = if self.wraps { apart.min(self.grid.width - apart) } else { apart };
        apart < a.width && a.top.abs_diff(b.top) < a.height
    }
}
