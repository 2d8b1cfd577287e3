//! Every back end passes the same properties. Choosing one affects the whole process, so these have a
//! binary of their own and take turns.

mod support;

use std::sync::Mutex;

use soil_pq::ndarray::Array2;
use soil_pq::{Backend, Index, ProductQuantizer, Quantizer, Rotation};
use support::*;

fn on_each_backend(mut test: impl FnMut()) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    for &backend in Backend::supported() {
        Backend::limit(backend);
        assert_eq!(Backend::current(), backend);
        println!("{backend:?}");
        test();
    }
}

const ROTATIONS: [Rotation; 3] = [Rotation::None, Rotation::Pca, Rotation::Opq];

/// An index of a shape drawn from `seed`, over whole numbers that may be mostly copies.
fn any_index(seed: u64, keep_vectors: bool) -> (Array2<f32>, Index) {
    use rand::RngExt;
    let mut rng = rng(seed);
    let columns = [1, 2, 7, 16, 17, 35, 80][rng.random_range(0..7)];
    let mut rows = whole_numbers(seed, rng.random_range(1..1500), columns);
    if rng.random_ratio(1, 3) {
        rows = copies(seed, 3000, &rows);
    }
    let builder = Index::builder()
        .seed(seed)
        .lists([1, 3, 20, 100][rng.random_range(0..4)])
        .subspaces(rng.random_range(1..=columns))
        .centroids([1, 5, 16, 16, 16, 17, 256][rng.random_range(0..7)])
        .rotation(ROTATIONS[rng.random_range(0..if columns < 10 { 3 } else { 2 })]);
    let index = builder.keep_vectors(keep_vectors).build(rows.view()).unwrap();
    (rows, index)
}

#[test]
fn exact_search_is_brute_force() {
    fn property(seed: u64, k: u8) {
        let (rows, index) = any_index(seed, true);
        let queries = whole_numbers(!seed, 3, rows.ncols());
        let weights: Vec<f32> = (0..rows.ncols()).map(|j| ((j + 1) % 3) as f32).collect();
        for (query, k) in slices(&queries).zip([1, 10, k.into()]) {
            let all = ranked(numbered(&rows), query, None);
            let search = || index.search(k).exact();
            assert_eq!(search().run(query).unwrap(), all[..k.min(all.len())]);

            let odd: Vec<_> = all.iter().copied().filter(|hit| hit.id % 2 == 1).take(k).collect();
            assert_eq!(search().filter(|id| id % 2 == 1).run(query).unwrap(), odd);

            let radius = all[k.min(all.len() - 1)].distance;
            let within: Vec<_> = all.iter().copied().filter(|hit| hit.distance <= radius).collect();
            assert_eq!(index.within(radius).run(query).unwrap(), within);

            let weighted = ranked(numbered(&rows), query, Some(&weights));
            assert_eq!(
                search().weights(&weights).run(query).unwrap(),
                weighted[..k.min(all.len())]
            );
        }
    }
    on_each_backend(|| check(150, property as fn(_, _)));
}

#[test]
fn search_of_codes_alone_is_brute_force_on_decoded_rows() {
    fn property(seed: u64) {
        let (rows, index) = any_index(seed, false);
        let decoded = index.quantizer().decode(index.codes().unwrap().1.view()).unwrap();
        for query in slices(&whole_numbers(!seed, 3, rows.ncols())) {
            let found = index.search(10).recall(1.0).run(query).unwrap();
            assert_close(&found, &brute_force(&decoded, query, 10), 1e-4);
        }
    }
    on_each_backend(|| check(30, property as fn(_)));
}

#[test]
fn codes_and_tables_agree_with_plain_loops() {
    fn property(seed: u64, columns: u8, subspaces: u8, centroids: u8) {
        let columns = usize::from(columns % 20) + 1;
        let (rows, queries) = with_queries(seed, 300, columns, 1);
        let builder =
            ProductQuantizer::builder().subspaces(usize::from(subspaces) % columns + 1).seed(seed);
        let builder =
            builder.centroids(usize::from(centroids) + 1).rotation(ROTATIONS[seed as usize % 2]);
        let pq = builder.train(rows.view()).unwrap();
        let codes = pq.encode(rows.view()).unwrap();
        let decoded = pq.decode(codes.view()).unwrap();

        // No other code in use is nearer to a row than its own.
        for (row, own) in slices(&rows).zip(slices(&decoded)).take(10) {
            assert_close(&ranked([(0, own)], row, None), &brute_force(&decoded, row, 1), 1e-4);
        }
        let query = queries.as_slice().unwrap();
        let tables = [
            (pq.distance_table(query).unwrap(), query),
            (pq.symmetric_table(&codes.row(0).to_vec()).unwrap(), slices(&decoded).next().unwrap()),
        ];
        for (table, from) in tables {
            let (expected, distances) =
                (brute_force(&decoded, from, 300), table.distances(codes.view()).unwrap());
            assert!(
                expected.iter().all(|hit| (distances[hit.id as usize] - hit.distance).abs() < 1e-3)
            );
            assert_close(&table.search(codes.view(), 20).unwrap(), &expected[..20], 1e-4);
            assert_eq!(table.distance(&codes.row(7).to_vec()).unwrap(), distances[7]);
        }
    }
    on_each_backend(|| check(25, property as fn(_, _, _, _)));
}

#[test]
fn one_thread_and_two_write_the_same_file_and_it_serves_everywhere() {
    let (rows, queries) = with_queries(1, 20_000, 12, 100);
    let truth: Vec<_> = slices(&queries).map(|query| brute_force(&rows, query, 10)).collect();
    let folder = tempfile::tempdir().unwrap();
    let mut written = Vec::new();
    on_each_backend(|| {
        let path = folder.path().join(format!("{:?}", Backend::current()));
        let [one, two] = [1, 2].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Index::builder().seed(3).build(rows.view()))
                .unwrap()
                .save(&path)
                .unwrap();
            std::fs::read(&path).unwrap()
        });
        assert!(one == two);
        written.push(path);
    });
    on_each_backend(|| {
        for path in &written {
            let found = Index::load(path).unwrap().search(10).run_batch(queries.view()).unwrap();
            assert!(recall(&found, &truth) >= 0.98);
        }
    });
}

#[test]
fn sums_do_not_overflow_at_4096_columns() {
    let rows = whole_numbers(2, 150, 4096) * 1.5e14;
    on_each_backend(|| {
        let index = Index::builder().lists(2).subspaces(4096).build(rows.view()).unwrap();
        let query: Vec<f32> = rows.row(3).iter().map(|value| -value).collect();
        assert_close(
            &index.search(5).exact().run(&query).unwrap(),
            &brute_force(&rows, &query, 5),
            1e-5,
        );
    });
}
