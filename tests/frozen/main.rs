//! Files of format 1, made from synthetic data, which every later release must open and answer from.
//!
//! They are never rewritten. A file that is missing is written if `SOIL_PQ_FREEZE` is set.

#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

use soil_pq::ndarray::{Array2, s};
use soil_pq::soil::{Atlas, Crs, Place, Query, Table, Taxonomy};
use soil_pq::{Distances, Index, Quantizer, Result};
use support::*;

fn frozen(name: &str, write: impl FnOnce(&Path) -> Result<()>) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/frozen/{name}-1.spq"));
    if !path.exists() && std::env::var_os("SOIL_PQ_FREEZE").is_some() {
        write(&path).unwrap();
    }
    path
}

/// Distinct whole numbers, by a formula that no dependency can change.
fn rows(count: usize) -> Array2<f32> {
    Array2::from_shape_fn((count, 3), |(row, column)| {
        (row * [7, 11, 13][column] % [101, 103, 107][column]) as f32
    })
}

/// Sixty sites along a line. The even ones are sand and the odd ones clay, each more so eastwards.
fn survey() -> Table {
    let values = Array2::from_shape_fn((60, 2), |(row, column)| {
        [[5.0, 80.0], [50.0, 20.0]][row % 2][column] + (row * row) as f32 / 512.0
    });
    let places = (0..60).map(|row| Place::new(f64::from(row), 1.0)).collect();
    Table::new(["clay", "sand"], values).unwrap().with_places(places, Crs::WGS84).unwrap()
}

#[test]
fn an_index_with_rows_added_and_removed() {
    let rows = rows(4803);
    let path = frozen("index", |path| {
        let mut index = Index::builder().lists(70).build(rows.slice(s![..4200, ..]))?;
        index.add(rows.slice(s![4200..4800, ..]), &Vec::from_iter(4200..4800))?;
        index.add(rows.slice(s![4800.., ..]), &[4800, 4801, 4802])?;
        index.remove(&[0, 4300])?;
        index.save(path)
    });
    let live = || numbered(&rows).filter(|(id, _)| ![0, 4300].contains(id));
    for index in [Index::load(&path).unwrap(), mmap(&path).unwrap()] {
        assert_eq!((index.len(), index.columns(), index.format_version()), (4801, 3, 1));
        assert!(live().all(|(id, row)| index.vector(id).unwrap() == row));
        let queries = &rows.slice(s![..;20, ..]) + 2.0;
        let truth: Vec<_> =
            slices(&queries).map(|query| ranked(live(), query, None)[..5].to_vec()).collect();
        assert_eq!(index.search(5).exact().run_batch(queries.view()).unwrap(), truth);
        assert!(recall(&index.search(5).run_batch(queries.view()).unwrap(), &truth) >= 0.98);
    }
}

#[test]
fn an_index_of_copies() {
    let rows = rows(300) % 2.0;
    let path = frozen("copies", |path| Index::builder().lists(2).build(rows.view())?.save(path));
    let index = Index::load(path).unwrap();
    assert_eq!(index.search(50).run(&[0.75; 3]).unwrap(), brute_force(&rows, &[0.75; 3], 50));
}

#[test]
fn an_index_of_8_bit_codes_alone() {
    let rows = rows(90);
    let builder = Index::builder().keep_vectors(false).lists(2).centroids(90);
    let index =
        Index::load(frozen("codes", |path| builder.build(rows.view())?.save(path))).unwrap();
    assert_eq!((index.distances(), index.quantizer().code_size()), (Distances::Estimated, 4));
    // There is a centroid for every row, so the codes lose nothing.
    assert_close(
        &index.search(9).run(&[50.0; 3]).unwrap(),
        &brute_force(&rows, &[50.0; 3], 9),
        1e-3,
    );
}

#[test]
fn an_atlas() {
    let atlas =
        Atlas::load(frozen("atlas", |path| Atlas::builder().build(&survey())?.save(path))).unwrap();
    let found = atlas.analogs(2).beyond(300.0).run(Query::Place(Place::new(32.0, 1.0))).unwrap();
    let found: Vec<_> = found.hits.iter().map(|hit| (hit.row, hit.place.unwrap().x)).collect();
    assert_eq!(found, [(28, 28.0), (36, 36.0)]);
    assert_eq!(
        atlas.values(32).unwrap().iter().map(|value| value.round()).collect::<Vec<_>>(),
        [7.0, 82.0]
    );
}

#[test]
fn a_taxonomy() {
    let write =
        |path: &Path| Taxonomy::builder().subspaces(1).centroids(2).build(&survey())?.save(path);
    let taxonomy = Taxonomy::load(frozen("taxonomy", write)).unwrap();
    let clay = taxonomy.classify(&[55.0, 22.0]).unwrap().class;
    assert_eq!(taxonomy.rows(clay).unwrap(), Vec::from_iter((1..60).step_by(2)));
    assert_eq!((taxonomy.len(), taxonomy.typical(clay).unwrap()[0].round()), (2, 52.0));
}

#[test]
#[cfg(feature = "predict")]
fn a_predictor() {
    use soil_pq::soil::predict::{Predictor, Target};
    let path = frozen("predictor", |path| {
        let target = Target::classes((0..60).map(|row| ["sand", "clay"][row % 2]))?;
        Predictor::builder().train(&survey(), &target)?.0.save(path)
    });
    // SAFETY: frozen files do not change.
    #[allow(unsafe_code)]
    let mapped = unsafe { Predictor::mmap(&path) }.unwrap();
    mapped.verify().unwrap();
    for predictor in [Predictor::load(&path).unwrap(), mapped] {
        assert_eq!(predictor.predict().sample(&[52.0, 22.0]).unwrap().class, Some("clay"));
        assert_eq!(predictor.predict().sample(&[7.0, 82.0]).unwrap().class, Some("sand"));
    }
}
