//! How time and memory grow with the rows, which are synthetic.
//!
//! `cargo bench --bench scale -- operations ROWS...` times every operation of the index.
//! `cargo bench --bench scale -- stream ROWS...` builds codes alone from a stream, on Linux.

mod synthetic;

use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use soil_pq::ndarray::{Array2, s};
use soil_pq::{Index, IvfPq, KMeans, ProductQuantizer, Quantizer, Result, Search};
use synthetic::{COLUMNS, Stitched};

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

/// Prints the time that `work` takes for each of `times` things.
fn time<T>(name: &str, times: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = black_box(work()?);
    println!("  {name:34}{:10.2?}", start.elapsed() / times as u32);
    Ok(result)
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
        let build = scope.spawn(move || {
            time("build_to_file, a row", source.rows, || builder.build_to_file(source, path))
        });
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
    time("read the rows once", 1, || Ok(rows.sum()))?;
    let kmeans = time("KMeans train", 1, || KMeans::builder().train(rows))?;
    time("KMeans encode", 1, || kmeans.encode(rows))?;
    let pq = time("ProductQuantizer train", 1, || ProductQuantizer::builder().train(rows))?;
    let codes = time("ProductQuantizer encode", 1, || pq.encode(rows))?;
    time("ProductQuantizer decode", 1, || pq.decode(codes.view()))?;
    time("reconstruction_error", 1, || pq.reconstruction_error(rows))?;
    time("DistanceTable search", 1, || {
        pq.distance_table(&[0.0; COLUMNS])?.search(codes.view(), 10)
    })?;
    let model = time("IvfPq train", 1, || IvfPq::builder().train(rows))?;
    time("IvfPq encode", 1, || model.encode(rows))?;

    let index = time("build", 1, || Index::builder().build(rows))?;
    time("save", 1, || index.save(path))?;
    drop(index);
    searches("loaded", &time("load", 1, || Index::load(path))?, &queries)?;
    // SAFETY: the file is only ever replaced.
    #[allow(unsafe_code)]
    let mut index = time("mmap", 1, || unsafe { Index::mmap(path) })?;
    searches("mapped", &index, &queries)?;
    time("verify", 1, || index.verify())?;
    time("codes", 1, || index.codes())?;
    time("merge", 1, || Index::merge(std::slice::from_ref(&index), path))?;

    let more = source.draw(2, 20_000);
    let add = |row: usize| index.add(more.slice(s![row..=row, ..]), &[(source.rows + row) as u64]);
    time("add, a row a call", more.nrows(), || (0..more.nrows()).try_for_each(add))?;
    time("remove, a row a call", 500, || {
        (0..500).try_for_each(|id| index.remove(&[id]).map(drop))
    })?;
    each_query("search after those", &index.search(10), &queries)?;
    time("compact", 1, || index.compact())
}

fn each_query(name: &str, search: &Search, queries: &Array2<f32>) -> Result<()> {
    let mut each = queries.as_slice().expect("a standard layout").chunks(COLUMNS);
    time(name, queries.nrows(), || each.try_for_each(|query| search.run(query).map(drop)))
}

fn searches(state: &str, index: &Index, queries: &Array2<f32>) -> Result<()> {
    let rare: Vec<u64> = (0..index.len() as u64).step_by(10_000).collect();
    let weights: Vec<f32> = (0..COLUMNS).map(|column| f32::from(column % 8 == 0)).collect();
    let radius = index.search(10).run_like(0)?[9].distance;
    let searches = [
        ("search", index.search(10)),
        ("k = 1,000", index.search(1000)),
        ("exact", index.search(10).exact()),
        ("within", index.within(radius)),
        ("filter, 1 in 100", index.search(10).filter(|id| id % 100 == 0)),
        ("filter, 1 in 10,000", index.search(10).filter(|id| id % 10_000 == 0)),
        ("among, 1 in 10,000", index.search(10).among(&rare)),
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
    time(&format!("{state}: plain loop over those ids"), 100, || {
        Ok((0..100).map(|_| scan()).sum::<f32>())
    })?;
    time(&format!("{state}: vector"), 1000, || {
        (0..1000).try_for_each(|id| index.vector(id % index.len() as u64).map(drop))
    })
}
