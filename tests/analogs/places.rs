use soil_pq::Error;
use soil_pq::ndarray::Array2;
use soil_pq::soil::{Atlas, Crs, Cube, Grid, Place, Query, Recipe, Survey, Table};

use crate::{GLOBE, check, samples};

#[test]
fn the_nearest_row_is_that_of_brute_force() {
    fn property(cells: Vec<u16>, west: i8, projected: bool, places: Vec<(u16, u16)>) -> bool {
        let crs = if projected { Crs::projected(None, 1.0) } else { Crs::WGS84 };
        let width = if west % 2 == 0 { 90 } else { 67 };
        let grid =
            Grid { width, height: 40, origin: Place::new(west.into(), 90.0), cell: [4.0; 2], crs };
        let mut values = Array2::from_elem((grid.len(), 1), f32::NAN);
        cells
            .iter()
            .take(30)
            .chain([&7])
            .for_each(|&cell| values[[usize::from(cell) % grid.len(), 0]] = cell.into());
        let atlas =
            Atlas::builder().build(&Cube::new(grid.clone(), ["a"], values).unwrap()).unwrap();
        places.into_iter().all(|(x, y)| {
            let place =
                Place::new(f64::from(x % 3600) / 10.0 - 180.0, f64::from(y % 1801) / 10.0 - 90.0);
            let (row, km) = atlas.nearest_row(place).unwrap();
            let all = atlas.rows().unwrap().map(|row| grid.crs.km(place, grid.place(row as usize)));
            grid.cell_at(place) == Some(row as usize)
                || (km - all.fold(f64::MAX, f64::min)).abs() < 1e-6
        })
    }
    check(property as fn(_, _, _, _) -> bool);
}

#[test]
fn the_nearest_point_is_that_of_brute_force_and_the_first_in_a_tie() {
    fn property(points: Vec<(u8, u8, bool)>, places: Vec<(u8, u8)>) -> bool {
        let place = |x: u8, y: u8| {
            Place::new(f64::from(x % 9) * 40.0 - 170.0, f64::from(y % 7) * 29.0 - 88.0)
        };
        // Rows without a place or without data are never the nearest.
        let mut rows = vec![(Place::new(f64::NAN, f64::NAN), 1.0), (place(0, 0), 2.0)];
        rows.extend(
            points.iter().map(|&(x, y, has)| (place(x, y), if has { 3.0 } else { f32::NAN })),
        );
        let values = Array2::from_shape_fn((rows.len(), 1), |(row, _)| rows[row].1);
        let table = Table::new(["a"], values).unwrap();
        let table = table.with_places(rows.iter().map(|row| row.0).collect(), Crs::WGS84).unwrap();
        let atlas = Atlas::builder().recipe(Recipe::builder().max_loss(1.0)).build(&table).unwrap();
        places.into_iter().all(|(x, y)| {
            let Place { x, y: north } = place(x, y);
            let at = Place::new(x + 7.0, north + f64::from(y % 3));
            let known = (1..rows.len()).filter(|&row| !rows[row].1.is_nan());
            let all = known.map(|row| (row as u64, Crs::WGS84.km(at, rows[row].0)));
            atlas.nearest_row(at).ok() == all.min_by(|a, b| a.1.total_cmp(&b.1))
        })
    }
    check(property as fn(_, _) -> bool);
}

#[test]
fn open_sea_is_an_error_that_says_where_land_is() {
    let sea = Place::new(-30.0, 1.0);
    let Err(Error::FarFromData { km, x, y }) = GLOBE.analogs(1).run(Query::Place(sea)) else {
        panic!("the sea has no soil");
    };
    assert!(x == -9.0 && (km - Crs::WGS84.km(sea, Place::new(x, y))).abs() < 1e-6);
    let off_the_beach = GLOBE.analogs(1).run(Query::Place(Place::new(-11.0, 1.0))).unwrap();
    assert_eq!(GLOBE.layout().place(off_the_beach.row.unwrap() as usize).unwrap().x, -9.0);
}

#[test]
fn points_answer_among_themselves_and_not_far_outside() {
    let table = samples(400);
    let (atlas, place) =
        (Atlas::builder().build(&table).unwrap(), |row| table.layout().place(row).unwrap());
    assert_eq!(atlas.nearest_row(place(77)).unwrap(), (77, 0.0));
    assert_ne!(atlas.nearest_row(place(1)).unwrap().0, 1, "row 1 has no data");
    assert!(atlas.analogs(1).run(Query::Place(Place::new(0.31, -0.52))).is_ok());
    let outside = atlas.analogs(1).run(Query::Place(Place::new(2.0, 0.0)));
    assert!(matches!(outside, Err(Error::FarFromData { km: 111.0..130.0, .. })));
}
