//! Synthetic rows of any number, made as they are read.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use soil_pq::ndarray::Array2;
use soil_pq::{Chunk, Result, Source};

pub const COLUMNS: usize = 48;
const PIECE: usize = COLUMNS / 3;
const POOL: usize = 100_000;
const CHUNK: usize = 16_384;

/// Each row is three pieces drawn from a pool, whose 16 columns hold 4 factors and a little noise.
pub struct Stitched {
    pool: Array2<f32>,
    pub rows: usize,
}

impl Stitched {
    pub fn new(rows: usize) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut normal =
            |shape| Array2::from_shape_simple_fn(shape, || rng.sample::<f32, _>(StandardNormal));
        Self {
            pool: normal((POOL, 4)).dot(&normal((4, PIECE))) + normal((POOL, PIECE)) * 0.1,
            rows,
        }
    }

    /// `rows` rows, which depend on `seed`.
    pub fn draw(&self, seed: u64, rows: usize) -> Array2<f32> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (pieces, _) = self.pool.as_slice().expect("a standard layout").as_chunks::<PIECE>();
        let drawn: Vec<_> = (0..3 * rows).map(|_| pieces[rng.random_range(0..POOL)]).collect();
        Array2::from_shape_vec((rows, COLUMNS), drawn.into_flattened()).expect("three pieces a row")
    }
}

impl Source for Stitched {
    fn read(&self, visit: &mut dyn FnMut(Chunk<'_>) -> Result<()>) -> Result<()> {
        (0..self.rows).step_by(CHUNK).try_for_each(|first| {
            visit(Chunk {
                rows: self.draw(first as u64, CHUNK.min(self.rows - first)).view(),
                ids: None,
            })
        })
    }
}
