//! Training an `IvfPq`, and choosing its shape from the data.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::basis::Basis;
use super::ivf::{Model, normalise};
use super::rotation::{Components, blend, even_bounds, optimise};
use super::tree::MAX_LISTS;
use super::tree_training::Draft;
use super::{Codebook, IvfPq, Rotation, Tree};
use crate::cluster::{self, mean};
use crate::error::{Error, Result};
use crate::input::{check_columns, check_limit, check_training, gather};
use crate::progress::{Monitor, monitor_options};

/// Options for training an [`IvfPq`]. Those left unset are chosen from the data.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct IvfPqBuilder<'a> {
    shape: Shape,
    total: Option<usize>,
    monitor: Monitor<'a>,
}

/// What the user asked of an [`IvfPq`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub lists: Option<usize>,
    pub subspaces: Option<usize>,
    pub centroids: Option<usize>,
    pub rotation: Option<Rotation>,
    pub seed: u64,
}

/// Gives a builder with a field `shape: Shape` the options that set it.
macro_rules! shape_options {
    () => {
        /// The number of lists, up to 1,048,576; fewer if there are fewer rows. 1 gives plain
        /// product quantization. By default a list has 1.5 rows for each column, but from 384
        /// to 1,024, or a quarter of that in an index without vectors, up to 65,536 lists.
        pub fn lists(mut self, lists: usize) -> Self {
            self.shape.lists = Some(lists);
            self
        }

        /// The number of subspaces, from 1 to the columns. By default there are enough to hold
        /// nearly all the variance within lists, up to 32 for few columns and a third of many.
        pub fn subspaces(mut self, subspaces: usize) -> Self {
            self.shape.subspaces = Some(subspaces);
            self
        }

        /// The centroids in each subspace, from 1 to 256. Default 16: up to that, an index packs two
        /// subspaces in a byte and scans several times faster.
        pub fn centroids(mut self, centroids: usize) -> Self {
            self.shape.centroids = Some(centroids);
            self
        }

        /// How rows are turned. The default is [`Rotation::Pca`](crate::Rotation::Pca) up to 1,024
        /// columns and none above, or `Opq` up to 128 in an index without vectors.
        pub fn rotation(mut self, rotation: $crate::Rotation) -> Self {
            self.shape.rotation = Some(rotation);
            self
        }

        /// Seeds every random choice. Default 0.
        pub fn seed(mut self, seed: u64) -> Self {
            self.shape.seed = seed;
            self
        }
    };
}
pub(crate) use shape_options;

impl<'a> IvfPqBuilder<'a> {
    shape_options!();
    monitor_options!('a);

    /// Says that the rows to train on are a sample of `total`, for which the lists are then chosen.
    pub fn sample_of(mut self, total: usize) -> Self {
        self.total = Some(total);
        self
    }

    /// Learns from a sample of `rows`, which are rows by columns: 64 a list, and at least 65,536.
    ///
    /// # Errors
    /// If there are no rows, a value is not finite, or an option is out of range.
    pub fn train(&self, rows: ArrayView2<f32>) -> Result<IvfPq> {
        self.shape.check(rows.ncols())?;
        check_training(rows)?;
        let total = self.total.unwrap_or(rows.nrows());
        self.shape.train(self.shape.sample(rows, total), rows.ncols(), total, &self.monitor)
    }
}

/// Rows in a list, unless that would make too many lists. Larger lists are scanned faster by the row,
/// and smaller ones are skipped more precisely. Wide rows take the larger, since their tables outgrow the cache.
const LIST_ROWS: RangeInclusive<usize> = 384..=1024;
const MOST_LISTS: usize = 65_536;

/// Rows that are trained on for each list, and the range of their number.
const SAMPLE_PER_LIST: usize = 64;
const LEAST_SAMPLE: usize = 1 << 16;
const MOST_SAMPLE: usize = 1 << 20;

/// Residuals that the codebook is learned from, for each of its centroids, and the rounds taken.
const CODEBOOK_ROWS: usize = 2048;
const CODEBOOK_ROUNDS: usize = 10;

/// The share of the variance within lists that gets a subspace for each component.
const VARIANCE_CODED: f64 = 0.97;

impl Shape {
    pub fn check(&self, columns: usize) -> Result<()> {
        check_columns(columns)?;
        if self.lists == Some(0) {
            return Err(Error::setting("lists", "must be at least 1"));
        }
        check_limit("lists", self.lists.unwrap_or(1), MAX_LISTS)?;
        self.rotation.unwrap_or(Rotation::None).check(columns)?;
        Codebook::check_shape(columns, self.subspaces.unwrap_or(1), self.centroids())
    }

    fn centroids(&self) -> usize {
        self.centroids.unwrap_or(16)
    }

    fn lists(&self, total: usize, columns: usize) -> usize {
        let rows = (3 * columns / 2).clamp(*LIST_ROWS.start(), *LIST_ROWS.end());
        self.lists.unwrap_or((total / rows).clamp(1, MOST_LISTS))
    }

    /// Where codes are all there is, their error matters more than speed. Lists a quarter the size leave
    /// less to be coded, and the rotation is optimised if that takes little time.
    pub fn for_codes_alone(self, total: usize, columns: usize) -> Self {
        let rotation = self.rotation.or((columns <= 128).then_some(Rotation::Opq));
        Self { lists: Some(self.lists(total.saturating_mul(4), columns)), rotation, ..self }
    }

    /// As many of `rows` as it takes to train for `total` rows, in random order.
    pub fn sample(&self, rows: ArrayView2<f32>, total: usize) -> Vec<f32> {
        let lists = self.lists(total, rows.ncols());
        let wanted = (SAMPLE_PER_LIST * lists).clamp(LEAST_SAMPLE, MOST_SAMPLE).max(16 * lists);
        gather(rows, &cluster::sample(&mut cluster::rng(self.seed, 0), rows.nrows(), wanted))
    }

    /// Trains on a [`sample`](Self::sample) of `total` rows.
    pub fn train(
        &self,
        mut sample: Vec<f32>,
        columns: usize,
        total: usize,
        monitor: &Monitor,
    ) -> Result<IvfPq> {
        let (centroids, seed) = (self.centroids(), self.seed);
        let lists = self.lists(total, columns).min(sample.len() / columns);
        let origin = mean(&sample, columns);
        let draft = Draft::train(&sample, columns, lists, seed, monitor)?;

        let tree = draft.tree(&Basis::default())?;
        let chunks = sample.par_chunks_mut(tree.batch() * columns);
        let assigned: Vec<_> = chunks.flat_map_iter(|rows| tree.assign(rows)).collect();
        let scales = scales(&tree, &assigned);
        let mut residuals = sample;
        residuals.truncate(CODEBOOK_ROWS * centroids.max(16) * columns);
        normalise(&mut residuals, columns, &assigned, &scales);

        let (basis, bounds) = self.subspaces(&residuals, origin, monitor)?;
        basis.turn(&mut residuals);
        let codebook = Codebook::train(
            &residuals,
            columns,
            bounds,
            centroids,
            CODEBOOK_ROUNDS,
            seed,
            monitor,
        )?;
        let keeps_lengths = codebook.subspaces() >= 64 && centroids <= 16;
        let tree = draft.tree(&basis)?;
        Ok(IvfPq(Arc::new(Model { basis, tree, scales, codebook, keeps_lengths })))
    }

    /// The basis that suits `residuals`, and the bounds of the subspaces in it.
    fn subspaces(
        &self,
        residuals: &[f32],
        origin: Vec<f32>,
        monitor: &Monitor,
    ) -> Result<(Basis, Vec<usize>)> {
        let columns = origin.len();
        // The more columns, the more their errors average out, and the fewer bits each needs.
        let most = columns.min((columns / 2).clamp(32, 64).max(columns / 3));
        let worth_turning = columns <= 1024 && residuals.len() / columns >= 4 * columns;
        let rotation =
            self.rotation.unwrap_or(if worth_turning { Rotation::Pca } else { Rotation::None });
        if rotation == Rotation::None {
            return Ok((Basis::default(), even_bounds(columns, self.subspaces.unwrap_or(most))));
        }

        let components = Components::new(residuals, columns);
        let enough = components.holding(VARIANCE_CODED).max(16).next_multiple_of(2);
        let subspaces = self.subspaces.unwrap_or(enough.min(most));
        let (mut axes, bounds) = components.deal(subspaces, self.centroids(), false);
        blend(&mut axes, &bounds);
        if rotation == Rotation::Opq {
            axes = optimise(axes, residuals, &bounds, self.centroids(), self.seed, monitor)?;
        }
        Ok((Basis::new(origin, &axes), bounds))
    }
}

/// The root mean square of each list's residuals. A list with too few to tell takes the median of
/// its group's, and none is so small that dividing by it could overflow.
fn scales(tree: &Tree, assigned: &[(u32, f32)]) -> Vec<f32> {
    let mut sums = vec![(0.0, 0.0); tree.lists()];
    for &(list, squared) in assigned {
        let (sum, count) = &mut sums[list as usize];
        (*sum, *count) = (*sum + f64::from(squared), *count + 1.0);
    }
    let spread = |&(sum, count): &(f64, f64)| {
        (count > 2.0 && sum > 0.0).then(|| (sum / (count - 1.0)).sqrt() as f32)
    };
    let median = |sums: &[(f64, f64)]| {
        let mut known: Vec<f32> = sums.iter().filter_map(spread).collect();
        known.sort_by(f32::total_cmp);
        known.get(known.len() / 2).copied()
    };
    let overall = median(&sums).unwrap_or(1.0);
    let floor =
        assigned.iter().fold(0.0, |most: f32, (_, squared)| most.max(*squared)).sqrt() * 1e-9;
    let of_group = |group| {
        let sums = &sums[tree.lists_of(group)];
        let typical = median(sums).unwrap_or(overall);
        sums.iter().map(move |sums| spread(sums).unwrap_or(typical).max(floor))
    };
    (0..tree.groups()).flat_map(of_group).collect()
}
