//! A run of bytes that knows which of its chunks have passed their checksums.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;

use super::layout::CHUNK;
use crate::error::{Error, Result};

pub struct Bytes {
    map: Mmap,
    /// Where the data ends and its checksums start.
    body: usize,
    /// One bit a chunk.
    checked: Box<[AtomicU64]>,
    all_checked: AtomicBool,
}

impl Bytes {
    /// Bytes that this process made, which need no checking.
    pub fn trusted(map: Mmap) -> Self {
        Self { body: map.len(), map, checked: Box::new([]), all_checked: true.into() }
    }

    /// A file of `body` bytes, followed by a checksum for each of their chunks.
    pub fn unchecked(map: Mmap, body: usize) -> Self {
        let checked = (0..body.div_ceil(CHUNK * 64)).map(|_| AtomicU64::new(0)).collect();
        Self { map, body, checked, all_checked: false.into() }
    }

    /// The bytes, checked or not.
    #[inline]
    pub fn raw(&self) -> &[u8] {
        &self.map
    }

    /// Checks those chunks under `range` that have not been checked before.
    #[inline]
    pub fn check(&self, range: Range<usize>) -> Result<()> {
        if self.all_checked.load(Relaxed) {
            return Ok(());
        }
        for chunk in range.start / CHUNK..range.end.div_ceil(CHUNK) {
            if self.checked[chunk / 64].load(Relaxed) >> (chunk % 64) & 1 == 0 {
                self.check_chunk(chunk)?;
            }
        }
        Ok(())
    }

    /// Checks every chunk, on the caller's pool.
    pub fn check_all(&self) -> Result<()> {
        const STRIDE: usize = 1024 * CHUNK;
        (0..self.body.div_ceil(STRIDE))
            .into_par_iter()
            .try_for_each(|i| self.check(i * STRIDE..self.body.min((i + 1) * STRIDE)))?;
        self.all_checked.store(true, Relaxed);
        Ok(())
    }

    #[cold]
    fn check_chunk(&self, chunk: usize) -> Result<()> {
        let start = chunk * CHUNK;
        let sum = crc32fast::hash(&self.map[start..self.body.min(start + CHUNK)]);
        if sum.to_le_bytes() != self.map[self.body + 4 * chunk..][..4] {
            return Err(Error::damaged(format!("the chunk at byte {start} fails its checksum")));
        }
        self.checked[chunk / 64].fetch_or(1 << (chunk % 64), Relaxed);
        Ok(())
    }
}

/// At least `len` bytes of zeroed, page-aligned memory, on huge pages where the system offers them: a
/// search touches a few bytes in many places, and would otherwise wait on the page tables for each.
pub fn allocate(len: usize) -> Result<MmapMut> {
    // Linux aligns a mapping to huge pages only if it is a whole number of them.
    const HUGE_PAGE: usize = 2 << 20;
    let len = if len > HUGE_PAGE { len.next_multiple_of(HUGE_PAGE) } else { len };
    let map = MmapMut::map_anon(len).map_err(Error::io("memory".as_ref()))?;
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage); // Only a hint.
    Ok(map)
}

/// Makes memory from [`allocate`] read-only.
pub fn freeze(map: MmapMut) -> Result<Mmap> {
    map.make_read_only().map_err(Error::io("memory".as_ref()))
}
