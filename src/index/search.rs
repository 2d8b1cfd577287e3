//! The options of a search, and running it over all of an index.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::probe::Aim;
use super::query::{LooseSearch, Scratch};
use super::reach::Calibration;
use super::request::Request;
use super::subset::Subset;
use super::{Distances, Index, Metric};
use crate::error::{Error, Result};
use crate::hit::{Hit, keep_best};
use crate::input::{Contiguous, check_length};
use crate::simd;

/// The largest weight. Weighted squared distances then stay below `f32::MAX`.
const MAX_WEIGHT: f32 = 1e3;

/// The queries of a batch that are turned into the model's basis together.
const TURNED: usize = 32;

/// A search and its options. One value can run any number of queries, from any thread.
///
/// Hits come nearest first, ties by id. There are always `k` of them, or as many as qualify.
///
/// ```
/// # use soil_pq::{Index, ndarray::Array2};
/// # let rows = Array2::from_shape_fn((1000, 3), |(i, j)| ((i * (j + 1)) as f32).sin());
/// # let index = Index::builder().build(rows.view())?;
/// let even = index.search(5).recall(0.95).filter(|id| id % 2 == 0).run(&[0.1, 0.2, 0.3])?;
/// assert!(even.len() == 5 && even.iter().all(|hit| hit.id % 2 == 0));
///
/// // The second column was not measured, and the third counts double.
/// let partial = index.search(5).weights(&[1.0, 0.0, 2.0]).run(&[0.1, f32::NAN, 0.3])?;
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[must_use = "a search does nothing until it is run"]
pub struct Search<'a> {
    index: &'a Index,
    k: usize,
    radius: Option<f32>,
    recall: f64,
    exact: bool,
    filter: Option<Box<dyn Fn(u64) -> bool + Send + Sync + 'a>>,
    /// The ids allowed, and where they lie once a query has looked.
    among: Option<(&'a [u64], OnceLock<Vec<Subset>>)>,
    weights: Option<&'a [f32]>,
}

impl Index {
    /// Starts a search for the `k` nearest rows. Any `k` is fine: 0 finds none, and one above the
    /// number of rows finds all.
    pub fn search(&self, k: usize) -> Search<'_> {
        Search {
            index: self,
            k,
            radius: None,
            recall: 0.99,
            exact: false,
            filter: None,
            among: None,
            weights: None,
        }
    }

    /// Starts a search for every row within `radius`, the edge included. It misses none.
    pub fn within(&self, radius: f32) -> Search<'_> {
        Search { radius: Some(radius), ..self.search(usize::MAX) }
    }
}

impl<'a> Search<'a> {
    /// The share of the true `k` nearest to find, on average over queries. Default 0.99.
    ///
    /// Each index measures what that takes when it is built. Above 0.999 the search misses nothing.
    pub fn recall(mut self, recall: f64) -> Self {
        self.recall = recall;
        self
    }

    /// Finds what brute force would, skipping only rows that provably cannot be hits.
    pub fn exact(mut self) -> Self {
        self.exact = true;
        self
    }

    /// Finds only rows whose id passes `allow` and any earlier filter. It is called at most once a
    /// row and query, and only for rows that seem near.
    pub fn filter(mut self, allow: impl Fn(u64) -> bool + Send + Sync + 'a) -> Self {
        self.filter = Some(match self.filter {
            Some(earlier) => Box::new(move |id| earlier(id) && allow(id)),
            None => Box::new(allow),
        });
        self
    }

    /// Finds only rows with these ids, given in any order; those that no row has are passed over,
    /// and an earlier set is replaced.
    /// The first query looks them up, and a small set is then simply measured row by row.
    pub fn among(mut self, ids: &'a [u64]) -> Self {
        self.among = Some((ids, OnceLock::new()));
        self
    }

    /// Multiplies each column's squared difference by its weight, from 0 to 1,000. A weight of 0 leaves
    /// the column out, so the query may have NaN there. The search is then [`exact`](Self::exact).
    pub fn weights(mut self, weights: &'a [f32]) -> Self {
        self.weights = Some(weights);
        self
    }

    /// Searches for one query, on the caller's thread.
    ///
    /// # Errors
    /// If the query has the wrong length or a value that is not finite, an option is out of range or
    /// needs vectors that were not kept, or a mapped file is damaged.
    pub fn run(&self, query: &[f32]) -> Result<Vec<Hit>> {
        self.check(query.len())?;
        let query = self.prepare(query)?;
        Scratch::with(|scratch| self.find(scratch, &query, None, self.k))
    }

    /// Searches for the rows most like the one with this id, which is itself left out.
    ///
    /// # Errors
    /// As [`run`](Self::run), and if no row has the id.
    pub fn run_like(&self, id: u64) -> Result<Vec<Hit>> {
        let query = self.index.vector(id)?;
        self.check(query.len())?;
        let mut hits =
            Scratch::with(|scratch| self.find(scratch, &query, None, self.k.saturating_add(1)))?;
        hits.retain(|hit| hit.id != id);
        hits.truncate(self.k);
        Ok(hits)
    }

    /// Searches for each row of `queries`, on the caller's rayon pool. The hits are those of
    /// [`run`](Self::run), and come sooner, since similar queries run one after another.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_batch(&self, queries: ArrayView2<f32>) -> Result<Vec<Vec<Hit>>> {
        let columns = queries.ncols();
        self.check(columns)?;
        let rows = Contiguous::new(queries, 0);
        let queries = self.prepare(rows.values())?;
        let (model, query) = (self.index.main.model(), |row| &queries[row * columns..][..columns]);
        let order = model.arrange(&queries);
        let task = (order.len() / (8 * rayon::current_num_threads())).clamp(1, TURNED);
        let mut found = vec![Vec::new(); order.len()];
        found.par_chunks_mut(task).zip(order.par_chunks(task)).try_for_each(|(found, rows)| {
            let mut points = rows.iter().map(|&row| query(row)).collect::<Vec<_>>().concat();
            model.basis.apply(&mut points);
            Scratch::with(|scratch| {
                for ((hits, &row), point) in found.iter_mut().zip(rows).zip(points.chunks(columns))
                {
                    *hits = self.find(scratch, query(row), Some(point), self.k)?;
                }
                Ok::<_, Error>(())
            })
        })?;
        let mut all = vec![Vec::new(); order.len()];
        order.into_iter().zip(found).for_each(|(row, hits)| all[row] = hits);
        Ok(all)
    }

    fn check(&self, columns: usize) -> Result<()> {
        check_length("columns", self.index.columns(), columns)?;
        if !(self.recall > 0.0 && self.recall <= 1.0) {
            return Err(Error::setting(
                "recall",
                format!("is {}, but must be above 0 and at most 1", self.recall),
            ));
        }
        if let Some(radius) = self.radius.filter(|radius| radius.is_nan() || *radius < 0.0) {
            return Err(Error::setting("radius", format!("is {radius}, but must be 0 or more")));
        }
        if self.index.distances() == Distances::Estimated && (self.exact || self.weights.is_some())
        {
            return Err(Error::NeedsVectors {
                what: if self.exact { "exact search" } else { "weighted search" },
            });
        }
        let Some(weights) = self.weights else { return Ok(()) };
        check_length("weights", columns, weights.len())?;
        if self.index.metric() == Metric::Cosine {
            return Err(Error::setting("weights", "apply only to the Euclidean metric"));
        }
        if !weights.iter().all(|weight| (0.0..=MAX_WEIGHT).contains(weight))
            || weights.iter().all(|&weight| weight == 0.0)
        {
            return Err(Error::setting(
                "weights",
                "must be from 0 to 1,000 and not all 0; scale them down together",
            ));
        }
        Ok(())
    }

    /// Checks queries, and makes them comparable with the rows.
    fn prepare<'q>(&self, queries: &'q [f32]) -> Result<Cow<'q, [f32]>> {
        let (metric, columns) = (self.index.metric(), self.index.columns());
        let Some(weights) = self.weights else { return metric.prepare(queries, columns, 0) };
        let known = |(&value, &weight): (&f32, &f32)| if weight > 0.0 { value } else { 0.0 };
        let queries: Vec<f32> = queries.iter().zip(weights.iter().cycle()).map(known).collect();
        metric.check(&queries, columns, 0)?;
        Ok(queries.into())
    }

    fn subsets(&self) -> Result<&[Subset]> {
        let Some((ids, known)) = &self.among else { return Ok(&[]) };
        if let Some(subsets) = known.get() {
            return Ok(subsets);
        }
        let subsets = Subset::of(self.index, ids, self.k)?;
        Ok(known.get_or_init(|| subsets))
    }

    /// Searches the main part, then each piece of added rows for anything nearer than its hits.
    /// `point` is the query in the main part's basis, if known.
    fn find(
        &self,
        scratch: &mut Scratch,
        query: &[f32],
        mut point: Option<&[f32]>,
        k: usize,
    ) -> Result<Vec<Hit>> {
        let (index, mut hits) = (self.index, Vec::new());
        let k = k.min(index.len());
        if k == 0 {
            return Ok(hits);
        }
        let miss = (1.0 - self.recall) as f32;
        let mut aim = match &index.calibration {
            Some(calibration)
                if !self.exact
                    && self.radius.is_none()
                    && Calibration::covers(miss)
                    && k < index.main.len() =>
            {
                Aim::Miss(miss, calibration)
            }
            _ => Aim::Bounds(1.0),
        };
        let radius = self.radius.unwrap_or(f32::INFINITY);
        let mut subsets = self.subsets()?.iter();
        let mut request = |hits: &[Hit]| Request {
            // Squaring undoes the root only to within rounding.
            bound: hits.get(k - 1).map_or(radius, |last| last.distance.min(radius)).powi(2)
                * (1.0 + 4.0 * f32::EPSILON),
            point: point.take(),
            weights: self.weights,
            subset: subsets.next(),
            filter: self.filter.as_deref().map(|filter| filter as _),
            ..Request::plain(query, k)
        };
        for part in index.parts() {
            scratch.hits(
                part,
                request(&hits),
                std::mem::replace(&mut aim, Aim::Bounds(1.0)),
                &mut hits,
            )?;
            keep_best(&mut hits, k);
        }
        if !index.added.ids.is_empty() {
            simd::run(LooseSearch {
                added: &index.added,
                request: request(&hits),
                hits: &mut hits,
            });
            keep_best(&mut hits, k);
        }
        hits.truncate(hits.partition_point(|hit| hit.distance <= radius));
        Ok(hits)
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Search");
        fields
            .field("k", &self.k)
            .field("radius", &self.radius)
            .field("recall", &self.recall)
            .finish_non_exhaustive()
    }
}
