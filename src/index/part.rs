//! Rows sorted into the lists of one model.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::copies::{Copies, Originals};
use super::lookup::Ids;
use super::packing::{code_bytes, unpack_nibbles};
use crate::bits::Bits;
use crate::error::{Error, Result};
use crate::input::first_error;
use crate::quantize::{IvfPq, Model, Quantizer};
use crate::simd::{self, BYTES};
use crate::store::{Array, Reader, Slab, Writer};

/// Rows that never move. A row's *position* is its place here, list after list.
#[derive(Clone, Debug)]
pub struct Part {
    pub quantizer: IvfPq,
    pub lists: Array<List>,
    /// For each group, how far from its centre any of its rows lies.
    pub extents: Vec<f32>,
    /// Each list in blocks of 64 rows, the last one shorter; each block with the first byte of all
    /// its codes, then the second, and so on. 64 bytes of padding let any run be loaded whole.
    pub codes: Slab<u8>,
    pub ids: Ids,
    pub kept: Option<Kept>,
    pub copies: Option<Copies>,
    /// Clones share it until one changes.
    pub removed: Arc<Bits>,
}

/// What a part that keeps its vectors has besides.
#[derive(Clone, Debug)]
pub struct Kept {
    pub vectors: Slab<f32>,
    /// For each list, the lowest value in each column, then the highest.
    pub boxes: Slab<f32>,
}

/// Where a list's rows are, and how closely the model fits them.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct List {
    pub start: u32,
    pub len: u32,
    /// No row is farther from the centroid; without kept vectors, no decoded row is.
    pub radius: f32,
    /// The root mean square of the distance from a row to its decoded code.
    pub error: f32,
    /// The largest such distance.
    pub worst_error: f32,
}

impl List {
    #[inline]
    pub fn positions(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl Part {
    pub fn new(
        quantizer: IvfPq,
        lists: &[List],
        codes: Slab<u8>,
        ids: Slab<u64>,
        kept: Option<Kept>,
        copies: Option<Copies>,
    ) -> Result<Self> {
        let tree = &quantizer.0.tree;
        let extent = |group, list: usize| {
            simd::plain_squared_distance(tree.centre(group), tree.centroid(list)).sqrt()
                + lists[list].radius
        };
        let of_group =
            |group| tree.lists_of(group).map(|list| extent(group, list)).fold(0.0, f32::max);
        let extents = (0..tree.groups()).map(of_group).collect();
        let (lists, ids) = (Array::new(lists)?, Ids::new(ids)?);
        Ok(Self { quantizer, lists, extents, codes, ids, kept, copies, removed: Arc::default() })
    }

    #[inline]
    pub fn model(&self) -> &Model {
        &self.quantizer.0
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.model().codebook.columns()
    }

    #[inline]
    pub fn code_bytes(&self) -> usize {
        code_bytes(&self.model().codebook)
    }

    /// The number of positions, removed rows included.
    #[inline]
    pub fn positions(&self) -> usize {
        self.ids.by_position.len()
    }

    /// The number of rows that have not been removed.
    #[inline]
    pub fn len(&self) -> usize {
        self.positions() - self.removed.len()
    }

    /// The position of the row with this id, unless it has been removed.
    pub fn find(&self, id: u64) -> Result<Option<usize>> {
        Ok(self.ids.position(id)?.filter(|&position| !self.removed.contains(position)))
    }

    pub fn list_of(&self, position: usize) -> usize {
        self.lists.partition_point(|list| list.start as usize <= position) - 1
    }

    /// How many of a list's rows are originals.
    #[inline]
    pub fn scanned(&self, list: usize) -> usize {
        let originals = self.copies.as_ref().and_then(|copies| copies.originals(list));
        originals.unwrap_or(self.lists[list].len as usize)
    }

    #[inline]
    pub fn originals(&self, list: usize) -> Result<Originals<'_>> {
        let bounds = self.copies.as_ref().map_or(Ok(&[][..]), |copies| copies.bounds(list))?;
        Ok(Originals { list: &self.lists[list], bounds })
    }

    /// Writes the bytes of a row's code, as stored.
    pub fn stored_code(&self, list: usize, position: usize, code: &mut [u8]) -> Result<()> {
        let (rows, bytes) = (self.lists[list].positions(), code.len());
        let lane = (position - rows.start) % BYTES;
        let (first, width) = (position - lane, BYTES.min(rows.end - (position - lane)));
        let block = self.codes.get(first * bytes..(first + width) * bytes)?;
        code.iter_mut().zip(block.chunks_exact(width)).for_each(|(byte, run)| *byte = run[lane]);
        Ok(())
    }

    /// Every position's code, as the quantizer gives it.
    pub fn public_codes(&self) -> Result<Vec<u8>> {
        let (size, codebook) = (self.quantizer.code_size(), &self.model().codebook);
        let mut codes = vec![0; self.positions() * size];
        let mut room = &mut codes[..];
        let shares = self.lists.iter().map(|list| room.split_off_mut(..list.len as usize * size));
        let shares: Vec<_> = shares.flatten().collect();
        first_error(shares.into_par_iter().enumerate().map(|(list, codes)| {
            let (mut stored, mut code) =
                (vec![0; self.code_bytes()], vec![0; codebook.subspaces()]);
            for (position, public) in self.lists[list].positions().zip(codes.chunks_mut(size)) {
                self.stored_code(list, position, &mut stored)?;
                unpack_nibbles(codebook, &stored, &mut code);
                self.quantizer.join_code(list, &code, public);
            }
            Ok(())
        }))?;
        Ok(codes)
    }

    /// What a row's code stands for, in the model's basis.
    pub fn decoded(&self, position: usize) -> Result<Vec<f32>> {
        let (list, codebook) = (self.list_of(position), &self.model().codebook);
        let (mut stored, mut code) = (vec![0; self.code_bytes()], vec![0; codebook.subspaces()]);
        self.stored_code(list, position, &mut stored)?;
        unpack_nibbles(codebook, &stored, &mut code);
        let mut point = vec![0.0; self.columns()];
        match self.model().decode(list, &code, &mut point) {
            true => Ok(point),
            false => Err(Error::damaged("a code names no centroid")),
        }
    }

    /// The rows at `positions`: as given if they were kept, and otherwise decoded.
    pub fn vectors(&self, positions: Range<usize>) -> Result<Cow<'_, [f32]>> {
        let columns = self.columns();
        if let Some(kept) = &self.kept {
            return Ok(kept
                .vectors
                .get(positions.start * columns..positions.end * columns)?
                .into());
        }
        let mut rows =
            positions.map(|position| self.decoded(position)).collect::<Result<Vec<_>>>()?.concat();
        self.model().basis.undo(&mut rows);
        Ok(rows.into())
    }

    /// Runs of up to `most` positions that hold all the rows not removed.
    pub fn live_runs(&self, most: usize) -> impl Iterator<Item = Range<usize>> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let start = (next..self.positions()).find(|&at| !self.removed.contains(at))?;
            let end = self.positions().min(start + most);
            next = self.removed.within(start..end).next().unwrap_or(end);
            Some(start..next)
        })
    }

    /// Appends the ids and vectors of the rows not removed.
    pub fn append_rows(&self, ids: &mut Vec<u64>, rows: &mut Vec<f32>) -> Result<()> {
        rows.reserve(self.len() * self.columns());
        for run in self.live_runs(self.positions()) {
            rows.extend_from_slice(&self.vectors(run.clone())?);
            ids.extend(self.ids.by_position.get(run)?);
        }
        Ok(())
    }

    /// Starts loading what is needed before a list's codes can be: where they are, and what they add to.
    #[inline(always)]
    pub fn prefetch_head(&self, list: usize) {
        let (model, centroid) = (self.model(), self.model().tree.centroid(list));
        simd::prefetch((&raw const self.lists[list]).cast(), size_of::<List>());
        simd::prefetch((&raw const model.scales[list]).cast(), 1);
        simd::prefetch(centroid.as_ptr().cast(), size_of_val(centroid));
    }

    /// Starts loading the codes of a list's first rows.
    #[inline(always)]
    pub fn prefetch_codes(&self, list: usize) {
        const MOST: usize = 32 << 10;
        let (List { start, len, .. }, bytes) = (self.lists[list], self.code_bytes());
        let rows = self.scanned(list).next_multiple_of(BYTES).min(len as usize);
        simd::prefetch(self.codes.address(start as usize * bytes), MOST.min(rows * bytes));
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) -> Result<()> {
        self.quantizer.write(writer);
        writer.array("lists", &self.lists);
        writer.array("extents", &self.extents);
        writer.array("removed", self.removed.words());
        writer.array("codes", self.codes.all()?);
        writer.array("ids", self.ids.by_position.all()?);
        writer.array("id_order", self.ids.sorted.all()?);
        if let Some(kept) = &self.kept {
            writer.array("boxes", kept.boxes.all()?);
            writer.array("vectors", kept.vectors.all()?);
        }
        self.copies.as_ref().map_or(Ok(()), |copies| copies.write(writer))
    }

    pub fn read(reader: &Reader, keeps_vectors: bool) -> Result<Self> {
        let ids = Ids { by_position: reader.slab("ids")?, sorted: reader.slab("id_order")? };
        let rows = ids.by_position.len();
        let removed = Bits::from_words(reader.array("removed")?.to_vec());
        reader.require(removed.iter().next_back().is_none_or(|last| last < rows), "removed")?;
        let kept = || {
            Ok::<_, Error>(Kept { vectors: reader.slab("vectors")?, boxes: reader.slab("boxes")? })
        };
        let lists = reader.array("lists")?;
        let part = Self {
            quantizer: IvfPq::read(reader)?,
            copies: Copies::read(reader, &lists)?,
            lists,
            extents: reader.floats("extents")?,
            codes: reader.slab("codes")?,
            ids,
            kept: keeps_vectors.then(kept).transpose()?,
            removed: removed.into(),
        };

        let (tree, columns) = (&part.model().tree, part.columns());
        let follow =
            |end, list: &List| (list.positions().start == end).then(|| list.positions().end);
        let tiled = part.lists.iter().try_fold(0, follow) == Some(rows) && rows <= super::MAX_ROWS;
        reader.require(tiled && part.lists.len() == tree.lists(), "lists")?;
        reader.require(part.extents.len() == tree.groups(), "extents")?;
        reader.require(part.codes.len() == rows * part.code_bytes() + BYTES, "codes")?;
        reader.require(part.ids.sorted.len() == rows, "id_order")?;
        if let Some(kept) = &part.kept {
            reader.require(kept.vectors.len() == rows * columns, "vectors")?;
            reader.require(kept.boxes.len() == tree.lists() * 2 * columns, "boxes")?;
        }
        Ok(part)
    }
}
