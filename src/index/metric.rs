//! What makes two rows near.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::input::check_values;

/// What makes two rows near.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The straight-line distance.
    #[default]
    Euclidean,
    /// The angle. Rows and queries are scaled to length 1, and a hit's distance `d` is the Euclidean
    /// one between those, from 0 to 2. The cosine itself is `1 - d * d / 2`.
    Cosine,
}

impl Metric {
    /// Checks whole rows, the first of which has the number `first_row`.
    pub(super) fn check(self, rows: &[f32], columns: usize, first_row: usize) -> Result<()> {
        check_values(rows, columns, first_row)?;
        if self != Self::Cosine {
            return Ok(());
        }
        match rows.chunks(columns).position(|row| row.iter().all(|&value| value == 0.0)) {
            Some(row) => Err(Error::ZeroVector { row: first_row + row }),
            None => Ok(()),
        }
    }

    /// Checks rows, and returns them as the index holds them.
    pub(super) fn prepare(
        self,
        rows: &[f32],
        columns: usize,
        first_row: usize,
    ) -> Result<Cow<'_, [f32]>> {
        self.check(rows, columns, first_row)?;
        let mut rows = Cow::from(rows);
        if self == Self::Cosine {
            self.scale(rows.to_mut(), columns);
        }
        Ok(rows)
    }

    /// Makes checked rows as the index holds them.
    pub(super) fn scale(self, rows: &mut [f32], columns: usize) {
        if self != Self::Cosine {
            return;
        }
        for row in rows.chunks_mut(columns) {
            let mut sums = [0.0; 8];
            for values in row.chunks(8) {
                sums.iter_mut()
                    .zip(values)
                    .for_each(|(sum, &value)| *sum += f64::from(value).powi(2));
            }
            let factor = sums.iter().sum::<f64>().sqrt().recip();
            row.iter_mut().for_each(|value| *value = (f64::from(*value) * factor) as f32);
        }
    }
}
