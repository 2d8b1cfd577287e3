use std::collections::HashSet;

use soil_pq::soil::sweep::{Cost, Sweep, Trial};
use soil_pq::{Error, KMeans, ProductQuantizer, Quantizer};

use super::*;

#[test]
fn trials_measure_what_the_closure_trains_on_rows_that_it_never_saw() {
    let rows = correlated(500, 12);
    let mut expected = Vec::new();
    let builder = Sweep::builder().subspaces([12, 1, 3]).centroids([2, 8]);
    let sweep = builder.run_with(rows.view(), |training, m, k| {
        let quantizer = ProductQuantizer::builder().subspaces(m).centroids(k).train(training)?;
        let unseen =
            (0..500).filter(|&row| training.outer_iter().all(|seen| seen != rows.row(row)));
        let held_out = rows.select(soil_pq::ndarray::Axis(0), &Vec::from_iter(unseen));
        assert_eq!(held_out.nrows(), 50);
        let codes = quantizer.encode(rows.view())?;
        let occupied = HashSet::<_>::from_iter(codes.outer_iter()).len();
        expected.push(((m, k, m, occupied), quantizer.reconstruction_error(held_out.view())?));
        Ok(quantizer)
    });
    expected.sort_by_key(|&(counts, _)| counts);
    let trials = sweep.unwrap().trials().to_vec();
    assert_eq!(trials.len(), 6);
    for (trial, (counts, error)) in trials.iter().zip(expected) {
        assert_eq!((trial.subspaces, trial.centroids, trial.bytes, trial.occupied), counts);
        assert!((trial.error / error - 1.0).abs() < 1e-5 && trial.seconds > 0.0);
    }
}

#[test]
fn any_quantizer_can_be_swept() {
    let builder = Sweep::builder().subspaces([1]).centroids([3, 300]);
    let sweep = builder.run_with(correlated(2000, 3).view(), |rows, _, k| {
        KMeans::builder().clusters(k).train(rows)
    });
    let occupied = Vec::from_iter(sweep.unwrap().trials().iter().map(|trial| trial.occupied));
    assert_eq!(occupied, [3, 300]);
}

#[test]
fn the_front_is_what_no_setting_beats() {
    let sweep = Sweep::builder().centroids([2, 4, 16]).run(correlated(1000, 5).view()).unwrap();
    let trials = sweep.trials();
    assert_eq!(trials.len(), 9);
    type Measure = fn(&Trial) -> f64;
    let costs: [(_, Measure); 3] = [
        (Cost::Seconds, |trial| trial.seconds),
        (Cost::Bytes, |trial| trial.bytes as f64),
        (Cost::Classes, |trial| trial.occupied as f64),
    ];
    for (cost, of) in costs {
        for trial in trials {
            let beats = |other: &Trial| {
                other != trial && other.error <= trial.error && of(other) <= of(trial)
            };
            assert_eq!(sweep.front(cost).contains(trial), !trials.iter().any(beats));
            let within = trials.iter().filter(|other| other.error <= trial.error);
            let least = within.map(of).fold(f64::MAX, f64::min);
            assert_eq!(of(&sweep.cheapest(trial.error, cost).unwrap()), least);
        }
        assert_eq!(sweep.cheapest(0.0, cost), None);
    }
}

#[test]
fn bad_input_is_refused() {
    let (mut rows, sweep) = (correlated(300, 4), Sweep::builder);
    for builder in [sweep().subspaces([]), sweep().subspaces([5]), sweep().centroids([0, 4])] {
        assert!(matches!(builder.run(rows.view()), Err(Error::Setting { .. })));
    }
    assert!(matches!(sweep().run(correlated(1, 4).view()), Err(Error::Unsuitable { .. })));
    assert!(matches!(sweep().cancel(|| true).run(rows.view()), Err(Error::Cancelled)));
    rows[(123, 2)] = f32::NAN;
    assert!(matches!(sweep().run(rows.view()), Err(Error::BadValue { row: 123, column: 2, .. })));
}
