//! The options of a sweep, and the measuring of each setting.

use std::collections::BTreeSet;
use std::time::Instant;

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::{Sweep, Trial};
use crate::cluster::{rng, sample};
use crate::error::{Error, Result};
use crate::input::check_training;
use crate::progress::{Monitor, monitor_options};
use crate::quantize::{ProductQuantizer, Quantizer, Rotation};
use crate::soil::taxonomy::code_key;

/// A tenth of the rows is held out, but no more than this.
const HELD_OUT_ROWS: usize = 50_000;
/// The rows that are encoded between two chances to cancel.
const BATCH: usize = 1 << 18;

/// The options of a [`Sweep`], from [`Sweep::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SweepBuilder<'a> {
    subspaces: Option<BTreeSet<usize>>,
    centroids: BTreeSet<usize>,
    rotation: Rotation,
    training_rows: usize,
    seed: u64,
    monitor: Monitor<'a>,
}

impl Default for SweepBuilder<'_> {
    fn default() -> Self {
        Self {
            subspaces: None,
            centroids: [16, 32, 64, 128, 256].into(),
            rotation: Rotation::None,
            training_rows: 1 << 17,
            seed: 0,
            monitor: Monitor::default(),
        }
    }
}

impl<'a> SweepBuilder<'a> {
    /// The values of M. The default is 1, 2, 4 and 8, as far as there are columns.
    pub fn subspaces(mut self, subspaces: impl IntoIterator<Item = usize>) -> Self {
        self.subspaces = Some(subspaces.into_iter().collect());
        self
    }

    /// The values of K. The default is 16, 32, 64, 128 and 256.
    pub fn centroids(mut self, centroids: impl IntoIterator<Item = usize>) -> Self {
        self.centroids = centroids.into_iter().collect();
        self
    }

    /// The rotation of the quantizers that [`run`](Self::run) trains. The default is none.
    pub fn rotation(mut self, rotation: Rotation) -> Self {
        self.rotation = rotation;
        self
    }

    /// The most rows that a quantizer is given to learn from. The default is 131,072.
    pub fn training_rows(mut self, rows: usize) -> Self {
        self.training_rows = rows.max(1);
        self
    }

    /// The seed of the split and of k-means. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    monitor_options!('a);

    /// Measures a [`ProductQuantizer`] for each setting on prepared `rows`.
    ///
    /// A random tenth of the rows, at most 50,000, is held out of training to measure the error.
    /// Settings take turns, each with the caller's whole rayon pool. Each trains once and encodes
    /// every row. Beyond the two samples it needs 8 bytes a row.
    ///
    /// # Errors
    /// If there is no setting or under two rows, a quantizer cannot be trained or cannot encode a
    /// row, or the caller cancels.
    pub fn run(&self, rows: ArrayView2<'_, f32>) -> Result<Sweep> {
        let builder = ProductQuantizer::builder().rotation(self.rotation).seed(self.seed);
        let builder = builder.monitor(self.monitor.without_progress());
        self.run_with(rows, |training, subspaces, centroids| {
            builder.clone().subspaces(subspaces).centroids(centroids).train(training)
        })
    }

    /// As [`run`](Self::run), for whatever `train` makes of the training rows, M and K.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_with<Q: Quantizer>(
        &self,
        rows: ArrayView2<'_, f32>,
        mut train: impl FnMut(ArrayView2<'_, f32>, usize, usize) -> Result<Q>,
    ) -> Result<Sweep> {
        let settings = self.settings(rows.ncols())?;
        check_training(rows)?;
        if rows.nrows() < 2 {
            let reason = "a sweep needs a row to train on and one to hold out; give more rows";
            return Err(Error::Unsuitable { reason: reason.into() });
        }
        let held = rows.nrows().div_ceil(10).min(HELD_OUT_ROWS);
        let chosen =
            sample(&mut rng(self.seed, 0), rows.nrows(), self.training_rows.saturating_add(held));
        let [held_out, training] =
            [&chosen[..held], &chosen[held..]].map(|part| rows.select(Axis(0), part));

        let (mut trials, mut keys) = (Vec::new(), Vec::with_capacity(rows.nrows()));
        // The largest setting is the likeliest to be refused, so it goes first.
        for &(subspaces, centroids) in settings.iter().rev() {
            self.monitor.report("settings", trials.len(), settings.len())?;
            let began = Instant::now();
            let quantizer = train(training.view(), subspaces, centroids)?;
            let mut seconds = began.elapsed().as_secs_f64();
            keys.clear();
            for batch in rows.axis_chunks_iter(Axis(0), BATCH) {
                self.monitor.check()?;
                let began = Instant::now();
                let codes = quantizer.encode(batch)?;
                seconds += began.elapsed().as_secs_f64();
                let codes = codes.as_standard_layout();
                let bytes = codes.as_slice().expect("the standard layout is contiguous");
                keys.par_extend(bytes.par_chunks(codes.ncols().max(1)).map(code_key));
            }
            keys.par_sort_unstable();
            keys.dedup();
            let (error, bytes) =
                (quantizer.reconstruction_error(held_out.view())?, quantizer.code_size());
            trials.push(Trial {
                subspaces,
                centroids,
                error,
                seconds,
                bytes,
                occupied: keys.len(),
            });
        }
        self.monitor.report("settings", trials.len(), settings.len())?;
        trials.reverse();
        Ok(Sweep { trials })
    }

    fn settings(&self, columns: usize) -> Result<Vec<(usize, usize)>> {
        let usual = || [1, 2, 4, 8].into_iter().filter(|&m| m <= columns.max(1)).collect();
        let subspaces = self.subspaces.clone().unwrap_or_else(usual);
        for (name, values) in [("subspaces", &subspaces), ("centroids", &self.centroids)] {
            if values.first().is_none_or(|&least| least == 0) {
                return Err(Error::setting(name, "needs at least one value, and none may be 0"));
            }
        }
        Ok(subspaces.iter().flat_map(|&m| self.centroids.iter().map(move |&k| (m, k))).collect())
    }
}
