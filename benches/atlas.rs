//! Times the stack reader and the atlas, and prints `operation,microseconds`.
//!
//! ```sh
//! cargo bench --all-features --bench atlas -- [FOLDER | ROWS]
//! ```
//!
//! The input is a folder of GeoTIFF layers, or that many cells of 12 synthetic layers.

mod timing;

use std::error::Error;
use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use rand::{RngExt, SeedableRng};
use soil_pq::io::{GeoTiffWriter, Stack};
use soil_pq::soil::{Area, Atlas, Crs, Grid, Place, Query, Raster, Survey};
use timing::{each, often, once, report, timed};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let input =
        std::env::args().skip(1).find(|arg| !arg.starts_with("--")).unwrap_or("1000".into());
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    println!("operation,microseconds");
    let layers = match input.parse() {
        Ok(cells) => write_synthetic(cells, scratch.path())?,
        Err(_) => input.into(),
    };
    let open = || Stack::builder().open([&layers]);
    often("load the stack", || open()?.load())?;
    often("stream the stack", || open()?.read(&mut |_| Ok(())))?;
    once("load it coarsened by 4", || Stack::builder().coarsen(4).open([&layers])?.load())?;

    let (stack, path) = (open()?, scratch.path().join("atlas.spq"));
    once("build to a file", || Atlas::builder().build_to_file(&stack, &path))?;
    let atlas = once("build in memory", || Atlas::builder().build(&stack))?;
    once("save", || atlas.save(&path))?;
    often("load", || Atlas::load(&path))?;
    time_queries("", &atlas)?;
    let (row, layer) = (atlas.rows()?.next().unwrap_or(0), scratch.path().join("surface.tif"));
    let surface = atlas.surface(Query::Row(row))?;
    once("write a layer", || surface.write_geotiff(&layer))?;
    once("read a layer", || Raster::read_geotiff(&layer))?;
    drop(atlas);
    // SAFETY: nothing else knows of the file.
    #[allow(unsafe_code)]
    let mapped = often("map", || unsafe { Atlas::mmap(&path) })?;
    time_queries("mapped: ", &mapped)
}

fn time_queries(prefix: &str, atlas: &Atlas) -> Result {
    let rows: Vec<u64> = atlas.rows()?.step_by(atlas.len().div_ceil(200)).collect();
    let grid = atlas.layout().grid().ok_or("no grid")?;
    let place = |query: usize| Query::Place(grid.place(rows[query] as usize));
    let samples = rows.iter().map(|&row| atlas.values(row)).collect::<soil_pq::Result<Vec<_>>>()?;

    // 500 and 250 km on a global grid, and in proportion on a smaller one.
    let km = grid.crs.km(grid.origin, Place::new(grid.origin.x, grid.origin.y - grid.cell[1]))
        * grid.height as f64;
    let beyond = (km / 30.0).min(500.0);
    let Place { x, y } = grid.place(rows[rows.len() / 2] as usize);
    let [dx, dy] = [grid.cell[0] * grid.width as f64, grid.cell[1] * grid.height as f64];
    let square = |share: f64| {
        Area::rectangle(x - dx * share, y - dy * share, x + dx * share, y + dy * share)
    };
    let (small, large) = (square(0.005)?, square(0.1)?);

    let corner = |at: f64| Place::new(x + 0.1 * dx * at.cos(), y + 0.1 * dy * at.sin());
    let ring = Vec::from_iter((0..1000).map(|step| corner(f64::from(step) * TAU / 1000.0)));
    let polygon = Area::polygon(&[ring])?;

    let plain = atlas.analogs(10);
    let distant = plain.beyond(beyond).spacing(beyond / 2.0);
    for (name, search) in [
        ("10 analogs", plain),
        ("10 exact", plain.exact()),
        ("10 distant and spaced", distant),
        ("10 distant and spaced exact", distant.exact()),
        ("10 in a small box", plain.within(&small)),
        ("10 in a large box", plain.within(&large)),
        ("10 in a polygon of 1000 corners", plain.within(&polygon)),
        ("10 spaced in a large box", plain.within(&large).spacing(beyond / 2.0)),
    ] {
        warm(format!("{prefix}{name}"), rows.len(), |query| search.run(place(query)))?;
    }
    warm(format!("{prefix}300 distant and spaced"), 10, |query| {
        atlas.analogs(300).beyond(beyond).spacing(beyond / 2.0).run(place(query * rows.len() / 10))
    })?;
    warm(format!("{prefix}10 like 3 properties"), rows.len(), |query| {
        let named = atlas.names().iter().map(String::as_str).zip(samples[query].iter().copied());
        plain.run(Query::Sample(&named.take(3).collect::<Vec<_>>()))
    })?;
    warm(format!("{prefix}nearest row to any place"), 200, |query| {
        atlas.nearest_row(grid.place(query * 7919 * (grid.len() / 200 + 1) % grid.len()))
    })?;
    warm(format!("{prefix}surface"), 20, |query| atlas.surface(place(query)))?;
    let surfaces = (0..9).map(|query| timed(|| atlas.surface(place(query)).map(drop)));
    let seconds = surfaces.map(|timed| Ok(timed?.0)).collect::<Result<Vec<_>>>()?;
    report(format!("{prefix}quickest surface"), seconds.into_iter().fold(f64::MAX, f64::min));
    often(format!("{prefix}distances"), || atlas.distances(place(0)))?;
    Ok(often(format!("{prefix}read as a survey"), || atlas.read(&mut |_| Ok(())))?)
}

/// As [`each`], after as many calls that are not timed.
fn warm<T>(
    operation: String,
    calls: usize,
    mut call: impl FnMut(usize) -> soil_pq::Result<T>,
) -> Result {
    (0..calls).try_for_each(|number| call(number).map(drop))?;
    Ok(each(operation, calls, call)?)
}

/// Writes 12 layers that mix four smooth fields and some noise, on a grid round the globe.
fn write_synthetic(cells: usize, folder: &Path) -> Result<PathBuf> {
    let height = (cells / 3).isqrt().max(1);
    let (width, origin) = (cells / height, Place::new(-180.0, 60.0));
    let cell = [360.0 / width as f64, 120.0 / height as f64];
    let grid = Grid { width, height, origin, cell, crs: Crs::WGS84 };
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let mixes: [[f64; 4]; 12] = rng.random();
    let mut values = Vec::new();
    for Place { x, y } in (0..grid.len()).map(|cell| grid.place(cell)) {
        let fields = [(7.0, 3.0), (-11.0, 17.0), (29.0, -5.0), (2.0, 41.0)]
            .map(|(a, b)| (a * x + b * y).to_radians().sin());
        values.extend(mixes.map(|mix| {
            let level: f64 =
                mix.iter().zip(fields).map(|(share, field)| (share - 0.5) * field).sum();
            (200.0 * (level + rng.random_range(-0.03..0.03)).exp()) as i16
        }));
    }
    let (path, writer) = (
        folder.join("layers.tif"),
        GeoTiffWriter::builder().bands((1..=12).map(|band| format!("layer{band}"))),
    );
    once("write the layers", || writer.write(&path, &grid, |push| push(&values)))?;
    Ok(path)
}
