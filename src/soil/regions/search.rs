//! The options of a regional search, and its results.

use std::sync::OnceLock;

use super::choose::choose;
use super::lattice::{Lattice, Window};
use super::screen::Screen;
use super::signature::{BLANK, Signature};
use super::slide::{Match, Slider};
use crate::error::{Error, Result};
use crate::input::check_limit;
use crate::soil::{Area, Layout, Place, Taxonomy};

const MAX_REGIONS: usize = 1000;

/// A window of the map that is like the area asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// West, south, east and north. Across the date line, east is over 180.
    pub bounds: [f64; 4],
    /// Its middle.
    pub centre: Place,
    /// The Jensen-Shannon divergence of its class shares from the area's, in bits: 0 for the same
    /// mix and 1 for no class in common.
    pub divergence: f64,
    /// The rows in it that have a class.
    pub rows: usize,
}

/// The options of a search for regions, from [`Taxonomy::regions`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RegionSearch<'a> {
    taxonomy: &'a Taxonomy,
    k: usize,
    coverage: f64,
}

impl Taxonomy {
    /// Begins a search for the `k` regions, up to 1,000, most like an area in their mix of classes.
    pub fn regions(&self, k: usize) -> RegionSearch<'_> {
        RegionSearch { taxonomy: self, k, coverage: 0.5 }
    }
}

impl RegionSearch<'_> {
    /// The rows that a region must have, as a share of the area's. The default of 0.5 keeps a
    /// scrap of coast from passing for a region.
    pub fn coverage(mut self, share: f64) -> Self {
        self.coverage = share;
        self
    }

    /// Finds the regions most like `area`, most alike first.
    ///
    /// Regions are windows the size of the box round the area, and overlap neither that box nor
    /// each other. There are fewer than `k` only if no more fit. Cells count by their size, and
    /// points equally. A search passes over the whole map once, in the caller's rayon pool. The
    /// first on a grid also keeps the classes as runs, at up to 12 bytes a row.
    ///
    /// # Errors
    /// If the rows have no coordinates, the area has no row, or an option is out of range.
    pub fn run(&self, area: &Area) -> Result<Vec<Region>> {
        check_limit("regions", self.k, MAX_REGIONS)?;
        if !(0.0..=1.0).contains(&self.coverage) {
            return Err(Error::setting("coverage", "must be from 0 to 1"));
        }
        let (lattice, query, signature) = self.lay_out(area)?;
        let min_rows = ((self.coverage * signature.rows()[BLANK] as f64).ceil() as usize).max(1);
        // The grid for points depends on the area, so only a raster's runs can be kept.
        let fresh = OnceLock::new();
        let runs =
            if self.taxonomy.layout().grid().is_some() { &self.taxonomy.runs } else { &fresh };
        let runs = runs.get().unwrap_or_else(|| {
            // Waiting in the lock for work in the pool could block the pool.
            let new = lattice.runs();
            runs.get_or_init(|| new)
        });
        let screen = Screen::new(&lattice, runs, &signature, query, min_rows);
        let slider =
            Slider { lattice: &lattice, signature: &signature, min_rows, taken: vec![query] };

        let region = |found: Match| {
            let [west, south, east, north] = lattice.bounds(found.window);
            let crs = &lattice.grid.crs;
            let turn =
                |x: f64| if crs.is_geographic() { crs.east_of(-180.0, x) - 180.0 - x } else { 0.0 };
            let middle = west.midpoint(east);
            Region {
                bounds: [west + turn(west), south, east + turn(west), north],
                centre: Place::new(middle + turn(middle), south.midpoint(north)),
                divergence: found.divergence,
                rows: found.rows,
            }
        };
        Ok(choose(self.k, query, &screen, slider).into_iter().map(region).collect())
    }

    /// The taxonomy's classes on a grid, the window round `area`, and the area's signature.
    fn lay_out(&self, area: &Area) -> Result<(Lattice<'_>, Window, Signature)> {
        let (layout, labels) = (self.taxonomy.layout(), self.taxonomy.labels()?);
        let crs = layout.crs().ok_or_else(|| Error::Unsuitable {
            reason: "regions need coordinates, and the rows have none".into(),
        })?;
        area.check(crs)?;
        let bounds = area.bounds(crs);
        let no_data = || Error::setting("area", "holds no data; move or enlarge it");
        let inside = |&row: &usize| layout.place(row).is_some_and(|at| area.contains(at, crs));

        let (lattice, query, signature);
        if let Layout::Points(places, _) = layout {
            let rows = (0..labels.len()).filter(inside).map(|row| (labels[row], 1.0));
            signature = Signature::new(self.taxonomy.len(), rows);
            lattice = Lattice::of_points(places, crs, labels, bounds)?;
            query = lattice.window(bounds).ok_or_else(no_data)?;
        } else {
            let grid = layout.grid().ok_or_else(no_data)?;
            lattice = Lattice::of_grid(grid, labels);
            query = lattice.window(bounds).ok_or_else(no_data)?;
            let rows = query.lines().flat_map(|line| {
                let cells = query.columns().map(move |x| line * grid.width + x % grid.width);
                let weight = lattice.weights[line] as f64;
                cells.filter(inside).map(move |cell| (labels[cell], weight))
            });
            signature = Signature::new(self.taxonomy.len(), rows);
        }
        if signature.rows()[BLANK] == 0 { Err(no_data()) } else { Ok((lattice, query, signature)) }
    }
}
