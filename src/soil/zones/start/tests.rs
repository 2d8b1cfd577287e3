//! A start against the method's rules, written out plainly in `f64`.

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use quickcheck::TestResult;
use rand::RngExt;

use super::*;
use crate::soil::{Preset, Recipe, Table};

type Point = DVector<f64>;

/// Each zone's centre and the covariance that the variant allows it.
fn fit(points: &[Point], labels: &[u8], start: Start) -> Vec<(Point, DMatrix<f64>)> {
    let own = (0..start.zones as u8).map(|zone| {
        let members = || points.iter().zip(labels).filter(|(_, label)| **label == zone);
        let size = members().count() as f64;
        let centre = members().map(|(point, _)| point).sum::<Point>() / size;
        let outer = |(point, _)| (point - &centre) * Point::transpose(&(point - &centre));
        let (covariance, n) = (members().map(outer).sum::<DMatrix<f64>>() / size, centre.len());
        let stand_in = DMatrix::identity(n, n) * f64::from(!start.variant.is_tied());
        (centre, if size > n as f64 { covariance } else { stand_in })
    });
    let own: Vec<_> = own.collect();
    let tied = own.iter().map(|zone| &zone.1).sum::<DMatrix<f64>>() / start.zones as f64;
    let allow = |(centre, own): (Point, DMatrix<f64>)| {
        let (full, n) = (if start.variant.is_tied() { tied.clone() } else { own }, centre.len());
        match start.variant.shape() {
            Shape::Full => (centre, full),
            Shape::Diagonal => (centre, DMatrix::from_diagonal(&full.diagonal())),
            Shape::Spherical => (centre, DMatrix::identity(n, n) * full.diagonal().mean()),
        }
    };
    own.into_iter().map(allow).collect()
}

fn squares(points: &[Point], (centre, covariance): &(Point, DMatrix<f64>)) -> Vec<f64> {
    let inverse = covariance.clone().try_inverse().unwrap();
    points.iter().map(|point| (point - centre).dot(&(&inverse * (point - centre)))).collect()
}

fn naive(field: &Field, start: Start, rules: Rules) -> (Vec<u8>, f64) {
    let (n, d) = (field.tiles.rows(), field.tiles.columns());
    let point = |row| Point::from_iterator(d, field.tiles.row(row).map(f64::from));
    let points: Vec<Point> = (0..n).map(point).collect();
    let seeds = start.seeds(field, rules.seed);
    let seeded = |seed| (DVector::from_row_slice(seed).cast(), DMatrix::identity(d, d));
    let mut zones: Vec<_> = seeds.chunks(d).map(seeded).collect();
    let mut labels = Vec::new();
    for round in 0..=MAX_ROUNDS {
        let all: Vec<_> = zones.iter().map(|zone| squares(&points, zone)).collect();
        let nearest = |i| (0..start.zones).min_by(|&a, &b| f64::total_cmp(&all[a][i], &all[b][i]));
        labels = (0..n).map(|i| nearest(i).unwrap() as u8).collect();
        while let Some(empty) = (0..start.zones as u8).find(|zone| !labels.contains(zone)) {
            let spare = (0..n).filter(|&i| labels.iter().filter(|&&z| z == labels[i]).count() > 1);
            let distance = |i: usize| all[usize::from(labels[i])][i];
            let farthest = spare.max_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap();
            labels[farthest] = empty;
        }
        let old = std::mem::replace(&mut zones, fit(&points, &labels, start));
        let shift: f64 = old.iter().zip(&zones).map(|(a, b)| (&a.0 - &b.0).norm_squared()).sum();
        if round > 0 && shift <= TOLERANCE {
            break;
        }
    }
    let mut bic = -(start.variant.parameters(start.zones, d) as f64) / 2.0 * (n as f64).ln();
    for (number, zone) in zones.iter().enumerate() {
        let own = |label: &u8| usize::from(*label) == number;
        let share = labels.iter().filter(|label| own(label)).count() as f64 / n as f64;
        for (square, _) in squares(&points, zone).into_iter().zip(&labels).filter(|p| own(p.1)) {
            let distance = if rules.score == Score::Gaussian { square } else { square.sqrt() };
            bic += share.ln() - (d as f64 * TAU.ln() + zone.1.determinant().ln() + distance) / 2.0;
        }
    }
    (labels, bic)
}

fn field(values: Array2<f32>) -> Field {
    let table = Table::new((0..values.ncols()).map(|column| format!("x{column}")), values).unwrap();
    let prepared = Recipe::builder().preset(Preset::Standard).prepare(&table).unwrap();
    Field::new(&prepared).unwrap()
}

#[test]
fn a_start_follows_the_rules() {
    fn property(seed: u64) -> TestResult {
        let mut random = rng(seed, 0);
        let shape = (random.random_range(100..260), random.random_range(1..=8));
        let mut values = Array2::from_shape_fn(shape, |_| random.random::<f32>());
        for mut row in values.rows_mut() {
            row += row[0].powi(3);
        }
        let (field, variant) = (field(values), Variant::ALL[random.random_range(0..6)]);
        let start = Start { variant, zones: random.random_range(1..=4), number: 0 };
        let score = if random.random() { Score::Gaussian } else { Score::Centaurus };
        let rules = Rules { seed, score, min_points: 10 };
        let Some(fast) = start.run(&field, rules) else { return TestResult::discard() };
        let (labels, bic) = naive(&field, start, rules);
        let same = fast.assignment.zones() == labels && (fast.candidate.bic - bic).abs() < 1e-3;
        TestResult::from_bool(same)
    }
    crate::testing::check(property as fn(_) -> _);
}

#[test]
fn an_empty_zone_takes_the_farthest_point_that_can_be_spared() {
    let field = field(ndarray::array![[0.0], [1.0], [2.0], [9.0], [3.0]]);
    let mut assignment = Assignment::new(&field.tiles);
    assignment.assign(&field.tiles, Dyn(1), &Mahalanobis::euclidean(&[50.0, -0.7, 0.2]));
    assert_eq!(assignment.zones(), [1, 1, 1, 2, 2]);
    assignment.take_farthest(0, |zone| zone == 1);
    assert_eq!(assignment.zones(), [1, 1, 0, 2, 2]);
}
