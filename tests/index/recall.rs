use soil_pq::ndarray::{Array2, ArrayView2};
use soil_pq::{Index, Search};

use crate::support::*;

/// Asserts that `.recall(r)` gives at least `r - shortfall`, judged by a search that misses nothing.
#[track_caller]
pub fn assert_promise(
    index: &Index,
    queries: ArrayView2<f32>,
    shortfall: f64,
    options: impl Fn(Search) -> Search,
) {
    let truth = options(index.search(100).recall(1.0)).run_batch(queries).unwrap();
    for k in [1, 10, 100] {
        for asked in [0.8, 0.95, 0.99] {
            let got =
                recall(&options(index.search(k).recall(asked)).run_batch(queries).unwrap(), &truth);
            assert!(got >= asked - shortfall, "asked for {asked} at k = {k}, and got {got}");
        }
    }
}

#[test]
fn recall_is_a_promise_with_vectors_or_without() {
    let (rows, queries) = with_queries(1, 60_000, 20, 1500);
    for builder in [
        Index::builder(),
        Index::builder().keep_vectors(false),
        Index::builder().lists(1).subspaces(4),
    ] {
        assert_promise(&builder.build(rows.view()).unwrap(), queries.view(), 0.01, |search| search);
    }
}

#[test]
fn it_holds_on_rows_without_structure() {
    let (rows, queries) = (whole_numbers(2, 20_000, 70), whole_numbers(3, 1000, 70));
    assert_promise(&Index::builder().build(rows.view()).unwrap(), queries.view(), 0.01, |search| {
        search
    });
}

#[test]
fn it_holds_on_wide_rows_where_searches_steer_by_estimates() {
    let (rows, queries) = with_queries(9, 9000, 260, 500);
    let rows = rows + whole_numbers(10, 9000, 260) * 0.1;
    let mut index = Index::builder().build(rows.view()).unwrap();
    assert_promise(&index, queries.view(), 0.01, |search| search);
    assert_promise(&index, clumps(11, 300, 260).view(), 0.03, |search| search);
    let far: Vec<f32> = (100..400).flat_map(|seed| clumps(seed, 1, 260)).collect();
    let far = ArrayView2::from_shape((300, 260), &far).unwrap();
    assert_promise(&index, far, 0.03, |search| search);
    index.remove(&Vec::from_iter((0..9000).step_by(3))).unwrap();
    assert_promise(&index, queries.view(), 0.01, |search| search);
}

#[test]
fn it_holds_where_estimates_make_rows_seem_nearer_than_they_are() {
    // Two centroids in each of four subspaces say next to nothing of 64 columns.
    let (rows, queries) = (whole_numbers(12, 6000, 64), whole_numbers(13, 200, 64));
    let index = Index::builder().subspaces(4).centroids(2).build(rows.view()).unwrap();
    assert_promise(&index, queries.view(), 0.01, |search| search);
}

#[test]
fn it_holds_under_a_filter_that_hides_the_nearest_rows() {
    let (rows, queries) = with_queries(4, 60_000, 12, 600);
    let index = Index::builder().build(rows.view()).unwrap();
    // Every twelfth row is of one clump, so most queries have to leave their own.
    assert_promise(&index, queries.view(), 0.01, |search| search.filter(|id| id % 12 > 8));
}

#[test]
fn it_nearly_holds_for_queries_unlike_the_rows() {
    let index = Index::builder().build(clumps(5, 60_000, 12).view()).unwrap();
    assert_promise(&index, clumps(6, 600, 12).view(), 0.03, |search| search);
}

#[test]
fn it_holds_for_rows_added_from_a_new_region() {
    let (new, queries) = with_queries(8, 7000, 12, 500);
    let (new, queries): (Array2<f32>, _) = (new * 0.01 + 30.0, queries * 0.01 + 30.0);
    let truth: Vec<_> =
        slices(&queries).map(|query| ranked((50_000..).zip(slices(&new)), query, None)).collect();
    for keep in [true, false] {
        let mut index =
            Index::builder().keep_vectors(keep).build(clumps(7, 20_000, 12).view()).unwrap();
        index.add(new.view(), &Vec::from_iter(50_000..57_000)).unwrap();
        for _ in ["as added", "compacted"] {
            let found = index.search(10).run_batch(queries.view()).unwrap();
            let truly_near = |(found, truth): (&Vec<soil_pq::Hit>, &Vec<soil_pq::Hit>)| {
                found.iter().filter(|hit| truth[..10].iter().any(|near| near.id == hit.id)).count()
            };
            assert!(found.iter().zip(&truth).map(truly_near).sum::<usize>() >= 4900);
            index.compact().unwrap();
        }
    }
}
