use quickcheck::{Gen, QuickCheck, TestResult};
use soil_pq::Error;
use soil_pq::ndarray::{Array2, s};
use soil_pq::soil::{Area, Cube, Preset, Recipe, Region, Survey, Table, Taxonomy};

use super::*;

/// A synthetic map of one property: patches of ten soils, with some sea.
fn patches(height: usize, width: usize, seed: u64) -> Array2<f32> {
    let mut random = random(seed);
    let soils = Array2::from_shape_fn((height, width), |_| random.random_range(0..11_u8));
    Array2::from_shape_fn((height, width), |(y, x)| match soils[(y / 4, (x + y % 3) / 5)] {
        10 => f32::NAN,
        soil => soil.into(),
    })
}

/// Square cells of 1 m, with the north-west corner at 0,0.
fn plane(map: &Array2<f32>) -> Grid {
    let (origin, crs) = (Place::new(0.0, 0.0), Crs::projected(None, 1.0));
    Grid { width: map.ncols(), height: map.nrows(), origin, cell: [1.0; 2], crs }
}

/// A class for each value of the map, as a grid or as a table of its cells' centres.
fn classify(map: &Array2<f32>, grid: Grid, as_points: bool) -> Taxonomy {
    let values = map.to_shape((map.len(), 1)).unwrap().to_owned();
    let survey: Box<dyn Survey> = if as_points {
        let places = (0..grid.len()).map(|cell| grid.place(cell)).collect();
        Box::new(Table::new(["x"], values).unwrap().with_places(places, grid.crs).unwrap())
    } else {
        Box::new(Cube::new(grid, names(1), values).unwrap())
    };
    let recipe = Recipe::builder().preset(Preset::Standard).max_loss(1.0);
    Taxonomy::builder().recipe(recipe).centroids(10).build(&*survey).unwrap()
}

fn rectangle([west, south, east, north]: [f64; 4]) -> Area {
    Area::rectangle(west, south, east, north).unwrap()
}

fn rows_in(taxonomy: &Taxonomy, area: &Area) -> Vec<usize> {
    let (layout, rows) = (taxonomy.layout(), 0..taxonomy.labels().unwrap().len());
    rows.filter(|&row| area.contains(layout.place(row).unwrap(), layout.crs().unwrap())).collect()
}

fn mix(taxonomy: &Taxonomy, rows: &[usize]) -> Vec<f64> {
    let mut mix = vec![0.0; taxonomy.len()];
    for &row in rows {
        if let Some(class) = taxonomy.class_of(row as u64).unwrap() {
            mix[class as usize] += taxonomy.layout().weight(row);
        }
    }
    mix
}

#[test]
fn regions_are_disjoint_in_order_and_scored_by_their_mix() {
    fn property(seed: u64, wraps: bool) -> TestResult {
        let mut random = random(seed);
        let grid = Grid { width: if wraps { 60 } else { 47 }, ..globe(60) };
        let taxonomy = classify(&patches(30, grid.width, seed), grid, false);
        let (west, south) = (random.random_range(-200.0..180.0), random.random_range(-90.0..30.0));
        let (width, height) = (random.random_range(4.0..170.0), random.random_range(4.0..60.0));
        let area = rectangle([west, south, west + width, south + height]);
        let mut taken = rows_in(&taxonomy, &area);
        let wanted = mix(&taxonomy, &taken);
        let found = taxonomy.regions(6).run(&area);
        if wanted.iter().all(|&weight| weight == 0.0) {
            return TestResult::from_bool(found.is_err());
        }
        let found = found.unwrap();
        assert!(found.is_sorted_by_key(|region| region.divergence));
        assert!(found.len() == 6 || width > 60.0);
        for region in found {
            let rows = rows_in(&taxonomy, &rectangle(region.bounds));
            assert!((region.divergence - divergence(&wanted, &mix(&taxonomy, &rows))).abs() < 1e-5);
            let classed = rows.iter().filter_map(|&row| taxonomy.class_of(row as u64).unwrap());
            assert_eq!(region.rows, classed.count());
            assert!(rows.iter().all(|row| !taken.contains(row)));
            assert!((-180.0..180.0).contains(&region.centre.x));
            taken.extend(rows);
        }
        TestResult::passed()
    }
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 2)).quickcheck(property as fn(_, _) -> _);
}

#[test]
fn a_planted_copy_comes_first_wherever_it_lies() {
    for seed in 0..16 {
        let mut map = patches(150, 200, seed);
        if seed % 2 == 1 {
            // In noise all windows are much alike, and nothing leads towards the copy.
            let mut random = random(seed);
            map.mapv_inplace(|_| random.random_range(0..10_u8).into());
        }
        let (top, left) =
            (random(seed).random_range(40..=126), random(seed + 99).random_range(0..=171));
        let original = map.slice(s![7..31, 11..40]).to_owned();
        map.slice_mut(s![top..top + 24, left..left + 29]).assign(&original);
        let taxonomy = classify(&map, plane(&map), false);
        let best = taxonomy.regions(3).run(&rectangle([11.0, -31.0, 40.0, -7.0])).unwrap()[0];
        let planted = [left as f64, -(top as f64) - 24.0, left as f64 + 29.0, -(top as f64)];
        assert_eq!((best.bounds, best.divergence), (planted, 0.0), "seed {seed}");
    }
}

/// Four islands of 16 by 16 cells: a mix of soils 2 and 6, one of its mean, a copy, and soil 9.
fn islands() -> Array2<f32> {
    Array2::from_shape_fn((20, 160), |(y, x)| match (y, x) {
        (2..18, 3..19 | 90..106) => [2.0, 6.0][(x + y) % 2],
        (2..18, 45..61) => [3.0, 4.0, 5.0, 4.0, 2.0, 6.0, 4.0, 4.0][(x + y) % 8],
        (2..18, 130..146) => 9.0,
        _ => f32::NAN,
    })
}

#[test]
fn the_same_mean_in_another_mix_ranks_below_a_copy() {
    let corners = [(3.0, -2.0), (19.0, -2.0), (3.0, -18.0)].map(|(x, y)| Place::new(x, y));
    for area in [rectangle([3.0, -18.0, 19.0, -2.0]), Area::polygon(&[corners]).unwrap()] {
        for as_points in [false, true] {
            let taxonomy = classify(&islands(), plane(&islands()), as_points);
            let found = taxonomy.regions(9).coverage(1.0).run(&area).unwrap();
            let mut islands =
                Vec::from_iter(found.iter().map(|region| (region.centre.x / 40.0) as u8));
            islands.dedup();
            assert_eq!(islands, [2, 1, 3]);
            assert!(found[0].divergence < 0.01 && found[found.len() - 1].divergence == 1.0);
        }
    }
}

#[test]
fn windows_cross_the_date_line() {
    let mut map = patches(90, 180, 5);
    let original = map.slice(s![40..52, 60..76]).to_owned();
    map.slice_mut(s![40..52, 173..]).assign(&original.slice(s![.., ..7]));
    map.slice_mut(s![40..52, ..9]).assign(&original.slice(s![.., 7..]));
    let taxonomy = classify(&map, globe(180), false);
    let best = |bounds| -> Region { taxonomy.regions(1).run(&rectangle(bounds)).unwrap()[0] };
    let across = best([-60.0, -14.0, -28.0, 10.0]);
    assert_eq!((across.bounds, across.centre.x), ([166.0, -14.0, 198.0, 10.0], -178.0));
    assert_eq!(best([166.0, -14.0, -162.0, 10.0]).bounds, [-60.0, -14.0, -28.0, 10.0]);
    assert_eq!(
        taxonomy.regions(5).run(&Area::north()).unwrap()[0].bounds,
        [-180.0, -90.0, 180.0, 0.0]
    );
}

#[test]
fn bad_input_is_refused() {
    let island = rectangle([3.0, -18.0, 19.0, -2.0]);
    for as_points in [false, true] {
        let taxonomy = classify(&islands(), plane(&islands()), as_points);
        for bounds in [[22.0, -9.0, 30.0, -3.0], [-9.0, 5.0, -2.0, 8.0], [1e300, 0.0, 1e301, 1.0]] {
            let message = taxonomy.regions(1).run(&rectangle(bounds)).unwrap_err().to_string();
            assert!(message.contains("no data"), "{message}");
        }
        assert_eq!(taxonomy.regions(3).run(&rectangle([-1e9, -1e9, 1e9, 1e9])).unwrap(), []);
        assert_eq!(taxonomy.regions(0).run(&island).unwrap(), []);
        assert_eq!(taxonomy.regions(1).run(&rectangle([3.5, -2.5, 3.5, -2.5])).is_err(), as_points);
        assert!(matches!(taxonomy.regions(usize::MAX).run(&island), Err(Error::Limit { .. })));
        assert!(taxonomy.regions(1).coverage(f64::NAN).run(&island).is_err());
        assert!(taxonomy.regions(1).run(&Area::south()).is_err());
    }
    let unplaced = Taxonomy::builder().build(&Table::new(names(2), correlated(9, 2)).unwrap());
    assert!(matches!(unplaced.unwrap().regions(1).run(&island), Err(Error::Unsuitable { .. })));
}
