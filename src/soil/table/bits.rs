//! A set of row or cell numbers, at one bit each.

use std::iter::successors;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Bits(Vec<u64>);

impl Bits {
    #[inline]
    pub fn insert(&mut self, number: usize) {
        if number / 64 >= self.0.len() {
            self.0.resize(number / 64 + 1, 0);
        }
        self.0[number / 64] |= 1 << (number % 64);
    }

    pub fn contains(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// The members that lie in `range`, ascending.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let words = range.start / 64..range.end.div_ceil(64).min(self.0.len());
        let members = |at: usize| {
            let nonzero = |word: u64| (word != 0).then_some(word);
            successors(nonzero(self.0[at]), move |word| nonzero(word & (word - 1)))
                .map(move |word| at * 64 + word.trailing_zeros() as usize)
        };
        words.flat_map(members).filter(move |number| range.contains(number))
    }

    /// Every member, ascending.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.within(0..self.0.len() * 64)
    }
}
