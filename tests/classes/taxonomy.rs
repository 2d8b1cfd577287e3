use std::collections::HashSet;

use quickcheck::{Gen, QuickCheck};
use soil_pq::ndarray::{Array2, ArrayView2, Axis, array};
use soil_pq::soil::{Cube, Layout, NO_CLASS, Preset, Recipe, Survey, Table, Taxonomy};
use soil_pq::{Error, Quantizer, Result, Rotation};

use super::*;

fn table(rows: usize, columns: usize) -> Table {
    Table::new(names(columns), correlated(rows, columns)).unwrap()
}

fn build(survey: &dyn Survey, subspaces: usize, centroids: usize) -> Taxonomy {
    Taxonomy::builder().subspaces(subspaces).centroids(centroids).build(survey).unwrap()
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-4 * b.abs() + 1e-6
}

#[test]
fn classes_are_the_rows_grouped_by_code() {
    fn property(columns: u8, subspaces: u8, centroids: u8, compositional: bool) {
        let columns = 2 + usize::from(columns % 6);
        let mut values = correlated(24 * 12, columns);
        values.column_mut(0).iter_mut().step_by(7).for_each(|sea| *sea = f32::NAN);
        let survey = Cube::new(globe(24), names(columns), values.clone()).unwrap();
        let recipe =
            Recipe::builder().preset(if compositional { Preset::Geochem } else { Preset::Soil });
        let taxonomy = Taxonomy::builder()
            .recipe(recipe.clone())
            .subspaces(1 + usize::from(subspaces) % columns)
            .centroids(1 + usize::from(centroids % 9))
            .build(&survey)
            .unwrap();

        let rows = recipe.prepare(&survey).unwrap().collect().unwrap();
        let quantizer = taxonomy.quantizer();
        let codes = quantizer.encode(rows.values.view()).unwrap();
        let decoded = quantizer.decode(codes.view()).unwrap();
        let area = |rows: &[u64]| {
            rows.iter().map(|&row| survey.layout().weight(row as usize)).sum::<f64>()
        };
        let mut total = 0;
        for class in taxonomy.classes().unwrap() {
            let (number, code) = (class.number, taxonomy.code(class.number).unwrap());
            let members =
                Vec::from_iter((0..codes.nrows()).filter(|&i| codes.row(i).iter().eq(code)));
            let numbers = Vec::from_iter(members.iter().map(|&i| rows.numbers[i]));
            assert_eq!((taxonomy.rows(number).unwrap(), class.rows), (&numbers[..], numbers.len()));
            assert!(numbers.iter().all(|&row| taxonomy.class_of(row).unwrap() == Some(number)));
            assert!(close(class.area_share, area(&numbers) / area(&rows.numbers)));
            total += class.rows;

            let mean = |of: &Array2<f32>| {
                of.select(Axis(0), &members).mean_axis(Axis(0)).unwrap().to_vec()
            };
            let typical =
                taxonomy.recipe().invert(&mean(&rows.values), &mean(&rows.levels)).unwrap();
            let mut pairs = taxonomy.typical(number).unwrap().iter().zip(typical);
            assert!(pairs.all(|(&a, b)| close(a.into(), b.into())));

            let gap = (&decoded.row(members[0]) - &decoded.row(0)).pow2().sum().sqrt();
            let first = taxonomy.class_of(rows.numbers[0]).unwrap().unwrap();
            assert!(close(taxonomy.distance(number, first).unwrap().into(), gap.into()));
            let sample = taxonomy.classify(&values.row(numbers[0] as usize).to_vec()).unwrap();
            assert_eq!((sample.class, sample.unseen), (number, false));
        }
        assert_eq!(total, rows.numbers.len());
        assert_eq!(
            (taxonomy.class_of(7).unwrap(), taxonomy.labels().unwrap()[7]),
            (None, NO_CLASS)
        );
        assert!(close(
            taxonomy.error(),
            quantizer.reconstruction_error(rows.values.view()).unwrap()
        ));
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(25)
        .quickcheck(property as fn(_, _, _, _));
}

#[test]
fn numbers_follow_the_data_and_not_the_seed() {
    let values = Array2::from_shape_fn((200, 2), |(row, _)| [40.0, 5.0, 90.0, 15.0][row % 4]);
    let survey = Table::new(names(2), values).unwrap();
    for seed in 0..8 {
        let taxonomy = Taxonomy::builder().centroids(4).seed(seed).build(&survey).unwrap();
        assert_eq!(taxonomy.labels().unwrap()[..4], [2, 0, 3, 1]);
    }
}

#[test]
fn empty_and_tiny_classes_are_reported() {
    let values = Array2::from_shape_fn((100, 2), |(row, column)| match (row, column) {
        (0, 0) | (50.., _) => 30.0,
        _ => 2.0,
    });
    let taxonomy = build(&Table::new(names(2), values).unwrap(), 2, 2);
    assert_eq!((taxonomy.len(), taxonomy.possible()), (3, 4.0));
    let tiny = taxonomy.tiny(0.05).unwrap();
    assert_eq!((tiny.len(), taxonomy.rows(tiny[0].number).unwrap()), (1, &[0][..]));

    let mut codes: Vec<_> = taxonomy.empty_codes().unwrap().collect();
    assert_eq!(codes.len(), 1);
    codes.extend((0..3).map(|class| taxonomy.code(class).unwrap().to_vec()));
    assert_eq!(HashSet::<_>::from_iter(codes).len(), 4);

    let stranger = taxonomy.classify(&[2.0, 12.0]).unwrap();
    assert_eq!((stranger.class, stranger.unseen), (taxonomy.class_of(1).unwrap().unwrap(), true));
}

#[test]
fn rotating_fills_more_classes() {
    let survey = table(4000, 6);
    let rotated = Taxonomy::builder().subspaces(2).centroids(8).rotation(Rotation::Pca);
    assert!(build(&survey, 2, 8).len() < 40 && rotated.build(&survey).unwrap().len() > 56);
}

#[test]
fn there_may_be_more_codes_than_64_bits_can_count() {
    let survey = table(600, 12);
    let taxonomy = build(&survey, 12, 256);
    assert_eq!((taxonomy.possible(), taxonomy.len()), (2f64.powi(96), 600));
    let class = taxonomy.classify(&survey.values().row(77).to_vec()).unwrap().class;
    assert_eq!(taxonomy.rows(class).unwrap(), [77]);
    assert!(taxonomy.classify(&[9.0; 12]).unwrap().unseen);
    assert_eq!(taxonomy.empty_codes().unwrap().take(300).count(), 300);
}

#[test]
fn hemispheres_are_weighted_by_area() {
    // Bands of 30 degrees. The one at the equator is half of its hemisphere.
    let values =
        Array2::from_shape_fn((72, 1), |(cell, _)| [1.0, 1.0, 9.0, 9.0, 9.0, 50.0][cell / 12]);
    let taxonomy = build(&Cube::new(globe(12), names(1), values).unwrap(), 1, 3);
    let halves = taxonomy.hemispheres().unwrap();
    let (north, south) = ([0.5, 0.5, 0.0], [0.0, 0.75_f64.sqrt(), 1.0 - 0.75_f64.sqrt()]);
    assert!(
        halves
            .north
            .iter()
            .chain(&halves.south)
            .zip([north, south].concat())
            .all(|(&a, b)| close(a, b))
    );
    assert!(close(halves.divergence, divergence(&north, &south)));
    assert_eq!((halves.only_north, halves.only_south), (vec![0], vec![2]));

    let places = vec![Place::new(0.0, 0.0), Place::new(0.0, -1.0)];
    let placed = |crs| table(2, 1).with_places(places.clone(), crs).unwrap();
    assert_eq!(build(&placed(Crs::WGS84), 1, 2).hemispheres().unwrap().divergence, 1.0);
    assert!(build(&placed(Crs::projected(None, 1.0)), 1, 2).hemispheres().is_err());
    assert!(build(&table(9, 1), 1, 2).hemispheres().is_err());
}

#[test]
#[allow(unsafe_code)]
fn files_are_the_same_at_any_thread_count_and_answer_alike() {
    let folder = tempfile::tempdir().unwrap();
    let survey = Cube::new(globe(120), names(5), correlated(7200, 5)).unwrap();
    let [(built, path), (_, other)] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (taxonomy, path) =
            (pool.install(|| build(&survey, 2, 6)), folder.path().join(threads.to_string()));
        taxonomy.save(&path).unwrap();
        (taxonomy, path)
    });
    let mut bytes = std::fs::read(&path).unwrap();
    assert!(bytes == std::fs::read(&other).unwrap());

    // SAFETY: nothing changes the file.
    for opened in [Taxonomy::load(&path).unwrap(), unsafe { Taxonomy::mmap(&path) }.unwrap()] {
        opened.verify().unwrap();
        assert!(opened.classes().unwrap().eq(built.classes().unwrap()));
        assert_eq!(opened.labels().unwrap(), built.labels().unwrap());
        assert_eq!(opened.rows(3).unwrap(), built.rows(3).unwrap());
        assert_eq!(opened.typical(3).unwrap(), built.typical(3).unwrap());
        assert_eq!(opened.classify(&[9.0; 5]).unwrap(), built.classify(&[9.0; 5]).unwrap());
        assert_eq!(opened.hemispheres().unwrap(), built.hemispheres().unwrap());
    }

    let middle = bytes.len() * 3 / 4;
    bytes[middle] ^= 1;
    std::fs::write(&other, bytes).unwrap();
    assert!(matches!(Taxonomy::load(&other), Err(Error::Damaged { .. })));
}

#[test]
fn a_survey_that_overruns_its_layout_is_refused() {
    struct Misplaced<'a>(Table, Layout<'a>);
    impl Survey for Misplaced<'_> {
        fn names(&self) -> &[String] {
            self.0.names()
        }
        fn layout(&self) -> Layout<'_> {
            self.1
        }
        fn read(&self, visit: &mut dyn FnMut(ArrayView2<'_, f32>) -> Result<()>) -> Result<()> {
            self.0.read(visit)
        }
    }
    for layout in [Layout::Grid(&globe(4)), Layout::Points(&[], &Crs::WGS84)] {
        let built = Taxonomy::builder().build(&Misplaced(table(12, 2), layout));
        assert!(matches!(built, Err(Error::Length { .. })));
    }
}

#[test]
fn odd_input_works_or_is_refused() {
    let one = Table::new(names(2), array![[1.0, 2.0]]).unwrap();
    assert_eq!(build(&one, 2, 16).rows(0).unwrap(), [0]);
    let same = build(&Table::new(names(3), Array2::ones((50, 3))).unwrap(), 1, 32);
    assert_eq!((same.len(), same.error(), same.class(0).unwrap().area_share), (1, 0.0, 1.0));

    assert!(same.class(1).is_err() && same.rows(NO_CLASS).is_err() && same.distance(0, 1).is_err());
    assert!(same.class_of(50).is_err() && same.classify(&[1.0]).is_err());
    for (subspaces, centroids) in [(0, 4), (3, 4), (1, 0), (1, 257)] {
        let builder = Taxonomy::builder().subspaces(subspaces).centroids(centroids);
        assert!(matches!(builder.build(&one), Err(Error::Setting { .. })));
    }
    assert!(matches!(Taxonomy::builder().cancel(|| true).build(&one), Err(Error::Cancelled)));
}
