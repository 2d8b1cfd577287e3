//! Finds the regions whose mix of soil classes is most like that of a box.
//!
//! ```text
//! cargo run --release --all-features --example regions -- layers/ --box=-96,40,-91,44 --map regions.png
//! ```

mod common;
mod draw;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::{Csv, Result, note};
use soil_pq::soil::{Area, Place, Region, Taxonomy};

/// Finds the regions whose mix of soil classes is most like that of a box.
#[derive(clap::Parser)]
struct Args {
    /// The region to match [default: a box in the largest class]
    #[arg(long = "box", value_name = "W,S,E,N", allow_hyphen_values = true, value_parser = common::numbers::<4>)]
    bounds: Option<[f64; 4]>,
    /// How many regions to find
    #[arg(short, default_value_t = 10)]
    k: usize,
    /// Subspaces of the classes
    #[arg(long, value_name = "M", default_value_t = 1)]
    subspaces: usize,
    /// Centroids in each subspace
    #[arg(long, value_name = "K", default_value_t = 32)]
    centroids: usize,
    /// Draw the box and the regions over the classes
    #[arg(long, value_name = "PNG")]
    map: Option<PathBuf>,
    #[command(flatten)]
    input: common::Input,
}

fn main() -> ExitCode {
    common::run(|args: Args| {
        args.input.protect([&args.map])?;
        let data = args.input.load()?;
        let taxonomy = Taxonomy::builder()
            .recipe(args.input.recipe(&data, "soil")?)
            .subspaces(args.subspaces)
            .centroids(args.centroids)
            .seed(args.input.seed)
            .progress(common::progress())
            .build(data.survey())?;
        taxonomy.report().inspect(|report| common::report(report));

        let bounds @ [west, south, east, north] =
            args.bounds.map_or_else(|| middle(&taxonomy), Ok)?;
        let regions = taxonomy.regions(args.k).run(&Area::rectangle(west, south, east, north)?)?;

        if let Some(path) = &args.map {
            draw_map(&taxonomy, bounds, &regions, path)?;
        }
        let header = ["rank", "lon", "lat", "distance", "west", "south", "east", "north", "rows"];
        let mut out = Csv::new(header)?;
        for (region, rank) in regions.iter().zip(1..) {
            let numbers = [region.centre.x, region.centre.y, region.divergence];
            let numbers = numbers.into_iter().chain(region.bounds).map(|x| format!("{x:.6}"));
            out.row(
                [format!("{rank}")].into_iter().chain(numbers).chain([region.rows.to_string()]),
            )?;
        }
        out.finish()
    })
}

/// A box round the middle row of the largest class.
fn middle(taxonomy: &Taxonomy) -> Result<[f64; 4]> {
    let largest =
        taxonomy.classes()?.max_by_key(|class| class.rows).map_or(0, |class| class.number);
    let rows = taxonomy.rows(largest)?;
    let (grid, place) =
        (taxonomy.layout().grid(), taxonomy.layout().place(rows[rows.len() / 2] as usize));
    let (grid, Place { x, y }) = grid.zip(place).ok_or("give the region as --box=W,S,E,N")?;
    let [across, down] = grid.cell.map(|side| side * (grid.width.min(grid.height) / 24) as f64);
    let bounds = [x - across, y - down, x + across, y + down];
    note(format!("no --box was given, so it is {bounds:.3?}"));
    Ok(bounds)
}

fn draw_map(taxonomy: &Taxonomy, query: [f64; 4], regions: &[Region], path: &Path) -> Result {
    let colours = draw::similar(&Vec::from_iter(taxonomy.classes()?.map(|class| class.position)));
    let labels = taxonomy.labels()?;
    let mut map = draw::Map::new("Regions with a similar mix of soil classes", taxonomy.layout())?;
    map.paint(|row| colours.get(labels[row] as usize).copied().map(draw::faded));
    map.key(draw::QUERY, "query");
    for (region, rank) in regions.iter().zip(1..) {
        map.outline(region.bounds, &format!("{rank}"), draw::HIT);
        map.key(draw::HIT, &format!("{rank}: {:.3} bits", region.divergence));
    }
    map.outline(query, "", draw::QUERY);
    map.save(path)
}
