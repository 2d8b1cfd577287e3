//! Which rows have data, where they lie, and which is nearest to a place.

use std::ops::Range;

use rayon::prelude::*;

use crate::bits;
use crate::error::{Error, Result};
use crate::input::check_limit;
use crate::soil::{Area, Crs, Grid, Layout, Locations, Place};
use crate::store::{Reader, Slab, SlabMut, Writer, partition_point};

#[derive(Clone, Debug)]
pub struct Sites {
    locations: Locations,
    /// The survey's rows, with data or not.
    len: usize,
    /// One bit a row, set if it has data.
    present: Slab<u64>,
    /// Among points, those with data and a place, from south to north.
    by_y: Slab<u32>,
}

/// The nearest row so far and its distance in km, with the lower row winning a tie.
#[derive(Clone, Copy)]
struct Nearest<'a> {
    crs: &'a Crs,
    to: Place,
    row: usize,
    km: f64,
}

impl Nearest<'_> {
    /// Whether anything at the northing or latitude `y` could be as near.
    #[inline]
    fn reaches(&self, y: f64) -> bool {
        (y - self.to.y).abs() * self.crs.km_per_unit() <= self.km
    }

    fn offer(&mut self, row: usize, place: Place) {
        let km = self.crs.km(self.to, place);
        if (km, row) < (self.km, self.row) {
            (self.km, self.row) = (km, row);
        }
    }
}

impl Sites {
    pub fn new(
        layout: Layout<'_>,
        len: usize,
        with_data: impl Iterator<Item = u64>,
    ) -> Result<Self> {
        let mut present = SlabMut::<u64>::zeroed(len.div_ceil(64))?;
        for row in with_data {
            if row >= len as u64 {
                return Err(Error::Length { what: "rows", expected: len, found: row as usize + 1 });
            }
            present[row as usize / 64] |= 1 << (row % 64);
        }
        let mut by_y = Vec::new();
        if let Layout::Points(places, _) = layout {
            check_limit("points", len, u32::MAX as usize)?;
            let placed = bits::members(&present, 0..len).filter(|&row| places[row].is_finite());
            by_y.extend(placed.map(|row| row as u32));
            by_y.par_sort_by(|&a, &b| places[a as usize].y.total_cmp(&places[b as usize].y));
        }
        let (present, by_y) = (present.freeze()?, Slab::new(&by_y)?);
        Ok(Self { locations: Locations::new(layout)?, len, present, by_y })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn layout(&self) -> Layout<'_> {
        self.locations.layout()
    }

    /// The coordinate system, or an error that says `what` needs one.
    pub fn crs(&self, what: &str) -> Result<&Crs> {
        self.layout().crs().ok_or_else(|| Error::Unsuitable {
            reason: format!("{what} needs coordinates, and the rows have none"),
        })
    }

    /// Those of `rows` that have data.
    pub fn with_data(&self, rows: Range<usize>) -> Result<impl DoubleEndedIterator<Item = usize>> {
        Ok(bits::members(self.words(&rows)?, rows))
    }

    /// The words that say which of `rows` have data.
    pub fn words(&self, rows: &Range<usize>) -> Result<&[u64]> {
        self.present.get(rows.start / 64..rows.end.div_ceil(64))
    }

    /// The cells with data in and about `area`, if it covers at most `most` cells of a grid.
    pub fn few_about(&self, area: &Area, most: usize) -> Result<Option<Vec<u64>>> {
        let Some(grid) = self.layout().grid() else { return Ok(None) };
        let runs = grid.runs_under(area.bounds(&grid.crs));
        if runs.clone().try_fold(most, |room, run| room.checked_sub(run.len())).is_none() {
            return Ok(None);
        }
        let mut rows = Vec::new();
        for run in runs {
            rows.extend(self.with_data(run)?.map(|row| row as u64));
        }
        Ok(Some(rows))
    }

    /// The row with data that is nearest to `place`, and its distance in km.
    pub fn nearest(&self, place: Place) -> Result<(usize, f64)> {
        let crs = self.crs("a query by place")?;
        if !place.is_finite()
            || (crs.is_geographic() && (place.x.abs() > 360.0 || place.y.abs() > 90.0))
        {
            let Place { x, y } = place;
            let reason = format!("{x},{y} is not on the map; give longitude, then latitude");
            return Err(Error::setting("place", reason));
        }
        let mut nearest = Nearest { crs, to: place, row: usize::MAX, km: f64::INFINITY };
        match self.layout() {
            Layout::Grid(grid) => self.search_lines(grid, &mut nearest)?,
            Layout::Points(places, _) => self.search_points(places, &mut nearest)?,
            Layout::Unplaced => {}
        }
        if nearest.row == usize::MAX {
            return Err(Error::Unsuitable { reason: "no row with data has coordinates".into() });
        }
        Ok((nearest.row, nearest.km))
    }

    fn has_data(&self, row: usize) -> Result<bool> {
        Ok(self.present.at(row / 64)? >> (row % 64) & 1 == 1)
    }

    /// Looks at points ever further north and south by turns, until they are out of reach.
    fn search_points(&self, places: &[Place], nearest: &mut Nearest<'_>) -> Result<()> {
        let point = |rank: usize| {
            let row = self.by_y.at(rank)? as usize;
            Ok((row, *places.get(row).ok_or_else(|| Error::damaged("a point has no place"))?))
        };
        let middle = partition_point(self.by_y.len(), |rank| Ok(point(rank)?.1.y < nearest.to.y))?;
        let (mut south, mut north) = (0..middle, middle..self.by_y.len());
        while !(south.is_empty() && north.is_empty()) {
            for (rank, side) in [(south.next_back(), &mut south), (north.next(), &mut north)] {
                match rank.map(point).transpose()? {
                    Some((row, place)) if nearest.reaches(place.y) => nearest.offer(row, place),
                    _ => *side = 0..0,
                }
            }
        }
        Ok(())
    }

    /// Looks at lines ever further north and south, until they are out of reach.
    fn search_lines(&self, grid: &Grid, nearest: &mut Nearest<'_>) -> Result<()> {
        let place = nearest.to;
        if let Some(cell) = grid.cell_at(place)
            && self.has_data(cell)?
        {
            nearest.offer(cell, grid.place(cell));
            return Ok(());
        }
        let east = grid.crs.east_of(grid.origin.x, place.x) / grid.cell[0];
        let column = (east.round() as usize).min(grid.width);
        let middle = (((grid.origin.y - place.y) / grid.cell[1]).round() as usize).min(grid.height);
        let halves: [&mut dyn Iterator<Item = usize>; 2] =
            [&mut (0..middle).rev(), &mut (middle..grid.height)];
        for lines in halves {
            for start in lines.map(|line| line * grid.width) {
                if !nearest.reaches(grid.place(start).y) {
                    break;
                }
                // The nearest is next to the place's meridian, or else across the grid's seam.
                for side in [start..start + column, start + column..start + grid.width] {
                    let mut cells = self.with_data(side)?;
                    for cell in [cells.next(), cells.next_back()].into_iter().flatten() {
                        nearest.offer(cell, grid.place(cell));
                    }
                }
            }
        }
        Ok(())
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) -> Result<()> {
        writer.value("rows", self.len as u64);
        writer.array("present", self.present.all()?);
        writer.array("by_y", self.by_y.all()?);
        self.locations.write(writer);
        Ok(())
    }

    pub fn read(reader: &Reader) -> Result<Self> {
        let (locations, present) = (Locations::read(reader)?, reader.slab("present")?);
        let len = reader.value::<u64>("rows")? as usize;
        let placed = locations.layout().fits(len);
        reader.require(len > 0 && placed && present.len() == len.div_ceil(64), "rows")?;
        Ok(Self { locations, len, present, by_y: reader.slab("by_y")? })
    }
}
