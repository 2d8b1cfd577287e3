//! Adding and removing rows.

use std::sync::Arc;

use ndarray::ArrayView2;

use super::part::Part;
use super::{Index, MAX_ROWS};
use crate::error::{Error, Result};
use crate::input::{Contiguous, as_rows, check_length, check_limit};

/// Loose rows are measured one by one in every search, so at this many they become a part.
const LOOSE: usize = 512;

/// The rows added since the last build or compaction.
///
/// They get models of their own, so it does not matter how unlike the first rows they are. Each part
/// is over twice the size of the next, so there are few, and a row is indexed again only when the
/// part that it is in has grown by half.
#[derive(Clone, Debug, Default)]
pub struct Added {
    pub parts: Vec<Part>,
    /// The loose rows.
    pub ids: Vec<u64>,
    pub vectors: Vec<f32>,
}

impl Added {
    /// The ids and values of the parts from `first` on, and of the loose rows.
    pub fn rows_from(&self, first: usize) -> Result<(Vec<u64>, Vec<f32>)> {
        let (mut ids, mut rows) = (Vec::new(), Vec::new());
        for part in &self.parts[first..] {
            part.append_rows(&mut ids, &mut rows)?;
        }
        ids.extend(&self.ids);
        rows.extend(&self.vectors);
        Ok((ids, rows))
    }
}

impl Index {
    /// Adds `rows`, which are rows by columns, with an id for each. The rows already there are not
    /// touched, so this works as well on a mapped index; [`save`](Self::save) makes it last.
    ///
    /// Added rows are held whole and searched exactly until [`compact`](Self::compact), which makes
    /// searches fast again once there are many. A row costs some microseconds on average, on the
    /// caller's rayon pool.
    ///
    /// # Errors
    /// If an id is in use, a value is not finite, or a length is wrong. Then nothing is added.
    pub fn add(&mut self, rows: ArrayView2<f32>, ids: &[u64]) -> Result<()> {
        check_length("columns", self.columns(), rows.ncols())?;
        check_length("ids", rows.nrows(), ids.len())?;
        check_limit("rows", self.len() + ids.len(), MAX_ROWS)?;
        let rows = Contiguous::new(rows, 0);
        self.insert(&self.metric().prepare(rows.values(), self.columns(), 0)?, ids)
    }

    /// Adds rows that are already as the index holds them.
    pub(super) fn insert(&mut self, rows: &[f32], ids: &[u64]) -> Result<()> {
        let mut sorted = ids.to_vec();
        sorted.sort_unstable();
        for (i, &id) in sorted.iter().enumerate() {
            if sorted.get(i + 1) == Some(&id) || self.contains(id)? {
                return Err(Error::DuplicateId { id });
            }
        }

        let (columns, seed) = (self.columns(), self.seed());
        let added = &mut self.added;
        let mut count = added.ids.len() + ids.len();
        if count < LOOSE {
            added.ids.extend(ids);
            added.vectors.extend(rows);
            return Ok(());
        }
        let mut first = added.parts.len();
        while first > 0 && added.parts[first - 1].len() <= 2 * count {
            first -= 1;
            count += added.parts[first].len();
        }
        let (mut all_ids, mut all_rows) = added.rows_from(first)?;
        all_ids.extend(ids);
        all_rows.extend(rows);
        let part = Self::builder().seed(seed).ids(&all_ids).part(as_rows(&all_rows, columns))?;
        added.parts.splice(first.., [part]);
        added.ids.clear();
        added.vectors.clear();
        Ok(())
    }

    /// Removes the rows with these ids and returns how many there were; other ids are passed over.
    ///
    /// No other id changes, and a removed one may be used again. The rows are only marked: they take
    /// room, also in a saved file, until [`compact`](Self::compact).
    ///
    /// # Errors
    /// If a mapped file is damaged. Then nothing is removed.
    pub fn remove(&mut self, ids: &[u64]) -> Result<usize> {
        let (before, columns) = (self.len(), self.columns());
        let mut found = self.locate_all(ids)?;
        let mut loose = found.pop().unwrap_or_default();
        for (part, positions) in
            std::iter::once(&mut self.main).chain(&mut self.added.parts).zip(found)
        {
            if !positions.is_empty() {
                Arc::make_mut(&mut part.removed).extend(positions);
            }
        }
        loose.sort_unstable();
        loose.dedup();
        for &position in loose.iter().rev() {
            self.added.ids.remove(position);
            self.added.vectors.drain(position * columns..(position + 1) * columns);
        }
        Ok(before - self.len())
    }

    /// The positions of `ids` in each part, and last among the loose rows.
    pub(super) fn locate_all(&self, ids: &[u64]) -> Result<Vec<Vec<usize>>> {
        let mut found = vec![Vec::new(); self.added.parts.len() + 2];
        for &id in ids {
            if let Some((part, position)) = self.locate(id)? {
                found[part].push(position);
            }
        }
        Ok(found)
    }
}
