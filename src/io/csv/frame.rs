//! Finding the table within a file: its separator, its header, and what stands above and below.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use memchr::memrchr;

use super::cell::Cell;
use super::naming::Purpose;
use super::row::{Row, SAMPLE, WIDEST, sample};
use crate::error::{Error, Result};

/// Where the table lies in a file.
pub struct Frame {
    pub separator: u8,
    /// One name a column. A column without one has its number, from 1.
    pub names: Vec<String>,
    pub unnamed: Vec<bool>,
    pub has_header: bool,
    /// The cells in a row. It differs from the header's if only one of them ends in separators.
    pub width: usize,
    /// The lines above the first row of data.
    pub skip: u64,
    /// Whether the first column counts the rows.
    pub counts_rows: bool,
    /// Without a header, two columns that look like coordinates, in an order that is unknown.
    pub like_degrees: Vec<usize>,
    /// Summary words that also start rows among the data, and so are data.
    categories: HashSet<String>,
    pub notes: Vec<String>,
}

impl Frame {
    /// Judges by the `start` of the file.
    pub fn find(start: &[u8]) -> Result<Self> {
        let unsuitable = |reason: &str| Error::Unsuitable { reason: reason.into() };
        if start.iter().take(32).take_while(|&&byte| byte != b'\n').any(|&byte| byte == 0) {
            return Err(unsuitable("the file is not plain text; save it as CSV UTF-8"));
        }
        let (separator, sample) = split(start);
        let Some(width) = usual_width(&sample) else {
            return Err(match sample.len() {
                0 | 1 => Error::NoRows,
                _ => {
                    unsuitable("no cell is a number; separate cells by commas, semicolons or tabs")
                }
            });
        };
        let widest = sample.iter().map(|row| row.cells.len()).fold(width, usize::max);
        if widest > WIDEST {
            return Err(Error::Limit {
                what: "or more columns",
                found: widest as u64,
                limit: WIDEST as u64,
            });
        }

        let numeric = numeric_columns(&sample, width);
        let header = find_header(&sample, width, &numeric);
        let titles = || sample.iter().take_while(|row| row.is_title()).count();
        let below = &sample[header.map_or_else(titles, |at| at + 1)..];
        let is_legend = |row: &&Row| header.is_some() && row.is_legend(&numeric);
        let (legends, data) = below.split_at(below.iter().take_while(is_legend).count());

        let mut notes = Vec::new();
        if let Some(at @ 1..) = header {
            notes.push(format!("the header is on line {}", sample[at].line));
        }
        let skipped = |row: &Row| format!("line {} describes the columns and is skipped", row.line);
        notes.extend(legends.iter().map(skipped));
        let given =
            header.map_or_else(|| vec![String::new(); width], |at| sample[at].texts.clone());
        let named = given.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let among_data = data.iter().rev().skip_while(|row| row.is_summary() || row.is_remark());
        Ok(Self {
            separator,
            unnamed: given.iter().map(String::is_empty).collect(),
            names: distinct_names(given, &mut notes),
            has_header: header.is_some(),
            width: width.max(named),
            skip: data.first().map_or(u64::MAX, |row| row.line - 1),
            counts_rows: counts_rows(data) && numeric.len() > 1,
            like_degrees: header.map_or_else(|| like_degrees(data, &numeric), |_| Vec::new()),
            categories: among_data.filter(|row| row.is_summary()).map(Row::key).collect(),
            notes,
        })
    }

    /// Cuts totals and remarks from the end of the last block. Returns how many rows went.
    pub fn cut_footer(&self, text: &mut Vec<u8>) -> usize {
        let (mut end, mut footer) = (text.len(), Vec::new());
        while end > 0 && footer.len() < SAMPLE {
            let start = memrchr(b'\n', &text[..end - 1]).map_or(0, |at| at + 1);
            let line = &text[start..end];
            if line.iter().any(|&byte| byte != self.separator && byte > b' ') {
                let is_whole = line.iter().filter(|&&byte| byte == b'"').count() % 2 == 0;
                let is_footer = |row: &Row| {
                    row.is_summary() && !self.categories.contains(&row.key())
                        || self.width > 1 && row.is_remark()
                };
                match sample(line, self.separator).pop().filter(is_footer) {
                    Some(row) if is_whole => footer.push((row, end)),
                    _ => break,
                }
            }
            end = start;
        }
        // `Max` or `SD` alone may as well be a farmer or a state.
        let summaries = footer.iter().filter(|(row, _)| row.is_summary()).count();
        if summaries == 1 && footer.last().is_some_and(|(row, _)| row.is_doubtful_summary()) {
            end = footer.pop().map_or(end, |(_, row_end)| row_end);
        }
        text.truncate(end);
        footer.len()
    }
}

/// Splits at the separator that a `sep=` line names, or else at the one that makes numbers of the
/// most text.
fn split(text: &[u8]) -> (u8, Vec<Row>) {
    if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] =
        text.strip_prefix(b"\"").unwrap_or(text)
    {
        return (*separator, sample(text, *separator).into_iter().skip(1).collect());
    }
    let score = |(separator, sample): &(u8, Vec<Row>)| {
        let split = sample.iter().filter(|row| row.cells.len() > 1 || *separator == b',');
        let cells = split.flat_map(|row| row.texts.iter().zip(&row.cells));
        let numbers = cells.filter(|(_, cell)| cell.has_number()).map(|(text, _)| text.len());
        (numbers.sum::<usize>(), *separator == b',')
    };
    let splits = [b',', b';', b'\t'].map(|separator| (separator, sample(text, separator)));
    splits.into_iter().max_by_key(score).unwrap_or_default()
}

/// The length of the rows that hold the most numbers.
fn usual_width(sample: &[Row]) -> Option<usize> {
    let mut numbers = BTreeMap::<_, usize>::new();
    sample.iter().for_each(|row| *numbers.entry(row.cells.len()).or_default() += row.numbers());
    let (width, most) = numbers.into_iter().max_by_key(|&(_, numbers)| numbers)?;
    (most > 0).then_some(width)
}

fn numeric_columns(sample: &[Row], width: usize) -> Vec<usize> {
    let data: Vec<_> =
        sample.iter().filter(|row| row.cells.len() == width && row.numbers() > 0).collect();
    let is_numeric = |&column: &usize| {
        let cells = || data.iter().map(|row| row.cells[column]);
        let numbers = cells().filter(|cell| cell.has_number()).count();
        numbers > 0 && numbers >= cells().filter(|&cell| cell == Cell::Word).count()
    };
    (0..width).filter(is_numeric).collect()
}

/// The position of the row of column names.
fn find_header(sample: &[Row], width: usize, numeric: &[usize]) -> Option<usize> {
    let most = |count: usize| 2 * count > numeric.len();
    let is_data = |row: &Row| row.cells.len() == width && most(row.count(numeric).1);
    let first_data = sample.iter().position(is_data).unwrap_or(sample.len());

    // Rows of groups or units have gaps and repeats. Of equals, a later one is a faulty sample.
    let worded = (0..first_data).filter(|&at| most(sample[at].count(numeric).0));
    let rank = |&at: &usize| {
        let distinct = sample[at].filled().collect::<HashSet<_>>().len();
        (distinct, !sample[at].is_legend(numeric), Reverse(at))
    };
    worded.max_by_key(rank).or_else(|| {
        // Names may be numbers, such as wavelengths. Or the header is too short for its rows.
        let gives_itself_away = |row: &Row| {
            let is_name = |at: usize| {
                row.cells[at] == Cell::Word && row.texts[at].starts_with(char::is_alphabetic)
            };
            let purposeful = |at: usize| {
                numeric.binary_search(&at).is_ok() || Purpose::of(&row.texts[at]).is_some()
            };
            row.numbers() == 0 && row.cells.contains(&Cell::Word) && row.cells.len() != width
                || (0..row.cells.len()).any(|at| is_name(at) && purposeful(at))
        };
        sample
            .iter()
            .take(first_data + 1)
            .rposition(|row| !row.is_title() && gives_itself_away(row))
    })
}

/// Whether the first column goes up by one in each of many rows.
fn counts_rows(data: &[Row]) -> bool {
    let data = data.iter().filter(|row| !row.is_summary() && !row.is_remark());
    let firsts: Vec<_> = data.map(|row| row.cells[0]).collect();
    let steps_by_one =
        |pair: &[Cell]| matches!(*pair, [Cell::Number(a), Cell::Number(b)] if b == a + 1.0);
    firsts.len() >= 10 && firsts.windows(2).all(steps_by_one)
}

/// The only two columns that mostly hold angles to four or more decimals, if they are neighbours.
fn like_degrees(data: &[Row], numeric: &[usize]) -> Vec<usize> {
    let is_angle = |row: &Row, at: usize| {
        matches!(row.cells.get(at), Some(Cell::Number(value)) if value.abs() <= 180.0)
            && row.texts[at].split_once(['.', ',']).is_some_and(|(_, decimals)| decimals.len() >= 4)
    };
    let is_angles =
        |&at: &usize| 2 * data.iter().filter(|row| is_angle(row, at)).count() > data.len();
    let columns: Vec<_> = numeric.iter().copied().filter(is_angles).collect();
    let is_pair = matches!(columns[..], [a, b] if b == a + 1) && numeric.len() > 2;
    if is_pair { columns } else { Vec::new() }
}

/// Gives nameless columns their numbers, and tells repeated names apart by them.
fn distinct_names(given: Vec<String>, notes: &mut Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    let distinct = |(number, name): (usize, String)| {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut unique = if name.is_empty() { number.to_string() } else { name.clone() };
        while !seen.insert(unique.clone()) {
            unique = format!("{unique} ({number})");
        }
        if !name.is_empty() && unique != name {
            notes.push(format!("column {number} repeats the name {name}, and is called {unique}"));
        }
        unique
    };
    (1..).zip(given).map(distinct).collect()
}
