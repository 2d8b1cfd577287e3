//! Choosing the grid that layers share, and checking that they can be laid on it.

use std::ops::Range;

use super::image::Image;
use crate::error::{Error, Result};
use crate::soil::{Crs, Grid, Place};

/// Cell edges closer than this share of a cell are one edge. Files round their cell sizes, so two
/// grids that are meant to be the same drift apart.
pub const SLACK: f64 = 0.01;

/// The cells of the coarsest image whose centres lie in all, taken `coarsen` to a side.
pub fn common_grid(images: &[&Image], coarsen: usize, notes: &mut Vec<String>) -> Result<Grid> {
    let rank = |image: &&&Image| {
        let crs = &image.grid().crs;
        (crs.epsg.is_none(), crs.definition.is_none(), image.georeference.unit_assumed)
    };
    let reference = images.iter().min_by_key(rank).ok_or(Error::NoRows)?;
    let (name, crs) = (reference.stem(), reference.grid().crs.clone());
    check_systems(images, reference.grid(), &name, notes)?;
    if reference.georeference.unit_assumed {
        let unit = if crs.is_geographic() { "degrees" } else { "metres" };
        notes.push(format!("{name} does not state the unit of its coordinates; taking {unit}"));
    }

    let size = |image: &&&Image| image.grid().cell[0] * image.grid().cell[1];
    let coarsest =
        images.iter().rev().max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(reference);
    let base = Grid { crs, ..coarsest.grid().clone() };
    let (mut columns, mut lines) = (0..base.width, 0..base.height);
    for image in images {
        (columns, lines) = overlap(&base, columns, lines, image)?;
    }
    if images.iter().any(|image| image.grid().len() != columns.len() * lines.len()) {
        let (width, height, coarsest) = (columns.len(), lines.len(), coarsest.stem());
        notes.push(format!("the layers' grids differ; using the {width} x {height} cells of {coarsest} that all cover"));
    }
    let [dx, dy] = base.cell;
    Ok(Grid {
        width: columns.len().div_ceil(coarsen),
        height: lines.len().div_ceil(coarsen),
        origin: Place::new(
            base.origin.x + columns.start as f64 * dx,
            base.origin.y - lines.start as f64 * dy,
        ),
        cell: base.cell.map(|side| side * coarsen as f64),
        crs: base.crs,
    })
}

/// Fails unless each image is in the system of `grid` and covers some of it.
pub fn check_onto(images: &[&Image], grid: &Grid, notes: &mut Vec<String>) -> Result<()> {
    grid.check()?;
    check_systems(images, grid, "the grid", notes)?;
    let covers = |image: &&Image| overlap(grid, 0..grid.width, 0..grid.height, image).map(drop);
    images.iter().try_for_each(covers)
}

/// Those of `columns` and `lines` whose centres lie in `image`.
fn overlap(
    grid: &Grid,
    columns: Range<usize>,
    lines: Range<usize>,
    image: &Image,
) -> Result<(Range<usize>, Range<usize>)> {
    let own = image.grid();
    let inside = |cells: f64, count: usize| (0.0..count as f64).contains(&cells);
    let columns = span(columns, |column| {
        inside(grid.crs.east_of(own.origin.x, grid.place(column).x) / own.cell[0], own.width)
    });
    let lines = span(lines, |line| {
        inside((own.origin.y - grid.place(line * grid.width).y) / own.cell[1], own.height)
    });
    columns.zip(lines).ok_or_else(|| Error::Alignment {
        layer: image.stem(),
        reason: "has no area in common with the others; leave it out, \
                 or join the tiles of one layer with `gdalwarp TILES... OUT.tif`"
            .into(),
    })
}

/// From the first to the last of `range` that is `inside`.
fn span(range: Range<usize>, inside: impl Fn(usize) -> bool) -> Option<Range<usize>> {
    Some(range.clone().find(|&at| inside(at))?..range.rev().find(|&at| inside(at))? + 1)
}

/// Fails unless each image has the system of `reference`, or lacks a code and has its cells.
fn check_systems(
    images: &[&Image],
    reference: &Grid,
    name: &str,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (theirs, mut uncoded) = (&reference.crs, Vec::new());
    for image in images {
        let own = &image.grid().crs;
        let both_coded = own.epsg.is_some() && theirs.epsg.is_some();
        if own == theirs || (both_coded && own.epsg == theirs.epsg) {
            continue;
        }
        let unstated = |crs: &Crs| crs.epsg.is_none() && crs.definition.is_none();
        let one_kind = own.is_geographic() == theirs.is_geographic() || unstated(own);
        if !both_coded && one_kind && coincide(image.grid(), reference) {
            uncoded.push(image.stem());
            continue;
        }
        let target = theirs.epsg.map_or("SYSTEM".into(), |code| format!("EPSG:{code}"));
        let mut reason = format!(
            "is in {}, and {name} in {}; reproject it with `gdalwarp -t_srs {target} IN OUT.tif`",
            title(own),
            title(theirs),
        );
        if !both_coded {
            reason += ", or if the systems are the same say so with `gdal_translate -a_srs`";
        }
        return Err(Error::Alignment { layer: image.stem(), reason });
    }
    if !uncoded.is_empty() {
        let (layers, system) = (uncoded.join(", "), title(theirs));
        notes.push(format!("{layers}: no EPSG code to compare, but the cells coincide with those of {name}, in {system}"));
    }
    Ok(())
}

fn title(crs: &Crs) -> String {
    crs.epsg.map_or("a system with no EPSG code".into(), |code| format!("EPSG:{code}"))
}

/// Whether every cell edge of the coarser grid is one of the finer grid's.
fn coincide(a: &Grid, b: &Grid) -> bool {
    let (coarse, fine) = if a.cell[0] > b.cell[0] { (a, b) } else { (b, a) };
    let offsets = [coarse.origin.x - fine.origin.x, coarse.origin.y - fine.origin.y];
    (0..2).all(|axis| {
        let excess = |length: f64| {
            let cells = length / fine.cell[axis];
            (cells - cells.round()).abs()
        };
        let count = [coarse.width, coarse.height][axis] as f64;
        excess(offsets[axis]) + count * excess(coarse.cell[axis]) < SLACK
    })
}
