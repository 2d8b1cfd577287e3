//! Divides a field into management zones, and lists the best and the most common zonings.
//!
//! ```text
//! cargo run --release --all-features --example zones -- field.csv --starts 1000 --map zones.png
//! ```

mod common;
mod draw;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::{Csv, Data, Result, note};
use soil_pq::soil::Layout;
use soil_pq::soil::zones::{Score, Variant, Zones, Zoning};

/// Divides a field into management zones, and lists the best and the most common zonings.
#[derive(clap::Parser)]
struct Args {
    /// A number of zones, or a range with both its ends
    #[arg(long, default_value = "1..10", value_parser = range)]
    zones: RangeInclusive<usize>,
    /// full, diagonal or spherical, then -tied or -untied [default: all six]
    #[arg(long, value_delimiter = ',')]
    variant: Vec<Variant>,
    /// Starts for each variant and number of zones [default: 100, or 5 without input]
    #[arg(long)]
    starts: Option<usize>,
    /// gaussian or centaurus
    #[arg(long, default_value_t)]
    score: Score,
    /// Set aside zonings that have a zone of fewer points
    #[arg(long, default_value_t = 30)]
    min_points: usize,
    /// Draw the best zoning
    #[arg(long, value_name = "PNG")]
    map: Option<PathBuf>,
    /// Write each point's zone in the best zoning
    #[arg(long, value_name = "CSV")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    input: common::Input,
}

fn main() -> ExitCode {
    common::run(|args: Args| {
        args.input.protect([&args.map, &args.labels])?;
        let data = args.input.load()?;
        let starts = args.starts.unwrap_or(if let Data::Synthetic(_) = data { 5 } else { 100 });
        let zones = Zones::builder()
            .recipe(args.input.recipe(&data, "standard")?)
            .counts(args.zones)
            .variants(if args.variant.is_empty() { Variant::ALL.into() } else { args.variant })
            .starts(starts)
            .score(args.score)
            .min_points(args.min_points)
            .seed(args.input.seed)
            .progress(common::progress())
            .search(data.survey())?;
        common::report(zones.report());
        summarise(&zones, starts)?;

        if let Some(path) = &args.labels {
            write_labels(zones.best(), data.survey().layout(), path)?;
        }
        if let Some(path) = &args.map {
            draw_map(zones.best(), data.survey().layout(), path)?;
        }
        let mut out = Csv::new(["variant", "zones", "bic", "count", "sizes"])?;
        for found in zones.candidates() {
            let (variant, zones) = (found.variant.to_string(), found.sizes.len().to_string());
            let (bic, count) = (format!("{:.2}", found.bic), found.count.to_string());
            out.row([variant, zones, bic, count, spaced(&found.sizes)])?;
        }
        out.finish()
    })
}

fn summarise(zones: &Zones, starts: usize) -> Result {
    let describe = |zoning: &Zoning| {
        let (variant, sizes) = (zoning.variant(), spaced(zoning.sizes()));
        format!(
            "{variant}, sizes {sizes}, BIC {:.2}, {} of {starts} starts",
            zoning.bic(),
            zoning.count()
        )
    };
    note(format!("best: {}", describe(zones.best())));
    if let Some(common) = zones.most_common() {
        note(format!("most common: {}", describe(common)));
        note(format!(
            "the two agree on {:.1}% of points",
            100.0 * zones.best().compare(common)?.share
        ));
    }
    let shares = zones.degenerate_shares().into_iter();
    let shares = shares.map(|(zones, share)| format!("{zones}: {:.0}%", 100.0 * share));
    note(format!("degenerate starts by zones: {}", Vec::from_iter(shares).join(", ")));
    let records = zones.records().into_iter().map(|at| format!("{}: {:.2}", at.starts, at.bic));
    note(format!("best BIC by starts: {}", Vec::from_iter(records).join(", ")));
    Ok(())
}

fn write_labels(zoning: &Zoning, layout: Layout<'_>, path: &Path) -> Result {
    let mut out = Csv::create(path, ["row", "lon", "lat", "zone"])?;
    // Every row of a table gets a line, so that the two files can be laid side by side.
    let wanted = |(_, zone): &(usize, &Option<u8>)| zone.is_some() || layout.grid().is_none();
    for (row, zone) in zoning.labels().iter().enumerate().filter(wanted) {
        let place = layout.place(row).map(|place| [place.x, place.y].map(|x| x.to_string()));
        let [lon, lat] = place.unwrap_or_default();
        out.row([
            row.to_string(),
            lon,
            lat,
            zone.map(|zone| zone.to_string()).unwrap_or_default(),
        ])?;
    }
    out.finish()
}

fn draw_map(zoning: &Zoning, layout: Layout<'_>, path: &Path) -> Result {
    let title = format!("Management zones: {}, BIC {:.2}", zoning.variant(), zoning.bic());
    let colours: Vec<_> = (0..zoning.sizes().len()).map(draw::distinct).collect();
    let mut map = draw::Map::new(&title, layout)?;
    map.paint(|row| Some(colours[usize::from(zoning.labels()[row]?)]));
    for (zone, size) in zoning.sizes().iter().enumerate() {
        map.key(colours[zone], &format!("zone {zone}: {size} points"));
    }
    map.save(path)
}

fn spaced(sizes: &[usize]) -> String {
    Vec::from_iter(sizes.iter().map(usize::to_string)).join(" ")
}

fn range(text: &str) -> std::result::Result<RangeInclusive<usize>, &'static str> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let ends = low.trim().parse().ok().zip(high.trim_start_matches('=').trim().parse().ok());
    let range = ends.map(|(low, high)| low..=high).filter(|range| !range.is_empty());
    range.ok_or("give a number such as 4, or a rising range such as 1..10")
}
