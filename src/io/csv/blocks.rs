//! A file as UTF-8 blocks of whole rows, which can be parsed apart.

use std::io::{self, Read, Seek};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr};

use crate::error::{Error, Result};

/// The bytes in a block, roughly.
pub const BLOCK: usize = 1 << 20;

/// The bytes that the last block has at least, so that it holds any footer whole.
const TAIL: usize = 1 << 16;

/// The most bytes in a row.
const LONGEST_ROW: usize = 16 << 20;

/// Has `chardetng` judge the first stretches of `input` that are not plain ASCII.
pub fn encoding_of(input: &mut (impl Read + Seek)) -> io::Result<&'static Encoding> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let (mut buffer, mut fed, mut follows) = (vec![0; 1 << 16], 0, false);
    while fed < 1 << 17 {
        let length = input.read(&mut buffer)?;
        if length == 0 {
            detector.feed(&[], true);
            break;
        }
        for stretch in buffer[..length].chunks(256) {
            // A character may end in the next stretch with a byte that looks like ASCII.
            if std::mem::replace(&mut follows, !stretch.is_ascii()) || follows {
                detector.feed(stretch, false);
                fed += stretch.len();
            }
        }
    }
    Ok(detector.guess(None, Utf8Detection::Allow))
}

/// Whole rows, each ending in `\n`.
pub struct Block {
    pub text: Vec<u8>,
    /// The lines before this block.
    pub lines_before: u64,
    pub is_last: bool,
}

pub struct Blocks<'a> {
    input: Box<dyn Read + Send + 'a>,
    path: &'a Path,
    /// What has been read and not handed out.
    pending: Vec<u8>,
    lines: u64,
    ended: bool,
}

impl<'a> Blocks<'a> {
    /// Starts at the beginning of `input`. A byte-order mark overrules `encoding`.
    pub fn new(
        input: &'a mut (impl Read + Seek + Send),
        encoding: &'static Encoding,
        path: &'a Path,
    ) -> Result<Self> {
        input.rewind().map_err(Error::io(path))?;
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .build_with_buffer(input, vec![0; 1 << 16])
            .map_err(Error::io(path))?;
        Ok(Self { input: Box::new(decoded), path, pending: Vec::new(), lines: 0, ended: false })
    }

    /// The first lines, before the separator is known: two or more, if the file has them.
    pub fn peek(&mut self) -> Result<&[u8]> {
        let mut size = 0;
        while !self.ended && count_lines(&self.pending) < 2 {
            size += BLOCK;
            if size > LONGEST_ROW {
                return Err(self.too_long());
            }
            self.fill(size)?;
        }
        Ok(&self.pending[..memrchr(b'\n', &self.pending).map_or(0, |at| at + 1)])
    }

    fn too_long(&self) -> Error {
        let (found, limit) = (self.pending.len() as u64, LONGEST_ROW as u64);
        Error::Limit { what: "or more bytes in a row", found, limit }
    }

    pub fn next(&mut self, separator: u8) -> Result<Option<Block>> {
        let mut size = BLOCK;
        let end = loop {
            self.fill(size)?;
            let text = &self.pending[..if self.ended { self.pending.len() } else { size }];
            let line = |at: usize| self.lines + 1 + count_lines(&text[..at]);
            match end_of_rows(text, separator) {
                Err(quote) => return Err(unclosed(line(quote))),
                Ok(end) if self.ended && end < text.len() => return Err(unclosed(line(end))),
                Ok(end) if self.ended || end > 0 => break end,
                Ok(_) if size < LONGEST_ROW => size *= 2,
                Ok(_) if memchr(b'\n', text).is_some() => return Err(unclosed(line(0))),
                Ok(_) => return Err(self.too_long()),
            }
        };
        let rest = self.pending.split_off(end);
        let text = std::mem::replace(&mut self.pending, rest);
        let lines_before = self.lines;
        self.lines += count_lines(&text);
        Ok((end > 0).then_some(Block { text, lines_before, is_last: self.ended }))
    }

    /// Reads until `size` bytes and a tail are pending, or the input ends.
    fn fill(&mut self, size: usize) -> Result<()> {
        let had = self.pending.len();
        let wanted = (size + TAIL).saturating_sub(had);
        if self.ended || wanted == 0 {
            return Ok(());
        }
        self.pending.reserve(wanted + 1);
        let read = (&mut self.input).take(wanted as u64).read_to_end(&mut self.pending);
        self.ended = read.map_err(Error::io(self.path))? < wanted;
        if self.ended && self.pending.last().is_some_and(|&last| last != b'\n') {
            self.pending.push(b'\n');
        }
        unify_line_ends(&mut self.pending[had.saturating_sub(1)..]);
        Ok(())
    }
}

/// Turns `\r\n` into a space and `\n`, and a lone `\r` into `\n`. The last byte is left to judge
/// when the next is known.
fn unify_line_ends(text: &mut [u8]) {
    let mut from = 0;
    while let Some(at) = memchr(b'\r', &text[from..]).map(|at| from + at) {
        let Some(&next) = text.get(at + 1) else { break };
        text[at] = if next == b'\n' { b' ' } else { b'\n' };
        from = at + 1;
    }
}

fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

/// Where the last whole row of `text` ends, or else the position of a stray quote that would
/// swallow rows. Quotes open and close as they do for the `csv` crate.
fn end_of_rows(text: &[u8], separator: u8) -> Result<usize, usize> {
    let is_border = |byte: u8| byte == separator || byte == b'\n';
    let (mut end, mut outside) = (0, 0);
    let mut leave = |from: usize, to: usize| {
        // Between the cells of a fully quoted row there is nothing to search.
        if to != from + 1 || text[from] == b'\n' {
            end = memrchr(b'\n', &text[from..to]).map_or(end, |at| from + at + 1);
        }
        end
    };
    let mut quotes = memchr_iter(b'"', text);
    while let Some(open) = quotes.find(|&at| at == 0 || is_border(text[at - 1])) {
        let end = leave(outside, open);
        let close = loop {
            match quotes.next() {
                Some(at) if text.get(at + 1) == Some(&b'"') => _ = quotes.next(),
                Some(at) => break at,
                None => return Ok(end),
            }
        };
        outside = close + 1;
        let after = text[outside..].iter().find(|&&byte| byte != b' ');
        let odd = text[open + 1] == separator || after.is_some_and(|&byte| !is_border(byte));
        if odd && memchr(b'\n', &text[open..close]).is_some() {
            return Err(open);
        }
    }
    Ok(leave(outside, text.len()))
}

fn unclosed(line: u64) -> Error {
    let reason =
        format!("line {line} opens a quote that its cell does not close; close or remove it");
    Error::Unsuitable { reason }
}

/// The rows of `text`, with any number of cells each.
pub fn rows(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text)
}
