//! The atlas, judged against brute force.

mod building;
mod files;
mod novelty;
mod places;
#[cfg(feature = "geotiff")]
mod real;
mod searching;

use std::sync::LazyLock;

use quickcheck::{Gen, QuickCheck, Testable};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use soil_pq::ndarray::Array2;
use soil_pq::soil::{Analogs, Atlas, Crs, Cube, Grid, Place, Table};

fn check(property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 11)).tests(100).quickcheck(property);
}

const NAMES: [&str; 3] = ["clay", "carbon", "ph"];

/// A synthetic globe of 2° cells, with an ocean, scattered gaps and soil that changes smoothly.
fn globe() -> Cube {
    let origin = Place::new(-180.0, 90.0);
    let grid = Grid { width: 180, height: 90, origin, cell: [2.0; 2], crs: Crs::WGS84 };
    let mut rng = Rng::seed_from_u64(3);
    let mut values = Array2::from_elem((grid.len(), 3), f32::NAN);
    for (cell, mut row) in values.rows_mut().into_iter().enumerate() {
        let Place { x, y } = grid.place(cell);
        if (-60.0..-10.0).contains(&x) || rng.random_bool(0.1) {
            continue;
        }
        let mut wave =
            |a: f64, b: f64| (a * x + b * y).to_radians().sin() + rng.random_range(-0.1..0.1);
        row[0] = (30.0 + 25.0 * wave(3.0, 1.0)).round() as f32;
        row[1] = (2.0 * wave(-2.0, 5.0)).exp() as f32;
        row[2] = ((65.0 + 15.0 * wave(1.0, -4.0)).round() / 10.0) as f32;
    }
    Cube::new(grid, NAMES, values).unwrap()
}

static GLOBE: LazyLock<Atlas> = LazyLock::new(|| Atlas::builder().build(&globe()).unwrap());

/// Synthetic samples within a degree of 0,0, of which row 1 lacks a value and row 2 a place.
fn samples(rows: usize) -> Table {
    let mut rng = Rng::seed_from_u64(5);
    let mut values =
        Array2::from_shape_fn((rows, 3), |_| rng.random_range(100..900) as f32 / 100.0);
    let mut degrees = || rng.random_range(-1.0..1.0);
    let mut places: Vec<_> = (0..rows).map(|_| Place::new(degrees(), degrees())).collect();
    (values[[1, 0]], places[2].x) = (f32::NAN, f64::NAN);
    Table::new(NAMES, values).unwrap().with_places(places, Crs::WGS84).unwrap()
}

fn rows(found: &Analogs) -> Vec<u64> {
    found.hits.iter().map(|hit| hit.row).collect()
}

fn message<T: std::fmt::Debug>(result: soil_pq::Result<T>) -> String {
    result.unwrap_err().to_string()
}
