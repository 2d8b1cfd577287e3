//! Typed arrays that share owned or mapped bytes.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::MmapMut;

use super::bytes::{self, Bytes};
use crate::error::{Error, Result};

/// A large immutable array, whose parts are checked as they are read. Cloning shares it.
#[derive(Clone)]
pub struct Slab<T> {
    bytes: Arc<Bytes>,
    offset: usize,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Slab<T> {
    /// The `len` items at `offset`, which the caller has found to be aligned and in bounds.
    pub(super) fn within(bytes: Arc<Bytes>, offset: usize, len: usize) -> Self {
        Self { bytes, offset, len, item: PhantomData }
    }

    /// A copy of `items`.
    pub fn new(items: &[T]) -> Result<Self> {
        let mut slab = SlabMut::zeroed(items.len())?;
        slab.copy_from_slice(items);
        slab.freeze()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The items in `range`. Ranges come from files too, so one out of bounds is damage.
    #[inline]
    pub fn get(&self, range: Range<usize>) -> Result<&[T]> {
        if range.start > range.end || range.end > self.len {
            return Err(out_of_bounds());
        }
        let byte = |item| self.offset + item * size_of::<T>();
        let range = byte(range.start)..byte(range.end);
        self.bytes.check(range.clone())?;
        Ok(bytemuck::cast_slice(&self.bytes.raw()[range]))
    }

    /// The item at `index`.
    #[inline]
    pub fn at(&self, index: usize) -> Result<T> {
        Ok(self.get(index..index.wrapping_add(1))?[0])
    }

    /// Every item.
    pub fn all(&self) -> Result<&[T]> {
        self.get(0..self.len)
    }

    /// Where an item lies, for prefetching. Nothing is read.
    #[inline]
    pub fn address(&self, index: usize) -> *const u8 {
        self.bytes.raw().as_ptr().wrapping_add(self.offset + index * size_of::<T>())
    }

    /// Checks the whole file that this array lies in.
    pub fn verify_file(&self) -> Result<()> {
        self.bytes.check_all()
    }

    /// Checks every item now, so that reading cannot fail.
    pub fn checked(self) -> Result<Array<T>> {
        self.all()?;
        Ok(Array(self))
    }
}

/// The first number under `len` that is not `before`, as a slice's `partition_point`, for a test that
/// reads slabs and so can fail.
pub fn partition_point(len: usize, before: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if before(middle)? { (middle + 1, high) } else { (low, middle) };
    }
    Ok(low)
}

#[cold]
fn out_of_bounds() -> Error {
    Error::damaged("a position lies outside its section")
}

impl<T> fmt::Debug for Slab<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}]", std::any::type_name::<T>(), self.len)
    }
}

/// A [`Slab`] that has been checked whole, and so reads as a slice.
#[derive(Clone, Debug)]
pub struct Array<T>(Slab<T>);

impl<T: Pod> Array<T> {
    /// A copy of `items`.
    pub fn new(items: &[T]) -> Result<Self> {
        Slab::new(items).map(Self)
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let Slab { bytes, offset, len, .. } = &self.0;
        bytemuck::cast_slice(&bytes.raw()[*offset..][..len * size_of::<T>()])
    }
}

/// A [`Slab`] that is being filled.
pub struct SlabMut<T> {
    map: MmapMut,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> SlabMut<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        Ok(Self { map: bytes::allocate(len * size_of::<T>())?, len, item: PhantomData })
    }

    pub fn freeze(self) -> Result<Slab<T>> {
        Ok(Slab::within(Arc::new(Bytes::trusted(bytes::freeze(self.map)?)), 0, self.len))
    }
}

impl<T: Pod> Deref for SlabMut<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for SlabMut<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[..self.len * size_of::<T>()])
    }
}
