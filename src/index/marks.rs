//! Sets of positions.

use std::sync::Arc;

/// One bit a position, with no storage until one is set. Clones share it until one changes.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    words: Arc<Vec<u64>>,
    count: usize,
}

impl Marks {
    /// The marks in `words`, if they fit `len` positions.
    pub fn from_words(words: &[u64], len: usize) -> Option<Self> {
        let count = words.iter().map(|word| word.count_ones() as usize).sum();
        let marks = Self { words: words.to_vec().into(), count };
        let fits = words.is_empty() || words.len() == len.div_ceil(64);
        (fits && (len..words.len() * 64).all(|position| !marks.contains(position))).then_some(marks)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn contains(&self, position: usize) -> bool {
        self.words.get(position / 64).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }

    /// Marks some of `len` positions.
    pub fn extend(&mut self, positions: impl IntoIterator<Item = usize>, len: usize) {
        let mut positions = positions.into_iter().peekable();
        if positions.peek().is_none() {
            return;
        }
        let words = Arc::make_mut(&mut self.words);
        if words.is_empty() {
            *words = vec![0; len.div_ceil(64)];
        }
        for position in positions {
            let (word, bit) = (&mut words[position / 64], 1 << (position % 64));
            self.count += usize::from(*word & bit == 0);
            *word |= bit;
        }
    }
}
