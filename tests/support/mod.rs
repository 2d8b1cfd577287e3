//! Synthetic rows, and the naive search that judges the index.

#![allow(dead_code, reason = "each test binary uses its own part")]

use quickcheck::{Gen, QuickCheck, Testable};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use soil_pq::Hit;
use soil_pq::ndarray::{Array2, ArrayView2, Axis, s};

/// Checks a property on the same `cases` every time.
pub fn check(cases: u64, property: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(40, 7)).tests(cases).quickcheck(property);
}

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Rows that, like soil, have correlated columns and clumps of very different density.
pub fn clumps(seed: u64, rows: usize, columns: usize) -> Array2<f32> {
    let mut rng = rng(seed);
    let mut normal =
        |shape| Array2::from_shape_simple_fn(shape, || rng.sample::<f32, _>(StandardNormal));
    let (centres, mixing) = (normal((12, 6)), normal((6, columns)));
    let mut hidden = normal((rows, 6));
    for (i, mut row) in hidden.outer_iter_mut().enumerate() {
        row *= 0.05 * (1 + i % 12) as f32;
        row += &centres.row(i % 12);
    }
    hidden.dot(&mixing) + normal((rows, columns)) * 0.02
}

/// [`clumps`], and queries like them.
pub fn with_queries(
    seed: u64,
    rows: usize,
    columns: usize,
    queries: usize,
) -> (Array2<f32>, Array2<f32>) {
    let all = clumps(seed, rows + queries, columns);
    (all.slice(s![..rows, ..]).to_owned(), all.slice(s![rows.., ..]).to_owned())
}

/// Small whole numbers, whose squared distances are exact and often tie.
pub fn whole_numbers(seed: u64, rows: usize, columns: usize) -> Array2<f32> {
    let mut rng = rng(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.random_range(-6..=6) as f32)
}

/// `rows` drawn from `kinds`, the first far more often than the last, as in a map made from polygons.
pub fn copies(seed: u64, rows: usize, kinds: &Array2<f32>) -> Array2<f32> {
    let mut rng = rng(seed);
    let kind = |_| (rng.random::<f32>().powi(4) * kinds.nrows() as f32) as usize;
    kinds.select(Axis(0), &Vec::from_iter((0..rows).map(kind)))
}

/// Every row, nearest first and ties by id.
pub fn ranked<'a>(
    rows: impl IntoIterator<Item = (u64, &'a [f32])>,
    query: &[f32],
    weights: Option<&[f32]>,
) -> Vec<Hit> {
    let hit = |(id, row): (u64, &[f32])| {
        let weighed = (0..query.len()).map(|j| (j, weights.map_or(1.0, |weights| weights[j])));
        let terms = weighed.filter(|&(_, weight)| weight > 0.0);
        let sum: f64 =
            terms.map(|(j, weight)| f64::from(weight) * f64::from(row[j] - query[j]).powi(2)).sum();
        Hit { id, distance: (sum as f32).sqrt() }
    };
    let mut hits: Vec<Hit> = rows.into_iter().map(hit).collect();
    hits.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id)));
    hits
}

pub fn numbered(rows: &Array2<f32>) -> impl Iterator<Item = (u64, &[f32])> {
    (0..).zip(slices(rows))
}

pub fn slices(rows: &Array2<f32>) -> impl Iterator<Item = &[f32]> {
    rows.as_slice().unwrap().chunks(rows.ncols())
}

pub fn brute_force(rows: &Array2<f32>, query: &[f32], k: usize) -> Vec<Hit> {
    ranked(numbered(rows), query, None).into_iter().take(k).collect()
}

/// The share of `found` that is no farther than the same number of `truth`.
pub fn recall(found: &[Vec<Hit>], truth: &[Vec<Hit>]) -> f64 {
    let good = |(found, truth): (&Vec<Hit>, &Vec<Hit>)| {
        let last = truth[found.len() - 1].distance * 1.00005;
        found.iter().filter(|hit| hit.distance <= last).count() as f64 / found.len() as f64
    };
    found.iter().zip(truth).map(good).sum::<f64>() / found.len() as f64
}

/// Asserts that the distances agree to within rounding, rank by rank.
#[track_caller]
pub fn assert_close(found: &[Hit], expected: &[Hit], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        assert!(
            (a.distance - b.distance).abs() <= tolerance * (1.0 + b.distance),
            "{a:?} is not {b:?}"
        );
    }
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: soil_pq::Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// Rows in chunks of a given size, with ids or without.
pub struct Chunked<'a>(pub ArrayView2<'a, f32>, pub Option<&'a [u64]>, pub usize);

impl soil_pq::Source for Chunked<'_> {
    fn read(
        &self,
        visit: &mut dyn FnMut(soil_pq::Chunk<'_>) -> soil_pq::Result<()>,
    ) -> soil_pq::Result<()> {
        let Self(rows, ids, size) = *self;
        (0..rows.nrows()).step_by(size).try_for_each(|first| {
            let range = first..rows.nrows().min(first + size);
            visit(soil_pq::Chunk {
                rows: rows.slice(s![range.clone(), ..]),
                ids: ids.map(|ids| &ids[range]),
            })
        })
    }
}

#[allow(unsafe_code)]
pub fn mmap(path: impl AsRef<std::path::Path>) -> soil_pq::Result<soil_pq::Index> {
    // SAFETY: no test changes a file in place while it is mapped.
    unsafe { soil_pq::Index::mmap(path) }
}
