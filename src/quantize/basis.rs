//! A shift and a rotation, which change no distance.

use std::borrow::Cow;

use nalgebra::DMatrix;

use crate::cluster::{Column, TILE};
use crate::error::Result;
use crate::simd::{self, Floats, Kernel, Lanes};
use crate::store::{Reader, Writer};

/// Rows that are multiplied together, so that each part of the matrix is fetched once for all.
const BATCH: usize = 32;

/// The coordinates that a quantizer works in. *Rows* are the user's; *points* are in the basis.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// Empty, like the rest, if points are just rows.
    origin: Vec<f32>,
    /// Orthonormal axes, one after another.
    axes: Vec<f32>,
    forward: Vec<Column>,
    backward: Vec<Column>,
}

impl Basis {
    /// A basis whose axes are the columns of `axes`.
    pub fn new(origin: Vec<f32>, axes: &DMatrix<f64>) -> Self {
        Self::from_values(origin, axes.iter().map(|&value| value as f32).collect())
    }

    fn from_values(origin: Vec<f32>, axes: Vec<f32>) -> Self {
        let n = origin.len();
        let forward = strips(n, |output, input| axes[output * n + input]);
        let backward = strips(n, |output, input| axes[input * n + output]);
        Self { origin, axes, forward, backward }
    }

    pub fn is_identity(&self) -> bool {
        self.origin.is_empty()
    }

    /// The points for `rows`.
    pub fn points<'a>(&self, rows: &'a [f32]) -> Cow<'a, [f32]> {
        if self.is_identity() {
            return rows.into();
        }
        let mut points = rows.to_vec();
        self.apply(&mut points);
        points.into()
    }

    /// Turns rows into points.
    pub fn apply(&self, rows: &mut [f32]) {
        if self.is_identity() {
            return;
        }
        for rows in rows.chunks_mut(BATCH * self.origin.len()) {
            self.shift(rows, -1.0);
            self.multiply(&self.forward, rows);
        }
    }

    /// Turns points into rows.
    pub fn undo(&self, points: &mut [f32]) {
        if !self.is_identity() {
            self.multiply(&self.backward, points);
            self.shift(points, 1.0);
        }
    }

    /// Turns differences of rows into differences of points.
    pub fn turn(&self, rows: &mut [f32]) {
        if !self.is_identity() {
            self.multiply(&self.forward, rows);
        }
    }

    /// As [`points`](Self::points) for one row, without allocating.
    #[inline(always)]
    pub fn point<L: Lanes>(&self, lanes: L, row: &[f32], spare: &mut [f32], point: &mut [f32]) {
        if self.is_identity() {
            return point.copy_from_slice(row);
        }
        for ((shifted, value), origin) in spare.iter_mut().zip(row).zip(&self.origin) {
            *shifted = value - origin;
        }
        multiply(lanes, &self.forward, row.len(), spare, point);
    }

    fn shift(&self, rows: &mut [f32], sign: f32) {
        for row in rows.chunks_mut(self.origin.len()) {
            row.iter_mut().zip(&self.origin).for_each(|(value, origin)| *value += sign * origin);
        }
    }

    fn multiply(&self, matrix: &[Column], rows: &mut [f32]) {
        simd::run(Multiply { matrix, columns: self.origin.len(), rows });
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.array("origin", &self.origin);
        writer.array("axes", &self.axes);
    }

    pub fn read(reader: &Reader, columns: usize) -> Result<Self> {
        let (origin, axes) = (reader.floats("origin")?, reader.floats("axes")?);
        reader.require(origin.is_empty() || origin.len() == columns, "origin")?;
        reader.require(axes.len() == origin.len().pow(2), "axes")?;
        Ok(Self::from_values(origin, axes))
    }
}

/// An `n` by `n` matrix as strips of 64 outputs, each with a column for every input.
fn strips(n: usize, entry: impl Fn(usize, usize) -> f32) -> Vec<Column> {
    let column = |first: usize, input| {
        Column(std::array::from_fn(|lane| entry((first + lane).min(n - 1), input)))
    };
    (0..n).step_by(TILE).flat_map(|first| (0..n).map(move |input| column(first, input))).collect()
}

struct Multiply<'a> {
    matrix: &'a [Column],
    columns: usize,
    rows: &'a mut [f32],
}

impl Kernel for Multiply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let mut copy = Vec::new();
        for rows in self.rows.chunks_mut(BATCH * self.columns) {
            rows[..].clone_into(&mut copy);
            multiply(lanes, self.matrix, self.columns, &copy, rows);
        }
    }
}

/// A row's result does not depend on which rows come with it.
#[inline(always)]
fn multiply<L: Lanes>(lanes: L, matrix: &[Column], columns: usize, rows: &[f32], out: &mut [f32]) {
    for (strip, first) in matrix.chunks_exact(columns).zip((0..).step_by(TILE)) {
        let mut done = 0;
        while L::ROOMY && done + 4 * columns <= rows.len() {
            multiply_strip::<L, 4>(lanes, strip, first, &rows[done..], &mut out[done..]);
            done += 4 * columns;
        }
        for done in (done..rows.len()).step_by(columns) {
            multiply_strip::<L, 1>(lanes, strip, first, &rows[done..], &mut out[done..]);
        }
    }
}

/// Writes the outputs from `first` on, for the first `N` rows.
#[inline(always)]
fn multiply_strip<L: Lanes, const N: usize>(
    lanes: L,
    strip: &[Column],
    first: usize,
    rows: &[f32],
    out: &mut [f32],
) {
    let columns = strip.len();
    let rows: [&[f32]; N] = std::array::from_fn(|n| &rows[n * columns..][..columns]);
    let mut sums = [[lanes.splat(0.0); 4]; N];
    for (input, column) in strip.iter().enumerate() {
        let weights = column.load(lanes);
        for n in 0..N {
            for i in 0..4 {
                sums[n][i] = weights[i].mul_add(lanes.splat(rows[n][input]), sums[n][i]);
            }
        }
    }
    let count = TILE.min(columns - first);
    for (n, sums) in sums.into_iter().enumerate() {
        out[n * columns + first..][..count].copy_from_slice(&Column::store(sums).0[..count]);
    }
}
