//! Recipes against a naive implementation, and their handling of awkward surveys.

mod cleaning;
mod naive;
mod queries;

use soil_pq::ndarray::Array2;
use soil_pq::soil::Table;

const NAN: f32 = f32::NAN;

fn table<const N: usize>(names: [&str; N], rows: &[[f32; N]]) -> Table {
    Table::new(names, Array2::from(rows.to_vec())).unwrap()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    let close = |(a, b): (&f32, &f32)| (a - b).abs() <= 2e-5 * b.abs().max(1.0);
    let all = found.len() == expected.len() && found.iter().zip(expected).all(close);
    assert!(all, "{found:?} is not {expected:?}");
}
