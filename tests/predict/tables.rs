//! Classes and values from tables.

use quickcheck::{Gen, QuickCheck};
use soil_pq::Error;
use soil_pq::ndarray::{Array2, Axis};
use soil_pq::soil::predict::{Balance, Part, Predictor, Scores, Target, Task};
use soil_pq::soil::{Crs, Place, Preset, Table};

use crate::{class_scores, plain, uniform};

/// Six columns, of which only the first tells the class, with noise.
fn noisy(seed: u64) -> (Table, Target) {
    let (values, noise) = (uniform(seed, 1200, 6), uniform(seed + 1, 1200, 1));
    let class = |row: usize| {
        ["sand", "loam", "clay"][(values[[row, 0]] * 2.6 + noise[[row, 0]] * 0.4) as usize]
    };
    let target = Target::classes((0..1200).map(class)).unwrap();
    (Table::new(["signal", "b", "c", "d", "e", "f"], values).unwrap(), target)
}

#[test]
fn the_vote_matches_a_plain_loop() {
    fn property(seed: u64, k: u8, power: u8) -> bool {
        let (k, power) = (1 + usize::from(k) % 12, u32::from(power) % 3);
        let (values, labels) =
            (uniform(seed, 150, 3), uniform(seed ^ 1, 150, 1).into_iter().collect::<Vec<_>>());
        let table = Table::new(["a", "b", "c"], values.clone()).unwrap();
        let target = Target::numbers(labels.clone(), Task::Values).unwrap();
        let builder = plain(Preset::Standard).k(k).power(power);
        let builder = builder.split(|row| if row < 100 { Part::Training } else { Part::Test });
        let (predictor, _) = builder.train(&table, &target).unwrap();

        let spread = values.view().split_at(Axis(0), 100).0.std_axis(Axis(0), 0.0);
        let query = uniform(seed ^ 2, 1, 3);
        let distances = ((&values - &query) / spread).pow2().sum_axis(Axis(1)).sqrt();
        let mut voters: Vec<_> = distances.into_iter().zip(labels).collect();
        voters.sort_by(|a, b| a.0.total_cmp(&b.0));
        let weighed =
            || voters[..k].iter().map(|&(distance, label)| (distance.powi(-(power as i32)), label));
        let expected = weighed().map(|(weight, label)| weight * label).sum::<f32>()
            / weighed().map(|(weight, _)| weight).sum::<f32>();
        let found = predictor.predict().sample(query.as_slice().unwrap()).unwrap();
        (found.value.unwrap() - expected).abs() < 1e-4
    }
    let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(100, 2)).tests(15);
    check.quickcheck(property as fn(u64, u8, u8) -> bool);
}

#[test]
fn learned_weights_find_the_signal_and_confidence_sorts_the_answers() {
    let (table, target) = noisy(1);
    let (predictor, evaluation) = Predictor::builder().train(&table, &target).unwrap();
    let unweighted = plain(Preset::Soil).train(&table, &target).unwrap().1;
    assert!(predictor.weights()[0].1 > 0.8, "{:?}", predictor.weights());
    let at = |confidence| class_scores(&evaluation.scores_at(confidence)).answered_accuracy;
    assert!(at(0.0) > class_scores(&unweighted.scores).accuracy);
    assert!(at(0.0) < at(0.7) && at(0.7) < at(0.9));
    assert_eq!(
        (evaluation.training_rows, evaluation.test_rows, predictor.voters()),
        (960, 240, 1200)
    );

    let codes: Vec<_> =
        predictor.classes().iter().map(|class| (&*class.name, class.code)).collect();
    assert_eq!(codes, [("clay", 1.0), ("loam", 2.0), ("sand", 3.0)]);
    let unsure =
        predictor.predict().confidence(0.95).sample(&[0.31, 0.5, 0.5, 0.5, 0.5, 0.5]).unwrap();
    assert!(unsure.value.is_none() && unsure.confidence.is_some() && !unsure.novel);
    let far = [3.0, 0.5, 0.5, 0.5, 0.5, 0.5];
    assert_eq!(predictor.predict().sample(&far).unwrap().class, None);
    assert_eq!(predictor.predict().blank_novel(false).sample(&far).unwrap().class, Some("clay"));
}

#[test]
fn rows_that_mostly_repeat_do_not_make_every_other_one_novel() {
    let values = Array2::from_shape_fn((1500, 2), |(row, column)| (row % [9, 11][column]) as f32);
    let class = |row: usize| if row % 9 + row % 11 > 9 { "wet" } else { "dry" };
    let target = Target::classes((0..1500).map(class)).unwrap();
    let table = Table::new(["depth", "mottling"], values).unwrap();
    let (predictor, _) = Predictor::builder().train(&table, &target).unwrap();
    let class = |sample: [f32; 2]| predictor.predict().sample(&sample).unwrap().class;
    assert_eq!([class([7.2, 8.1]), class([500.0, 900.0])], [Some("wet"), None]);
}

#[test]
fn test_labels_have_no_say_in_the_settings() {
    let (table, _) = noisy(3);
    for balance in [None, Some(Balance::Smote)] {
        let settings = |flip: bool| {
            let class = |(row, &x): (usize, &f32)| {
                if (x > 0.8) != (flip && row % 3 == 0) { "a" } else { "b" }
            };
            let target =
                Target::classes(table.values().column(0).iter().enumerate().map(class)).unwrap();
            let builder = Predictor::builder()
                .split(|row| [Part::Test, Part::Validation, Part::Training][row % 3]);
            let builder =
                balance.into_iter().fold(builder, |builder, balance| builder.balance(balance));
            let (predictor, evaluation) = builder.train(&table, &target).unwrap();
            (
                (predictor.weights(), predictor.k(), predictor.power()),
                class_scores(&evaluation.scores).accuracy,
            )
        };
        let (honest, flipped) = (settings(false), settings(true));
        assert_eq!(honest.0, flipped.0);
        assert!(honest.1 > 0.85 && flipped.1 < 0.1);
    }
}

#[test]
fn blocks_keep_a_site_from_voting_for_itself() {
    // Eight near-identical horizons at each of 150 sites, whose classes are random.
    let sites = uniform(5, 150, 6);
    let values = Array2::from_shape_fn((1200, 3), |(row, at)| sites[[row / 8, at]])
        + uniform(6, 1200, 3) * 1e-3;
    let place = |row: usize| Place::new(sites[[row / 8, 3]].into(), sites[[row / 8, 4]].into());
    let target =
        Target::classes((0..1200).map(|row| if sites[[row / 8, 5]] > 0.5 { "a" } else { "b" }))
            .unwrap();
    let unplaced = Table::new(["a", "b", "c"], values).unwrap();
    let placed = unplaced.clone().with_places((0..1200).map(place).collect(), Crs::WGS84).unwrap();
    let [random, blocked] =
        [unplaced, placed].map(|table| Predictor::builder().train(&table, &target).unwrap().1);
    assert!(class_scores(&random.scores).answered_accuracy > 0.95 && random.baseline.is_none());
    assert!(class_scores(&blocked.scores).answered_accuracy < 0.75);
    assert!(class_scores(&blocked.baseline.unwrap()).accuracy < 0.75);
}

#[test]
fn a_target_column_is_no_feature_and_comes_back_in_its_units() {
    let mut values = uniform(7, 800, 3);
    values.rows_mut().into_iter().for_each(|mut row| row[2] = 5000.0 - 9000.0 * row[0]);
    values[[5, 2]] = f32::NAN;
    let table = Table::new(["clay", "noise", "Eh"], values).unwrap();
    let target = Target::column(&table, "eh", Task::Values).unwrap();
    let (predictor, evaluation) = Predictor::builder().train(&table, &target).unwrap();
    assert_eq!(predictor.recipe().names(), ["clay", "noise"]);
    assert!(
        matches!(evaluation.scores, Scores::Values(scores) if scores.r2 > 0.99 && scores.rmse < 150.0)
    );
    let filled = predictor.predict().blank_novel(false).run(&table).unwrap()[5].value.unwrap();
    assert!((filled - (5000.0 - 9000.0 * table.values()[[5, 0]])).abs() < 150.0);
}

#[test]
fn a_saved_predictor_answers_alike_and_can_learn_more() {
    let ((table, target), folder) = (noisy(9), tempfile::tempdir().unwrap());
    let bytes = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let train = || Predictor::builder().confidence(0.6).train(&table, &target).unwrap().0;
        let (predictor, path) = (pool.install(train), folder.path().join("model"));
        predictor.save(&path).unwrap();
        let (loaded, other) = (Predictor::load(&path).unwrap(), noisy(11).0);
        assert_eq!(loaded.predict().run(&other).unwrap(), predictor.predict().run(&other).unwrap());
        std::fs::read(path).unwrap()
    });
    assert!(bytes[0] == bytes[1]);

    let mut predictor = Predictor::load(folder.path().join("model")).unwrap();
    let bog =
        Table::new(["F", "E", "D", "C", "B", "Signal"], uniform(13, 300, 6) * 0.1 + 4.0).unwrap();
    assert!(predictor.add(&bog, &Target::numbers(vec![1.0; 300], Task::Values).unwrap()).is_err());
    assert_eq!(predictor.add(&bog, &Target::classes(["bog"; 300]).unwrap()).unwrap(), 300);
    predictor.save(folder.path().join("model")).unwrap();
    let predictor = Predictor::load(folder.path().join("model")).unwrap();
    let found = predictor.predict().sample(&[4.05; 6]).unwrap();
    assert_eq!((found.class, found.value), (Some("bog"), Some(4.0)));
}

#[test]
fn awkward_input_works_or_says_why_not() {
    let table = |rows| Table::new(["a"], Array2::from_elem((rows, 1), 2.0)).unwrap();
    let classes = |names: &[&str]| Target::classes(names).unwrap();
    let constant = Target::numbers(vec![7.0; 3], Task::Values).unwrap();
    let predictor = Predictor::builder().train(&table(3), &constant).unwrap().0;
    assert_eq!(predictor.predict().sample(&[2.0]).unwrap().value, Some(7.0));

    let last = |row| if row == 3 { Part::Test } else { Part::Training };
    let evaluation = Predictor::builder()
        .split(last)
        .train(&table(4), &classes(&["a", "a", "a", "z"]))
        .unwrap()
        .1;
    assert_eq!(evaluation.unseen, ["z"]);

    let builder = Predictor::builder;
    for (builder, rows, target, message) in [
        (builder(), 2, classes(&["a", "b"]), "three or more blocks"),
        (builder(), 2, classes(&["", "NA"]), "no label on any usable row"),
        (builder(), 4, classes(&["a"; 3]), "expected 4 labels but found 3"),
        (builder().split(|_| Part::Training), 3, constant.clone(), "must leave rows for the test"),
        (builder().windows([3]), 3, constant.clone(), "need a raster"),
        (builder().windows([4]), 3, constant.clone(), "odd sizes"),
        (builder().k(0), 3, constant.clone(), "from 1 to 1000"),
        (builder().confidence(f32::NAN), 3, constant.clone(), "from 0 to 1"),
        (builder().balance(Balance::Smote), 3, constant.clone(), "is for classes"),
        (builder().cancel(|| true), 3, constant.clone(), "cancelled"),
    ] {
        let error = builder.train(&table(rows), &target).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    for codes in [vec![2e7], (0..3000).map(|code| code as f32).collect()] {
        assert!(matches!(Target::numbers(codes, Task::Classes), Err(Error::Setting { .. })));
    }
}
