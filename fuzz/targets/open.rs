//! Opens and uses a saved file, as it is and with its checksums made right.
//!
//! Seed it with `tests/frozen`.

#![no_main]

use std::path::Path;

use soil_pq::ndarray::Array2;
use soil_pq::soil::predict::Predictor;
use soil_pq::soil::{Atlas, Place, Query, Taxonomy};
use soil_pq::{Backend, Index, Result};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (backends, pick) = (Backend::supported(), crc32fast::hash(bytes) as usize);
    Backend::limit(backends[pick % backends.len()]);
    for bytes in [bytes, &sealed(bytes)] {
        let file = soil_pq_fuzz::file_of(bytes, ".spq");
        let _ = [index, atlas, taxonomy, predictor].map(|using| using(file.path()));
    }
});

fn sealed(bytes: &[u8]) -> Vec<u8> {
    let mut file = bytes[..bytes.len().saturating_sub(4 * bytes.len().div_ceil(4100))].to_vec();
    let body = file.len() as u64;
    if let Some(field) = file.get_mut(16..24) {
        field.copy_from_slice(&body.to_le_bytes());
    }
    let sums: Vec<u8> =
        file.chunks(4096).flat_map(|chunk| crc32fast::hash(chunk).to_le_bytes()).collect();
    [file, sums].concat()
}

fn index(path: &Path) -> Result<()> {
    // SAFETY: the file is not written again.
    let mut index = unsafe { Index::mmap(path) }?;
    let query = vec![1.0; index.columns()];
    let searches = [
        index.search(3),
        index.search(40).exact().filter(|id| id % 7 == 0),
        index.search(2).among(&[1, 2, 700]),
        index.search(2).weights(&query),
        index.within(1.0),
    ];
    let _ = searches.map(|search| (search.run(&query), search.run_like(1)));
    index.remove(&[1])?;
    index.add(Array2::ones((1, query.len())).view(), &[u64::MAX])?;
    if index.len() < 300 { index.codes().and(index.compact()) } else { Ok(()) }
}

fn atlas(path: &Path) -> Result<()> {
    let atlas = Atlas::load(path)?;
    let _ = atlas.analogs(3).beyond(10.0).spacing(10.0).run(Query::Place(Place::new(1.0, 1.0)));
    atlas.analogs(3).run(Query::Row(1)).and(atlas.distances(Query::Row(1)).map(drop))
}

fn taxonomy(path: &Path) -> Result<()> {
    let taxonomy = Taxonomy::load(path)?;
    let _ = (taxonomy.rows(0), taxonomy.class_of(1), taxonomy.distance(0, 1), taxonomy.tiny(0.1));
    taxonomy.classify(taxonomy.typical(0)?).map(drop)
}

fn predictor(path: &Path) -> Result<()> {
    let predictor = Predictor::load(path)?;
    predictor.predict().sample(&vec![1.0; predictor.recipe().columns()]).map(drop)
}
