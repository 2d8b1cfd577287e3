//! Seeded randomness.

use rand::SeedableRng;
use rand_xoshiro::SplitMix64;

pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator for one `stream` of a seed. Each parallel task takes its own stream, so that
/// scheduling cannot change what is drawn.
pub fn rng(seed: u64, stream: u64) -> Rng {
    let mixed = rand::Rng::next_u64(&mut SplitMix64::seed_from_u64(seed));
    Rng::seed_from_u64(mixed ^ stream)
}

/// Up to `amount` distinct numbers under `len`, in random order.
pub fn sample(rng: &mut Rng, len: usize, amount: usize) -> Vec<usize> {
    rand::seq::index::sample(rng, len, amount.min(len)).into_vec()
}
