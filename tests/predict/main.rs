//! Prediction from analogs, on synthetic surveys and on published ones.
#![cfg(feature = "predict")]

mod balance;
mod rasters;
#[cfg(all(feature = "csv", feature = "geotiff"))]
mod real;
mod tables;

use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use soil_pq::ndarray::Array2;
use soil_pq::soil::predict::{ClassScores, Predictor, PredictorBuilder, Scores};
use soil_pq::soil::{Preset, Recipe};

/// Values from 0 to 1.
fn uniform(seed: u64, rows: usize, columns: usize) -> Array2<f32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.random())
}

/// The unweighted vote of the exact ten nearest.
fn plain<'a>(preset: Preset) -> PredictorBuilder<'a> {
    let builder = Predictor::builder().recipe(Recipe::builder().preset(preset)).windows([]);
    builder.k(10).power(0).learn_weights(false).blank_novel(false).exact()
}

#[track_caller]
fn class_scores(scores: &Scores) -> &ClassScores {
    let Scores::Classes(scores) = scores else { panic!("these are scores of values") };
    scores
}
