//! From an id to its row's position.

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::store::{Slab, SlabMut, partition_point};

/// Ids that are sorted at once, which bounds the memory that sorting takes.
const BATCH: usize = 1 << 23;

/// The id at each position, and the positions in the order of their ids.
#[derive(Clone, Debug)]
pub struct Ids {
    pub by_position: Slab<u64>,
    pub sorted: Slab<u32>,
}

impl Ids {
    /// Fails if an id is used twice.
    pub fn new(by_position: Slab<u64>) -> Result<Self> {
        let ids = by_position.all()?;
        let mut sorted = SlabMut::zeroed(ids.len())?;
        if !place_row_numbers(ids, &mut sorted) {
            sort(ids, &mut sorted, BATCH)?;
        }
        Ok(Self { sorted: sorted.freeze()?, by_position })
    }

    pub fn position(&self, id: u64) -> Result<Option<usize>> {
        let at = |rank| {
            let position = self.sorted.at(rank)? as usize;
            Ok::<_, Error>((self.by_position.at(position)?, position))
        };
        let Some(last) = self.sorted.len().checked_sub(1) else { return Ok(None) };
        // Where ids are row numbers, the first guess is right.
        let mut found = at(id.min(last as u64) as usize)?;
        if found.0 != id {
            found = at(partition_point(last, |rank| Ok(at(rank)?.0 < id))?)?;
        }
        Ok((found.0 == id).then_some(found.1))
    }
}

/// Sorts without comparing, if the ids are the numbers from 0 in some order.
fn place_row_numbers(ids: &[u64], sorted: &mut [u32]) -> bool {
    if ids.iter().any(|&id| id >= ids.len() as u64) {
        return false;
    }
    sorted.fill(u32::MAX);
    ids.iter().zip(0..).for_each(|(&id, position)| sorted[id as usize] = position);
    !sorted.contains(&u32::MAX)
}

/// Sorts one range of ids after another, each with about `batch` of them.
fn sort(ids: &[u64], mut sorted: &mut [u32], batch: usize) -> Result<()> {
    const MARKS: usize = 256;
    let mut marks: Vec<u64> = ids.iter().copied().step_by(batch.div_ceil(MARKS)).collect();
    marks.sort_unstable();
    let mut starts: Vec<u64> = marks.into_iter().step_by(MARKS).collect();
    starts.iter_mut().take(1).for_each(|first| *first = 0);
    starts.dedup();
    for (i, &start) in starts.iter().enumerate() {
        let range = start..=starts.get(i + 1).map_or(u64::MAX, |next| next - 1);
        let mut pairs: Vec<(u64, u32)> =
            ids.iter().copied().zip(0..).filter(|(id, _)| range.contains(id)).collect();
        pairs.par_sort_unstable_by_key(|pair| pair.0);
        if let Some(twins) = pairs.windows(2).find(|pairs| pairs[0].0 == pairs[1].0) {
            return Err(Error::DuplicateId { id: twins[0].0 });
        }
        let filled = sorted.split_off_mut(..pairs.len()).expect("each id is in one range");
        filled.iter_mut().zip(pairs).for_each(|(slot, (_, position))| *slot = position);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_in_batches_is_sorting() {
        let ids: Vec<u64> = (0..5000_u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
        let mut expected: Vec<u32> = (0..5000).collect();
        expected.sort_by_key(|&position| ids[position as usize]);
        for batch in [256, 1000, BATCH] {
            let mut sorted = vec![0; ids.len()];
            sort(&ids, &mut sorted, batch).unwrap();
            assert_eq!(sorted, expected);
        }
    }
}
