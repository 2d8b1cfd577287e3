use soil_pq::soil::{Atlas, Cube, Query};

use crate::{GLOBE, NAMES, globe};

#[test]
fn samples_outside_the_data_are_novel_and_few_rows_are() {
    let novel = |query| GLOBE.analogs(3).run(query).unwrap().novel;
    assert!(
        novel(Query::Values(&[95.0, 400.0, 3.0])) && novel(Query::Sample(&[("carbon", 400.0)]))
    );
    assert!(!novel(Query::Sample(&[("clay", 30.5)])));
    let sampled = GLOBE.rows().unwrap().step_by(GLOBE.len() / 500);
    assert!((1..50).contains(&sampled.filter(|&row| novel(Query::Row(row))).count()));
}

#[test]
fn a_patch_that_is_like_only_itself_is_novel() {
    let (globe, corner) = (globe(), 40 * 180 + 120);
    let mut values = globe.values().to_owned();
    for cell in [corner, corner + 1, corner + 180, corner + 181] {
        values.row_mut(cell).assign(&soil_pq::ndarray::array![95.0, 400.0, 3.0]);
    }
    let atlas =
        Atlas::builder().build(&Cube::new(globe.grid().clone(), NAMES, values).unwrap()).unwrap();
    let found = atlas.analogs(4).run(Query::Row(corner as u64)).unwrap();
    assert!(found.novel && found.hits[2].dissimilarity == 0.0);
    assert!(found.hits[3].dissimilarity > found.cut_off);
}

#[test]
fn a_sample_near_the_values_of_a_map_of_few_soils_is_not_novel() {
    let globe = globe();
    let steps = soil_pq::ndarray::array![10.0, 2.0, 1.0];
    let values = (&globe.values() / &steps).ceil() * &steps;
    let atlas =
        Atlas::builder().build(&Cube::new(globe.grid().clone(), NAMES, values).unwrap()).unwrap();
    let novel = |values: [f32; 3]| atlas.analogs(1).run(Query::Values(&values)).unwrap().novel;
    assert!(!novel([31.0, 2.1, 7.1]) && novel([95.0, 400.0, 3.0]));
}

#[test]
fn the_cut_off_and_the_mean_are_near_those_of_all_rows() {
    let all: Vec<u64> = GLOBE.rows().unwrap().step_by(3).collect();
    let surroundings = 3.0 * 8f64.sqrt() * 111.195;
    let best =
        |&row: &u64| GLOBE.analogs(1).beyond(surroundings).exact().run(Query::Row(row)).unwrap();
    let mut ratios: Vec<f32> = all.iter().map(|row| best(row).hits[0].dissimilarity).collect();
    ratios.sort_by(f32::total_cmp);
    let [lower, upper] = [1, 3].map(|quarter| ratios[ratios.len() * quarter / 4]);
    let found = best(&all[0]);
    assert!((found.cut_off / (upper + 1.5 * (upper - lower)) - 1.0).abs() < 0.1);

    let mean_from = |&row: &u64| {
        let distances = GLOBE.distances(Query::Row(row)).unwrap();
        distances.iter().filter(|distance| !distance.is_nan()).sum::<f32>() / GLOBE.len() as f32
    };
    let means: Vec<f32> = all.iter().step_by(37).map(mean_from).collect();
    let mean = means.iter().sum::<f32>() / means.len() as f32;
    assert!((found.hits[0].distance / found.hits[0].dissimilarity / mean - 1.0).abs() < 0.06);
}
