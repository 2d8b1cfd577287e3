//! Times taxonomies, sweeps and regions. `classes.py` runs it beside its peers.
//!
//! ```text
//! cargo bench --features npy --bench classes -- operations [ROWS.npy]
//! cargo bench --features npy --bench classes -- sweep ROWS.npy M,M
//! cargo bench --features npy --bench classes -- error ROWS.npy
//! cargo bench --features npy --bench classes -- regions TAXONOMY W,S,E,N
//! ```

mod timing;

use std::error::Error;
use std::hint::black_box;
use std::str::FromStr;

use soil_pq::io::read_npy;
use soil_pq::ndarray::{Array2, ArrayView2, s};
use soil_pq::soil::sweep::Sweep;
use soil_pq::soil::{Area, Crs, Cube, Grid, Place, Preset, Recipe, Taxonomy};
use soil_pq::{ProductQuantizer, Quantizer};
use timing::{mean, often};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["sweep", path, subspaces] => sweep(read_npy(path)?.view(), list(subspaces)?),
        ["error", path] => error(read_npy(path)?.view()),
        ["regions", path, bounds] => regions(&Taxonomy::load(path)?, bounds),
        ["operations", path] => operations(read_npy(path)?.view()),
        _ => operations(
            Array2::from_shape_fn((1000, 12), |(i, j)| ((i * j + i) as f32).sin()).view(),
        ),
    }
}

fn list<T: FromStr<Err: Error + 'static>>(text: &str) -> Result<Vec<T>> {
    text.split(',').map(|part| Ok(part.parse()?)).collect()
}

fn sweep(rows: ArrayView2<'_, f32>, subspaces: Vec<usize>) -> Result {
    let builder = Sweep::builder().subspaces(subspaces).centroids([16, 64, 256]);
    let (seconds, sweep) = mean(|| builder.run(rows))?;
    for at in sweep.trials() {
        println!(
            "{},{},{:.4},{:.2},{}",
            at.subspaces, at.centroids, at.error, at.seconds, at.occupied
        );
    }
    println!("{seconds:.2}");
    Ok(())
}

fn error(rows: ArrayView2<'_, f32>) -> Result {
    for (subspaces, centroids) in [(1, 32), (2, 16), (1, 256)] {
        let builder = ProductQuantizer::builder().subspaces(subspaces).centroids(centroids);
        let error = |seed| builder.clone().seed(seed).train(rows)?.reconstruction_error(rows);
        println!("{subspaces},{centroids},{},{},{}", error(0)?, error(1)?, error(2)?);
    }
    Ok(())
}

fn regions(taxonomy: &Taxonomy, bounds: &str) -> Result {
    let [west, south, east, north] = list(bounds)?[..] else { return Err("give W,S,E,N".into()) };
    let area = Area::rectangle(west, south, east, north)?;
    taxonomy.regions(10).run(&area)?;
    let (seconds, regions) = mean(|| taxonomy.regions(10).run(&area))?;
    println!("{seconds}");
    regions.iter().for_each(|region| println!("{}", region.divergence));
    Ok(())
}

/// Lays the first rows out on a globe, and times every operation.
fn operations(rows: ArrayView2<'_, f32>) -> Result {
    let folder = tempfile::tempdir()?;
    let (path, area) = (folder.path().join("taxonomy"), Area::rectangle(0.0, 0.0, 20.0, 20.0)?);
    println!("rows,setting,operation,microseconds");
    for wanted in [1000, 100_000, 6_700_000].into_iter().filter(|&wanted| wanted <= rows.nrows()) {
        let (height, origin) = ((wanted / 2).isqrt(), Place::new(-180.0, 90.0));
        let cell = [180.0 / height as f64; 2];
        let grid = Grid { width: 2 * height, height, origin, cell, crs: Crs::WGS84 };
        let (len, sample) = (grid.len(), rows.row(7).to_vec());
        let names = Vec::from_iter((0..rows.ncols()).map(|column| format!("x{column}")));
        let survey = Cube::new(grid, names, rows.slice(s![..len, ..]).to_owned())?;
        for (m, k) in [(2, 16), (12, 256)] {
            let name = |operation: &str| format!("{len},{m}x{k},{operation}");
            let builder = Taxonomy::builder().recipe(Recipe::builder().preset(Preset::Standard));
            let builder = builder.subspaces(m).centroids(k);
            let built = often(name("build"), || builder.build(&survey))?;
            often(name("save"), || built.save(&path))?;
            often(name("load"), || Taxonomy::load(&path))?;
            // SAFETY: nothing changes the file while it is mapped.
            #[allow(unsafe_code)]
            let mapped = often(name("mmap"), || unsafe { Taxonomy::mmap(&path) })?;
            for (prefix, it) in [("", built), ("mapped: ", mapped)] {
                let name = |operation| name(&format!("{prefix}{operation}"));
                let (row, class) = (len as u64 / 2, it.len() as u32 / 2);
                let stranger = Vec::from_iter(sample.iter().map(|value| -value));
                often(name("class_of"), || it.class_of(black_box(row)))?;
                often(name("rows"), || it.rows(black_box(class)))?;
                often(name("typical"), || it.typical(black_box(class)))?;
                often(name("distance"), || it.distance(0, class))?;
                often(name("classify"), || it.classify(&sample))?;
                often(name("classify unseen"), || it.classify(&stranger))?;
                often(name("tiny"), || it.tiny(1e-4))?;
                often(name("first empty code"), || Ok(it.empty_codes()?.next()))?;
                often(name("hemispheres"), || it.hemispheres())?;
                often(name("regions"), || it.regions(10).run(&area))?;
            }
        }
    }
    Ok(())
}
