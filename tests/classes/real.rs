//! Classes and regions on real soil maps.

use std::path::Path;

use soil_pq::Rotation;
use soil_pq::io::Stack;
use soil_pq::ndarray::{Axis, s};
use soil_pq::soil::{Area, Cube, Preset, Recipe, Table, Taxonomy};

use super::*;

fn stack(name: &str) -> Stack {
    let data = std::env::var("SOIL_PQ_DATA").expect("SOIL_PQ_DATA names the data folder");
    Stack::builder().open(&[Path::new(&data).join(name)]).unwrap()
}

/// The bounds are nanopq's mean errors, as `benches/classes.py error` prints them.
#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn the_error_is_within_a_hundredth_of_nanopq() {
    for (name, bounds) in [("world", [1.505, 1.641, 0.622]), ("alps", [3.617, 3.519, 1.917])] {
        let rows = Recipe::builder().prepare(&stack(name)).unwrap().collect().unwrap().values;
        let spaced = Vec::from_iter((0..200_000).map(|i| i * (rows.nrows() - 1) / 199_999));
        let table = Table::new(names(rows.ncols()), rows.select(Axis(0), &spaced)).unwrap();
        for ((m, k), bound) in [(1, 32), (2, 16), (1, 256)].into_iter().zip(bounds) {
            let builder = Taxonomy::builder().recipe(Recipe::builder().preset(Preset::Standard));
            let error = builder.subspaces(m).centroids(k).build(&table).unwrap().error();
            assert!(error < 1.01 * bound, "{name} {m}x{k}: {error}");
        }
    }
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn rotating_fills_the_classes_of_the_alps() {
    let (alps, builder) = (stack("alps"), Taxonomy::builder().subspaces(2).centroids(16));
    assert!(builder.build(&alps).unwrap().len() < 190);
    assert!(builder.rotation(Rotation::Pca).build(&alps).unwrap().len() > 240);
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn planted_copies_come_first_on_the_world() {
    let world = stack("world");
    let (taxonomy, grid) = (Taxonomy::builder().build(&world).unwrap(), world.grid());
    assert_eq!(taxonomy.classes().unwrap().map(|class| class.rows).sum::<usize>(), 1_991_258);
    let labels = taxonomy.labels().unwrap();
    let number =
        |(line, x)| Some(labels[line * grid.width + x] as f32).filter(|&class| class < 32.0);
    let mut map =
        Array2::from_shape_fn((grid.height, grid.width), |at| number(at).unwrap_or(f32::NAN));

    // Each copy keeps its latitude, so that its cells keep their areas.
    let copies =
        [(-96.0, 44.0, 41.3), (12.0, 52.0, -101.7), (-64.0, -28.0, 131.1), (76.0, 24.0, 9.9)];
    let corner = |x: f64, y: f64| grid.cell_at(Place::new(x + 0.01, y - 0.01)).unwrap();
    for (west, north, target) in copies {
        let (from, to) = (corner(west, north), corner(target, north) % grid.width);
        let (top, left) = (from / grid.width, from % grid.width);
        let original = map.slice(s![top..top + 48, left..left + 60]).to_owned();
        map.slice_mut(s![top..top + 48, to..to + 60]).assign(&original);
    }
    let planted =
        Cube::new(grid.clone(), names(1), map.into_shape_with_order((grid.len(), 1)).unwrap())
            .unwrap();
    let taxonomy = Taxonomy::builder().build(&planted).unwrap();
    for (west, north, target) in copies {
        let area = Area::rectangle(west, north - 4.0, west + 5.0, north).unwrap();
        let best = taxonomy.regions(10).run(&area).unwrap()[0];
        assert!(best.divergence < 1e-9 && (best.bounds[0] - target).abs() < 0.1, "{best:?}");
    }
}
