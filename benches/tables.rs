//! Times tables, recipes and prediction.
//!
//! With no argument it runs on synthetic tables of three sizes. `benches/tables_peers.py` calls
//! `csv FILE` and `world DATA_FOLDER`, each of which prints seconds.

use std::fmt::Write;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use soil_pq::io::{CsvReader, Stack};
use soil_pq::soil::{Balance, Predictor, Raster, Recipe, Target, Task};
use soil_pq::{Result, Source};

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["csv", path] => timed("read", || CsvReader::builder().read(path)).map(drop),
        ["world", data] => world(data),
        [] => [1000, 100_000, 2_000_000].into_iter().try_for_each(synthetic),
        sizes => sizes.iter().filter_map(|rows| rows.parse().ok()).try_for_each(synthetic),
    }
}

fn timed<T>(title: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = work()?;
    println!("{title},{:.4}", start.elapsed().as_secs_f64());
    Ok(result)
}

/// Predicts each cell of the world from every 50th: by the ten nearest, then with the defaults.
fn world(data: &str) -> Result<()> {
    let cube = Stack::builder().open(&[format!("{data}/world")])?.load()?;
    let labels = Raster::read_classes(format!("{data}/world-classes/fao_groups.tif"), cube.grid())?;
    let target = Target::raster(&labels, Task::Classes)?;
    timed("fit recipe", || Recipe::builder().prepare(&cube))?;
    let plain = Predictor::builder().windows([]).learn_weights(false).k(10).power(0);
    for (name, builder) in [("plain", plain), ("default", Predictor::builder())] {
        let (predictor, _) =
            timed(&format!("train {name}"), || builder.every(50).train(&cube, &target))?;
        timed(&format!("predict {name}"), || predictor.predict().stream(&cube, |_| Ok(())))?;
    }
    Ok(())
}

/// A synthetic table of twelve log-normal assays that follow four hidden factors.
fn assays(rows: usize) -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut text = "id,lon,lat,class,Al,Ba,Ca,Co,Cr,Cu,Fe,K,Mg,Mn,Ni,Zn\n".to_owned();
    for row in 0..rows {
        let (lon, lat) = (rng.random_range(-120.0..-70.0), rng.random_range(25.0..49.0));
        let factors: [f32; 4] = std::array::from_fn(|_| rng.random_range(-1.0..1.0));
        let class =
            ["mafic", "felsic", "rare"][(factors[0] + factors[1] + 1.0).max(0.0) as usize % 3];
        _ = write!(text, "S{row},{lon:.5},{lat:.5},{class}");
        for column in 0..12 {
            let level =
                1.0 + factors[column % 4] + factors[column / 3] + rng.random_range(0.0..0.3);
            _ = if level < -0.69 {
                write!(text, ",<0.5")
            } else {
                write!(text, ",{:.2}", level.exp())
            };
        }
        text.push('\n');
    }
    text
}

fn synthetic(rows: usize) -> Result<()> {
    println!("rows,{rows}");
    let text = assays(rows);
    let table = timed("parse", || CsvReader::builder().parse(text.as_bytes()))?;
    let prepared = timed("fit recipe", || Recipe::builder().prepare(&table))?;
    timed("stream rows", || prepared.read(&mut |_| Ok(())))?;
    timed("collect rows", || prepared.collect())?;
    let samples = || table.values().into_outer_iter().take(1000).map(|row| row.to_vec());
    timed("transform 1000 samples", || {
        samples().try_for_each(|row| prepared.recipe().transform(&row).map(drop))
    })?;

    let target = timed("target", || Target::classes(table.text("class")?.iter()))?;
    let (mut predictor, _) = timed("train", || Predictor::builder().train(&table, &target))?;
    timed("predict rows", || predictor.predict().stream(&table, |_| Ok(())))?;
    timed("predict 1000 samples", || {
        samples().try_for_each(|row| predictor.predict().sample(&row).map(drop))
    })?;
    let file = tempfile::NamedTempFile::new().expect("a temporary file").into_temp_path();
    timed("save", || predictor.save(&file))?;
    timed("load", || Predictor::load(&file))?;
    let more = CsvReader::builder().parse(assays(1000).as_bytes())?;
    timed("add 1000 rows", || predictor.add(&more, &Target::classes(more.text("class")?.iter())?))?;

    let classes: Vec<_> = (0..rows).map(|row| u32::from(row % 20 == 0)).collect();
    timed("smote", || Balance::Smote.apply(table.values(), &classes, 0))?;
    timed("copula", || Balance::Copula.apply(table.values(), &classes, 0)).map(drop)
}
