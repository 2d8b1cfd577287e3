//! A grid search over subspaces and centroids that weighs error against cost.

mod builder;

pub use builder::SweepBuilder;

/// The measurements of a grid search over subspaces and centroids.
///
/// ```
/// use soil_pq::ndarray::Array2;
/// use soil_pq::soil::sweep::{Cost, Sweep};
///
/// let rows = Array2::from_shape_fn((2000, 4), |(row, column)| ((row * (column + 1)) as f32).sin());
/// let sweep = Sweep::builder().subspaces([1, 2, 4]).centroids([4, 16]).run(rows.view())?;
///
/// let choice = sweep.cheapest(0.02, Cost::Bytes).expect("4 x 16 is close enough");
/// assert_eq!((choice.subspaces, choice.centroids), (4, 16));
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sweep {
    trials: Vec<Trial>,
}

/// One setting of a [`Sweep`] and what was measured for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The number of subspaces, M.
    pub subspaces: usize,
    /// The centroids in each subspace, K.
    pub centroids: usize,
    /// The mean squared distance from a held-out row to its decoded code.
    pub error: f64,
    /// The wall time to train and then encode every row.
    pub seconds: f64,
    /// The bytes in a row's code.
    pub bytes: usize,
    /// The distinct codes among all rows, which are the classes in use.
    pub occupied: usize,
}

/// What a [`Sweep`] weighs error against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// [`Trial::seconds`]. Being measured, it varies from run to run.
    Seconds,
    /// [`Trial::bytes`].
    Bytes,
    /// [`Trial::occupied`].
    Classes,
}

impl Sweep {
    /// The options of a sweep.
    pub fn builder<'a>() -> SweepBuilder<'a> {
        SweepBuilder::default()
    }

    /// Every setting, by subspaces and then by centroids.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The Pareto front, cheapest first: each setting with less error than all cheaper ones.
    pub fn front(&self, cost: Cost) -> Vec<Trial> {
        let cost = |trial: &Trial| match cost {
            Cost::Seconds => trial.seconds,
            Cost::Bytes => trial.bytes as f64,
            Cost::Classes => trial.occupied as f64,
        };
        let mut front = self.trials.clone();
        front.sort_by(|a, b| cost(a).total_cmp(&cost(b)).then(a.error.total_cmp(&b.error)));
        front.dedup_by(|dearer, kept| dearer.error >= kept.error);
        front
    }

    /// The cheapest setting whose error is at most `bound`, if there is one.
    pub fn cheapest(&self, bound: f64, cost: Cost) -> Option<Trial> {
        self.front(cost).into_iter().find(|trial| trial.error <= bound)
    }
}
