//! The zones' centres and covariances, and the Mahalanobis distances that they define.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, OMatrix};

use super::field::Field;
use super::moments::{Moments, for_each_pair, pair_count};
use super::variant::{Shape, Variant};

/// A covariance is singular if, given the columns before it, a column varies by less than this
/// share of its variance over the field. Rounding alone stays well under it.
const SINGULAR: f64 = 1e-10;

/// For each zone, an affine map under which the distance to the zone is a point's length.
#[derive(Clone, Debug)]
pub(super) struct Mahalanobis {
    /// Whether a map's matrix is a lower triangle, and not only a diagonal.
    pub full: bool,
    /// Zone by zone and row by row: the offset, then the row's weights.
    pub terms: Vec<f32>,
}

impl Mahalanobis {
    /// Plain distances to `centres`.
    pub fn euclidean(centres: &[f32]) -> Self {
        Self { full: false, terms: centres.iter().flat_map(|&value| [-value, 1.0]).collect() }
    }
}

/// A Gaussian for each zone.
pub(super) struct Model<D> {
    variant: Variant,
    columns: D,
    centres: Vec<f64>,
    /// Each zone's own covariances, in the order of [`for_each_pair`].
    own: Vec<f64>,
    /// Whether each zone has no more points than columns, and so no covariance of its own.
    small: Vec<bool>,
    /// The covariances that the variant allows, for one zone at a time.
    allowed: Vec<f64>,
    /// The inverse of their Cholesky factor.
    whitening: Vec<f64>,
}

impl<D: Dim> Model<D>
where
    DefaultAllocator: Allocator<D, D>,
{
    pub fn new(variant: Variant, columns: D, centres: &[f32]) -> Self {
        let pairs = pair_count(columns.value(), variant.shape() == Shape::Full);
        Self {
            variant,
            columns,
            centres: centres.iter().map(|&value| value.into()).collect(),
            own: vec![0.0; centres.len() / columns.value() * pairs],
            small: vec![false; centres.len() / columns.value()],
            allowed: vec![0.0; pairs],
            whitening: vec![0.0; pairs],
        }
    }

    fn full(&self) -> bool {
        self.variant.shape() == Shape::Full
    }

    /// Fits every zone to its points, and returns the centres' summed squared shift.
    pub fn fit(&mut self, moments: &Moments<'_, D>) -> f64 {
        let (columns, mut shift) = (self.columns.value(), 0.0);
        let zones = self.centres.chunks_mut(columns).zip(self.own.chunks_mut(self.allowed.len()));
        for (zone, (centre, own)) in zones.enumerate() {
            let before = &mut self.whitening[..columns];
            before.copy_from_slice(centre);
            moments.describe(zone, centre, own);
            self.small[zone] = moments.size(zone) <= columns;
            if self.small[zone] {
                own.fill(0.0);
            }
            shift += before.iter().zip(centre).map(|(old, new)| (*old - *new).powi(2)).sum::<f64>();
        }
        shift
    }

    /// Makes `metric` that of the fitted zones, or returns `None` if a covariance is singular.
    pub fn write_metric(&mut self, field: &Field, metric: &mut Mahalanobis) -> Option<()> {
        let (columns, full) = (self.columns.value(), self.full());
        metric.full = full;
        metric.terms.clear();
        for zone in 0..self.small.len() {
            self.whiten(zone, field)?;
            let centre = &self.centres[zone * columns..][..columns];
            let mut weights = self.whitening.as_slice();
            for row in 0..columns {
                let centre = &centre[if full { 0 } else { row }..=row];
                let row = weights.split_off(..centre.len())?;
                let offset: f64 = row.iter().zip(centre).map(|(weight, x)| weight * x).sum();
                metric.terms.push(-offset as f32);
                metric.terms.extend(row.iter().map(|&weight| weight as f32));
            }
        }
        Some(())
    }

    /// The log-determinant of a zone's covariance and its points' mean squared distance, or `None`
    /// if the covariance is singular. Zones must be taken in order.
    pub fn spread(&mut self, zone: usize, field: &Field) -> Option<(f64, f64)> {
        if self.small[zone] && !self.variant.is_tied() {
            return None;
        }
        self.whiten(zone, field)?;
        let own = &self.own[zone * self.allowed.len()..];
        let (mut log_determinant, mut mean_square) = (0.0, 0.0);
        for_each_pair(self.columns.value(), self.full(), |at, i, j| {
            let weight = self.whitening[at];
            if i == j {
                log_determinant -= 2.0 * weight.ln();
            }
            // The trace of W C Wᵀ, taking each entry of C below the diagonal twice.
            mean_square += if self.full() {
                let (left, below) = (&self.whitening[at - j..at], &own[pair_count(j, true)..]);
                let cross: f64 = left.iter().zip(below).map(|(w, c)| w * c).sum();
                weight * (2.0 * cross + weight * below[j])
            } else {
                weight * weight * own[at]
            };
        });
        Some((log_determinant, mean_square))
    }

    /// Sets `allowed` and `whitening` for a zone. Tied zones keep those of zone 0.
    fn whiten(&mut self, zone: usize, field: &Field) -> Option<()> {
        let (columns, len) = (self.columns.value(), self.allowed.len());
        if !self.variant.is_tied() && self.small[zone] {
            // A zone that has collapsed is made as wide as the field, and so grows again.
            for_each_pair(columns, self.full(), |at, i, j| {
                self.allowed[at] = if i == j { field.variances[i] } else { 0.0 };
            });
        } else if !self.variant.is_tied() {
            self.allowed.copy_from_slice(&self.own[zone * len..][..len]);
        } else if zone == 0 {
            let zones = self.small.len() as f64;
            for (at, mean) in self.allowed.iter_mut().enumerate() {
                *mean = self.own[at..].iter().step_by(len).sum::<f64>() / zones;
            }
        } else {
            return Some(());
        }

        let regular = |variance: f64, column: usize| variance > SINGULAR * field.variances[column];
        if !self.full() {
            if self.variant.shape() == Shape::Spherical {
                let mean = self.allowed.iter().sum::<f64>() / columns as f64;
                self.allowed.fill(mean);
            }
            for (column, &variance) in self.allowed.iter().enumerate() {
                self.whitening[column] =
                    regular(variance, column).then(|| 1.0 / variance.sqrt())?;
            }
            return Some(());
        }
        let entry = |i: usize, j: usize| self.allowed[pair_count(i.max(j), true) + i.min(j)];
        let covariance = OMatrix::<f64, D, D>::from_fn_generic(self.columns, self.columns, entry);
        let factor = covariance.cholesky()?.unpack_dirty();
        let mut inverse = OMatrix::<f64, D, D>::identity_generic(self.columns, self.columns);
        factor.solve_lower_triangular_unchecked_mut(&mut inverse);
        for_each_pair(columns, true, |at, i, j| self.whitening[at] = inverse[(i, j)]);
        (0..columns).all(|column| regular(factor[(column, column)].powi(2), column)).then_some(())
    }
}
