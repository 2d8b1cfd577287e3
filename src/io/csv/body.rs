//! Reading the rows, block by block.

use rayon::prelude::*;

use super::blocks::{Block, Blocks, rows};
use super::cell::{Cell, is_nodata, tidy};
use super::census::{Census, Sighting};
use super::frame::Frame;
use super::plan::Usage;
use crate::error::{Error, Result};
use crate::progress::Monitor;
use crate::soil::{Lab, Place, TextColumn};

/// Consecutive rows of the table.
pub struct Body {
    pub rows: usize,
    /// The features, row after row. An undetected value without a limit is NaN so far.
    pub values: Vec<f32>,
    pub lab: Lab,
    pub places: Vec<Place>,
    /// One for each of the file's columns, as is `seen`. Only text columns have cells.
    pub texts: Vec<TextColumn>,
    pub seen: Vec<Census>,
    /// The rows of totals and remarks that were cut from the end.
    pub footer: usize,
}

impl Body {
    fn new(frame: &Frame) -> Self {
        Self {
            rows: 0,
            values: Vec::new(),
            lab: Lab::default(),
            places: Vec::new(),
            texts: frame.names.iter().map(|name| TextColumn::new(name)).collect(),
            seen: vec![Census::default(); frame.names.len()],
            footer: 0,
        }
    }

    /// Reads all rows, parsing some blocks while the next are fetched. `bytes` is the file's size.
    pub fn read(
        mut blocks: Blocks<'_>,
        frame: &Frame,
        plan: &[Usage],
        monitor: &Monitor<'_>,
        bytes: usize,
    ) -> Result<Self> {
        let at_once = 2 * rayon::current_num_threads();
        let mut fetch = || -> Result<Vec<Block>> {
            (0..at_once).map_while(|_| blocks.next(frame.separator).transpose()).collect()
        };
        let (mut body, mut batch, mut parsed, mut done) =
            (Self::new(frame), fetch()?, Vec::new(), 0);
        while !(batch.is_empty() && parsed.is_empty()) {
            done += batch.iter().map(|block| block.text.len()).sum::<usize>();
            let parse = |block| Self::parse(block, frame, plan);
            let (parts, next) = rayon::join(
                || batch.into_par_iter().map(parse).collect::<Vec<_>>(),
                || {
                    parsed.drain(..).for_each(|part| body.append(part));
                    fetch()
                },
            );
            parsed = parts.into_iter().collect::<Result<_>>()?;
            batch = next?;
            monitor.report("reading", done.min(bytes), bytes)?;
        }
        Ok(body)
    }

    pub fn parse(mut block: Block, frame: &Frame, plan: &[Usage]) -> Result<Self> {
        let mut body = Self::new(frame);
        if block.is_last {
            body.footer = frame.cut_footer(&mut block.text);
        }
        let has_places = plan.iter().any(|usage| usage.axis.is_some());
        let (mut reader, mut record) = (rows(&block.text, frame.separator), csv::ByteRecord::new());
        // Reading from memory, with rows of any length, cannot fail.
        while reader.read_byte_record(&mut record).unwrap_or(false) {
            let line = block.lines_before + reader.position().line() - 1;
            if line <= frame.skip || record.iter().all(is_blank) {
                continue;
            }
            check_length(&record, frame, line)?;
            let mut place = [f64::NAN; 2];
            let cells = record.iter().chain(std::iter::repeat(&[][..]));
            for (column, (usage, text)) in plan.iter().zip(cells).enumerate() {
                let text = text.trim_ascii();
                if usage.text {
                    body.texts[column].push(tidy(&String::from_utf8_lossy(text)));
                }
                let Some(decimal) = usage.decimal else { continue };
                let cell = body.seen[column].read(text, decimal, line);
                if usage.feature {
                    body.push(cell);
                }
                match (usage.axis, cell) {
                    (Some(axis), Cell::Number(value)) if !is_nodata(value) => place[axis] = value,
                    (Some(_), Cell::Below(_) | Cell::Above(_)) => {
                        body.seen[column].word.get_or_insert_with(|| Sighting::new(line, text));
                    }
                    _ => {}
                }
            }
            body.places.extend(has_places.then_some(Place::new(place[0], place[1])));
            body.rows += 1;
        }
        Ok(body)
    }

    #[inline]
    fn push(&mut self, cell: Cell) {
        let at = self.values.len();
        match cell {
            Cell::Below(_) | Cell::Undetected => self.lab.below.insert(at),
            Cell::Above(_) => self.lab.above.insert(at),
            _ => {}
        }
        self.values.push(match cell {
            Cell::Number(value) if !is_nodata(value) => value as f32,
            Cell::Below(limit) => limit as f32 / 2.0,
            Cell::Above(end) => end as f32,
            _ => f32::NAN,
        });
    }

    fn append(&mut self, later: Self) {
        let before = self.values.len();
        self.lab.below.extend(later.lab.below.iter().map(|cell| before + cell));
        self.lab.above.extend(later.lab.above.iter().map(|cell| before + cell));
        self.values.extend(later.values);
        self.places.extend(later.places);
        self.texts.iter_mut().zip(&later.texts).for_each(|(text, later)| text.append(later));
        self.seen.iter_mut().zip(later.seen).for_each(|(census, later)| census.append(later));
        self.rows += later.rows;
        self.footer += later.footer;
    }
}

fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_alphanumeric)
        && tidy(&String::from_utf8_lossy(cell)).is_empty()
}

fn check_length(record: &csv::ByteRecord, frame: &Frame, line: u64) -> Result<(), Error> {
    let (found, expected) = (record.len(), frame.names.len());
    if found == expected || found == frame.width && record.iter().skip(expected).all(is_blank) {
        return Ok(());
    }
    let (column, reason) = match found < expected {
        true => (found - 1, "ends its row too early; add the missing cell, even if empty"),
        false => (expected - 1, "does not end its row; quote any cell that holds the separator"),
    };
    let reason = reason.replacen(';', &format!(" ({found} cells, not {expected});"), 1);
    Err(Sighting::new(line, record[column].trim_ascii()).error(&frame.names[column], reason))
}
