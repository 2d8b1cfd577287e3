//! The hot paths on 200,000 synthetic rows, on each back end.

#![allow(missing_docs, reason = "`criterion_group` makes a public function")]

mod synthetic;

use criterion::{Criterion, criterion_group, criterion_main};
use soil_pq::{Backend, Index, ProductQuantizer, Quantizer};
use synthetic::Stitched;

fn hot_paths(criterion: &mut Criterion) {
    let source = Stitched::new(200_000);
    let (rows, queries) = (source.draw(0, source.rows), source.draw(1, 1000));
    let index = Index::builder().build(rows.view()).unwrap();
    let pq = ProductQuantizer::builder().subspaces(12).train(rows.view()).unwrap();
    for &backend in Backend::supported() {
        Backend::limit(backend);
        let mut group = criterion.benchmark_group(format!("{backend:?}"));
        let searches = [
            ("recall 0.95", index.search(10).recall(0.95)),
            ("recall 0.99", index.search(10)),
            ("k = 100", index.search(100)),
            ("one row in 100", index.search(10).filter(|id| id % 100 == 0)),
            ("exact", index.search(10).exact()),
        ];
        for (name, search) in searches {
            let mut each = queries.as_slice().unwrap().chunks(queries.ncols()).cycle();
            group.bench_function(name, |bencher| bencher.iter(|| search.run(each.next().unwrap())));
        }
        group.bench_function("encode 1,000 rows", |bencher| {
            bencher.iter(|| pq.encode(queries.view()))
        });
        group.sample_size(10).bench_function("build", |bencher| {
            bencher.iter(|| Index::builder().build(rows.view()))
        });
    }
}

criterion_group!(benches, hot_paths);
criterion_main!(benches);
