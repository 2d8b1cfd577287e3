use soil_pq::Error;
use soil_pq::ndarray::Array2;
use soil_pq::soil::{Atlas, Crs, Cube, Grid, Place, Query, Survey};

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
