//! Helpers for unit tests.

use quickcheck::{Gen, QuickCheck, Testable};
use rand::RngExt;

/// Checks a property on the same cases every time.
pub fn check(property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 7)).tests(100).quickcheck(property);
}

/// Small whole numbers, whose sums are exact in any order and often tie.
pub fn whole_numbers(seed: u64, len: usize) -> Vec<f32> {
    let mut rng = crate::cluster::rng(seed, 0);
    (0..len).map(|_| rng.random_range(-4..=4) as f32).collect()
}

pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
