//! Search results, and keeping the best of them.

use std::cmp::Ordering;

/// A row that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The id given with the row, or else its row number.
    pub id: u64,
    /// The Euclidean distance from the query, not squared.
    pub distance: f32,
}

impl Hit {
    /// Nearest first, ties by id.
    pub(crate) fn order(a: &Self, b: &Self) -> Ordering {
        (a.distance.to_bits(), a.id).cmp(&(b.distance.to_bits(), b.id))
    }
}

/// Up to this `k`, the best distances are kept sorted in one vector register.
const SMALL: usize = 16;

/// Rows whose squared distances differ by less than this factor may tie once the root is taken.
const TIE: f32 = 1.0 + 4.0 * f32::EPSILON;

/// The `k` nearest of the rows offered, and any that tie with the last, since ids settle ties and
/// are not looked up until the end.
#[derive(Default)]
pub(crate) struct Shortlist {
    k: usize,
    bound: f32,
    /// A squared distance in the high half and a position in the low, so that they sort as numbers.
    entries: Vec<u64>,
    best: [f32; SMALL],
    /// The number of entries at which a large `k` next looks for its bound.
    next_cut: usize,
}

impl Shortlist {
    /// Starts again, for `k` of at least 1 and squared distances up to `bound`.
    pub fn reset(&mut self, k: usize, bound: f32) {
        self.entries.clear();
        (self.k, self.bound, self.next_cut) = (k, bound * TIE, k);
        self.best = [bound; SMALL];
    }

    /// No row whose squared distance is past this can be a hit.
    #[inline]
    pub fn bound(&self) -> f32 {
        self.bound
    }

    /// How many rows are still wanted before there are `k`.
    #[inline]
    pub fn lacking(&self) -> usize {
        self.k.saturating_sub(self.entries.len())
    }

    /// Returns whether the row was kept, for now.
    #[inline(always)]
    pub fn offer(&mut self, squared: f32, position: u32) -> bool {
        let near = squared <= self.bound;
        if near {
            self.entries.push(u64::from(squared.to_bits()) << 32 | u64::from(position));
            if self.k <= SMALL {
                // Each slot takes its own value, its lower neighbour's, or the new one.
                let (new, old) = (squared.to_bits(), self.best.map(f32::to_bits));
                for i in 0..SMALL {
                    let lower = if i == 0 { 0 } else { old[i - 1] };
                    self.best[i] = f32::from_bits(old[i].min(new).max(lower));
                }
                self.bound = self.best[self.k - 1] * TIE;
            }
        }
        near
    }

    /// Lowers the bound of a large `k`, if enough has been offered to pay for a selection.
    #[inline]
    pub fn tighten(&mut self) {
        if self.k > SMALL && self.entries.len() >= self.next_cut {
            self.cut();
        }
    }

    /// Lowers the bound as far as it will go, and returns it.
    pub fn cut(&mut self) -> f32 {
        if self.k > SMALL && self.entries.len() >= self.k {
            self.bound = squared(*self.entries.select_nth_unstable(self.k - 1).1) * TIE;
        }
        let bound = self.bound;
        self.entries.retain(|&entry| squared(entry) <= bound);
        self.next_cut = self.entries.len() + self.entries.len() / 4;
        bound
    }

    /// The squared distances and positions of the rows kept, nearest first.
    pub fn finish(&mut self) -> impl ExactSizeIterator<Item = (f32, u32)> {
        self.cut();
        self.entries.sort_unstable();
        self.entries.iter().map(|&entry| (squared(entry), entry as u32))
    }
}

fn squared(entry: u64) -> f32 {
    f32::from_bits((entry >> 32) as u32)
}

/// Orders hits and keeps the first `k`.
pub(crate) fn keep_best(hits: &mut Vec<Hit>, k: usize) {
    if !hits.is_sorted_by(|a, b| Hit::order(a, b).is_le()) {
        hits.sort_by(Hit::order);
    }
    hits.truncate(k);
}
