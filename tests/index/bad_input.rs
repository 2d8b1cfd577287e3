use soil_pq::ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use soil_pq::{Index, IvfPq, KMeans, Metric, ProductQuantizer, Quantizer, Rotation};

use crate::support::*;

fn train_all(rows: ArrayView2<f32>) -> [soil_pq::Result<Box<dyn Quantizer>>; 4] {
    let pq = ProductQuantizer::builder().centroids(16);
    [
        KMeans::builder().clusters(16).train(rows).map(|it| Box::new(it) as _),
        pq.train(rows).map(|it| Box::new(it) as _),
        pq.rotation(Rotation::Opq).train(rows).map(|it| Box::new(it) as _),
        IvfPq::builder().train(rows).map(|it| Box::new(it) as _),
    ]
}

#[track_caller]
fn all_refuse(rows: ArrayView2<f32>, words: &str) {
    train_all(rows).into_iter().for_each(|trained| assert_fails(trained.map(|_| ()), words));
    assert_fails(Index::builder().build(rows), words);
}

/// Everything trains on `rows`, and default searches for some of them nearly equal brute force.
#[track_caller]
fn all_work(rows: &Array2<f32>) {
    for trained in train_all(rows.view()) {
        assert!(trained.unwrap().reconstruction_error(rows.view()).unwrap().is_finite());
    }
    let queries: Vec<_> = slices(rows).step_by(rows.nrows().div_ceil(60)).collect();
    let truth: Vec<_> = queries.iter().map(|query| brute_force(rows, query, 10)).collect();
    let index = Index::builder().build(rows.view()).unwrap();
    let found: Vec<_> = queries.iter().map(|query| index.search(10).run(query).unwrap()).collect();
    assert!(recall(&found, &truth) >= 0.97, "{}", recall(&found, &truth));
    let codes = Index::builder().keep_vectors(false).build(rows.view()).unwrap();
    for (query, truth) in queries.iter().zip(&truth) {
        assert_close(&index.search(10).exact().run(query).unwrap(), truth, 1e-6);
        assert_eq!(codes.search(10).run(query).unwrap().len(), truth.len());
    }
}

#[test]
fn a_bad_value_is_named_by_row_and_column() {
    let mut rows = clumps(1, 9000, 5);
    let index = Index::builder().build(rows.view()).unwrap();
    for value in [f32::NAN, f32::NEG_INFINITY, 3e38] {
        (rows[[7001, 3]], rows[[8999, 0]]) = (value, value);
        all_refuse(rows.view(), "row 7001, column 3");
        assert_fails(index.quantizer().encode(rows.view()), "row 7001, column 3");
        assert_fails(index.search(1).run_batch(rows.view()), "row 7001, column 3");
        assert_fails(index.search(1).run(&rows.row(7001).to_vec()), "column 3");
    }
}

#[test]
fn empty_input_is_refused() {
    all_refuse(Array2::zeros((0, 3)).view(), "no rows");
    all_refuse(Array2::zeros((3, 0)).view(), "no columns");
}

#[test]
fn input_past_a_limit_is_refused_before_it_is_read() {
    let one = Array2::<f32>::zeros((1, 1));
    all_refuse(
        one.broadcast((1 << 30, 16_385)).unwrap(),
        "16385 columns is past the limit of 16384",
    );
    assert_fails(
        Index::builder().build(one.broadcast((5_000_000_000, 2)).unwrap()),
        "limit of 4000000000",
    );
    assert_fails(Index::builder().lists(usize::MAX).build(one.view()), "lists is past the limit");
}

#[test]
fn few_rows_work() {
    for rows in [1, 2, 5, 17] {
        all_work(&clumps(2, rows, 4));
    }
    let index = Index::builder().lists(100).build(clumps(2, 5, 4).view()).unwrap();
    assert_eq!((index.quantizer().lists(), index.quantizer().centroids()), (5, 5));
}

#[test]
fn equal_rows_and_many_duplicates_work() {
    all_work(&Array2::from_elem((20_000, 3), 4.5));
    let distinct = clumps(3, 40, 3);
    all_work(&Array2::from_shape_fn((20_000, 3), |(i, j)| distinct[[i * i % 40, j]]));
}

#[test]
fn one_or_seven_or_constant_columns_work() {
    all_work(&clumps(4, 6000, 1));
    let mut rows = clumps(5, 6000, 7);
    rows.column_mut(2).fill(-3.0);
    all_work(&rows);
}

#[test]
fn awkward_scales_work() {
    let mut rows = clumps(6, 20_000, 4);
    all_work(&(&rows * 1e-9));
    all_work(&(&rows + 1e5));
    rows.column_mut(1).map_inplace(|value| *value *= 1e6);
    all_work(&rows);
    // One wild row, as a nodata value left in makes.
    let mut rows = clumps(7, 20_000, 4);
    rows.row_mut(77).fill(-1e9);
    all_work(&rows);
}

#[test]
fn memory_layout_changes_nothing() {
    let rows = clumps(8, 6000, 6);
    let mut column_major = Array2::zeros(rows.dim().f());
    column_major.assign(&rows);
    let mut padded = Array2::from_elem((12_000, 9), f32::NAN);
    padded.slice_mut(s![..;-2, 1..7]).assign(&rows);
    let answers = |rows: ArrayView2<f32>| {
        let index = Index::builder().build(rows).unwrap();
        let codes = train_all(rows).map(|trained| trained.unwrap().encode(rows).unwrap());
        (index.search(3).run_batch(rows.slice(s![..50, ..])).unwrap(), codes)
    };
    let expected = answers(rows.view());
    assert!(answers(column_major.view()) == expected);
    assert!(answers(padded.slice(s![..;-2, 1..7])) == expected);
}

#[test]
fn any_k_works() {
    let rows = clumps(9, 5000, 3);
    let index = Index::builder().build(rows.view()).unwrap();
    for (k, hits) in [(0, 0), (4999, 4999), (5000, 5000), (5001, 5000), (usize::MAX, 5000)] {
        assert_eq!(index.search(k).run(&[0.0; 3]).unwrap().len(), hits);
    }
    assert!(index.search(1).run_batch(Array2::zeros((0, 3)).view()).unwrap().is_empty());
}

#[test]
fn wrong_options_are_named() {
    let rows = clumps(10, 100, 3);
    let (rows, builder) = (rows.view(), Index::builder);
    assert_fails(builder().subspaces(4).build(rows), "`subspaces` is 4");
    assert_fails(builder().centroids(257).build(rows), "`centroids` is 257");
    assert_fails(builder().lists(0).build(rows), "`lists`");
    assert_fails(builder().ids(&[1, 2]).build(rows), "expected 100 ids but found 2");
    assert_fails(builder().ids(&[9; 100]).build(rows), "id 9 is used twice");
    assert_fails(
        builder().metric(Metric::Cosine).build(Array2::zeros((2, 2)).view()),
        "row 0 is all zeros",
    );

    let index = builder().build(rows).unwrap();
    assert_fails(
        builder().quantizer(index.quantizer().clone()).lists(2).build(rows),
        "leave those unset",
    );
    assert_fails(index.search(1).run(&[0.0; 4]), "expected 3 columns but found 4");
    assert_fails(index.search(1).recall(95.0).run(&[0.0; 3]), "`recall` is 95");
    assert_fails(index.within(f32::NAN).run(&[0.0; 3]), "`radius`");
    assert_fails(index.search(1).weights(&[0.0; 3]).run(&[0.0; 3]), "not all 0");
    assert_fails(index.search(1).weights(&[1.0, -1.0, 1.0]).run(&[0.0; 3]), "`weights`");
    assert_fails(index.search(1).run_like(100), "no row has id 100");
    let codes = builder().keep_vectors(false).build(rows).unwrap();
    assert_fails(codes.search(1).exact().run(&[0.0; 3]), "exact search needs the vectors");
}
