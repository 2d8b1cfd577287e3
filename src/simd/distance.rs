//! Distances between two rows.

use super::{Floats, Lanes};

#[inline(always)]
pub fn squared_length<L: Lanes>(lanes: L, row: &[f32]) -> f32 {
    let (whole, rest) = row.as_chunks();
    let rest = lanes.load_partial(rest);
    let mut sum = rest * rest;
    for values in whole {
        let values = lanes.load(values);
        sum = values.mul_add(values, sum);
    }
    sum.sum()
}

#[inline(always)]
pub fn squared_distance<L: Lanes>(lanes: L, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let difference = lanes.load_partial(a_rest) - lanes.load_partial(b_rest);
    let mut sum = difference * difference;
    for (a, b) in a.iter().zip(b) {
        let difference = lanes.load(a) - lanes.load(b);
        sum = difference.mul_add(difference, sum);
    }
    sum.sum()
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
    #[inline(always)]
    fn add<F: Floats>(sum: F, query: F, weight: Option<F>, low: F, high: F) -> F {
        let gap = query - query.max(low).min(high);
        match weight {
            Some(weight) => (weight * gap).mul_add(gap, sum),
            None => gap.mul_add(gap, sum),
        }
    }

    let ((query, last), (low, last_low), (high, last_high)) =
        (query.as_chunks(), low.as_chunks(), high.as_chunks());
    let (weights, last_weight) = match weights.map(<[f32]>::as_chunks) {
        Some((whole, rest)) => (Some(whole), Some(lanes.load_partial(rest))),
        None => (None, None),
    };
    let (last_low, last_high) = (lanes.load_partial(last_low), lanes.load_partial(last_high));
    let mut sum = add(lanes.splat(0.0), lanes.load_partial(last), last_weight, last_low, last_high);
    for (i, ((query, low), high)) in query.iter().zip(low).zip(high).enumerate() {
        let weight = if let Some(weights) = weights { Some(lanes.load(&weights[i])) } else { None };
        sum = add(sum, lanes.load(query), weight, lanes.load(low), lanes.load(high));
    }
    sum.sum()
}
