//! Weighs reconstruction error against time over a grid of subspaces and centroids.
//!
//! ```text
//! cargo run --release --all-features --example sweep -- layers/ --subspaces 1,2,4 --plot sweep.png
//! ```

mod common;
mod draw;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::{Csv, Result, note};
use draw::{Plot, Series};
use soil_pq::Rotation;
use soil_pq::soil::sweep::{Cost, Sweep, Trial};

/// Weighs reconstruction error against time over a grid of subspaces and centroids.
#[derive(clap::Parser)]
struct Args {
    /// Numbers of subspaces [default: 1,2,4,8, as far as there are columns]
    #[arg(long, value_name = "M,M", value_delimiter = ',')]
    subspaces: Vec<usize>,
    /// Numbers of centroids in a subspace
    #[arg(long, value_name = "K,K", value_delimiter = ',', default_value = "16,32,64,128,256")]
    centroids: Vec<usize>,
    /// Split principal components, not columns
    #[arg(long)]
    rotate: bool,
    /// Name the quickest setting with at most this error
    #[arg(long, value_name = "ERROR")]
    max_error: Option<f64>,
    /// Plot error and time over the grid, and their trade-off
    #[arg(long, value_name = "PNG")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    input: common::Input,
}

fn main() -> ExitCode {
    common::run(|args: Args| {
        args.input.protect([&args.plot])?;
        let data = args.input.load()?;
        let prepared = args.input.recipe(&data, "soil")?.prepare(data.survey())?;
        common::report(prepared.report());

        let mut builder = Sweep::builder().centroids(args.centroids).seed(args.input.seed);
        if !args.subspaces.is_empty() {
            builder = builder.subspaces(args.subspaces);
        }
        let sweep = builder
            .rotation(if args.rotate { Rotation::Pca } else { Rotation::None })
            .progress(common::progress())
            .run(prepared.collect()?.values.view())?;

        if let Some(bound) = args.max_error {
            let choice = sweep.cheapest(bound, Cost::Seconds).map_or("none".into(), |at| name(&at));
            note(format!("the quickest setting with an error of at most {bound}: {choice}"));
        }
        if let Some(path) = &args.plot {
            plot(&sweep, path)?;
        }
        let front = sweep.front(Cost::Seconds);
        let header = ["subspaces", "centroids", "error", "seconds", "pareto", "bytes", "occupied"];
        let mut out = Csv::new(header)?;
        for trial in sweep.trials() {
            out.row([
                trial.subspaces.to_string(),
                trial.centroids.to_string(),
                (trial.error as f32).to_string(),
                (trial.seconds as f32).to_string(),
                front.contains(trial).to_string(),
                trial.bytes.to_string(),
                trial.occupied.to_string(),
            ])?;
        }
        out.finish()
    })
}

fn name(trial: &Trial) -> String {
    format!("{}x{}", trial.subspaces, trial.centroids)
}

fn plot(sweep: &Sweep, path: &Path) -> Result {
    let by_subspaces = |joined, point: fn(&Trial) -> (f64, f64)| -> Vec<Series> {
        let groups = sweep.trials().chunk_by(|a, b| a.subspaces == b.subspaces);
        let series = groups.enumerate().map(|(index, trials)| Series {
            name: format!("M = {}", trials[0].subspaces),
            colour: draw::distinct(index),
            joined,
            points: trials.iter().map(point).map(|(x, y)| (x, y, String::new())).collect(),
        });
        series.collect()
    };
    let front = sweep.front(Cost::Seconds).into_iter().map(|at| (at.seconds, at.error, name(&at)));
    let front =
        Series { name: "front".into(), colour: draw::LAND, joined: true, points: front.collect() };
    let mut trade_off = by_subspaces(false, |at| (at.seconds, at.error));
    trade_off.insert(0, front);

    let error = "mean squared error of a held-out row";
    let (time, centroids) = ("seconds to train and encode", "centroids in a subspace, K");
    let errors = by_subspaces(true, |at| (at.centroids as f64, at.error));
    let times = by_subspaces(true, |at| (at.centroids as f64, at.seconds));
    let plots = [
        Plot { title: "Error", x_label: centroids, y_label: error, series: errors },
        Plot { title: "Time", x_label: centroids, y_label: time, series: times },
        Plot { title: "Trade-off", x_label: time, y_label: error, series: trade_off },
    ];
    draw::save_plots(&plots, path)
}
