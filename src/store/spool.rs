//! Arrays that grow on disk.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

use super::Slab;
use super::atomic::folder_of;
use super::bytes::Bytes;
use crate::error::{Error, Result};

/// An array that is appended to, and then read.
pub enum Spool<T> {
    /// In a nameless file, which vanishes however the process ends.
    Disk {
        file: BufWriter<File>,
        target: PathBuf,
    },
    Memory(Vec<T>),
}

impl<T: Pod> Spool<T> {
    /// Spools in the folder of `target`, or without one in memory. The system's temporary folder
    /// would not do, since it may itself lie in memory.
    pub fn new(target: Option<&Path>) -> Result<Self> {
        let Some(target) = target else { return Ok(Self::Memory(Vec::new())) };
        let file = tempfile::tempfile_in(folder_of(target)).map_err(Error::io(target))?;
        Ok(Self::Disk { file: BufWriter::with_capacity(1 << 18, file), target: target.into() })
    }

    #[inline]
    pub fn extend(&mut self, items: &[T]) -> Result<()> {
        match self {
            Self::Disk { file, target } => {
                file.write_all(bytemuck::cast_slice(items)).map_err(Error::io(target))?
            }
            Self::Memory(held) => held.extend_from_slice(items),
        }
        Ok(())
    }

    #[allow(unsafe_code)]
    pub fn finish(self) -> Result<Slab<T>> {
        let (mut file, target) = match self {
            Self::Disk { file, target } => (file, target),
            Self::Memory(held) => return Slab::new(&held),
        };
        file.flush().map_err(Error::io(&target))?;
        // SAFETY: the file has no name, and its only handle is dropped without another write.
        let map = unsafe { Mmap::map(file.get_ref()) }.map_err(Error::io(&target))?;
        let len = map.len() / size_of::<T>();
        Ok(Slab::within(Arc::new(Bytes::trusted(map)), 0, len))
    }
}
