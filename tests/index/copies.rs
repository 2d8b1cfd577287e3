//! Rows that are mostly copies of one another.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use soil_pq::Index;
use soil_pq::ndarray::{Array2, s};

use crate::recall::assert_promise;
use crate::support::*;

#[test]
fn the_lowest_ids_win_however_the_index_was_made() {
    let rows = copies(1, 20_000, &whole_numbers(1, 300, 5));
    let ids: Vec<u64> = (0..20_000).map(|row| row * 7919 % 20_011).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);

    let built = Index::builder().ids(&ids).build(rows.view()).unwrap();
    Index::builder().build_to_file(&Chunked(rows.view(), Some(&ids), 999), path("a")).unwrap();
    let shards = [0..9000, 9000..20_000].map(|range| {
        let builder = Index::builder().quantizer(built.quantizer().clone());
        builder.ids(&ids[range.clone()]).build(rows.slice(s![range, ..])).unwrap()
    });
    Index::merge(&shards, path("b")).unwrap();

    for mut index in [built, mmap(path("a")).unwrap(), Index::load(path("b")).unwrap()] {
        // Among these are most originals, whose copies remain.
        index.remove(&Vec::from_iter(0..3000)).unwrap();
        let live = || ids.iter().copied().zip(slices(&rows)).filter(|&(id, _)| id >= 3000);
        assert!(live().all(|(id, row)| index.vector(id).unwrap() == row));
        let some = Vec::from_iter((0..20_011).step_by(2));
        for query in slices(&rows).take(10).chain(slices(&whole_numbers(2, 10, 5))) {
            let all = ranked(live(), query, None);
            assert_eq!(index.search(30).run(query).unwrap(), all[..30]);
            let even = Vec::from_iter(all.into_iter().filter(|hit| hit.id % 2 == 0).take(30));
            assert_eq!(index.search(30).among(&some).run(query).unwrap(), even);
        }
    }
}

#[test]
fn a_search_looks_at_no_more_copies_than_it_can_use() {
    let rows = copies(3, 50_000, &whole_numbers(3, 20, 8));
    for keep in [true, false] {
        let (index, asked) = (Index::builder().keep_vectors(keep), AtomicUsize::new(0));
        let index = index.build(rows.view()).unwrap();
        let search = index.search(10).filter(|_| asked.fetch_add(1, Relaxed) < usize::MAX);
        assert_eq!(search.run(&rows.row(0).to_vec()).unwrap().len(), 10);
        assert!(asked.load(Relaxed) <= 20 * 10);
    }
}

#[test]
fn recall_holds_for_new_samples() {
    for (columns, noise, shortfall) in [(6, 0.0, 0.01), (40, 0.0, 0.01), (12, 1e-3, 0.03)] {
        let (kinds, queries) = with_queries(4, 10_000, columns, 1000);
        let rows: Array2<f32> = copies(4, 100_000, &kinds) + clumps(5, 100_000, columns) * noise;
        let index = Index::builder().build(rows.view()).unwrap();
        assert_promise(&index, queries.view(), shortfall, |search| search);
    }
}
