use soil_pq::ndarray::{Array2, s};
use soil_pq::{Index, IvfPq, Metric};

use crate::recall::assert_promise;
use crate::support::*;

#[test]
fn a_streamed_build_writes_the_file_of_one_in_memory() {
    let (rows, folder) = (clumps(1, 30_000, 7), tempfile::tempdir().unwrap());
    let (streamed, whole) = (folder.path().join("streamed"), folder.path().join("whole"));
    let ids: Vec<u64> = (0..30_000).map(|row| 1_000_000 - 3 * row).collect();
    for (keep, metric, ids, size) in
        [(true, Metric::Cosine, Some(&ids[..]), 777), (false, Metric::Euclidean, None, 1)]
    {
        let builder = Index::builder().keep_vectors(keep).metric(metric);
        builder.build_to_file(&Chunked(rows.view(), ids, size), &streamed).unwrap();
        let builder = if let Some(ids) = ids { builder.ids(ids) } else { builder };
        builder.build(rows.view()).unwrap().save(&whole).unwrap();
        assert!(std::fs::read(&streamed).unwrap() == std::fs::read(&whole).unwrap());
    }
}

#[test]
fn a_stream_is_checked_like_an_array() {
    let (mut rows, folder) = (clumps(2, 500, 3), tempfile::tempdir().unwrap());
    let build = |rows: &Array2<f32>, ids| {
        Index::builder().build_to_file(&Chunked(rows.view(), ids, 100), folder.path().join("index"))
    };
    assert_fails(build(&rows, Some(&[4; 500])), "id 4 is used twice");
    rows[[321, 2]] = f32::NAN;
    assert_fails(build(&rows, None), "row 321, column 2");
    assert_fails(build(&Array2::zeros((0, 3)), None), "no rows");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn merged_shards_are_the_whole() {
    let (rows, queries) = with_queries(3, 30_000, 10, 1000);
    let model = IvfPq::builder().lists(120).train(rows.slice(s![..10_000, ..])).unwrap();
    let (ids, folder) = (Vec::from_iter(0..30_000), tempfile::tempdir().unwrap());
    for keep in [true, false] {
        let builder = Index::builder().quantizer(model.clone()).keep_vectors(keep);
        let shards = [0..100, 100..100, 100..20_000, 20_000..30_000].map(|range| {
            let path = folder.path().join(format!("{range:?}"));
            builder
                .build_to_file(
                    &Chunked(rows.slice(s![range.clone(), ..]), Some(&ids[range]), 4000),
                    &path,
                )
                .unwrap();
            mmap(path).unwrap()
        });
        Index::merge(&shards, folder.path().join("merged")).unwrap();
        let merged = Index::load(folder.path().join("merged")).unwrap();
        assert!(merged.codes().unwrap() == builder.build(rows.view()).unwrap().codes().unwrap());
        assert_eq!(
            merged.codes().unwrap().1,
            soil_pq::Quantizer::encode(&model, rows.view()).unwrap()
        );
        assert_promise(&merged, queries.view(), 0.01, |search| search);
    }
}

#[test]
fn shards_that_do_not_belong_together_are_refused() {
    let (rows, folder) = (clumps(4, 600, 4), tempfile::tempdir().unwrap());
    let first = Index::builder().build(rows.view()).unwrap();
    let same = Index::builder().quantizer(first.quantizer().clone());
    let cases = [
        (Index::builder().seed(1), "shard 1 differs from shard 0 in its model"),
        (same.clone().keep_vectors(false), "keeping of vectors"),
        (same.clone().metric(Metric::Cosine), "metric"),
        (same, "id 0 is used twice"),
    ];
    for (builder, words) in cases {
        assert_fails(
            Index::merge(
                &[first.clone(), builder.build(rows.view()).unwrap()],
                folder.path().join("merged"),
            ),
            words,
        );
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
