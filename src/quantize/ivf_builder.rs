//! Training an `IvfPq`, and choosing its shape from the data.

use std::sync::Arc;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::basis::Basis;
use super::ivf::{Model, normalise};
use super::rotation::{Components, even_bounds, optimise};
use super::tree::MAX_LISTS;
use super::tree_training::Draft;
use super::{Codebook, IvfPq, Rotation, Tree};
use crate::cluster::{self, mean};
use crate::error::{Error, Result};
use crate::input::{check_columns, check_limit, check_training, gather};
use crate::knob;
use crate::progress::{Monitor, monitor_options};

/// Options for training an [`IvfPq`]. Those left unset are chosen from the data.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct IvfPqBuilder<'a> {
    shape: Shape,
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
        /// product quantization. By default a list has some 256 rows, up to 65,536 lists.
        pub fn lists(mut self, lists: usize) -> Self {
            self.shape.lists = Some(lists);
            self
        }

        /// The number of subspaces, from 1 to the columns. By default there are enough to hold
        /// nearly all the variance within lists, but no more than 32 or half the columns.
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
        /// columns, and none above.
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

    /// Learns from a sample of `rows`. If they are themselves a sample of what will be indexed, set
    /// [`lists`](Self::lists) for the whole.
    ///
    /// # Errors
    /// If there are no rows, a value is not finite, or an option is out of range.
    pub fn train(&self, rows: ArrayView2<f32>) -> Result<IvfPq> {
        self.shape.check(rows.ncols())?;
        check_training(rows)?;
        self.shape.train(
            self.shape.sample(rows, rows.nrows()),
            rows.ncols(),
            rows.nrows(),
            &self.monitor,
        )
    }
}

/// Residuals that the codebook is learned from, for each of its centroids.
const CODEBOOK_ROWS: usize = 1024;

impl Shape {
    pub fn check(&self, columns: usize) -> Result<()> {
        check_columns(columns)?;
        if self.lists == Some(0) {
            return Err(Error::setting("lists", "must be at least 1"));
        }
        check_limit("lists", self.lists.unwrap_or(1), MAX_LISTS)?;
        Codebook::check_shape(columns, self.subspaces.unwrap_or(1), self.centroids())
    }

    fn centroids(&self) -> usize {
        self.centroids.unwrap_or(16)
    }

    fn lists(&self, total: usize) -> usize {
        self.lists.unwrap_or((total / knob("ROWS", 384.0) as usize).clamp(1, 65_536))
    }

    /// As many of `rows` as it takes to train for `total` rows, in random order.
    pub fn sample(&self, rows: ArrayView2<f32>, total: usize) -> Vec<f32> {
        let wanted =
            (knob("SAMPLE", 32.0) as usize * self.lists(total)).max(knob("MINS", 65536.0) as usize);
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
        let lists = self.lists(total).min(sample.len() / columns);
        let origin = mean(&sample, columns);
        let draft = Draft::train(&sample, columns, lists, seed, monitor)?;

        let tree = draft.tree(&Basis::default())?;
        let chunks = sample.par_chunks_mut(tree.batch() * columns);
        let assigned: Vec<_> = chunks.flat_map_iter(|rows| tree.assign(rows)).collect();
        let scales = scales(&tree, &assigned);
        let mut residuals = sample;
        residuals.truncate(CODEBOOK_ROWS * centroids.max(32) * columns);
        normalise(&mut residuals, columns, &assigned, &scales);

        let most = columns.min(columns.div_ceil(2).max(32));
        let automatic =
            if columns <= 1024 && total >= 4 * columns { Rotation::Pca } else { Rotation::None };
        let (basis, bounds) = match self.rotation.unwrap_or(automatic) {
            Rotation::None => {
                (Basis::default(), even_bounds(columns, self.subspaces.unwrap_or(most)))
            }
            rotation => {
                let components = Components::new(&residuals, columns);
                let subspaces = self.subspaces.unwrap_or_else(|| {
                    components
                        .holding(knob("HOLD", 0.98).into())
                        .max(knob("MINM", 16.0) as usize)
                        .next_multiple_of(2)
                        .min(most)
                });
                let (mut axes, bounds) = components.deal(subspaces, centroids, false);
                if rotation == Rotation::Opq {
                    axes = optimise(axes, &residuals, &bounds, centroids, seed, monitor)?;
                }
                (Basis::new(origin, &axes), bounds)
            }
        };
        basis.turn(&mut residuals);
        let codebook = Codebook::train(&residuals, columns, bounds, centroids, 10, seed, monitor)?;
        Ok(IvfPq(Arc::new(Model { tree: draft.tree(&basis)?, basis, scales, codebook })))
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
