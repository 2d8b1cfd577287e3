//! Distances between two rows.

use super::{FLOATS, Floats, Kernel, Lanes};

/// [`squared_distance`] for code that is not itself a kernel.
pub fn plain_squared_distance(a: &[f32], b: &[f32]) -> f32 {
    struct Distance<'a>(&'a [f32], &'a [f32]);
    impl Kernel for Distance<'_> {
        type Output = f32;

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> f32 {
            squared_distance(lanes, self.0, self.1)
        }
    }
    super::run(Distance(a, b))
}

#[inline(always)]
pub fn squared_length<L: Lanes>(lanes: L, row: &[f32]) -> f32 {
    let rest = rest(lanes, row);
    let mut sum = rest * rest;
    for values in row.as_chunks().0 {
        let values = lanes.load(values);
        sum = values.mul_add(values, sum);
    }
    sum.sum()
}

#[inline(always)]
pub fn squared_distance<L: Lanes>(lanes: L, a: &[f32], b: &[f32]) -> f32 {
    squares(lanes, a, b).sum()
}

/// The squared distances, perhaps weighted, from `query` to up to sixteen `rows`, then infinities.
#[inline(always)]
pub fn squared_distances<L: Lanes>(
    lanes: L,
    query: &[f32],
    weights: Option<&[f32]>,
    rows: &[f32],
) -> L::Floats {
    let mut all = [lanes.splat(f32::INFINITY); FLOATS];
    let pairs = all.iter_mut().zip(rows.chunks_exact(query.len()));
    match weights {
        Some(_) => {
            for (terms, row) in pairs {
                *terms = gap_squares(lanes, query, weights, row, row);
            }
        }
        // Rows of under a vector get a loop of their own, in which the query stays in a register.
        None if query.len() < FLOATS => {
            for (terms, row) in pairs {
                *terms = squares(lanes, query, row);
            }
        }
        None => {
            for (terms, row) in pairs {
                *terms = squares(lanes, query, row);
            }
        }
    }
    lanes.sums(all)
}

#[inline(always)]
fn squares<L: Lanes>(lanes: L, a: &[f32], b: &[f32]) -> L::Floats {
    let b = &b[..a.len()];
    let difference = rest(lanes, a) - rest(lanes, b);
    let mut sum = difference * difference;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let difference = lanes.load(a) - lanes.load(b);
        sum = difference.mul_add(difference, sum);
    }
    sum
}

/// The squared distance, perhaps weighted, from `query` to the nearest point of the box from `low` to
/// `high`. It rounds as a row's distance does, so a box is never farther than a row inside it.
#[inline(always)]
pub fn squared_gap<L: Lanes>(
    lanes: L,
    query: &[f32],
    weights: Option<&[f32]>,
    low: &[f32],
    high: &[f32],
) -> f32 {
    gap_squares(lanes, query, weights, low, high).sum()
}

#[inline(always)]
fn gap_squares<L: Lanes>(
    lanes: L,
    query: &[f32],
    weights: Option<&[f32]>,
    low: &[f32],
    high: &[f32],
) -> L::Floats {
    let (low, high) = (&low[..query.len()], &high[..query.len()]);
    let gap = gap(rest(lanes, query), rest(lanes, low), rest(lanes, high));
    let mut sum = match weights {
        Some(weights) => rest(lanes, &weights[..query.len()]) * gap * gap,
        None => gap * gap,
    };
    let bounds = low.as_chunks().0.iter().zip(high.as_chunks().0);
    for (i, (query, (low, high))) in query.as_chunks().0.iter().zip(bounds).enumerate() {
        let gap = self::gap(lanes.load(query), lanes.load(low), lanes.load(high));
        sum = match weights {
            Some(weights) => (lanes.load(&weights.as_chunks().0[i]) * gap).mul_add(gap, sum),
            None => gap.mul_add(gap, sum),
        };
    }
    sum
}

#[inline(always)]
fn gap<F: Floats>(value: F, low: F, high: F) -> F {
    value - value.max(low).min(high)
}

/// The values after the last whole vector of `row`, in some lanes, and zeros in the others.
///
/// It reads backwards from the end if it can. A masked load forwards would wait for the next cache
/// line, even with every lane there masked off.
#[inline(always)]
fn rest<L: Lanes>(lanes: L, row: &[f32]) -> L::Floats {
    let Some(last) = row.last_chunk() else { return lanes.load_partial(row) };
    let seen = lanes.lane_numbers().less(lanes.splat((FLOATS - row.len() % FLOATS) as f32));
    Floats::select(seen, lanes.splat(0.0), lanes.load(last))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Backend;
    use crate::testing::{check, whole_numbers};

    #[derive(Clone, Copy)]
    struct Distances<'a>(&'a [f32], Option<&'a [f32]>, &'a [f32]);

    impl Kernel for Distances<'_> {
        type Output = [f32; FLOATS];

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> Self::Output {
            squared_distances(lanes, self.0, self.1, self.2).to_array()
        }
    }

    #[test]
    fn distances_to_several_rows_are_those_of_a_plain_loop() {
        fn property(seed: u64, columns: u8, rows: u8, weighted: bool) {
            let (columns, count) =
                (usize::from(columns % 50) + 1, usize::from(rows) % (FLOATS + 1));
            let (query, rows) =
                (whole_numbers(seed, columns), whole_numbers(!seed, count * columns));
            let weights: Vec<f32> =
                (0..columns).map(|j| if weighted { (j % 3) as f32 } else { 1.0 }).collect();
            let mut expected = [f32::INFINITY; FLOATS];
            for (sum, row) in expected.iter_mut().zip(rows.chunks(columns)) {
                *sum = (0..columns).map(|j| weights[j] * (query[j] - row[j]).powi(2)).sum();
            }
            let kernel = Distances(&query, weighted.then_some(&weights), &rows);
            for backend in Backend::supported() {
                assert_eq!(backend.run(kernel), expected);
            }
        }
        check(property as fn(_, _, _, _));
    }
}
