//! Opening a file and finding its sections.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;

use super::bytes::{self, Bytes};
use super::layout::{ALIGN, CHUNK, Entry, FORMAT_VERSION, Header, MAGIC, Name};
use super::{Array, Slab};
use crate::error::{Error, Result};

/// An open file, or one scope of it.
#[derive(Clone)]
pub struct Reader {
    bytes: Arc<Bytes>,
    header: Header,
    entries: Array<Entry>,
    prefix: String,
}

impl Reader {
    /// Reads the whole file into memory and checks it.
    pub fn load(path: &Path) -> Result<Self> {
        let (mut file, header, len) = open(path)?;
        let mut memory = bytes::allocate(len)?;
        let (head, rest) = memory[..len].split_at_mut(size_of::<Header>());
        head.copy_from_slice(bytemuck::bytes_of(&header));
        file.read_exact(rest).map_err(Error::io(path))?;
        let reader = Self::new(bytes::freeze(memory)?, header)?;
        reader.verify()?;
        Ok(reader)
    }

    /// Maps the file and checks its header and table of sections.
    ///
    /// # Safety
    /// The file must not be changed in place while anything read from it lives.
    #[allow(unsafe_code)]
    pub unsafe fn mmap(path: &Path) -> Result<Self> {
        let (file, header, len) = open(path)?;
        // SAFETY: the caller promises that the file does not change.
        let map = unsafe { memmap2::MmapOptions::new().len(len).map(&file) };
        Self::new(map.map_err(Error::io(path))?, header)
    }

    fn new(map: Mmap, header: Header) -> Result<Self> {
        let bytes = Arc::new(Bytes::unchecked(map, header.body as usize));
        bytes.check(0..size_of::<Header>())?;
        let length = u64::from(header.sections) * size_of::<Entry>() as u64;
        let table = Entry { name: Name::new("sections"), offset: ALIGN as u64, length };
        let entries = section(&bytes, &header, &table)?.checked()?;
        Ok(Self { bytes, header, entries, prefix: String::new() })
    }

    /// Fails unless the file was saved with this `content`.
    pub fn holding(self, content: &'static str) -> Result<Self> {
        if self.header.content != Name::new(content) {
            return Err(Error::WrongContent {
                found: self.header.content.text(),
                expected: content,
            });
        }
        Ok(self)
    }

    /// Checks every chunk of the file.
    pub fn verify(&self) -> Result<()> {
        self.bytes.check_all()
    }

    pub fn version(&self) -> u32 {
        self.header.version
    }

    /// The sections written under [`Writer::scope`](super::Writer::scope).
    pub fn scope(&self, name: &str) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..self.clone() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.entry(name).is_ok()
    }

    /// A section that is checked piece by piece as it is read.
    pub fn slab<T: Pod>(&self, name: &str) -> Result<Slab<T>> {
        section(&self.bytes, &self.header, self.entry(name)?)
    }

    /// A section that is checked now.
    pub fn array<T: Pod>(&self, name: &str) -> Result<Array<T>> {
        self.slab(name)?.checked()
    }

    pub fn value<T: Pod>(&self, name: &str) -> Result<T> {
        let slab = self.slab(name)?;
        self.require(slab.len() == 1, name)?;
        slab.at(0)
    }

    /// A section of finite numbers.
    pub fn floats(&self, name: &str) -> Result<Vec<f32>> {
        let values = self.array::<f32>(name)?;
        self.require(values.iter().fold(true, |all, value| all & value.is_finite()), name)?;
        Ok(values.to_vec())
    }

    /// The bounds of one or more ranges that follow each other from 0, none of them empty.
    pub fn bounds(&self, name: &str) -> Result<Vec<usize>> {
        let bounds = self.array::<u32>(name)?;
        self.require(matches!(*bounds, [0, _, ..]) && bounds.is_sorted_by(|a, b| a < b), name)?;
        Ok(bounds.iter().map(|&bound| bound as usize).collect())
    }

    pub fn strings(&self, name: &str) -> Result<Vec<String>> {
        let bytes = self.array::<u8>(name)?;
        let (mut rest, mut strings) = (&*bytes, Vec::new());
        while !rest.is_empty() {
            let (string, tail) = rest
                .split_first_chunk()
                .and_then(|(len, tail)| tail.split_at_checked(u32::from_le_bytes(*len) as usize))
                .and_then(|(string, tail)| Some((str::from_utf8(string).ok()?, tail)))
                .ok_or_else(|| self.invalid(name))?;
            strings.push(string.to_owned());
            rest = tail;
        }
        Ok(strings)
    }

    /// Fails unless section `name` is `valid`. Checksums can be right over content that is not.
    pub fn require(&self, valid: bool, name: &str) -> Result<()> {
        if valid { Ok(()) } else { Err(self.invalid(name)) }
    }

    /// The error for a section whose content makes no sense.
    pub fn invalid(&self, name: &str) -> Error {
        Error::damaged(format!("section {}{name} is missing or inconsistent", self.prefix))
    }

    fn entry(&self, name: &str) -> Result<&Entry> {
        let full = Name::new(&format!("{}{name}", self.prefix));
        self.entries.iter().find(|entry| entry.name == full).ok_or_else(|| self.invalid(name))
    }
}

/// Opens a file and reads its header, which must agree with the file's length.
fn open(path: &Path) -> Result<(File, Header, usize)> {
    let failed = Error::io(path);
    let mut file = File::open(path).map_err(failed)?;
    let len = file.metadata().map_err(failed)?.len();
    let mut header = Header::zeroed();
    let present = size_of::<Header>().min(len as usize);
    file.read_exact(&mut bytemuck::bytes_of_mut(&mut header)[..present]).map_err(failed)?;

    if header.magic != MAGIC {
        return Err(Error::Format { path: path.into(), reason: "not a soil-pq file".into() });
    }
    if header.version > FORMAT_VERSION {
        return Err(Error::NewerFormat { found: header.version, supported: FORMAT_VERSION });
    }
    let expected = header.body.saturating_add(4 * header.body.div_ceil(CHUNK as u64));
    match usize::try_from(len) {
        Ok(size) if len == expected && header.body >= ALIGN as u64 => Ok((file, header, size)),
        _ => Err(Error::damaged(format!("it has {len} bytes, and its header says {expected}"))),
    }
}

fn section<T: Pod>(bytes: &Arc<Bytes>, header: &Header, entry: &Entry) -> Result<Slab<T>> {
    let &Entry { name, offset, length } = entry;
    let fits = offset.checked_add(length).is_some_and(|end| end <= header.body);
    if !fits || offset % ALIGN as u64 != 0 || length % size_of::<T>() as u64 != 0 {
        return Err(Error::damaged(format!("section {} is out of place", name.text())));
    }
    Ok(Slab::within(bytes.clone(), offset as usize, length as usize / size_of::<T>()))
}
