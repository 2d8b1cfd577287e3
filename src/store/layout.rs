//! The fixed structures at the start of a file.

use bytemuck::{Pod, Zeroable};

/// The version of the file format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

pub const MAGIC: [u8; 8] = *b"SOIL-PQ\n";

/// Sections start at multiples of a cache line.
pub const ALIGN: usize = 64;

/// Bytes under one checksum: a page, so that checking a chunk reads nothing more from disk.
pub const CHUNK: usize = 4096;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub magic: [u8; 8],
    pub version: u32,
    /// The number of [`Entry`]s that follow the header.
    pub sections: u32,
    /// Bytes before the checksums, which end the file.
    pub body: u64,
    /// What the file holds, such as `index`.
    pub content: Name<40>,
}

/// Where a section lies, in bytes from the start of the file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    pub name: Name<48>,
    pub offset: u64,
    pub length: u64,
}

/// ASCII padded with zeros.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Name<const N: usize>([u8; N]);

impl<const N: usize> Name<N> {
    pub fn new(name: &str) -> Self {
        let mut bytes = [0; N];
        bytes[..name.len()].copy_from_slice(name.as_bytes());
        Self(bytes)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').escape_debug().collect()
    }
}
