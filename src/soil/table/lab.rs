//! A table's censored cells, and the values that stand in for them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::bits::Bits;
use crate::soil::Assay;

/// The side on which a value lay beyond what could be measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Censored {
    /// Below the detection limit.
    Below,
    /// Above the method's range.
    Above,
}

/// What a laboratory's marks said. Cells are numbered row by row.
#[derive(Clone, Debug, Default)]
pub struct Lab {
    /// One for each column, or none at all.
    pub assays: Vec<Assay>,
    pub below: Bits,
    pub above: Bits,
}

/// Codes for a missing value that could also be values, as -999 hardly can.
const DOUBTFUL_CODES: [f32; 3] = [-99.0, -99.9, -99.99];

#[cfg_attr(not(feature = "csv"), expect(dead_code, reason = "only the CSV reader meets marks"))]
impl Lab {
    /// Fills in what only a whole column can tell. `values` has rows of `width` cells.
    ///
    /// A NaN below a limit becomes half the column's smallest detected value, and -99 becomes
    /// missing in a column with no other negative value.
    pub fn settle(&mut self, values: &mut [f32], width: usize) {
        let profiles = Profile::of_columns(values, width);
        let is_coded = |profile: &Profile| profile.codes > 0 && profile.codes == profile.negatives;
        self.assays = vec![Assay::default(); width];
        for (column, profile) in profiles.iter().enumerate() {
            self.assays[column].reported = profile.present;
            if is_coded(profile) {
                self.assays[column].reported -= profile.codes;
                let cells = values[column..].iter_mut().step_by(width);
                cells.filter(|value| **value < 0.0).for_each(|value| *value = f32::NAN);
            }
        }

        let mut limits = vec![BTreeMap::<u32, usize>::new(); width];
        let mut unstated = vec![None; width];
        let mut below = Bits::default();
        for cell in self.below.iter() {
            let column = cell % width;
            if values[cell].is_nan() {
                let limit =
                    unstated[column].get_or_insert_with(|| self.least(values, column, width));
                // A column in which nothing was ever detected has no limit, and stays empty.
                let Some(limit) = limit else { continue };
                values[cell] = *limit / 2.0;
                self.assays[column].reported += 1;
            }
            below.insert(cell);
            self.assays[column].below += 1;
            *limits[column].entry((2.0 * values[cell]).to_bits()).or_default() += 1;
        }
        self.below = below;
        self.above.iter().for_each(|cell| self.assays[cell % width].above += 1);
        for (assay, limits) in self.assays.iter_mut().zip(limits) {
            let commonest = limits.into_iter().min_by_key(|&(_, cells)| Reverse(cells));
            assay.limit = commonest.map(|(bits, _)| f32::from_bits(bits));
        }
    }

    /// A column's smallest positive detected value, or failing that its smallest stated limit.
    fn least(&self, values: &[f32], column: usize, width: usize) -> Option<f32> {
        let least = |below: bool| {
            let cells = (column..values.len()).step_by(width);
            let cells =
                cells.filter(|&cell| values[cell] > 0.0 && self.below.contains(cell) == below);
            cells.map(|cell| values[cell]).reduce(f32::min)
        };
        least(false).or_else(|| least(true).map(|half| 2.0 * half))
    }
}

/// Counts of one column's values.
#[derive(Clone, Copy, Default)]
struct Profile {
    present: usize,
    negatives: usize,
    codes: usize,
}

impl Profile {
    fn of_columns(values: &[f32], width: usize) -> Vec<Self> {
        let none = || vec![Self::default(); width];
        let count = |rows: &[f32]| {
            let mut profiles = none();
            for row in rows.chunks_exact(width) {
                for (profile, value) in profiles.iter_mut().zip(row) {
                    profile.present += usize::from(!value.is_nan());
                    profile.negatives += usize::from(*value < 0.0);
                    profile.codes += usize::from(*value <= -99.0 && DOUBTFUL_CODES.contains(value));
                }
            }
            profiles
        };
        let add = |(a, b): (Self, Self)| Self {
            present: a.present + b.present,
            negatives: a.negatives + b.negatives,
            codes: a.codes + b.codes,
        };
        let parts = values.par_chunks(4096 * width.max(1)).map(count);
        parts.reduce(none, |a, b| a.into_iter().zip(b).map(add).collect())
    }
}
