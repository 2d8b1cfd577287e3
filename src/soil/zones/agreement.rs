//! Comparing two zonings, whatever their numbering.

use ndarray::Array2;

/// How far two zonings of one survey agree, from [`Zoning::compare`](super::Zoning::compare).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The points in each zone of the first zoning (rows) and of the second (columns).
    pub overlap: Array2<usize>,
    /// Each zone's partner in the second zoning, one to one, such that the most points agree.
    /// If the second has fewer zones, some have none.
    pub partners: Vec<Option<u8>>,
    /// The survey rows whose two zones are not partners.
    pub differing: Vec<u64>,
    /// The share of points that agree, from 0 to 1.
    pub share: f64,
}

impl Agreement {
    /// Compares the rows that have a zone on both sides. Each side is labels and a zone count.
    pub(super) fn new(first: (&[Option<u8>], usize), second: (&[Option<u8>], usize)) -> Self {
        let pairs = || {
            let rows = (0..).zip(first.0.iter().zip(second.0));
            rows.filter_map(|(row, (&a, &b))| Some((row, usize::from(a?), b?)))
        };
        let mut overlap = Array2::zeros((first.1, second.1));
        for (_, a, b) in pairs() {
            overlap[(a, usize::from(b))] += 1;
        }
        let partners = best_partners(&overlap);
        let differing: Vec<u64> =
            pairs().filter(|&(_, a, b)| partners[a] != Some(b)).map(|(row, ..)| row).collect();
        let share = 1.0 - differing.len() as f64 / overlap.sum().max(1) as f64;
        Self { overlap, partners, differing, share }
    }
}

/// The column for each row that makes the sum of their entries greatest.
///
/// Rows join one at a time. A newcomer takes a column, whose holder takes another, and so on to a
/// free one; the chain that gains most keeps the whole matching optimal.
fn best_partners(overlap: &Array2<usize>) -> Vec<Option<u8>> {
    let size = overlap.nrows().max(overlap.ncols());
    let worth = |row, column| overlap.get((row, column)).map_or(0, |&points| points as i64);
    let mut holder: Vec<Option<usize>> = vec![None; size];
    for newcomer in 0..overlap.nrows() {
        // For each column, the best chain that ends by taking it, and the column taken before.
        let mut gain: Vec<i64> = (0..size).map(|column| worth(newcomer, column)).collect();
        let mut before = vec![None; size];
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for (from, row) in (0..size).filter_map(|column| Some((column, holder[column]?))) {
                for to in 0..size {
                    let moved = gain[from] - worth(row, from) + worth(row, to);
                    if moved > gain[to] {
                        (gain[to], before[to], improved) = (moved, Some(from), true);
                    }
                }
            }
        }
        let mut end = (0..size).filter(|&c| holder[c].is_none()).max_by_key(|&c| gain[c]);
        while let Some(column) = end {
            end = before[column];
            holder[column] = end.map_or(Some(newcomer), |from| holder[from]);
        }
    }
    let column_of = |row| holder[..overlap.ncols()].iter().position(|&held| held == Some(row));
    (0..overlap.nrows()).map(|row| column_of(row).map(|column| column as u8)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The greatest sum over all ways to give the rows from `row` on a column or none.
    fn most(overlap: &Array2<usize>, row: usize, taken: u8) -> usize {
        if row == overlap.nrows() {
            return 0;
        }
        let free = (0..overlap.ncols()).filter(|column| taken >> column & 1 == 0);
        free.map(|column| overlap[(row, column)] + most(overlap, row + 1, taken | 1 << column))
            .fold(most(overlap, row + 1, taken), usize::max)
    }

    #[test]
    fn partners_are_the_best_of_all_matchings() {
        fn property(pairs: Vec<(u8, u8)>, zones: (u8, u8)) -> bool {
            let (rows, columns) = (1 + zones.0 % 5, 1 + zones.1 % 5);
            let (first, second): (Vec<_>, Vec<_>) =
                pairs.iter().map(|(a, b)| (Some(a % rows), Some(b % columns))).unzip();
            let found = Agreement::new((&first, rows.into()), (&second, columns.into()));
            pairs.len() - found.differing.len() == most(&found.overlap, 0, 0)
        }
        crate::testing::check(property as fn(_, _) -> bool);
    }
}
