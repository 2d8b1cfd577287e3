//! Arrays that grow on disk.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

use super::Slab;
use super::atomic::folder_of;
use super::bytes::Bytes;
use crate::error::{Error, Result};

/// An array that is appended to in a nameless file, which vanishes however the process ends.
pub struct Spool<T> {
    file: BufWriter<File>,
    target: PathBuf,
    item: PhantomData<T>,
}

impl<T: Pod> Spool<T> {
    /// Spools in the folder of `target`, since the system's temporary folder may lie in memory.
    pub fn beside(target: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder_of(target)).map_err(Error::io(target))?;
        let file = BufWriter::with_capacity(1 << 18, file);
        Ok(Self { file, target: target.into(), item: PhantomData })
    }

    pub fn extend(&mut self, items: &[T]) -> Result<()> {
        self.file.write_all(bytemuck::cast_slice(items)).map_err(Error::io(&self.target))
    }

    /// Maps what was written.
    #[allow(unsafe_code)]
    pub fn finish(mut self) -> Result<Slab<T>> {
        let failed = Error::io(&self.target);
        self.file.flush().map_err(failed)?;
        // SAFETY: the file has no name, and its only handle is dropped without another write.
        let map = unsafe { Mmap::map(self.file.get_ref()) }.map_err(failed)?;
        let len = map.len() / size_of::<T>();
        Ok(Slab::within(Arc::new(Bytes::trusted(map)), 0, len))
    }
}
