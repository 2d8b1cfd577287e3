//! Times tables, recipes, zones and prediction, and prints `operation,microseconds`.
//!
//! Its arguments are the rows of synthetic tables. `benches/tables_peers.py` calls
//! `csv FILE` and `world DATA_FOLDER`.

mod timing;

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use soil_pq::io::{CsvReader, Stack};
use soil_pq::soil::predict::{Balance, Predictor, Target, Task};
use soil_pq::soil::zones::{Variant, Zones};
use soil_pq::soil::{Atlas, Place, Query, Raster, Recipe, Table};
use soil_pq::{Result, Source};
use timing::{each, often, once};

fn main() -> Result<()> {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["csv", path] => once("read", || CsvReader::builder().read(path)).map(drop),
        ["world", data] => world(data),
        [] => [1000, 100_000].into_iter().try_for_each(synthetic),
        sizes => sizes.iter().filter_map(|rows| rows.parse().ok()).try_for_each(synthetic),
    }
}

/// Predicts each cell of the world from every 50th: by the ten nearest, then with the defaults.
fn world(data: &str) -> Result<()> {
    let cube = Stack::builder().open(&[format!("{data}/world")])?.load()?;
    let labels = Raster::read_classes(format!("{data}/world-classes/fao_groups.tif"), cube.grid())?;
    let target = Target::raster(&labels, Task::Classes)?;
    once("fit recipe", || Recipe::builder().prepare(&cube))?;
    let plain = Predictor::builder().windows([]).learn_weights(false).k(10).power(0);
    for (name, builder) in [("plain", plain), ("default", Predictor::builder())] {
        let (predictor, _) =
            once(format!("train {name}"), || builder.every(50).train(&cube, &target))?;
        once(format!("predict {name}"), || predictor.predict().stream(&cube, |_| Ok(())))?;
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
    let table = once("parse", || CsvReader::builder().parse(text.as_bytes()))?;
    drop(text);
    often("reporting step", || Ok(table.step(0)))?;
    [recipes, places, zones, prediction].into_iter().try_for_each(|job| job(&table))
}

fn sample(table: &Table, call: usize) -> Vec<f32> {
    table.values().row(call * 7919 % table.len()).to_vec()
}

fn recipes(table: &Table) -> Result<()> {
    let prepared = often("fit recipe", || Recipe::builder().prepare(table))?;
    let recipe = prepared.recipe();
    often("apply recipe", || recipe.apply(table))?;
    often("stream rows", || prepared.read(&mut |_| Ok(())))?;
    often("collect rows", || prepared.collect())?;
    each("transform", 1000, |call| recipe.transform(&sample(table, call)))?;
    each("transform_partial", 1000, |_| recipe.transform_partial(&[("Cu", 2.0), ("Zn", 3.0)]))?;
    each("invert", 1000, |_| recipe.invert(&[0.5; 12], &[]))
}

fn places(table: &Table) -> Result<()> {
    let atlas = once("atlas of points", || Atlas::builder().build(table))?;
    let place = |call| Place::new(-110.0 + call as f64 * 0.15, 30.0 + call as f64 * 0.07);
    each("nearest point", 200, |call| atlas.nearest_row(place(call)))?;
    each("10 analogs of a point", 200, |call| atlas.analogs(10).run(Query::Row(call as u64)))
}

fn zones(table: &Table) -> Result<()> {
    let builder = Zones::builder().recipe(Recipe::builder().columns(["Al", "Ba", "Ca"]));
    let builder = builder.counts([4]).variants([Variant::FullTied]).starts(10);
    let zones = once("10 starts of 4 zones", || builder.search(table))?;
    let again = once("zoning of a candidate", || zones.zoning(zones.candidates()[0]))?;
    often("compare zonings", || zones.best().compare(&again))?;
    often("label a survey with zones", || again.label(table))?;
    each("zone_of", 1000, |call| again.zone_of(&sample(table, call)[..3]))
}

fn prediction(table: &Table) -> Result<()> {
    let target = once("target", || Target::classes(table.text("class")?.iter()))?;
    let (mut predictor, evaluation) = once("train", || Predictor::builder().train(table, &target))?;
    often("scores_at", || Ok(evaluation.scores_at(0.7)))?;
    let file = tempfile::NamedTempFile::new().expect("a temporary file").into_temp_path();
    once("save", || predictor.save(&file))?;
    once("load", || Predictor::load(&file))?;
    // SAFETY: nothing else knows of the file.
    #[allow(unsafe_code)]
    let mapped = once("mmap", || unsafe { Predictor::mmap(&file) })?;
    for (prefix, predictor) in [("", &predictor), ("mapped: ", &mapped)] {
        let predict = predictor.predict();
        each(format!("{prefix}predict a sample"), 1000, |call| {
            predict.sample(&sample(table, call))
        })?;
        once(format!("{prefix}predict every row"), || predict.stream(table, |_| Ok(())))?;
    }
    let more = CsvReader::builder().parse(assays(1000).as_bytes())?;
    once("add 1000 rows", || predictor.add(&more, &Target::classes(more.text("class")?.iter())?))?;

    let classes: Vec<_> = (0..table.len()).map(|row| u32::from(row % 20 == 0)).collect();
    for balance in [Balance::Oversample, Balance::Undersample, Balance::Smote, Balance::Copula] {
        once(balance, || balance.apply(table.values(), &classes, 0))?;
    }
    Ok(())
}
