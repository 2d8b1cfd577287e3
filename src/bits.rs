//! Sets of row numbers, at one bit each.

use std::num::NonZero;
use std::ops::Range;

/// A set that grows to hold its largest member.
#[derive(Clone, Debug, Default)]
pub struct Bits {
    words: Vec<u64>,
    len: usize,
}

impl Bits {
    pub fn from_words(words: Vec<u64>) -> Self {
        Self { len: words.iter().map(|word| word.count_ones() as usize).sum(), words }
    }

    /// Number `n` is bit `n % 64` of word `n / 64`.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn insert(&mut self, number: usize) {
        if number / 64 >= self.words.len() {
            self.words.resize(number / 64 + 1, 0);
        }
        self.len += usize::from(!self.contains(number));
        self.words[number / 64] |= 1 << (number % 64);
    }

    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.words.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// The members that lie in `range`, ascending.
    pub fn within(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        members(self.words.get(range.start / 64..).unwrap_or_default(), range)
    }

    /// Every member, ascending.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.within(0..self.words.len() * 64)
    }
}

impl Extend<usize> for Bits {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, numbers: I) {
        numbers.into_iter().for_each(|number| self.insert(number));
    }
}

impl FromIterator<usize> for Bits {
    fn from_iter<I: IntoIterator<Item = usize>>(numbers: I) -> Self {
        let mut bits = Self::default();
        bits.extend(numbers);
        bits
    }
}

/// The members in `range`, given a set's `words` from the one that holds its start.
#[inline(always)]
pub fn members(words: &[u64], range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
    by_word(words, range).flatten()
}

/// The same, in the pieces that each word holds.
#[inline(always)]
pub fn by_word(words: &[u64], range: Range<usize>) -> impl DoubleEndedIterator<Item = Ones> {
    words.iter().zip(range.start / 64..range.end.div_ceil(64)).map(move |(&word, at)| {
        let from =
            |edge: usize| u64::MAX.unbounded_shl(edge.saturating_sub(at * 64).min(64) as u32);
        Ones { first: at * 64, word: word & from(range.start) & !from(range.end) }
    })
}

/// The members in one word, whose lowest bit stands for `first`.
pub struct Ones {
    pub first: usize,
    pub word: u64,
}

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = NonZero::new(self.word)?.trailing_zeros();
        self.word &= self.word - 1;
        Some(self.first + lowest as usize)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.word.count_ones() as usize, Some(self.word.count_ones() as usize))
    }
}

impl DoubleEndedIterator for Ones {
    fn next_back(&mut self) -> Option<usize> {
        let highest = self.word.checked_ilog2()?;
        self.word ^= 1 << highest;
        Some(self.first + highest as usize)
    }
}

impl ExactSizeIterator for Ones {}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree() {
        fn property(numbers: Vec<u8>, start: u8, len: u8) -> bool {
            let numbers = || numbers.iter().map(|&number| usize::from(number));
            let (bits, tree) = (Bits::from_iter(numbers()), BTreeSet::from_iter(numbers()));
            let range = usize::from(start)..usize::from(start) + usize::from(len);
            bits.len() == tree.len()
                && bits.within(range.clone()).eq(tree.range(range.clone()).copied())
                && bits.within(range.clone()).rev().eq(tree.range(range).rev().copied())
        }
        crate::testing::check(property as fn(_, _, _) -> bool);
    }
}
