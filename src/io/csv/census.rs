//! What the cells of a column turn out to hold.

use super::cell::{Cell, Decimal};
use crate::error::Error;

/// A cell that a message may have to quote.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub line: u64,
    pub text: String,
}

impl Sighting {
    #[cold]
    pub fn new(line: u64, text: &[u8]) -> Self {
        Self { line, text: String::from_utf8_lossy(text).chars().take(60).collect() }
    }

    pub fn error(&self, column: &str, reason: impl Into<String>) -> Error {
        let (column, cell) = (column.to_owned(), self.text.clone());
        Error::Cell { line: self.line, column, cell, reason: reason.into() }
    }
}

/// Counts and first sightings, which do not depend on the decimal sign that was assumed.
#[derive(Clone, Debug, Default)]
pub struct Census {
    /// Cells with a number, censored or not.
    pub numbers: usize,
    pub words: usize,
    pub word: Option<Sighting>,
    /// For each [`Decimal`], a cell that reads only with it, such as `1.5`.
    pub only: [Option<Sighting>; 2],
    /// A cell that reads differently with each, such as `1.500`.
    pub ambiguous: Option<Sighting>,
    /// Whether some number has neither sign. Known only while no cell shows the decimal sign.
    pub has_bare: bool,
}

impl Census {
    /// Reads a cell and counts it.
    #[inline]
    pub fn read(&mut self, text: &[u8], decimal: Decimal, line: u64) -> Cell {
        let cell = Cell::read(text, decimal);
        if cell.has_number() {
            self.numbers += 1;
            if self.only[decimal as usize].is_none() {
                self.weigh(text, decimal, line);
            }
        } else if cell == Cell::Word {
            self.doubt(text, decimal.other(), line);
        }
        cell
    }

    /// Notes what a number read with `decimal` says for that sign.
    fn weigh(&mut self, text: &[u8], decimal: Decimal, line: u64) {
        if !text.iter().any(|&byte| byte == b'.' || byte == b',') {
            self.has_bare = true;
        } else if is_one_group(text) || Cell::read(text, decimal.other()).has_number() {
            self.ambiguous.get_or_insert_with(|| Sighting::new(line, text));
        } else {
            self.only[decimal as usize] = Some(Sighting::new(line, text));
        }
    }

    /// Counts a cell that is a word unless it reads with the `other` sign.
    fn doubt(&mut self, text: &[u8], other: Decimal, line: u64) {
        let has_digit = text.iter().any(u8::is_ascii_digit);
        let (count, first) = match has_digit && Cell::read(text, other).has_number() {
            true => (&mut self.numbers, &mut self.only[other as usize]),
            false => (&mut self.words, &mut self.word),
        };
        *count += 1;
        first.get_or_insert_with(|| Sighting::new(line, text));
    }

    /// Adds the census of later rows.
    pub fn append(&mut self, later: Self) {
        self.numbers += later.numbers;
        self.words += later.words;
        self.has_bare |= later.has_bare;
        let ([point, comma], [later_point, later_comma]) = (&mut self.only, later.only);
        for (first, later) in [
            (&mut self.word, later.word),
            (&mut self.ambiguous, later.ambiguous),
            (point, later_point),
            (comma, later_comma),
        ] {
            *first = first.take().or(later);
        }
    }

    pub fn is_text(&self) -> bool {
        self.words > self.numbers
    }

    /// The decimal sign that the cells show, if they show one alone.
    pub fn decimal(&self) -> Option<Decimal> {
        match self.only {
            [Some(_), None] => Some(Decimal::Point),
            [None, Some(_)] => Some(Decimal::Comma),
            _ => None,
        }
    }
}

/// Whether a number ends like `1.500` or `125,500`. This spares most such cells a second reading.
fn is_one_group(text: &[u8]) -> bool {
    let Some((whole, [b'.' | b',', group @ ..])) = text.split_last_chunk::<4>() else {
        return false;
    };
    matches!(whole, [b'1'..=b'9', ..])
        && whole.len() <= 3
        && whole.iter().chain(group).all(u8::is_ascii_digit)
}
