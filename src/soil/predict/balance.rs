//! Evening out the sizes of classes, with rows that a laboratory could have reported.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_6};

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::cluster::{Rng, rng};
use crate::error::{Error, Result};
use crate::index::Index;
use crate::input::{check_columns, check_length};
use crate::soil::choice::named_choices;

/// The rows of all classes together that oversampling aims for, at most.
const MOST_ROWS: usize = 1 << 20;

/// The nearest rows of its own class that SMOTE may pair a row with.
const PARTNERS: usize = 5;

/// A way to keep rare classes from being outvoted.
///
/// Each synthetic value is one that occurs in its column. So none falls between a detection limit
/// and its stand-in, or between reporting steps, whatever the laboratory's conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Balance {
    /// Repeats rows until each class is as large as the largest.
    Oversample,
    /// Keeps as many random rows of each class as the smallest has.
    Undersample,
    /// Adds rows between a row and a near one of its class, interpolated by rank in each column.
    Smote,
    /// Adds rows drawn from a Gaussian copula over each class's own values.
    Copula,
}

impl Balance {
    /// Balances `rows`, in original units, whose `classes` are given one a row.
    ///
    /// Real rows come first, in their order. Classes grow to a million rows in all, at most.
    ///
    /// # Errors
    /// If the lengths differ, there is no column, or a value is not finite.
    pub fn apply(
        self,
        rows: ArrayView2<'_, f32>,
        classes: &[u32],
        seed: u64,
    ) -> Result<(Array2<f32>, Vec<u32>)> {
        check_length("classes", rows.nrows(), classes.len())?;
        check_columns(rows.ncols())?;
        if let Some(((row, column), &value)) =
            rows.indexed_iter().find(|(_, value)| !value.is_finite())
        {
            return Err(Error::BadValue { row, column, value });
        }
        let mut members = BTreeMap::<u32, Vec<usize>>::new();
        classes
            .iter()
            .enumerate()
            .for_each(|(row, &class)| members.entry(class).or_default().push(row));
        let (mut rng, sizes) = (rng(seed, 2), members.values().map(Vec::len));
        let (smallest, largest) = (sizes.clone().min().unwrap_or(0), sizes.max().unwrap_or(0));
        if self == Self::Undersample {
            let few = members
                .values()
                .flat_map(|rows| rows.sample(&mut rng, smallest).collect::<Vec<_>>());
            let mut kept: Vec<_> = few.copied().collect();
            kept.sort_unstable();
            return Ok((
                rows.select(Axis(0), &kept),
                kept.iter().map(|&row| classes[row]).collect(),
            ));
        }

        let goal = largest.min(MOST_ROWS / members.len().max(1));
        let ranking = (self == Self::Smote).then(|| Ranking::new(rows));
        let (mut values, mut classes): (Vec<_>, _) =
            (rows.iter().copied().collect(), classes.to_vec());
        for (class, mut own) in members.into_iter().filter(|(_, own)| own.len() < goal) {
            // Going round a shuffled class uses each of its rows equally often.
            own.shuffle(&mut rng);
            let (own, wanted) = (rows.select(Axis(0), &own), goal - own.len());
            match &ranking {
                Some(ranking) => ranking.smote(own.view(), wanted, &mut rng, &mut values)?,
                None if self == Self::Copula => {
                    Ranking::new(own.view()).copula(own.view(), wanted, &mut rng, &mut values)
                }
                None => values.extend(own.iter().cycle().take(wanted * own.ncols())),
            }
            classes.resize(classes.len() + wanted, class);
        }
        let values = Array2::from_shape_vec((classes.len(), rows.ncols()), values);
        Ok((values.expect("each new row is whole"), classes))
    }
}

named_choices!(Balance, "balance", {
    Oversample: "oversample",
    Undersample: "undersample",
    Smote: "smote",
    Copula: "copula",
});

/// The way from values to ranks, and back to values that occur.
struct Ranking {
    sorted: Vec<Vec<f32>>,
}

impl Ranking {
    fn new(rows: ArrayView2<'_, f32>) -> Self {
        let sort = |column: usize| {
            let mut values = rows.column(column).to_vec();
            values.sort_unstable_by(f32::total_cmp);
            values
        };
        Self { sorted: (0..rows.ncols()).into_par_iter().map(sort).collect() }
    }

    /// Each value's place from 0 to 1 in its column. Equal values share the middle of their run.
    fn ranks(&self, rows: ArrayView2<'_, f32>) -> Array2<f32> {
        Array2::from_shape_fn(rows.dim(), |(row, column)| {
            let (sorted, value) = (&self.sorted[column], rows[[row, column]]);
            let ends =
                sorted.partition_point(|&x| x < value) + sorted.partition_point(|&x| x <= value);
            ends as f32 / (2 * sorted.len()) as f32
        })
    }

    fn values(&self, ranks: impl Iterator<Item = f32>) -> impl Iterator<Item = f32> {
        let value = |(sorted, rank): (&Vec<f32>, f32)| {
            sorted[((rank * sorted.len() as f32) as usize).min(sorted.len() - 1)]
        };
        self.sorted.iter().zip(ranks).map(value)
    }

    fn smote(
        &self,
        own: ArrayView2<'_, f32>,
        wanted: usize,
        rng: &mut Rng,
        out: &mut Vec<f32>,
    ) -> Result<()> {
        let ranks = self.ranks(own);
        let seeds = ranks.view().split_at(Axis(0), wanted.min(own.nrows())).0;
        let near =
            Index::builder().build(ranks.view())?.search(PARTNERS + 1).exact().run_batch(seeds)?;
        for (seed, hits) in seeds.rows().into_iter().zip(&near).cycle().take(wanted) {
            // The first hit is the row itself or its double. A class of one row has no other.
            let partner = ranks.row(hits[1..].choose(rng).unwrap_or(&hits[0]).id as usize);
            let along: f32 = rng.random();
            out.extend(self.values(seed.iter().zip(partner).map(|(a, b)| a + along * (b - a))));
        }
        Ok(())
    }

    fn copula(&self, own: ArrayView2<'_, f32>, wanted: usize, rng: &mut Rng, out: &mut Vec<f32>) {
        let (ranks, (rows, columns)) = (self.ranks(own), own.dim());
        let mut centred =
            DMatrix::from_fn(rows, columns, |row, column| f64::from(ranks[[row, column]]) - 0.5);
        centred.column_iter_mut().for_each(|mut column| _ = column.try_normalize_mut(1e-6));
        // Normal variables with this correlation have the rank correlation of the data.
        let mut correlation = centred.tr_mul(&centred).map(|rho| 2.0 * (rho * FRAC_PI_6).sin());
        correlation.fill_diagonal(1.0);
        let eigen = correlation.symmetric_eigen();
        let mut mixing = eigen.eigenvectors
            * DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));
        mixing.row_iter_mut().for_each(|mut row| _ = row.try_normalize_mut(1e-6));
        for _ in 0..wanted {
            let normal =
                &mixing * DVector::from_fn(columns, |_, _| rng.sample::<f64, _>(StandardNormal));
            out.extend(
                self.values(normal.iter().map(|z| (0.5 * libm::erfc(-z * FRAC_1_SQRT_2)) as f32)),
            );
        }
    }
}
