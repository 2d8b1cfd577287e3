//! Rows that are identical, as most are in a raster made from polygons.
//!
//! A list with many holds one *original* of each kind first, and then each one's *copies*. Searches
//! scan only the originals, and read no more copies than they can use.

use std::collections::HashSet;
use std::ops::Range;

use super::part::List;
use crate::error::Result;
use crate::store::{Array, Reader, Slab, Writer};

/// A list with fewer copies is left as it is.
const FEW: usize = 16;

/// Mixes a row's words into one. It is a sum, so that it runs in vector registers.
#[inline]
pub fn digest(words: impl Iterator<Item = u32>) -> u32 {
    const ODD: u32 = 0x9e37_79b1;
    words.enumerate().fold(0, |sum, (column, word)| {
        let mixed = (word ^ word >> 15).wrapping_add(column as u32).wrapping_mul(ODD);
        sum.wrapping_add((mixed ^ mixed >> 15).wrapping_mul(ODD))
    })
}

/// Drops the copies from a sample of `rows`, and one row in thousands besides. Returns the share left.
pub fn drop_copies(rows: &mut Vec<f32>, columns: usize) -> f64 {
    let (count, mut seen) = (rows.len() / columns, HashSet::with_capacity(rows.len() / columns));
    for start in (0..rows.len()).step_by(columns) {
        let (row, kept) = (start..start + columns, seen.len());
        if seen.insert(digest(rows[row.clone()].iter().map(|value| value.to_bits()))) {
            rows.copy_within(row, kept * columns);
        }
    }
    rows.truncate(seen.len() * columns);
    seen.len() as f64 / count as f64
}

/// An order for a list's rows that puts copies last, and its [`Originals::bounds`], unless there are few.
///
/// Rows are identical if `content` says so. An original has the lowest id, and its copies ascend.
pub fn arrange<T: PartialEq>(
    ids: &[u64],
    digests: &[u32],
    content: impl Fn(usize) -> T,
) -> Option<(Vec<usize>, Vec<u32>)> {
    let mut distinct = digests.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    if ids.len() - distinct.len() < FEW {
        return None;
    }
    let mut rows: Vec<_> = (0..ids.len()).map(|row| (digests[row], ids[row], row)).collect();
    rows.sort_unstable();
    // Should unlike rows share a digest, their kinds are split, which costs only time.
    let kinds: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0 && content(a.2) == content(b.2)).collect();
    let mut order: Vec<usize> = kinds.iter().map(|kind| kind[0].2).collect();
    let mut bounds = vec![order.len() as u32];
    for kind in kinds {
        order.extend(kind[1..].iter().map(|copy| copy.2));
        bounds.push(order.len() as u32);
    }
    Some((order, bounds))
}

/// Where the copies are in each list of a part.
#[derive(Clone, Debug)]
pub struct Copies {
    /// Where each list's bounds start, and the last one's end.
    firsts: Array<u32>,
    bounds: Slab<u32>,
}

impl Copies {
    /// Takes each list's bounds. Without any, there is nothing to keep.
    pub fn new(lists: &[Vec<u32>]) -> Result<Option<Self>> {
        if lists.iter().all(Vec::is_empty) {
            return Ok(None);
        }
        let (mut firsts, mut bounds) = (vec![0], Vec::new());
        for list in lists {
            bounds.extend_from_slice(list);
            firsts.push(bounds.len() as u32);
        }
        Ok(Some(Self { firsts: Array::new(&firsts)?, bounds: Slab::new(&bounds)? }))
    }

    /// Where a list's bounds are.
    #[inline]
    fn range(&self, list: usize) -> Range<usize> {
        self.firsts[list] as usize..self.firsts[list + 1] as usize
    }

    /// How many originals a list has, if it has copies.
    #[inline]
    pub fn originals(&self, list: usize) -> Option<usize> {
        self.range(list).len().checked_sub(1)
    }

    #[inline]
    pub fn bounds(&self, list: usize) -> Result<&[u32]> {
        self.bounds.get(self.range(list))
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) -> Result<()> {
        writer.array("copy_lists", &self.firsts);
        writer.array("copy_bounds", self.bounds.all()?);
        Ok(())
    }

    pub fn read(reader: &Reader, lists: &[List]) -> Result<Option<Self>> {
        if !reader.has("copy_lists") {
            return Ok(None);
        }
        let copies =
            Self { firsts: reader.array("copy_lists")?, bounds: reader.slab("copy_bounds")? };
        let fits = |list: usize| copies.originals(list) <= Some(lists[list].len as usize);
        let valid = copies.firsts.len() == lists.len() + 1 && (0..lists.len()).all(fits);
        reader.require(valid, "copy_lists").map(|()| Some(copies))
    }
}

/// The rows of one list that stand for all of it.
#[derive(Clone, Copy)]
pub struct Originals<'a> {
    pub list: &'a List,
    /// Where in the list each original's copies start, and the last one's end. Empty without copies.
    pub bounds: &'a [u32],
}

impl Originals<'_> {
    #[inline]
    pub fn positions(&self) -> Range<usize> {
        let Range { start, end } = self.list.positions();
        start..self.bounds.len().checked_sub(1).map_or(end, |count| start + count)
    }

    /// How many originals stand for so many `rows`, on average.
    #[inline]
    pub fn enough_for(&self, rows: usize) -> usize {
        match self.bounds {
            [] => rows,
            bounds => rows.saturating_mul(bounds.len()) / self.list.len.max(1) as usize,
        }
    }

    /// The positions of the copies of the original at `position`.
    #[inline]
    pub fn copies(&self, position: usize) -> Range<usize> {
        let start = self.list.start as usize;
        match self.bounds.get(position - start..) {
            Some(&[first, end, ..]) => {
                start + first as usize..start + end.min(self.list.len) as usize
            }
            _ => 0..0,
        }
    }
}
