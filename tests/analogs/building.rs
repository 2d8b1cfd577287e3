use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use soil_pq::Error;
use soil_pq::ndarray::{Array2, array};
use soil_pq::soil::{Atlas, Preset, Query, Recipe, Survey, Table};

use crate::{GLOBE, globe, rows, samples};

fn read(survey: &dyn Survey) -> Vec<f32> {
    let mut values = Vec::new();
    survey
        .read(&mut |chunk| {
            values.extend(chunk);
            Ok(())
        })
        .unwrap();
    values
}

#[test]
fn an_atlas_reads_as_the_survey_that_it_came_from() {
    for (at, (back, raw)) in read(&*GLOBE).into_iter().zip(read(&globe())).enumerate() {
        let tolerance = if at % 3 == 1 { 2e-6 * (1.0 + raw) } else { 0.0 }; // Carbon is not rounded.
        assert!((back - raw).abs() <= tolerance || (back.is_nan() && raw.is_nan()), "{back} {raw}");
    }
}

#[test]
fn every_recipe_gives_values_back_as_they_were_reported() {
    let (table, folder) = (samples(300), tempfile::tempdir().unwrap());
    for preset in [Preset::Standard, Preset::Soil, Preset::Paper, Preset::Geochem] {
        let builder = Atlas::builder().recipe(Recipe::builder().preset(preset));
        for atlas in [builder.build(&table), builder.build_to_file(&table, folder.path().join("a"))]
        {
            let (back, raw) = (read(&atlas.unwrap()), read(&table));
            assert!(back[3..6].iter().all(|value| value.is_nan()));
            assert_eq!((&back[..3], &back[6..]), (&raw[..3], &raw[6..]), "{preset}");
        }
    }
}

#[test]
fn tiny_and_constant_surveys_work() {
    let build =
        |values: Array2<f32>| Atlas::builder().build(&Table::new(["a", "b"], values).unwrap());
    let alone = build(array![[1.0, 2.0]]).unwrap();
    let found = alone.analogs(5).run(Query::Row(0)).unwrap();
    assert!(found.hits.is_empty() && found.novel);

    let equal = build(Array2::ones((50, 2))).unwrap();
    let found = equal.analogs(2).run(Query::Row(0)).unwrap();
    assert_eq!((rows(&found), found.novel, found.hits[0].dissimilarity), (vec![1, 2], false, 0.0));
    assert!(equal.analogs(0).run(Query::Values(&[1.0, 5.0])).unwrap().novel);
    assert!(matches!(build(Array2::ones((0, 2))), Err(Error::NoRows)));
}

#[test]
fn a_build_cancelled_at_any_step_leaves_nothing() {
    let (table, folder) = (samples(100), tempfile::tempdir().unwrap());
    for allowed in 0.. {
        let asked = AtomicUsize::new(0);
        let builder = Atlas::builder().cancel(|| asked.fetch_add(1, Relaxed) >= allowed);
        match builder.build_to_file(&table, folder.path().join("a")) {
            Err(Error::Cancelled) => assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0),
            done => return assert!(done.is_ok() && allowed > 3),
        }
    }
}
