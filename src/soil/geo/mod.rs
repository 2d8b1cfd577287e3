//! Places, grids and the distances between them.

/// A point: longitude and latitude in degrees, or easting and northing in a projected system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Longitude or easting.
    pub x: f64,
    /// Latitude or northing.
    pub y: f64,
}

/// The coordinate system of a set of places.
#[derive(Clone, Debug, PartialEq)]
pub struct Crs {
    /// The EPSG code, if there is one.
    pub epsg: Option<u32>,
    /// Metres in one unit of a projected system; `None` for degrees.
    pub metres_per_unit: Option<f64>,
}

/// A north-up raster grid, whose cells are numbered row by row from the north-west.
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
