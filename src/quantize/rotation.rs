//! Learning a rotation, and sharing its axes out among subspaces.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, SymmetricEigen};
use rayon::prelude::*;

use super::Codebook;
use super::basis::Basis;
use crate::error::Result;
use crate::input::{as_rows, check_limit};
use crate::progress::Monitor;

/// How rows are turned before they are cut into subspaces. Turning changes no distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rotation {
    /// Subspaces are runs of the original columns, as equal in length as can be.
    None,
    /// Principal components, dealt out so that each subspace has as much to say as the others.
    /// Training takes time cubic in the columns, seconds at 1,000, so there may be at most 4,096.
    Pca,
    /// Optimised product quantization (Ge and others, 2013): starts from `Pca`, then improves codes
    /// and rotation in turn. It usually has the least error, and trains several times slower.
    Opq,
}

impl Rotation {
    pub(super) fn check(self, columns: usize) -> Result<()> {
        check_limit("columns to rotate", if self == Self::None { 0 } else { columns }, 4096)
    }
}

/// Rows that a rotation is learned from, at most.
const ROWS: usize = 32_768;
const OPQ_ROUNDS: usize = 12;

/// The bounds of `subspaces` runs of columns, the longer ones first.
pub fn even_bounds(columns: usize, subspaces: usize) -> Vec<usize> {
    (0..=subspaces).map(|i| i * (columns / subspaces) + i.min(columns % subspaces)).collect()
}

/// The principal components of rows that have been centred, the largest first.
pub struct Components {
    /// As shares of the whole.
    variances: Vec<f64>,
    axes: DMatrix<f64>,
}

impl Components {
    pub fn new(rows: &[f32], columns: usize) -> Self {
        let rows = leading(rows, columns);
        let moments = cross_product(rows, rows, columns);
        // The solver's tolerances suit entries near 1.
        let eigen = SymmetricEigen::new(&moments / moments.trace().max(f64::MIN_POSITIVE));
        let mut order: Vec<usize> = (0..columns).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        Self {
            variances: order.iter().map(|&i| eigen.eigenvalues[i].max(1e-20)).collect(),
            axes: eigen.eigenvectors.select_columns(&order),
        }
    }

    /// One axis a column.
    pub fn axes(&self) -> &DMatrix<f64> {
        &self.axes
    }

    /// The fewest components that hold `share` of the variance.
    pub fn holding(&self, share: f64) -> usize {
        let mut held = 0.0;
        let short = self.variances.iter().take_while(|&variance| {
            held += variance;
            held < share
        });
        short.count() + 1
    }

    /// Deals the axes out, and returns them in their new order with the bounds of the subspaces.
    ///
    /// Each axis, largest first, joins the subspace that needs the fewest bits so far. Those too
    /// small to earn any go last, outside every subspace, unless `code_all` is set.
    pub fn deal(
        &self,
        subspaces: usize,
        centroids: usize,
        code_all: bool,
    ) -> (DMatrix<f64>, Vec<usize>) {
        let needs = self.bits(subspaces, (centroids.max(2) as f64).log2());
        let mut hands: Vec<(f64, Vec<usize>)> =
            (0..subspaces).map(|i| (needs[i], vec![i])).collect();
        let mut uncoded = Vec::new();
        for (axis, &need) in needs.iter().enumerate().skip(subspaces) {
            let hand = match need > -0.5 {
                true => hands.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0)),
                false => hands.iter_mut().filter(|_| code_all).min_by_key(|hand| hand.1.len()),
            };
            match hand {
                Some((load, axes)) => {
                    *load += need.max(0.25);
                    axes.push(axis);
                }
                None => uncoded.push(axis),
            }
        }
        let (mut order, mut bounds) = (Vec::new(), vec![0]);
        // Tables are filled fastest for runs of equally wide subspaces.
        hands.sort_by_key(|hand| hand.1.len());
        for (_, axes) in hands {
            order.extend(axes);
            bounds.push(order.len());
        }
        order.extend(uncoded);
        (self.axes.select_columns(&order), bounds)
    }

    /// The bits that each axis earns when all are coded to the same error, which is reverse
    /// water-filling. Axes below that error get a negative number.
    fn bits(&self, subspaces: usize, each: f64) -> Vec<f64> {
        let above = |level: f64| self.variances.iter().map(move |v| v.log2() / 2.0 - level);
        let (mut low, mut high) = (-64.0, 0.0);
        for _ in 0..24 {
            let level = (low + high) / 2.0;
            match above(level).map(|bits| bits.clamp(0.0, each)).sum::<f64>()
                < subspaces as f64 * each
            {
                true => high = level,
                false => low = level,
            }
        }
        above(low).collect()
    }
}

/// Blends the axes that have a subspace to themselves, so that they vary alike.
///
/// Such an axis may earn more bits than its subspace has, and then most of the error lies along the
/// largest components. Neighbours also differ mostly along those, so there it disturbs their ranking
/// most. Blending leaves the total error as it is, and spreads it evenly.
pub fn blend(axes: &mut DMatrix<f64>, bounds: &[usize]) {
    let n = bounds.windows(2).take_while(|ends| ends[1] - ends[0] == 1).count();
    // The discrete Hartley transform is orthogonal at any size.
    let hartley = DMatrix::from_fn(n, n, |i, j| {
        let (sin, cos) = (TAU * (i * j) as f64 / n as f64).sin_cos();
        (sin + cos) / (n as f64).sqrt()
    });
    let blended = axes.columns(0, n) * hartley;
    axes.columns_mut(0, n).copy_from(&blended);
}

/// Improves `axes` for centred `rows`: codes the rows, turns them to fit their codes, and repeats.
pub fn optimise(
    mut axes: DMatrix<f64>,
    rows: &[f32],
    bounds: &[usize],
    centroids: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<DMatrix<f64>> {
    let (columns, subspaces) = (axes.nrows(), bounds.len() - 1);
    let rows = leading(rows, columns);
    let quiet = monitor.without_progress();
    let mut codebook: Option<Codebook> = None;
    for round in 0..OPQ_ROUNDS {
        monitor.report("learning rotation", round, OPQ_ROUNDS)?;
        let mut points = rows.to_vec();
        Basis::new(vec![0.0; columns], &axes).turn(&mut points);
        let codebook = codebook.insert(match &codebook {
            Some(last) => last.refined(&points, 2, &quiet)?,
            None => Codebook::train(&points, columns, bounds.to_vec(), centroids, 4, seed, &quiet)?,
        });
        points.par_chunks_mut(1024 * columns).for_each(|points| {
            let mut codes = vec![0; points.len() / columns * subspaces];
            codebook.encode(points, &mut codes);
            points.fill(0.0);
            for (code, point) in codes.chunks(subspaces).zip(points.chunks_mut(columns)) {
                codebook.add_decoded(code, 1.0, point);
            }
        });
        // The orthogonal Procrustes problem.
        let product = cross_product(rows, &points, columns);
        let svd = (&product / product.norm().max(f64::MIN_POSITIVE)).svd(true, true);
        axes = svd.u.zip(svd.v_t).map(|(u, v_t)| u * v_t).expect("both were asked for");
    }
    Ok(axes)
}

fn leading(rows: &[f32], columns: usize) -> &[f32] {
    &rows[..rows.len().min(ROWS * columns)]
}

/// The sum over rows of the outer product of `a`'s row and `b`'s, in `f64`.
fn cross_product(a: &[f32], b: &[f32], columns: usize) -> DMatrix<f64> {
    let widen = |rows: &[f32]| as_rows(rows, columns).mapv(f64::from);
    let size = (a.len() / columns).div_ceil(8) * columns;
    let parts =
        a.par_chunks(size).zip(b.par_chunks(size)).map(|(a, b)| widen(a).t().dot(&widen(b)));
    let parts: Vec<_> = parts.collect();
    DMatrix::from_fn(columns, columns, |i, j| parts.iter().map(|part| part[[i, j]]).sum())
}
