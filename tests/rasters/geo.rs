use soil_pq::soil::{Area, Crs, Grid, Place};

use crate::{check, grid};

const GLOBE: &Crs = &Crs::WGS84;

fn ring(corners: &[(f64, f64)]) -> Vec<Place> {
    corners.iter().map(|&(x, y)| Place::new(x, y)).collect()
}

fn holds<const N: usize>(area: &Area, places: [(f64, f64); N]) -> [bool; N] {
    places.map(|(x, y)| area.contains(Place::new(x, y), GLOBE))
}

#[test]
fn distances_are_great_circles_or_straight_lines() {
    let km = |a: (f64, f64), b: (f64, f64)| GLOBE.km(Place::new(a.0, a.1), Place::new(b.0, b.1));
    let degree = 111.195_08;
    assert!((km((179.5, 0.0), (-179.5, 0.0)) - degree).abs() < 1e-3);
    assert!((km((0.0, 89.5), (180.0, 89.5)) - degree).abs() < 1e-3);
    assert!((km((10.0, 20.0), (-170.0, -20.0)) - 180.0 * degree).abs() < 1e-2);
    assert!(km((12.0, -90.0), (-99.0, -90.0)) < 1e-9);

    let feet = Crs::projected(Some(2222), 0.3048);
    assert!((feet.km(Place::new(0.0, 0.0), Place::new(3000.0, 4000.0)) - 1.524).abs() < 1e-12);
}

#[test]
fn cells_cover_the_globe() {
    let globe = grid(360, 180, -180.0, 90.0, 1.0);
    let km2: f64 = (0..180).map(|line| 360.0 * globe.cell_km2(line)).sum();
    assert!((km2 / 510_065_881.0 - 1.0).abs() < 1e-6);
    assert!((0..globe.len()).all(|cell| globe.cell_at(globe.place(cell)) == Some(cell)));
    assert_eq!(globe.cell_at(Place::new(180.0, -90.0)), Some(179 * 360));
    assert_eq!(globe.cell_at(Place::new(350.5, 89.5)), Some(170));
    assert_eq!(globe.cell_at(Place::new(f64::NAN, 0.0)), None);

    let plane = Grid { crs: Crs::projected(None, 1.0), ..grid(2, 2, 0.0, 0.0, 250.0) };
    assert_eq!((plane.cell_km2(1), plane.cell_at(Place::new(-1.0, -1.0))), (0.0625, None));
}

#[test]
fn boxes_cross_the_date_line_and_hold_their_pole() {
    let pacific = Area::rectangle(170.0, 60.0, -170.0, 90.0).unwrap();
    let places =
        [(180.0, 70.0), (-175.0, 70.0), (185.0, 70.0), (0.0, 90.0), (0.0, 70.0), (175.0, 59.0)];
    assert_eq!(holds(&pacific, places), [true, true, true, true, false, false]);
    assert_eq!(pacific.bounds(GLOBE), [170.0, 60.0, 190.0, 90.0]);
    let all = Area::rectangle(-180.0, -90.0, 180.0, 90.0).unwrap();
    assert_eq!(holds(&all, [(180.0, 0.0), (-180.0, 0.0), (300.0, -90.0)]), [true; 3]);
    assert!(Area::rectangle(0.0, 5.0, 1.0, 4.0).is_err());
}

#[test]
fn the_equator_is_in_one_hemisphere() {
    let places = [(5.0, 1.0), (5.0, 0.0), (5.0, -1.0)];
    assert_eq!(holds(&Area::north(), places), [true, true, false]);
    assert_eq!(holds(&Area::south(), places), [false, false, true]);
}

#[test]
fn rings_round_the_globe_hold_the_nearer_pole() {
    let places = [(33.0, 85.0), (-180.0, 90.0), (33.0, 0.0), (33.0, -85.0), (180.0, -90.0)];
    let mut arctic = ring(&[(0.0, 70.0), (120.0, 75.0), (-120.0, 70.0)]);
    for _ in 0..2 {
        assert_eq!(
            holds(&Area::polygon(&[&arctic]).unwrap(), places),
            [true, true, false, false, false]
        );
        arctic.reverse();
    }
    // As GIS files draw Antarctica: along the coast, then down the date line and back.
    let coast = [(-180.0, -70.0), (-60.0, -65.0), (60.0, -68.0), (180.0, -70.0)];
    let drawn = ring(&[&coast[..], &[(180.0, -90.0), (-180.0, -90.0)]].concat());
    for south in [ring(&coast[..3]), drawn] {
        assert_eq!(
            holds(&Area::polygon(&[south]).unwrap(), places),
            [false, false, false, true, true]
        );
    }
    let belt = ring(&[(-180.0, -10.0), (180.0, -10.0), (180.0, 10.0), (-180.0, 10.0)]);
    assert_eq!(holds(&Area::polygon(&[belt]).unwrap(), places), [false, false, true, false, false]);
}

#[test]
fn polygons_agree_with_a_plain_ray_at_any_longitude() {
    fn property(rings: Vec<[(i8, i8); 5]>, places: Vec<(i8, i8)>, shift: i16) -> bool {
        let corner = |(x, y): (i8, i8)| Place::new(f64::from(x / 2), f64::from(y / 2));
        let rings: Vec<_> = rings.into_iter().take(3).map(|ring| ring.map(corner)).collect();
        let turn =
            |at: Place| Place::new((at.x + f64::from(shift)).rem_euclid(360.0) - 180.0, at.y);
        let turned: Vec<_> = rings.iter().map(|ring| ring.map(turn)).collect();
        let (Ok(flat), Ok(round)) = (Area::polygon(&rings), Area::polygon(&turned)) else {
            return rings.is_empty();
        };
        places.into_iter().map(corner).map(|at| Place::new(at.x + 0.317, at.y + 0.4142)).all(|at| {
            let edges = rings.iter().flat_map(|ring| (0..5).map(|i| (ring[i], ring[(i + 1) % 5])));
            let crossed = edges.filter(|(a, b)| {
                (a.y > at.y) != (b.y > at.y)
                    && at.x < a.x + (at.y - a.y) / (b.y - a.y) * (b.x - a.x)
            });
            let inside = crossed.count() % 2 == 1;
            flat.contains(at, &Crs::projected(None, 1.0)) == inside
                && round.contains(turn(at), GLOBE) == inside
        })
    }
    check(property as fn(_, _, _) -> bool);
}
