//! How time and memory grow with the rows, which are synthetic.
//!
//! `cargo bench --bench scale -- operations ROWS...` times every operation of the index.
//! `cargo bench --bench scale -- stream ROWS...` builds codes alone from a stream, on Linux.

mod synthetic;
mod timing;

use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use soil_pq::ndarray::{Array2, s};
use soil_pq::{Index, IvfPq, KMeans, ProductQuantizer, Quantizer, Result, Search};
use synthetic::{COLUMNS, Stitched};
use timing::{each, once};

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().collect();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a temporary folder");
    let job = if words.iter().any(|word| word == "stream") { stream } else { operations };
    let sizes: Vec<usize> = words.iter().filter_map(|word| word.parse().ok()).collect();
    for &rows in if sizes.is_empty() { &[1000, 100_000] } else { &sizes[..] } {
        println!("{rows} rows of {COLUMNS} columns");
        job(&Stitched::new(rows), &folder.path().join("index"))?;
    }
    Ok(())
}

fn stream(source: &Stitched, path: &Path) -> Result<()> {
    // Anonymous resident memory is the heap and every private mapping.
    let peak = AtomicU64::new(0);
    let watch = || {
        let status =
            std::fs::read_to_string("/proc/self/status").expect("Linux's account of the process");
        let kilobytes = status
            .split("RssAnon:")
            .nth(1)
            .and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        peak.fetch_max(kilobytes.expect("RssAnon"), Relaxed);
        std::thread::sleep(std::time::Duration::from_millis(5));
    };
    std::thread::scope(|scope| {
        let builder = Index::builder().keep_vectors(false);
        let build =
            scope.spawn(move || once("build_to_file", || builder.build_to_file(source, path)));
        while !build.is_finished() {
            watch();
        }
        build.join().expect("the build does not panic")
    })?;
    println!("  peak heap {} MB", peak.into_inner() * 1024 / 1_000_000);
    Ok(())
}

fn operations(source: &Stitched, path: &Path) -> Result<()> {
    let (rows, queries) = (source.draw(0, source.rows), source.draw(1, 200));
    let rows = rows.view();
    once("read the rows once", || Ok(rows.sum()))?;
    once("copy them to new memory", || Ok(rows.to_owned()))?;
    let kmeans = once("KMeans train", || KMeans::builder().train(rows))?;
    once("KMeans encode", || kmeans.encode(rows))?;
    let pq = once("ProductQuantizer train", || ProductQuantizer::builder().train(rows))?;
    let codes = once("ProductQuantizer encode", || pq.encode(rows))?;
    once("ProductQuantizer decode", || pq.decode(codes.view()))?;
    once("reconstruction_error", || pq.reconstruction_error(rows))?;
    let table = once("distance_table", || pq.distance_table(&[0.0; COLUMNS]))?;
    once("symmetric_table", || pq.symmetric_table(&codes.row(0).to_vec()))?;
    once("DistanceTable distances", || table.distances(codes.view()))?;
    once("DistanceTable search", || table.search(codes.view(), 10))?;
    let model = once("IvfPq train", || IvfPq::builder().train(rows))?;
    let codes = once("IvfPq encode", || model.encode(rows))?;
    once("IvfPq decode", || model.decode(codes.view()))?;

    let index = once("build", || Index::builder().build(rows))?;
    once("build_to_file", || Index::builder().build_to_file(&rows, path))?;
    once("save", || index.save(path))?;
    drop(index);
    searches("loaded", &once("load", || Index::load(path))?, &queries)?;
    // SAFETY: the file is only ever replaced.
    #[allow(unsafe_code)]
    let mut index = once("mmap", || unsafe { Index::mmap(path) })?;
    searches("mapped", &index, &queries)?;
    once("verify", || index.verify())?;
    once("codes", || index.codes())?;
    once("merge", || Index::merge(std::slice::from_ref(&index), path))?;

    let more = source.draw(2, 20_000);
    each("add a row", more.nrows(), |row| {
        index.add(more.slice(s![row..=row, ..]), &[(source.rows + row) as u64])
    })?;
    each("remove a row", 500, |id| index.remove(&[id as u64]))?;
    each_query("search after those", &index.search(10), &queries)?;
    once("compact", || index.compact())
}

fn each_query(name: &str, search: &Search, queries: &Array2<f32>) -> Result<()> {
    let (queries, _) = queries.as_slice().expect("a standard layout").as_chunks::<COLUMNS>();
    each(name, queries.len(), |query| search.run(&queries[query]))
}

fn searches(state: &str, index: &Index, queries: &Array2<f32>) -> Result<()> {
    let rare: Vec<u64> = (0..index.len() as u64).step_by(10_000).collect();
    let weights: Vec<f32> = (0..COLUMNS).map(|column| f32::from(column % 8 == 0)).collect();
    let radius = index.search(10).run_like(0)?[9].distance;
    let searches = [
        ("search", index.search(10)),
        ("1000 hits", index.search(1000)),
        ("exact", index.search(10).exact()),
        ("within", index.within(radius)),
        ("filter 1 in 100", index.search(10).filter(|id| id % 100 == 0)),
        ("filter 1 in 10000", index.search(10).filter(|id| id % 10_000 == 0)),
        ("among 1 in 10000", index.search(10).among(&rare)),
        ("6 columns given", index.search(10).weights(&weights)),
    ];
    for (name, search) in searches {
        each_query(&format!("{state}: {name}"), &search, queries)?;
    }
    let scanned: Vec<f32> =
        rare.iter().map(|&id| index.vector(id)).collect::<Result<Vec<_>>>()?.concat();
    let distance =
        |row: &[f32]| row.iter().zip(queries.row(0)).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
    let scan = || black_box(&scanned).chunks(COLUMNS).map(distance).fold(f32::MAX, f32::min);
    each(format!("{state}: plain loop over those ids"), 100, |_| Ok(scan()))?;
    let (batch, any_id) = (index.search(10), |call: usize| (call * 7919 % index.len()) as u64);
    once(format!("{state}: a batch of 200"), || batch.run_batch(queries.view()))?;
    each(format!("{state}: vector"), 1000, |call| index.vector(any_id(call)))?;
    each(format!("{state}: contains"), 1000, |call| index.contains(any_id(call + 1000)))
}
