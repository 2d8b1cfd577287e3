//! Where the k-th nearest row will lie, judging by estimates alone.

use std::hint::select_unpredictable;

/// A bin is a float's bits but for these, and so under 1% wide.
const DROPPED_BITS: u32 = 16;
const BINS: usize = (f32::INFINITY.to_bits() >> DROPPED_BITS) as usize;

/// The `k`-th least of many squared distances, rounded up, at a constant cost for each.
#[derive(Default)]
pub struct Guesses {
    k: usize,
    counts: Vec<u32>,
    /// The bins that count, and how many they hold. All others are zero.
    lowest: usize,
    highest: usize,
    held: usize,
    bound: f32,
}

impl Guesses {
    /// Starts again, for `k` of at least 1.
    pub fn reset(&mut self, k: usize) {
        self.counts.resize(BINS, 0);
        self.counts[self.lowest.min(self.highest)..=self.highest].fill(0);
        (self.k, self.lowest, self.highest, self.held, self.bound) = (k, BINS, 0, 0, f32::INFINITY);
    }

    /// At the last [`tighten`](Self::tighten), `k` guesses were under this.
    #[inline]
    pub fn bound(&self) -> f32 {
        self.bound
    }

    /// How many guesses are still wanted before there are `k`.
    #[inline]
    pub fn lacking(&self) -> usize {
        self.k.saturating_sub(self.held)
    }

    #[inline(always)]
    pub fn offer(&mut self, squared: f32) {
        // Whether a guess counts is a toss-up, so one that does not is added as nothing to a bin that does.
        let counts = (0.0..self.bound).contains(&squared);
        let bin = select_unpredictable(
            counts,
            (squared.abs().to_bits() >> DROPPED_BITS) as usize,
            self.highest,
        );
        self.counts[bin] += u32::from(counts);
        self.held += usize::from(counts);
        (self.lowest, self.highest) = (self.lowest.min(bin), self.highest.max(bin));
    }

    #[inline]
    pub fn tighten(&mut self) {
        if self.held >= self.k {
            while self.held - self.counts[self.highest] as usize >= self.k {
                self.held -= std::mem::take(&mut self.counts[self.highest]) as usize;
                self.highest -= 1;
            }
            self.bound = f32::from_bits((self.highest as u32 + 1) << DROPPED_BITS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_is_just_over_the_kth_least() {
        fn property(rounds: Vec<(Vec<u16>, u8)>) {
            let mut guesses = Guesses::default();
            for (mut values, k) in rounds {
                let k = usize::from(k % 20) + 1;
                guesses.reset(k);
                for some in values.chunks(7) {
                    some.iter().for_each(|&value| guesses.offer(value.into()));
                    guesses.tighten();
                }
                values.sort_unstable();
                let kth = values.get(k - 1).map_or(f32::INFINITY, |&value| value.into());
                assert!((kth..=1.01 * kth + 1e-30).contains(&guesses.bound()));
            }
        }
        crate::testing::check(property as fn(_));
    }
}
