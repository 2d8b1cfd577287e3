//! The `Index` type, and what can be asked of it without searching.

use ndarray::Array2;
use rayon::prelude::*;

use super::Metric;
use super::added::Added;
use super::calibration::calibrate;
use super::part::Part;
use super::reach::Calibration;
use crate::error::{Error, Result};
use crate::input::{as_rows, cached_rows};
use crate::progress::Monitor;
use crate::quantize::{IvfPq, Quantizer, Shape};
use crate::source::{Chunk, Source};
use crate::store::{FORMAT_VERSION, Slab};

/// Finds the rows nearest to a query.
///
/// Rows lie in lists of similar ones, each with a short code. A search scans the codes of the
/// nearest lists, and measures only the rows that look promising. An index may be in memory or
/// mapped from a file. It is `Send` and `Sync`, and a clone shares its data.
///
/// ```
/// use soil_pq::{Index, ndarray::Array2};
///
/// let rows = Array2::from_shape_fn((10_000, 8), |(i, j)| ((i * (j + 1)) as f32).sin());
/// let index = Index::builder().seed(7).build(rows.view())?;
/// let hits = index.search(10).run(&rows.row(42).to_vec())?;
/// assert_eq!((hits[0].id, hits[0].distance), (42, 0.0));
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Index {
    pub(super) settings: Settings,
    /// The rows of the last build or compaction.
    pub(super) main: Part,
    /// Absent if the main part is so small that every search is exact.
    pub(super) calibration: Option<Box<Calibration>>,
    pub(super) added: Added,
    pub(super) format_version: u32,
}

/// What the builder was told, for building again.
#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub shape: Shape,
    pub metric: Metric,
    pub given_quantizer: bool,
}

/// How far the distances of an index's hits can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Distances {
    /// Measured to the row itself, at any recall.
    Exact,
    /// Measured to what the row's code stands for, because the vectors were not kept.
    Estimated,
}

impl Index {
    pub(super) fn new(main: Part, settings: Settings, monitor: &Monitor) -> Result<Self> {
        let calibration = calibrate(&main, settings.shape.seed, monitor)?;
        Ok(Self {
            settings,
            main,
            calibration,
            added: Added::default(),
            format_version: FORMAT_VERSION,
        })
    }

    /// The main part, then those of added rows.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        std::iter::once(&self.main).chain(&self.added.parts)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.parts().map(Part::len).sum::<usize>() + self.added.ids.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values in a row.
    pub fn columns(&self) -> usize {
        self.main.columns()
    }

    /// What makes two rows near.
    pub fn metric(&self) -> Metric {
        self.settings.metric
    }

    /// Whether the distances of hits are exact or estimated.
    pub fn distances(&self) -> Distances {
        if self.main.kept.is_some() { Distances::Exact } else { Distances::Estimated }
    }

    /// The seed that it was built with.
    pub fn seed(&self) -> u64 {
        self.settings.shape.seed
    }

    /// The model, which tells the lists, subspaces and centroids, and can build other indexes.
    pub fn quantizer(&self) -> &IvfPq {
        &self.main.quantizer
    }

    /// The format version of the file that this was opened from, or else of one that it would write.
    pub fn format_version(&self) -> u32 {
        self.format_version
    }

    /// Whether a row has this id, in time logarithmic in the rows.
    ///
    /// # Errors
    /// If a mapped file is damaged.
    pub fn contains(&self, id: u64) -> Result<bool> {
        Ok(self.locate(id)?.is_some())
    }

    /// The row with this id, in time logarithmic in the rows. It has length 1 under
    /// [`Metric::Cosine`], and is decoded from its code if distances are [estimated](Distances).
    ///
    /// # Errors
    /// If no row has the id, or a mapped file is damaged.
    pub fn vector(&self, id: u64) -> Result<Vec<f32>> {
        let (part, position) = self.locate(id)?.ok_or(Error::UnknownId { id })?;
        match self.parts().nth(part) {
            Some(part) => Ok(part.vectors(position..position + 1)?.into_owned()),
            None => Ok(self.added.vectors[position * self.columns()..][..self.columns()].to_vec()),
        }
    }

    /// Every id in ascending order, and beside each its code as the [`quantizer`](Self::quantizer)
    /// gives it: rows by [`code_size`](Quantizer::code_size). This reads every code.
    ///
    /// # Errors
    /// If a mapped file is damaged.
    pub fn codes(&self) -> Result<(Vec<u64>, Array2<u8>)> {
        let (quantizer, main, size) = (self.quantizer(), &self.main, self.quantizer().code_size());
        let (added_ids, added) = self.added.rows_from(0)?;
        let added = quantizer.encode(as_rows(&added, self.columns()))?;
        // Added rows count on from the main part's positions.
        let (main_ids, mut codes) = (main.ids.by_position.all()?, main.public_codes()?);
        codes.extend(added);
        let live = (0..main.positions()).filter(|&position| !main.removed.contains(position));
        let mut order: Vec<(u64, usize)> =
            live.map(|position| (main_ids[position], position)).collect();
        order.extend(added_ids.into_iter().zip(main.positions()..));
        order.par_sort_unstable_by_key(|&(id, _)| id);

        let mut sorted = vec![0; order.len() * size];
        sorted.par_chunks_mut(size).zip(&order).for_each(|(code, &(_, at))| {
            code.copy_from_slice(&codes[at * size..][..size]);
        });
        let sorted = Array2::from_shape_vec((order.len(), size), sorted).expect("one code a row");
        Ok((order.into_iter().map(|(id, _)| id).collect(), sorted))
    }

    /// The kept vectors, and their positions in the order of their ids, if nothing was added or removed.
    pub(crate) fn rows_by_id(&self) -> Option<(&Slab<f32>, &Slab<u32>)> {
        let unchanged = self.main.removed.len() == 0 && self.len() == self.main.len();
        Some((&self.main.kept.as_ref().filter(|_| unchanged)?.vectors, &self.main.ids.sorted))
    }

    /// A row's place among the [`parts`](Self::parts), with the loose rows last, and its position.
    pub(super) fn locate(&self, id: u64) -> Result<Option<(usize, usize)>> {
        for (number, part) in self.parts().enumerate() {
            if let Some(position) = part.find(id)? {
                return Ok(Some((number, position)));
            }
        }
        let loose = self.added.ids.iter().position(|&other| other == id);
        Ok(loose.map(|position| (1 + self.added.parts.len(), position)))
    }
}

/// Every row with its id, in storage order, as [`Index::vector`] would give it.
impl Source for Index {
    fn read(&self, visit: &mut dyn FnMut(Chunk<'_>) -> Result<()>) -> Result<()> {
        let columns = self.columns();
        for part in self.parts() {
            for run in
                part.live_runs(if part.kept.is_some() { 1 << 20 } else { cached_rows(columns) })
            {
                let (rows, ids) = (part.vectors(run.clone())?, part.ids.by_position.get(run)?);
                visit(Chunk { rows: as_rows(&rows, columns), ids: Some(ids) })?;
            }
        }
        if self.added.ids.is_empty() {
            return Ok(());
        }
        visit(Chunk { rows: as_rows(&self.added.vectors, columns), ids: Some(&self.added.ids) })
    }
}
