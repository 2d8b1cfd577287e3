//! Learns classes or values from labelled places, scores them on held-out blocks, and maps them.
//!
//! ```text
//! cargo run --release --all-features --example predict -- layers/ --labels groups.tif --raster out.tif
//! cargo run --release --all-features --example predict -- samples.csv --target lithology --balance smote
//! ```

mod common;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use common::{Csv, Data, Result, note};
use soil_pq::soil::Raster;
use soil_pq::soil::predict::{Balance, Evaluation, Predictor, Scores, Target, Task};

/// Predicts a class or a property from analogs, and reports how well that works.
#[derive(Parser)]
struct Args {
    /// A raster of known classes or values, on any grid
    #[arg(long, value_name = "TIF", conflicts_with = "target")]
    labels: Option<PathBuf>,
    /// The column or layer to predict from the others
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// What the labels are [default: classes if they are text or few whole numbers]
    #[arg(long)]
    task: Option<Kind>,
    /// Leave blank any prediction with less confidence, from 0 to 1
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    confidence: f32,
    /// Write each cell's prediction and confidence
    #[arg(long, value_name = "TIF")]
    raster: Option<PathBuf>,
    /// Save the predictor
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write the confusion matrix of the test rows
    #[arg(long, value_name = "CSV")]
    confusion: Option<PathBuf>,
    /// Use every N-th labelled row
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// Sizes of the window means, or 1 for none [default: 3,7,15 for rasters]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    windows: Option<Vec<usize>>,
    /// The side of the blocks that rows are split by [default: about 144 blocks]
    #[arg(long, value_name = "KM")]
    block: Option<f64>,
    /// Even out rare classes: oversample, undersample, smote or copula
    #[arg(long, value_name = "METHOD")]
    balance: Option<Balance>,
    #[command(flatten)]
    input: common::Input,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Classes,
    Values,
}

fn main() -> ExitCode {
    common::run(|args: Args| {
        let outputs = [&args.raster, &args.save, &args.confusion];
        args.input.protect(outputs)?;
        let real = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        if real(&args.labels).is_some() && outputs.map(real).contains(&real(&args.labels)) {
            return Err("an output would overwrite the labels; choose another path".into());
        }
        let column = args.target.as_deref();
        let data = match args.task {
            Some(Kind::Classes) => args.input.load_with_text(column.as_slice())?,
            _ => args.input.load_with(column.as_slice())?,
        };
        let survey = data.survey();
        if args.raster.is_some() && survey.layout().grid().is_none() {
            return Err("--raster needs GeoTIFF input".into());
        }

        let mut builder = Predictor::builder()
            .recipe(args.input.recipe(&data, "soil")?)
            .every(args.every)
            .confidence(args.confidence)
            .seed(args.input.seed);
        if let Some(sizes) = &args.windows {
            builder = builder.windows(sizes.iter().copied().filter(|&size| size != 1));
        }
        if let Some(km) = args.block {
            builder = builder.block_km(km);
        }
        if let Some(balance) = args.balance {
            builder = builder.balance(balance);
        }
        let target = target(&args, &data)?;
        let (predictor, evaluation) =
            builder.progress(common::progress()).train(survey, &target)?;
        describe(&predictor, &evaluation);

        if let Some(path) = &args.save {
            predictor.save(path)?;
        }
        if let Some(path) = &args.confusion {
            write_confusion(&predictor, &evaluation, path)?;
        }
        if let Some(path) = &args.raster {
            predictor.predict().progress(common::progress()).write_geotiff(survey, path)?;
        }
        print_metrics(&predictor, &evaluation)
    })
}

fn target(args: &Args, data: &Data) -> Result<Target> {
    let task = |labels: &[f32], most_classes| match args.task {
        Some(Kind::Classes) => Task::Classes,
        None if look_like_codes(labels, most_classes) => Task::Classes,
        _ => Task::Values,
    };
    Ok(match (&args.labels, &args.target, data) {
        (Some(path), ..) => {
            let grid = data
                .survey()
                .layout()
                .grid()
                .ok_or("--labels needs GeoTIFF input; a table takes --target")?;
            let classes = Raster::read_classes(path, grid)?;
            match task(classes.values(), 255) {
                Task::Classes => Target::raster(&classes, Task::Classes)?,
                Task::Values => Target::raster(&Raster::read_values(path, grid)?, Task::Values)?,
            }
        }
        (_, Some(name), Data::Table(table)) => match table.text(name) {
            Ok(_) if args.task == Some(Kind::Values) => {
                return Err(format!("column {name} holds text, not values").into());
            }
            Ok(text) => Target::classes(text.iter())?,
            Err(_) => {
                let labels = table.values().column(table.column(name)?).to_vec();
                Target::column(table, name, task(&labels, 30.min(table.len() / 5)))?
            }
        },
        (_, Some(name), _) => {
            let is_coded = args.task == Some(Kind::Classes);
            Target::column(
                data.survey(),
                name,
                if is_coded { Task::Classes } else { Task::Values },
            )?
        }
        (.., Data::Synthetic(_)) => {
            Target::raster(&common::landscape::classes(args.input.seed), Task::Classes)?
        }
        _ => return Err("say what to predict, with --labels TIF or --target COLUMN".into()),
    })
}

fn look_like_codes(labels: &[f32], most: usize) -> bool {
    let mut codes = HashSet::new();
    labels.iter().filter(|label| !label.is_nan()).all(|&label| {
        codes.insert(label as i64);
        label.fract() == 0.0 && codes.len() <= most
    })
}

fn describe(predictor: &Predictor, evaluation: &Evaluation) {
    common::report(&evaluation.preparation);
    match predictor.classes().len() {
        0 => note("predicting values (see --task)"),
        classes => note(format_args!("predicting {classes} classes (see --task)")),
    }
    match evaluation.block_km {
        Some(km) => note(format_args!("testing on blocks of {km:.3} km")),
        None => {
            note("testing on random rows, for want of coordinates; related rows flatter the scores")
        }
    }
    if !evaluation.unseen.is_empty() {
        note(format_args!("classes missing from training: {}", evaluation.unseen.join(", ")));
    }
    let mut weights = predictor.weights();
    weights.sort_by(|a, b| b.1.total_cmp(&a.1));
    let heaviest = weights.iter().take(5).map(|(name, weight)| format!("{name} {weight:.2}"));
    note(format_args!("heaviest features: {}", heaviest.collect::<Vec<_>>().join(", ")));
}

fn print_metrics(predictor: &Predictor, evaluation: &Evaluation) -> Result {
    let mut out = Csv::new(["metric", "value"])?;
    let mut score = |name: &str, value: f64| match value.is_nan() {
        true => Ok(()),
        false => out.row([name, &(value as f32).to_string()]),
    };
    for (name, value) in evaluation.scores.metrics() {
        score(name, value)?;
    }
    for (name, value) in
        evaluation.baseline.iter().flat_map(|baseline| baseline.metrics().into_iter().take(2))
    {
        score(&format!("position_{name}"), value)?;
    }
    score("training_rows", evaluation.training_rows as f64)?;
    score("test_rows", evaluation.test_rows as f64)?;
    score("k", predictor.k() as f64)?;
    score("power", predictor.power().into())?;
    if let Scores::Classes(scores) = &evaluation.scores {
        for (class, &f1) in predictor.classes().iter().zip(&scores.f1) {
            score(&format!("f1:{}", class.name), f1)?;
        }
    }
    out.finish()
}

fn write_confusion(
    predictor: &Predictor,
    evaluation: &Evaluation,
    path: &std::path::Path,
) -> Result {
    let Scores::Classes(scores) = &evaluation.scores else {
        return Err("--confusion is for classes, and these labels are values".into());
    };
    let names = || predictor.classes().iter().map(|class| class.name.clone());
    let mut out =
        Csv::create(path, ["truth".into()].into_iter().chain(names()).chain(["blank".into()]))?;
    for (name, counts) in names().zip(scores.confusion.rows()) {
        out.row([name].into_iter().chain(counts.iter().map(usize::to_string)))?;
    }
    out.finish()
}
