//! A synthetic planet, for running the examples without data. It is no model of the Earth.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use soil_pq::ndarray::Array2;
use soil_pq::soil::{Crs, Cube, Grid, Place, Raster};

const NAMES: [&str; 6] = ["clay", "sand", "silt", "carbon", "ph", "density"];

/// Six soil properties that follow from rock, rain, relief and latitude. The sea has no data.
pub fn soil(seed: u64) -> Cube {
    let mut rng = Rng::seed_from_u64(seed);
    let [height, rock, rain, relief] =
        [2.0, 5.0, 3.0, 9.0].map(|waves| Field::new(waves, &mut rng));
    let grid = Grid {
        width: 360,
        height: 135,
        origin: Place::new(-180.0, 75.0),
        cell: [1.0, 1.0],
        crs: Crs::WGS84,
    };
    let mut values = Array2::from_elem((grid.len(), NAMES.len()), f32::NAN);
    for (cell, mut row) in values.rows_mut().into_iter().enumerate() {
        let place = grid.place(cell);
        if height.at(place) < -0.1 {
            continue;
        }
        let [rock, rain, relief] = [&rock, &rain, &relief].map(|field| field.at(place));
        let cold = place.y.abs() / 40.0 - 0.8;
        let mut noise = || rng.random_range(-0.1..0.1);
        let fines = 0.6 * rock + 0.3 * rain - 0.4 * cold - 0.4 + noise();
        let parts =
            [fines, 0.3 * relief - 0.5 * rock + noise(), 0.4 * cold + noise()].map(f64::exp);
        let [clay, sand, silt] = parts.map(|part| 100.0 * part / parts.iter().sum::<f64>());
        let carbon = (2.6 + 0.5 * rain + 0.7 * cold - 0.2 * relief + noise()).exp();
        let ph = 6.4 - 2.2 * (0.5 * rain + 0.2 * cold - 0.2 * rock + noise()).tanh();
        let density = 1700.0 * (-0.06 * carbon.sqrt() + 0.001 * sand + 0.2 * noise()).exp();
        for (out, value) in row.iter_mut().zip([clay, sand, silt, carbon, ph, density]) {
            *out = ((value * 100.0).round() / 100.0) as f32;
        }
    }
    Cube::new(grid, NAMES, values).expect("a row a cell")
}

/// Five classes of [`soil`], on its grid: peaty, clayey, sandy, acid and other.
pub fn classes(seed: u64) -> Raster {
    let soil = soil(seed);
    let values = soil.values();
    let classes = values.rows().into_iter().map(|row| match [row[0], row[1], row[3], row[4]] {
        [clay, ..] if clay.is_nan() => f32::NAN,
        [_, _, (35.0..), _] => 1.0,
        [(40.0..), ..] => 2.0,
        [_, (55.0..), ..] => 3.0,
        [.., (..6.0)] => 4.0,
        _ => 5.0,
    });
    Raster::new(soil.grid().clone(), classes.collect()).expect("a class a cell")
}

/// A smooth random field on the globe, of mean 0 and deviation about 1: a sum of plane waves.
struct Field(Vec<Wave>);

struct Wave {
    direction: [f64; 3],
    phase: f64,
    height: f64,
}

impl Field {
    /// `frequency` is that of the longest waves, in radians of phase to the globe's radius.
    fn new(frequency: f64, rng: &mut Rng) -> Self {
        let wave = |number| {
            let shortness = 1.13f64.powi(number);
            let direction =
                [(); 3].map(|()| rng.random_range(-1.0..1.0) * frequency * shortness * 1.5);
            Wave { direction, phase: rng.random_range(0.0..TAU), height: 0.6 / shortness.powf(0.8) }
        };
        Self((0..24).map(wave).collect())
    }

    fn at(&self, place: Place) -> f64 {
        let (lon, lat) = (place.x.to_radians(), place.y.to_radians());
        let [x, y, z] = [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()];
        let value = |&Wave { direction: [a, b, c], phase, height }: &Wave| {
            height * (a * x + b * y + c * z + phase).sin()
        };
        self.0.iter().map(value).sum()
    }
}
