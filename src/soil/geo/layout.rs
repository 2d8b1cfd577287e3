//! Where rows lie, borrowed and saved.

use bytemuck::{Pod, Zeroable};

use super::{Crs, Grid, Place};
use crate::error::Result;
use crate::store::{Array, Reader, Writer};

/// Where the rows of a survey lie.
#[derive(Clone, Copy, Debug)]
pub enum Layout<'a> {
    /// Rows have no coordinates.
    Unplaced,
    /// Row `i` lies at the `i`-th place, which is NaN if unknown.
    Points(&'a [Place], &'a Crs),
    /// Row `i` is cell `i` of the grid.
    Grid(&'a Grid),
}

impl<'a> Layout<'a> {
    /// Where a row lies, if that is known.
    #[inline]
    pub fn place(self, row: usize) -> Option<Place> {
        match self {
            Self::Unplaced => None,
            Self::Points(places, _) => places.get(row).copied().filter(|place| place.is_finite()),
            Self::Grid(grid) => (row < grid.len()).then(|| grid.place(row)),
        }
    }

    /// The number of rows, if they have coordinates.
    pub(crate) fn len(self) -> Option<usize> {
        match self {
            Self::Unplaced => None,
            Self::Points(places, _) => Some(places.len()),
            Self::Grid(grid) => Some(grid.len()),
        }
    }

    /// Whether there is a place for each of so many `rows`, or for none.
    pub(crate) fn fits(self, rows: usize) -> bool {
        self.len().is_none_or(|places| places == rows)
    }

    /// The coordinate system, if rows have coordinates.
    pub fn crs(self) -> Option<&'a Crs> {
        match self {
            Self::Unplaced => None,
            Self::Points(_, crs) => Some(crs),
            Self::Grid(grid) => Some(&grid.crs),
        }
    }

    /// The grid, if rows are its cells.
    pub fn grid(self) -> Option<&'a Grid> {
        if let Self::Grid(grid) = self { Some(grid) } else { None }
    }

    /// What a row counts for in a share of area: a cell's square kilometres, or else 1.
    pub fn weight(self, row: usize) -> f64 {
        self.grid().map_or(1.0, |grid| grid.cell_km2(row / grid.width.max(1)))
    }
}

/// A [`Layout`] that owns its data, and can be saved.
#[derive(Clone, Debug)]
pub enum Locations {
    Unplaced,
    Points(Array<Place>, Crs),
    Grid(Grid),
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SavedGrid {
    width: u32,
    height: u32,
    origin: Place,
    cell: [f64; 2],
}

impl Locations {
    pub fn new(layout: Layout<'_>) -> Result<Self> {
        Ok(match layout {
            Layout::Unplaced => Self::Unplaced,
            Layout::Points(places, crs) => Self::Points(Array::new(places)?, crs.clone()),
            Layout::Grid(grid) => grid.check().map(|()| Self::Grid(grid.clone()))?,
        })
    }

    #[inline]
    pub fn layout(&self) -> Layout<'_> {
        match self {
            Self::Unplaced => Layout::Unplaced,
            Self::Points(places, crs) => Layout::Points(places, crs),
            Self::Grid(grid) => Layout::Grid(grid),
        }
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        match self {
            Self::Unplaced => {}
            Self::Points(places, _) => writer.array("points", places),
            &Self::Grid(Grid { width, height, origin, cell, .. }) => {
                let (width, height) = (width as u32, height as u32);
                writer.value("grid", SavedGrid { width, height, origin, cell });
            }
        }
        if let Some(crs) = self.layout().crs() {
            writer.scope("crs", |writer| crs.write(writer));
        }
    }

    pub fn read(reader: &Reader) -> Result<Self> {
        let crs = || Crs::read(&reader.scope("crs"));
        if reader.has("points") {
            Ok(Self::Points(reader.array("points")?, crs()?))
        } else if reader.has("grid") {
            let SavedGrid { width, height, origin, cell } = reader.value("grid")?;
            let (width, height) = (width as usize, height as usize);
            let grid = Grid { width, height, origin, cell, crs: crs()? };
            reader.require(grid.check().is_ok(), "grid")?;
            Ok(Self::Grid(grid))
        } else {
            Ok(Self::Unplaced)
        }
    }
}
