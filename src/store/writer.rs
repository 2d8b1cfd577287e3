//! Collecting sections and saving them.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bytemuck::{Pod, bytes_of, cast_slice};

use super::layout::{ALIGN, CHUNK, Entry, FORMAT_VERSION, Header, MAGIC, Name};
use super::write_atomically;
use crate::error::{Error, Result};

/// The sections of a file. It borrows large arrays until [`save`](Self::save).
#[derive(Default, PartialEq)]
pub struct Writer<'a> {
    prefix: String,
    sections: Vec<(String, Cow<'a, [u8]>)>,
}

impl<'a> Writer<'a> {
    pub fn array<T: Pod>(&mut self, name: &str, items: &'a [T]) {
        self.push(name, cast_slice(items).into());
    }

    /// As [`array`](Self::array), for items that will not live until the save.
    pub fn copy<T: Pod>(&mut self, name: &str, items: &[T]) {
        self.push(name, cast_slice(items).to_vec().into());
    }

    pub fn value<T: Pod>(&mut self, name: &str, value: T) {
        self.copy(name, &[value]);
    }

    /// The bounds of ranges that follow each other, as `u32`s.
    pub fn bounds(&mut self, name: &str, bounds: &[usize]) {
        self.copy(name, &bounds.iter().map(|&bound| bound as u32).collect::<Vec<_>>());
    }

    /// Each string is UTF-8 after its length as a `u32`.
    pub fn strings(&mut self, name: &str, strings: &[impl AsRef<str>]) {
        let mut bytes = Vec::new();
        for string in strings.iter().map(AsRef::as_ref) {
            bytes.extend((string.len() as u32).to_le_bytes());
            bytes.extend(string.as_bytes());
        }
        self.push(name, bytes.into());
    }

    /// Puts `name` and a dot before the name of each section that `write` adds.
    pub fn scope<R>(&mut self, name: &str, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.prefix.len();
        self.prefix.extend([name, "."]);
        let result = write(self);
        self.prefix.truncate(outer);
        result
    }

    fn push(&mut self, name: &str, bytes: Cow<'a, [u8]>) {
        self.sections.push((format!("{}{name}", self.prefix), bytes));
    }

    /// Replaces `path` atomically. `content` says what the file holds, such as `index`.
    pub fn save(&self, path: &Path, content: &str) -> Result<()> {
        write_atomically(path, |file| self.write(file, content).map_err(Error::io(path)))
    }

    fn write(&self, out: impl Write, content: &str) -> io::Result<()> {
        let mut body = size_of::<Header>() + self.sections.len() * size_of::<Entry>();
        let mut entries = Vec::new();
        for (name, bytes) in &self.sections {
            let (offset, length) = (body as u64, bytes.len() as u64);
            entries.push(Entry { name: Name::new(name), offset, length });
            body += bytes.len().next_multiple_of(ALIGN);
        }
        let header = Header {
            magic: MAGIC,
            version: FORMAT_VERSION,
            sections: entries.len() as u32,
            body: body as u64,
            content: Name::new(content),
        };

        let mut out = BufWriter::new(out);
        let mut sums = Checksums::default();
        let sections = self.sections.iter().map(|(_, bytes)| &**bytes);
        for bytes in [bytes_of(&header), cast_slice(&entries)].into_iter().chain(sections) {
            let padding = &[0; ALIGN][..bytes.len().next_multiple_of(ALIGN) - bytes.len()];
            for piece in bytes.chunks(4 << 20).chain([padding]) {
                sums.update(piece);
                out.write_all(piece)?;
            }
        }
        out.write_all(cast_slice(&sums.sums))?;
        out.flush()
    }
}

/// The CRC-32 of each chunk of the bytes seen so far.
#[derive(Default)]
struct Checksums {
    sums: Vec<u32>,
    /// Bytes that the last chunk still lacks.
    room: usize,
}

impl Checksums {
    fn update(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(self.room.min(bytes.len()));
        if let Some(last) = self.sums.last_mut() {
            let mut hasher = crc32fast::Hasher::new_with_initial(*last);
            hasher.update(head);
            *last = hasher.finalize();
        }
        self.sums.extend(rest.chunks(CHUNK).map(crc32fast::hash));
        self.room = self.room - head.len() + rest.len().next_multiple_of(CHUNK) - rest.len();
    }
}
