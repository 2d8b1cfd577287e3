//! Limiting a search to given ids.

use super::Index;
use crate::bits::Bits;
use crate::error::Result;

/// The rows of one part that a search may find.
#[derive(Debug)]
pub enum Subset {
    /// So few positions that measuring each is quickest.
    Few(Vec<usize>),
    Many(Bits),
}

impl Subset {
    /// The subset of each part of `index` for a search of `k` hits, and last that of its loose rows.
    pub fn of(index: &Index, ids: &[u64], k: usize) -> Result<Vec<Self>> {
        let sizes = index.parts().map(|part| part.positions()).chain([usize::MAX]);
        let subset = |(mut positions, size): (Vec<usize>, usize)| {
            // Finding k of m among n rows turns up about k·n/m of them, each costing several measurements.
            if (positions.len() as f64).powi(2) <= 8.0 * k as f64 * size as f64 {
                positions.sort_unstable();
                positions.dedup();
                return Self::Few(positions);
            }
            Self::Many(positions.into_iter().collect())
        };
        Ok(index.locate_all(ids)?.into_iter().zip(sizes).map(subset).collect())
    }

    #[inline]
    pub fn contains(&self, position: usize) -> bool {
        match self {
            Self::Few(positions) => positions.binary_search(&position).is_ok(),
            Self::Many(positions) => positions.contains(position),
        }
    }
}
