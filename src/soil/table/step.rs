//! The step in which a laboratory reported a column.

use ndarray::ArrayView1;

/// The largest decimal step that the `measured` values of a column are all multiples of.
pub fn reporting_step(
    column: ArrayView1<'_, f32>,
    measured: impl Fn(usize) -> bool,
) -> Option<f64> {
    let values = || {
        let rows = column.iter().enumerate();
        rows.filter(|&(row, value)| value.is_finite() && measured(row)).map(|(_, &value)| value)
    };
    (0..=12).map(|decimals| 10f64.powi(decimals)).find_map(|scale| {
        let common = values().try_fold(0, |common, value| {
            let steps = (f64::from(value) * scale).round();
            // An f32 tells apart fewer than ten million steps.
            let exact = (steps / scale) as f32 == value && steps.abs() < 1e7;
            exact.then(|| greatest_common_divisor(steps.abs() as u32, common))
        })?;
        (common > 0).then(|| f64::from(common) / scale)
    })
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
