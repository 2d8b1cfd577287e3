//! The bare index, on synthetic rows: build, save, map and search.

use soil_pq::ndarray::Array2;
use soil_pq::{Backend, Index};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rows = Array2::from_shape_fn((100_000, 16), |(row, column)| {
        (row as f32 * 1e-3 * (1.0 + column as f32).sqrt()).sin()
    });
    eprintln!("indexing {} synthetic rows with {:?}", rows.nrows(), Backend::current());

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("rows.spq");
    Index::builder().seed(7).build(rows.view())?.save(&path)?;

    // SAFETY: nothing else knows of the file, so nothing changes it.
    #[allow(unsafe_code)]
    let index = unsafe { Index::mmap(&path)? };
    let query = rows.row(500).to_vec();
    println!("id,distance");
    for hit in index.search(5).recall(0.95).filter(|id| id % 2 == 1).run(&query)? {
        println!("{},{}", hit.id, hit.distance);
    }
    Ok(())
}
