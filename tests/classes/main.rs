//! Soil classes, the sweep over their settings, and regions.

#[cfg(feature = "geotiff")]
mod real;
mod regions;
mod sweep;
mod taxonomy;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use soil_pq::ndarray::Array2;
use soil_pq::soil::{Crs, Grid, Place};

fn random(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

fn names(columns: usize) -> Vec<String> {
    (0..columns).map(|column| format!("x{column}")).collect()
}

/// Synthetic positive rows whose columns rise and fall together.
fn correlated(rows: usize, columns: usize) -> Array2<f32> {
    let mut random = random(1);
    let mut values = Array2::from_shape_fn((rows, columns), |_| random.random_range(0.0..3.0));
    for mut row in values.rows_mut() {
        row += random.random_range(5.0..25.0_f32);
    }
    values
}

/// The globe in square cells.
fn globe(width: usize) -> Grid {
    let (origin, cell) = (Place::new(-180.0, 90.0), [360.0 / width as f64; 2]);
    Grid { width, height: width / 2, origin, cell, crs: Crs::WGS84 }
}

/// The Jensen-Shannon divergence in bits between two lists of weights, from their entropies.
fn divergence(p: &[f64], q: &[f64]) -> f64 {
    let shares = |x: &[f64]| Vec::from_iter(x.iter().map(|part| part / x.iter().sum::<f64>()));
    let entropy = |x: &[f64]| x.iter().filter(|&&x| x > 0.0).map(|x| -x * x.log2()).sum::<f64>();
    let (p, q) = (shares(p), shares(q));
    let mean = Vec::from_iter(p.iter().zip(&q).map(|(p, q)| p.midpoint(*q)));
    entropy(&mean) - entropy(&p).midpoint(entropy(&q))
}
