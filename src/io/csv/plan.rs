//! Deciding what becomes of each column.

use super::CsvReader;
use super::cell::Decimal;
use super::census::Census;
use super::frame::Frame;
use super::naming::Purpose;
use super::row::is_amount;
use crate::error::{Error, Result};
use crate::soil::{find_column, find_columns};

/// What the options and the names ask of a column, before its cells are seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wish {
    Feature,
    /// A feature, unless it holds text.
    Either,
    Text,
    /// Left out, unless it holds text.
    Unchosen,
}

/// How a column is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub feature: bool,
    pub text: bool,
    /// 0 for the x of places, 1 for their y.
    pub axis: Option<usize>,
    /// The decimal sign, or `None` if the cells need not be read as numbers.
    pub decimal: Option<Decimal>,
}

pub struct Planner<'a> {
    frame: &'a Frame,
    decimal: Option<Decimal>,
    wishes: Vec<Wish>,
    purposes: Vec<Option<Purpose>>,
    /// The columns of x and y.
    pub axes: Option<[usize; 2]>,
}

impl<'a> Planner<'a> {
    pub fn new(options: &CsvReader<'_>, frame: &'a Frame) -> Result<Self> {
        let decimal = match options.decimal {
            None => None,
            Some('.') => Some(Decimal::Point),
            Some(',') => Some(Decimal::Comma),
            Some(_) => return Err(Error::setting("decimal", "must be a point or a comma")),
        };
        let find = |names| find_columns(&frame.names, names);
        let (chosen, texts) = (find(&options.columns)?, find(&options.text)?);
        let purposes = purposes(frame);
        let axes = match &options.coordinates {
            Some([x, y]) => Some([find_column(&frame.names, x)?, find_column(&frame.names, y)?]),
            None => [Purpose::Degrees, Purpose::Plane].into_iter().find_map(|kind| {
                let is =
                    |axis, at: &usize| purposes[*at] == Some(kind(axis)) && !texts.contains(at);
                let column = |axis| (0..purposes.len()).find(|at| is(axis, at));
                Some([column(0)?, column(1)?])
            }),
        };
        if axes.is_some_and(|[x, y]| x == y) {
            return Err(Error::setting("coordinates", "must name two different columns"));
        }

        let open = if chosen.is_empty() { Wish::Either } else { Wish::Unchosen };
        let mut wishes: Vec<_> =
            purposes.iter().map(|known| known.map_or(open, |_| Wish::Text)).collect();
        for (columns, wish) in [
            (axes.map_or(Vec::new(), Vec::from), Wish::Unchosen),
            (chosen, Wish::Feature),
            (find(&options.include)?, Wish::Either),
            (texts, Wish::Text),
        ] {
            columns.into_iter().for_each(|column| wishes[column] = wish);
        }
        Ok(Self { frame, decimal, wishes, purposes, axes })
    }

    /// How to read each column, given what was `seen` of them.
    pub fn plan(&self, seen: &[Census]) -> Vec<Usage> {
        let usual = self.file_decimal(seen);
        let usage = |(column, (&wish, census)): (usize, (&Wish, &Census))| {
            let axis = self.axes.and_then(|axes| axes.iter().position(|&at| at == column));
            let text =
                wish == Wish::Text || wish != Wish::Feature && axis.is_none() && census.is_text();
            // Where cells show no sign, a plain guess reads them as any other would.
            let decimal = self.decimal.or(census.decimal()).or(usual).unwrap_or_else(|| {
                let has_comma =
                    census.ambiguous.as_ref().is_some_and(|cell| cell.text.contains(','));
                if has_comma { Decimal::Comma } else { Decimal::Point }
            });
            let decimal = (wish != Wish::Text || axis.is_some()).then_some(decimal);
            Usage { feature: !text && wish != Wish::Unchosen, text, axis, decimal }
        };
        self.wishes.iter().zip(seen).enumerate().map(usage).collect()
    }

    /// The decimal sign of a column that does not show its own.
    fn file_decimal(&self, seen: &[Census]) -> Option<Decimal> {
        let shown = || seen.iter().filter(|census| !census.is_text()).filter_map(Census::decimal);
        match shown().next() {
            Some(first) => shown().all(|decimal| decimal == first).then_some(first),
            None => (self.frame.separator == b',').then_some(Decimal::Point),
        }
    }

    /// Fails at the first cell that `plan` cannot read for certain. Returns notes for the user.
    pub fn check(&self, plan: &[Usage], seen: &[Census]) -> Result<Vec<String>> {
        let (mut notes, usual) = (Vec::new(), self.decimal.or(self.file_decimal(seen)));
        let columns = self.frame.names.iter().zip(&self.wishes);
        for (((name, &wish), usage), census) in columns.zip(plan).zip(seen) {
            let Some(decimal) = usage.decimal else { continue };
            if !usage.feature && usage.axis.is_none() {
                if let Some(word) = census
                    .word
                    .as_ref()
                    .filter(|word| wish == Wish::Either && is_amount(&word.text))
                {
                    return Err(word.error(
                        name,
                        "is more than a number; remove its unit or sign, or leave the column out",
                    ));
                }
                if let Some(word) =
                    census.word.as_ref().filter(|_| usage.text && census.numbers > 0)
                {
                    let (numbers, line, text) = (census.numbers, word.line, &word.text);
                    notes.push(format!(
                        "column {name} has {numbers} numbers but is mostly text, such as {text:?} on line {line}"
                    ));
                }
                continue;
            }
            if let Some(word) = &census.word {
                return Err(word.error(
                    name,
                    match usage.axis {
                        Some(_) => "is not a coordinate; write it in decimal degrees or metres",
                        None => {
                            "is not a number or a known mark; correct it, or leave the column out"
                        }
                    },
                ));
            }
            let unfitting = &census.only[decimal.other() as usize];
            match (&census.only, unfitting, &census.ambiguous) {
                ([Some(a), Some(b)], ..) if self.decimal.is_none() => {
                    let (first, later) = if a.line < b.line { (a, b) } else { (b, a) };
                    let (text, line) = (&first.text, first.line);
                    let reason = format!("has another decimal sign than {text:?} on line {line}; use one");
                    return Err(later.error(name, reason));
                }
                (_, Some(cell), _) => {
                    return Err(cell.error(name, "does not fit the `decimal` that was set"));
                }
                ([None, None], _, Some(cell)) if usual.is_none() && census.has_bare => {
                    let reason = "may have a decimal sign or a thousands mark; set `decimal`";
                    return Err(cell.error(name, reason));
                }
                ([None, None], _, Some(cell)) if usual.is_none() => notes.push(format!(
                    "in column {name}, {} is read as a decimal; set `decimal` if it is in thousands",
                    cell.text
                )),
                _ => {}
            }
        }
        Ok(notes)
    }

    /// Whether the coordinates are named as degrees.
    pub fn in_degrees(&self) -> bool {
        self.axes.is_some_and(|[x, _]| matches!(self.purposes[x], Some(Purpose::Degrees(_))))
    }

    /// The column that best names the rows.
    pub fn label(&self, plan: &[Usage]) -> Option<usize> {
        let rank = |at: usize| Some((self.purposes[at].filter(|_| plan[at].text)?, at));
        let (purpose, column) = (0..plan.len()).filter_map(rank).min()?;
        (purpose <= Purpose::Sample).then_some(column)
    }
}

/// Each column's purpose, by its name and its neighbours.
fn purposes(frame: &Frame) -> Vec<Option<Purpose>> {
    let named: Vec<_> = frame.names.iter().map(|name| Purpose::of(name)).collect();
    let purpose = |column: usize| match named[column] {
        Some(Purpose::Letter(axis)) => {
            let beside = &named[column.saturating_sub(1)..named.len().min(column + 2)];
            beside.contains(&Some(Purpose::Letter(1 - axis))).then_some(Purpose::Plane(axis))
        }
        None if frame.has_header && frame.unnamed[column] => Some(Purpose::Remark),
        None if frame.like_degrees.contains(&column) => Some(Purpose::Remark),
        known => known,
    };
    let mut purposes: Vec<_> = (0..named.len()).map(purpose).collect();
    if frame.counts_rows {
        purposes[0].get_or_insert(Purpose::Id);
    }
    purposes
}
