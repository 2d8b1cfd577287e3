//! The options of a build, and building in memory.

use ndarray::{ArrayView1, ArrayView2, s};
use rayon::prelude::*;

use super::copies::{Copies, drop_copies};
use super::encoding::{Census, Encoded};
use super::handle::Settings;
use super::packing::{Unsorted, code_bytes};
use super::part::{Kept, Part};
use super::{Index, MAX_ROWS, Metric};
use crate::error::{Error, Result};
use crate::grouping::group_by_key;
use crate::input::{as_rows, cached_rows, check_length, check_limit, chunks, first_error};
use crate::progress::{Monitor, monitor_options};
use crate::quantize::{IvfPq, Quantizer, Shape, shape_options};

/// Options for building an [`Index`]. Those left unset are chosen from the data.
///
/// Building runs on the caller's rayon pool. The same rows, options and [`Backend`](crate::Backend)
/// give the same index at any thread count.
#[derive(Clone, Debug)]
#[must_use]
pub struct IndexBuilder<'a> {
    pub(super) shape: Shape,
    pub(super) quantizer: Option<IvfPq>,
    pub(super) metric: Metric,
    pub(super) keep_vectors: bool,
    pub(super) ids: Option<&'a [u64]>,
    pub(super) monitor: Monitor<'a>,
}

impl Index {
    /// Starts choosing options.
    pub fn builder<'a>() -> IndexBuilder<'a> {
        IndexBuilder {
            shape: Shape::default(),
            quantizer: None,
            metric: Metric::Euclidean,
            keep_vectors: true,
            ids: None,
            monitor: Monitor::default(),
        }
    }
}

impl<'a> IndexBuilder<'a> {
    shape_options!();

    /// Uses an [`IvfPq`] or [`ProductQuantizer`](crate::ProductQuantizer) trained earlier, in place
    /// of the options that shape one. For [`Metric::Cosine`], train it on rows of length 1.
    pub fn quantizer(mut self, quantizer: impl Into<IvfPq>) -> Self {
        self.quantizer = Some(quantizer.into());
        self
    }

    /// What makes two rows near. Default [`Metric::Euclidean`].
    pub fn metric(mut self, metric: Metric) -> Self {
        self.metric = metric;
        self
    }

    /// Whether to keep the rows, at 4 bytes a value, beside their codes. Default `true`. Without
    /// them distances are [estimates](crate::Distances), and recall is judged against a scan of all codes.
    pub fn keep_vectors(mut self, keep: bool) -> Self {
        self.keep_vectors = keep;
        self
    }

    /// An id for each row, all different. By default ids are row numbers.
    pub fn ids(mut self, ids: &'a [u64]) -> Self {
        self.ids = Some(ids);
        self
    }

    monitor_options!('a);

    /// Indexes `rows`, which are rows by columns in any memory layout. It takes about a microsecond a
    /// row at 50 columns, and little memory beyond that of the result.
    ///
    /// # Errors
    /// If there are no rows to train on, a value is not finite, an id repeats, an option is out of
    /// range, or the rows pass 4 billion or the columns 16,384.
    pub fn build(&self, rows: ArrayView2<f32>) -> Result<Index> {
        Index::new(self.part(rows)?, self.settings(), &self.monitor)
    }

    /// Passes on the callbacks of a larger job.
    pub(crate) fn monitor(mut self, monitor: Monitor<'a>) -> Self {
        self.monitor = monitor;
        self
    }

    pub(super) fn settings(&self) -> Settings {
        Settings {
            shape: self.shape,
            metric: self.metric,
            given_quantizer: self.quantizer.is_some(),
        }
    }

    /// Checks the options against the number of columns.
    pub(super) fn check(&self, columns: usize) -> Result<()> {
        let Some(quantizer) = &self.quantizer else { return self.shape.check(columns) };
        if self.shape != (Shape { seed: self.shape.seed, ..Shape::default() }) {
            let reason = "fixes the lists, subspaces, centroids and rotation; leave those unset";
            return Err(Error::setting("quantizer", reason));
        }
        check_length("columns", quantizer.columns(), columns)
    }

    /// The shape of the model for `total` rows.
    pub(super) fn shape_for(&self, total: usize, columns: usize) -> Shape {
        if self.keep_vectors { self.shape } else { self.shape.for_codes_alone(total, columns) }
    }

    /// Trains on a `sample` of `total` checked rows.
    pub(super) fn train(
        &self,
        mut sample: Vec<f32>,
        columns: usize,
        total: usize,
    ) -> Result<IvfPq> {
        if total == 0 {
            return Err(Error::NoRows);
        }
        self.metric.scale(&mut sample, columns);
        // Copies are not scanned, so the lists are for the other rows. Fewer by the root is fastest.
        let share = if self.keep_vectors { drop_copies(&mut sample, columns) } else { 1.0 };
        let total = (total as f64 * share.sqrt()) as usize;
        self.shape_for(total, columns).train(sample, columns, total, &self.monitor)
    }

    pub(super) fn part(&self, rows: ArrayView2<f32>) -> Result<Part> {
        let (count, columns) = rows.dim();
        check_limit("rows", count, MAX_ROWS)?;
        self.check(columns)?;
        check_length("ids", count, self.ids.map_or(count, <[u64]>::len))?;
        let quantizer = match &self.quantizer {
            Some(quantizer) => quantizer.clone(),
            None => {
                let chunks = chunks(rows, cached_rows(columns));
                first_error(
                    chunks.map(|chunk| self.metric.check(chunk.values(), columns, chunk.first)),
                )?;
                self.train(self.shape_for(count, columns).sample(rows, count), columns, count)?
            }
        };

        let stage = self.monitor.stage("encoding", count)?;
        let Encoded { placements, codes } = Encoded::new(&quantizer.0, rows, self.metric, &stage)?;
        let mut census = Census::new(quantizer.lists(), self.keep_vectors);
        placements.iter().for_each(|placement| census.add(placement));
        let lists = census.lists();
        let homes = placements.iter().map(|placement| placement.list as usize);
        let (_, order) = group_by_key(lists.len(), homes.zip(0..));
        drop(placements);

        let unsorted = Unsorted {
            ids: self.ids.map(ArrayView1::from),
            codes: as_rows(&codes, code_bytes(&quantizer.0.codebook)),
            vectors: rows.slice(s![.., ..if self.keep_vectors { columns } else { 0 }]),
            metric: self.metric,
        };
        let packed = unsorted.pack(&lists, &order, &self.monitor.stage("sorting", count)?)?;
        drop((codes, order));
        let kept = Kept { vectors: packed.vectors.freeze()?, boxes: packed.boxes.freeze()? };
        let kept = self.keep_vectors.then_some(kept);
        let copies = Copies::new(&packed.copies)?;
        Part::new(quantizer, &lists, packed.codes.freeze()?, packed.ids.freeze()?, kept, copies)
    }
}
