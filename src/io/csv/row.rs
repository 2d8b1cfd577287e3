//! What kind of row one near the start or end of a file is.

use super::blocks::rows;
use super::cell::{Cell, tidy};
use crate::soil::name_words;

/// The rows that are looked at, and so the most that can stand above the header.
pub const SAMPLE: usize = 1000;

/// The most columns in a table, as in a spreadsheet.
pub const WIDEST: usize = 16_384;

/// First cells of the rows that laboratories put under the header, without case or spacing.
const LEGENDS: &str = "unit units method methods lod loq mdl detection detectionlimit \
    detectionlimits reportinglimit lowerlimit upperlimit";

/// First cells of the rows that spreadsheet users put under the data.
const SUMMARIES: &str =
    "total totals grandtotal sum summe gesamt mean average median minimum maximum stdev stddev";
const DOUBTFUL_SUMMARIES: &str = "min max sd avg count";

/// Units that hold no `%` or `/`.
const UNITS: &str = "ppm ppb pct percent deg degrees dd m cm mm g kg mg";

/// Whether `word` is among the words of `list`.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_unit(text: &str) -> bool {
    let is_ratio = text.contains(['%', '/']) && !text.contains(['(', '[', '#']);
    is_among(&text.to_lowercase(), UNITS)
        || text.starts_with(['(', '[', '°'])
        || is_ratio && text.len() <= 12 && !text.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether `text` is a number in a wrapping, such as `4.5 mg/kg`, `(0.3)` or `12-`.
///
/// `10 cm` rather names a depth, and `2a` a class.
pub fn is_amount(text: &str) -> bool {
    let (number, unit) =
        text.split_at(text.find(|c: char| c.is_alphabetic() || c == '°').unwrap_or(0));
    let is_word = number.ends_with(' ') && unit.len() <= 4;
    let has_unit = (is_word || unit.len() > 1 && is_unit(unit))
        && !is_among(&unit.to_lowercase(), "m cm mm in");
    has_unit && Cell::guess(number).has_number()
        || Cell::guess(text.trim_start_matches('(').trim_end_matches([')', '-'])).has_number()
}

/// A row that is not blank.
pub struct Row {
    pub line: u64,
    pub texts: Vec<String>,
    pub cells: Vec<Cell>,
}

/// The first rows of `text`.
pub fn sample(text: &[u8], separator: u8) -> Vec<Row> {
    let (mut reader, mut record) = (rows(text, separator), csv::ByteRecord::new());
    let mut sample = Vec::new();
    while sample.len() < SAMPLE && reader.read_byte_record(&mut record).unwrap_or(false) {
        let texts = record
            .iter()
            .take(WIDEST + 1)
            .map(|cell| tidy(&String::from_utf8_lossy(cell)).to_owned());
        let texts: Vec<_> = texts.collect();
        if texts.iter().any(|text| !text.is_empty()) {
            let cells = texts.iter().map(|text| Cell::guess(text)).collect();
            let breaks = record.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
            let line = reader.position().line().saturating_sub(1 + breaks).max(1);
            sample.push(Row { line, texts, cells });
        }
    }
    sample
}

impl Row {
    pub fn filled(&self) -> impl Iterator<Item = &String> {
        self.texts.iter().filter(|text| !text.is_empty())
    }

    /// The first cell that says anything, without case or spacing.
    pub fn key(&self) -> String {
        self.filled().next().map(|text| name_words(text).concat()).unwrap_or_default()
    }

    pub fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| cell.has_number()).count()
    }

    /// How many of the ascending `columns` hold words, and how many numbers.
    pub fn count(&self, columns: &[usize]) -> (usize, usize) {
        let inside = || columns.iter().copied().take_while(|&at| at < self.cells.len());
        // Sodium and neodymium are no marks.
        let is_word =
            |&at: &usize| self.cells[at] == Cell::Word || is_among(&self.texts[at], "Na Nd");
        let numbers = inside().filter(|&at| self.cells[at].has_number());
        (inside().filter(is_word).count(), numbers.count())
    }

    fn has_units(&self) -> bool {
        self.texts.iter().zip(&self.cells).any(|(text, &cell)| cell == Cell::Word && is_unit(text))
    }

    /// Whether the row gives units, methods or limits, not a sample.
    pub fn is_legend(&self, numeric: &[usize]) -> bool {
        let (words, numbers) = self.count(numeric);
        let has_dash = self.texts.iter().any(|text| text == "-");
        let is_anonymous = matches!(&*self.texts[0], "" | "-") && (words > 1 || has_dash);
        is_among(&self.key(), LEGENDS)
            || numbers == 0 && (words > 0 && self.has_units() || is_anonymous)
    }

    /// Whether the row is a total or the like: a word for one, and no other.
    pub fn is_summary(&self) -> bool {
        (is_among(&self.key(), SUMMARIES) || self.is_doubtful_summary())
            && self.cells.iter().filter(|&&cell| cell == Cell::Word).count() == 1
    }

    pub fn is_doubtful_summary(&self) -> bool {
        is_among(&self.key(), DOUBTFUL_SUMMARIES)
    }

    /// Whether the row is prose, or one word that a spreadsheet padded to the table's width.
    pub fn is_title(&self) -> bool {
        let is_padded = self.cells.len() > 2 && self.filled().count() == 1;
        self.cells[0] == Cell::Word && is_padded || self.is_remark() && self.cells.len() == 1
    }

    /// Whether the row is a footnote: one cell of prose.
    pub fn is_remark(&self) -> bool {
        let text = &self.texts[0];
        let is_prose = text.split_whitespace().count() > 2 || text.starts_with(['#', '*', '`']);
        self.filled().count() == 1 && self.cells[0] == Cell::Word && is_prose
    }
}
