//! The directions along which classes are numbered and coloured.

use ndarray::Array2;

use crate::cluster::mean;
use crate::quantize::Components;

/// The first three principal axes of some rows.
pub(super) struct Axes {
    origin: Vec<f32>,
    /// Empty where the rows have too few columns.
    axes: [Vec<f32>; 3],
}

impl Axes {
    /// `rows` must be in random order.
    pub fn new(rows: Array2<f32>) -> Self {
        let columns = rows.ncols();
        let mut values = Vec::from_iter(rows);
        let origin = mean(&values, columns);
        values.iter_mut().zip(origin.iter().cycle()).for_each(|(value, mean)| *value -= mean);

        let components = Components::new(&values, columns);
        let mut axes = components.axes().column_iter().map(|axis| {
            // The solver's sign is an accident, so each axis is made to rise with the first columns.
            let lean: f64 = axis.iter().zip(1..).map(|(part, rank)| part / f64::from(rank)).sum();
            axis.iter().map(|part| (part * lean.signum()) as f32).collect()
        });
        Self { origin, axes: std::array::from_fn(|_| axes.next().unwrap_or_default()) }
    }

    pub fn position(&self, row: &[f32]) -> [f32; 3] {
        let centred = || row.iter().zip(&self.origin).map(|(value, mean)| value - mean);
        self.axes.each_ref().map(|axis| centred().zip(axis).map(|(x, part)| x * part).sum())
    }
}
