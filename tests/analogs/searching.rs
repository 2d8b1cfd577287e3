use soil_pq::ndarray::array;
use soil_pq::soil::{Area, Atlas, Crs, Place, Query, Recipe, Survey, Table};

use crate::{GLOBE, check, globe, message, rows, samples};

/// Every row with its distance to `query`, nearest first. NaN in the query is a column not given.
fn ranked(query: &[f32]) -> Vec<(u64, f32)> {
    let distance = |row| {
        let gaps = GLOBE
            .index()
            .vector(row)
            .unwrap()
            .into_iter()
            .zip(query)
            .map(|(a, b)| f64::from(a - b));
        gaps.filter(|gap| !gap.is_nan()).map(|gap| gap * gap).sum::<f64>().sqrt() as f32
    };
    let mut all: Vec<_> = GLOBE.rows().unwrap().map(|row| (row, distance(row))).collect();
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all
}

fn place(row: u64) -> Place {
    GLOBE.layout().place(row as usize).unwrap()
}

fn km(a: u64, b: u64) -> f64 {
    Crs::WGS84.km(place(a), place(b))
}

fn area(number: u8) -> Area {
    let cap = [(0.0, 60.0), (120.0, 70.0), (-120.0, 65.0)].map(|(x, y)| Place::new(x, y));
    match number % 6 {
        0 => Area::south(),
        1 => Area::rectangle(170.0, -9.0, -172.0, 9.0).unwrap(),
        2 => Area::polygon(&[cap]).unwrap(),
        3 => Area::rectangle(-50.0, -5.0, -20.0, 5.0).unwrap(), // All ocean.
        _ => Area::rectangle(-180.0, -90.0, 180.0, 90.0).unwrap(),
    }
}

#[test]
fn exact_hits_are_the_greedy_choice_of_brute_force() {
    fn property(row: usize, k: u8, beyond: u8, spacing: u8, region: u8) -> bool {
        let row = GLOBE.rows().unwrap().nth(row % GLOBE.len()).unwrap();
        let (k, area) = (usize::from(k % 40), area(region));
        let (beyond, spacing) =
            (f64::from(beyond % 5).powi(2) * 1001.0, f64::from(spacing % 4).powi(2) * 501.0);
        let mut chosen: Vec<u64> = Vec::new();
        for (other, _) in ranked(&GLOBE.index().vector(row).unwrap()) {
            let allowed = other != row
                && area.contains(place(other), &Crs::WGS84)
                && km(row, other) >= beyond;
            if chosen.len() < k && allowed && chosen.iter().all(|&hit| km(hit, other) >= spacing) {
                chosen.push(other);
            }
        }
        let search = GLOBE.analogs(k).beyond(beyond).spacing(spacing).within(&area).exact();
        rows(&search.run(Query::Row(row)).unwrap()) == chosen
    }
    check(property as fn(_, _, _, _, _) -> bool);
}

#[test]
fn default_hits_obey_the_limits_and_are_nearly_exact() {
    let (mut same, north) = (0, Area::north());
    for row in GLOBE.rows().unwrap().step_by(GLOBE.len() / 50).take(50) {
        let search = GLOBE.analogs(10).beyond(3000.0).spacing(800.0).within(&north);
        let hits = rows(&search.run(Query::Row(row)).unwrap());
        assert_eq!(hits.len(), 10);
        for (rank, &hit) in hits.iter().enumerate() {
            assert!(place(hit).y > 0.0 && km(row, hit) >= 3000.0);
            assert!(hits[..rank].iter().all(|&better| km(better, hit) >= 800.0));
        }
        let exact = rows(&search.exact().run(Query::Row(row)).unwrap());
        same += hits.iter().filter(|hit| exact.contains(hit)).count();
    }
    assert!(same >= 475, "{same} of 500");
}

#[test]
fn a_sample_with_some_properties_is_compared_in_those_alone() {
    let sample = [("Carbon", 1.7), ("pH", 6.13)];
    let found = GLOBE.analogs(8).run(Query::Sample(&sample)).unwrap();
    let expected = ranked(&GLOBE.recipe().transform_partial(&sample).unwrap());
    assert_eq!(rows(&found), expected[..8].iter().map(|hit| hit.0).collect::<Vec<_>>());
    assert!(found.hits.iter().all(|hit| !hit.differs_most().contains(&0) && hit.km.is_none()));
}

#[test]
fn the_surface_is_every_cells_distance() {
    let sample = [("clay", 12.0), ("carbon", 0.4)];
    let row = GLOBE.rows().unwrap().nth(700).unwrap();
    for (query, vector) in [
        (Query::Row(row), GLOBE.index().vector(row).unwrap()),
        (Query::Sample(&sample), GLOBE.recipe().transform_partial(&sample).unwrap()),
    ] {
        let surface = GLOBE.surface(query).unwrap();
        assert_eq!(surface.grid(), globe().grid());
        assert_eq!(surface.values().iter().filter(|value| !value.is_nan()).count(), GLOBE.len());
        let close = |&(row, distance): &(u64, f32)| {
            (surface.values()[row as usize] - distance).abs() < 1e-5
        };
        assert!(ranked(&vector).iter().all(close));
    }
}

#[test]
fn a_hit_says_where_it_is_and_how_it_differs() {
    let values = array![[20.0, 1.0, 7.0], [21.0, 1.0, 5.0], [60.0, 30.0, 4.0]];
    let places = vec![Place::new(0.0, 0.0), Place::new(3000.0, 4000.0), Place::new(9e3, 0.0)];
    let table = Table::new(crate::NAMES, values)
        .unwrap()
        .with_places(places.clone(), Crs::projected(None, 1.0));
    let recipe = Recipe::builder().preset(soil_pq::soil::Preset::Standard);
    let atlas = Atlas::builder().recipe(recipe).build(&table.unwrap()).unwrap();
    let found = atlas.analogs(usize::MAX).run(Query::Place(places[0])).unwrap();
    assert_eq!((found.row, rows(&found)), (Some(0), vec![1, 2]));

    let hit = &found.hits[0];
    assert_eq!(
        (hit.place, hit.km, &hit.values[..]),
        (Some(places[1]), Some(5.0), &[21.0, 1.0, 5.0][..])
    );
    assert_eq!(hit.differs_most(), [2, 0]);
    assert!((hit.differences[2] + 2.0 / (14f32 / 9.0).sqrt()).abs() < 1e-5);
}

#[test]
fn rows_without_a_place_are_hits_only_without_limits() {
    let atlas = Atlas::builder().build(&samples(20)).unwrap();
    assert!(rows(&atlas.analogs(20).run(Query::Row(0)).unwrap()).contains(&2));
    let limited = rows(&atlas.analogs(20).beyond(0.001).run(Query::Row(0)).unwrap());
    assert!(limited.len() == 17 && !limited.contains(&2));
}

#[test]
fn a_query_that_cannot_work_names_the_cause() {
    let atlas = Atlas::builder().build(&samples(20)).unwrap();
    let (search, swapped) = (atlas.analogs(3), Area::rectangle(40.0, -100.0, 45.0, -90.0).unwrap());
    for (result, cause) in [
        (search.run(Query::Row(1)), "dropped by the recipe"),
        (search.run(Query::Row(u64::MAX)), "the last is 19"),
        (search.run(Query::Place(Place::new(42.0, -93.6))), "longitude, then latitude"),
        (search.run(Query::Values(&[1.0])), "expected 3 values"),
        (search.run(Query::Sample(&[("lime", 1.0)])), "choose from clay, carbon, ph"),
        (search.run(Query::Sample(&[("clay", -1.0)])), "column clay is -1"),
        (search.beyond(5.0).run(Query::Values(&[1.0; 3])), "a place to measure from"),
        (search.beyond(5.0).run(Query::Row(2)), "a place to measure from"),
        (search.spacing(f64::NAN).run(Query::Row(0)), "`spacing` must be"),
        (search.within(&swapped).run(Query::Row(0)), "longitude before latitude"),
    ] {
        let message = message(result);
        assert!(message.contains(cause), "{message}");
    }
    assert!(message(atlas.surface(Query::Row(0))).contains("needs a grid"));

    let unplaced =
        Atlas::builder().build(&Table::new(["a"], array![[1.0], [2.0]]).unwrap()).unwrap();
    assert!(
        message(unplaced.analogs(1).spacing(1.0).run(Query::Row(0))).contains("needs coordinates")
    );
    assert!(message(unplaced.nearest_row(Place::new(0.0, 0.0))).contains("needs coordinates"));
}
