use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use soil_pq::ndarray::Array2;
use soil_pq::{Distances, Hit, Index, Metric};

use crate::support::*;

#[test]
fn a_batch_is_its_single_queries() {
    let (rows, queries) = with_queries(1, 30_000, 10, 300);
    let index = Index::builder().build(rows.view()).unwrap();
    let search = index.search(7).recall(0.8);
    let singly: Vec<_> = slices(&queries).map(|query| search.run(query).unwrap()).collect();
    assert_eq!(search.run_batch(queries.view()).unwrap(), singly);
}

#[test]
fn a_rare_filter_gives_k_hits_and_is_asked_once_a_row() {
    let (rows, queries) = with_queries(2, 150_000, 6, 30);
    let index = Index::builder().build(rows.view()).unwrap();
    for one_in in [3, 100, 10_000] {
        let allowed = || numbered(&rows).filter(|(id, _)| id % one_in == 1);
        let ids: Vec<u64> = allowed().map(|(id, _)| id).chain([1, u64::MAX]).collect();
        let truth: Vec<_> = slices(&queries).map(|query| ranked(allowed(), query, None)).collect();
        let by_predicate = slices(&queries).map(|query| {
            let calls: Vec<_> = (0..rows.nrows()).map(|_| AtomicU8::new(0)).collect();
            let search = index.search(10).filter(|id| {
                assert_eq!(calls[id as usize].fetch_add(1, Relaxed), 0);
                id % one_in == 1
            });
            search.run(query).unwrap()
        });
        for found in [
            by_predicate.collect(),
            index.search(10).among(&ids).run_batch(queries.view()).unwrap(),
        ] {
            assert!(
                found
                    .iter()
                    .all(|hits| hits.len() == 10 && hits.iter().all(|hit| hit.id % one_in == 1))
            );
            assert!(recall(&found, &truth) >= 0.98);
        }
    }
}

#[test]
fn filters_combine_and_may_leave_too_few() {
    let rows = clumps(3, 9000, 4);
    for keep in [true, false] {
        let index = Index::builder().keep_vectors(keep).build(rows.view()).unwrap();
        let search =
            index.search(10).filter(|id| id % 2 == 0).filter(|id| id > 2).among(&[2, 3, 4, 6]);
        let mut ids: Vec<_> = search.run(&[0.0; 4]).unwrap().iter().map(|hit| hit.id).collect();
        ids.sort_unstable();
        assert_eq!(ids, [4, 6]);
        assert_eq!(index.search(10).filter(|_| false).run(&[0.0; 4]).unwrap(), []);
    }
}

#[test]
fn a_predicate_may_itself_search() {
    let rows = clumps(4, 5000, 3);
    let index = Index::builder().build(rows.view()).unwrap();
    let has_even_neighbour = |id| index.search(1).run_like(id).unwrap()[0].id.is_multiple_of(2);
    let hits = index.search(5).filter(has_even_neighbour).run(&[0.0; 3]).unwrap();
    assert!(hits.len() == 5 && hits.iter().all(|hit| has_even_neighbour(hit.id)));
}

#[test]
fn rows_are_found_by_their_own_ids() {
    let rows = clumps(5, 6000, 5);
    let ids: Vec<u64> = (0..6000_u64).map(|row| row.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let index = Index::builder().ids(&ids).build(rows.view()).unwrap();
    assert_eq!(index.distances(), Distances::Exact);
    for (&id, row) in ids.iter().zip(slices(&rows)) {
        assert_eq!(index.vector(id).unwrap(), row);
        assert_eq!(index.search(1).recall(0.5).run(row).unwrap(), [Hit { id, distance: 0.0 }]);
    }
    assert!(!index.contains(1).unwrap());
    let expected = ranked(ids.iter().copied().zip(slices(&rows)), &rows.row(9).to_vec(), None);
    assert_close(&index.search(4).exact().run_like(ids[9]).unwrap(), &expected[1..5], 1e-6);
}

#[test]
fn cosine_is_the_distance_between_unit_vectors() {
    let (rows, queries) = with_queries(6, 6000, 9, 20);
    let unit = |rows: &Array2<f32>| {
        Array2::from_shape_fn(rows.dim(), |(i, j)| {
            rows[[i, j]] / rows.row(i).dot(&rows.row(i)).sqrt()
        })
    };
    let mut index = Index::builder().metric(Metric::Cosine).build(rows.view()).unwrap();
    for (query, direction) in slices(&(&queries * 1e-30)).zip(slices(&unit(&queries))) {
        assert_close(
            &index.search(5).exact().run(query).unwrap(),
            &brute_force(&unit(&rows), direction, 5),
            1e-5,
        );
    }
    assert_fails(index.search(1).run(&[0.0; 9]), "all zeros");
    assert_fails(index.add(Array2::zeros((1, 9)).view(), &[7000]), "all zeros");
    index.add((&queries * 50.0).view(), &Vec::from_iter(7000..7020)).unwrap();
    assert!(index.search(1).run(&queries.row(3).to_vec()).unwrap()[0].distance < 1e-6);
}

#[test]
fn a_missing_column_may_be_nan_but_a_weighted_one_may_not() {
    let rows = whole_numbers(7, 9000, 5);
    let index = Index::builder().build(rows.view()).unwrap();
    let (query, weights) = ([1.0, f32::NAN, 2.0, f32::INFINITY, 0.0], [1.0, 0.0, 4.0, 0.0, 0.25]);
    let expected = ranked(numbered(&rows), &query, Some(&weights));
    assert_eq!(index.search(30).weights(&weights).run(&query).unwrap(), expected[..30]);
    assert_fails(index.search(30).weights(&[1.0; 5]).run(&query), "column 1");
}

#[test]
fn an_index_can_be_shared_between_threads() {
    let index = Index::builder().keep_vectors(false).build(clumps(8, 100, 2).view()).unwrap();
    let (search, shared) = (index.search(3), index.clone());
    let there = std::thread::scope(|scope| scope.spawn(|| search.run(&[0.0; 2])).join().unwrap());
    assert_eq!(there.unwrap(), search.run(&[0.0; 2]).unwrap());
    assert_eq!(
        std::thread::spawn(move || shared.distances()).join().unwrap(),
        Distances::Estimated
    );
}
