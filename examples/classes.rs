//! Derives soil classes, and lists each with its area and its typical soil.
//!
//! ```text
//! cargo run --release --all-features --example classes -- layers/ --centroids 32 --map classes.png
//! ```

mod common;
mod draw;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::{Csv, Result, note};
use soil_pq::Rotation;
use soil_pq::io::GeoTiffWriter;
use soil_pq::soil::{NO_CLASS, SoilClass, Taxonomy};

/// A class with less of the area is reported as tiny.
const TINY: f64 = 0.0001;
/// The most classes in a legend.
const KEYS: usize = 40;

/// Derives soil classes, and lists each with its area and its typical soil.
#[derive(clap::Parser)]
struct Args {
    /// The number of parts that the columns are split into
    #[arg(long, value_name = "M", default_value_t = 1)]
    subspaces: usize,
    /// Centroids in each part
    #[arg(long, value_name = "K", default_value_t = 32)]
    centroids: usize,
    /// Split principal components, which fills more classes than splitting columns
    #[arg(long)]
    rotate: bool,
    /// Draw the classes, similar ones in similar colours
    #[arg(long, value_name = "PNG")]
    map: Option<PathBuf>,
    /// Write each cell's class as a GeoTIFF
    #[arg(long, value_name = "TIF")]
    raster: Option<PathBuf>,
    /// Save the taxonomy
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    input: common::Input,
}

fn main() -> ExitCode {
    common::run(|args: Args| {
        args.input.protect([&args.map, &args.raster, &args.save])?;
        let data = args.input.load()?;
        let taxonomy = Taxonomy::builder()
            .recipe(args.input.recipe(&data, "soil")?)
            .subspaces(args.subspaces)
            .centroids(args.centroids)
            .rotation(if args.rotate { Rotation::Pca } else { Rotation::None })
            .seed(args.input.seed)
            .progress(common::progress())
            .build(data.survey())?;
        taxonomy.report().inspect(|report| common::report(report));

        let classes: Vec<SoilClass> = taxonomy.classes()?.collect();
        let colours = draw::similar(&Vec::from_iter(classes.iter().map(|class| class.position)));
        if let Some(path) = &args.save {
            taxonomy.save(path)?;
        }
        if let Some(path) = &args.raster {
            write_raster(&taxonomy, &colours, path)?;
        }
        if let Some(path) = &args.map {
            draw_map(&taxonomy, &classes, &colours, path)?;
        }
        list(&taxonomy, &classes)
    })
}

fn list(taxonomy: &Taxonomy, classes: &[SoilClass]) -> Result {
    let (used, tiny) = (taxonomy.len(), taxonomy.tiny(TINY)?.len());
    let (empty, error) = (taxonomy.possible() - used as f64, taxonomy.error());
    let empty = if empty < 1e15 { format!("{empty}") } else { format!("{empty:.2e}") };
    note(format!(
        "{used} classes, {tiny} of them under {}% of the area; {empty} more are empty",
        100.0 * TINY
    ));
    note(format!("mean squared error per row: {error:.4}"));
    let halves = taxonomy.hemispheres().ok();
    if let Some(halves) = &halves {
        let (north, south) = (halves.only_north.len(), halves.only_south.len());
        note(format!("the hemispheres diverge by {:.3} bits", halves.divergence));
        note(format!("{north} classes are found only in the north, and {south} only in the south"));
    }

    let header = ["class", "rows", "area_share", "north_share", "south_share"].map(String::from);
    let mut out = Csv::new(header.iter().chain(taxonomy.recipe().names()))?;
    for &SoilClass { number, rows, area_share, .. } in classes {
        let shares = halves.as_ref().map(|halves| [&halves.north, &halves.south]);
        let shares = shares.map(|both| both.map(|half| (half[number as usize] as f32).to_string()));
        let size = [number.to_string(), rows.to_string(), (area_share as f32).to_string()];
        let typical = taxonomy.typical(number)?.iter().map(f32::to_string);
        out.row(size.into_iter().chain(shares.unwrap_or_default()).chain(typical))?;
    }
    out.finish()
}

fn write_raster(taxonomy: &Taxonomy, colours: &[draw::Colour], path: &Path) -> Result {
    let grid = taxonomy.layout().grid().ok_or("--raster needs rasters as input, not a table")?;
    let (labels, file) = (taxonomy.labels()?, GeoTiffWriter::builder().bands(["class"]));
    // A GeoTIFF can hold colours for at most 16 bits.
    if taxonomy.len() < usize::from(u16::MAX) {
        let short: Vec<u16> = labels.iter().map(|&class| class as u16).collect();
        file.nodata(u16::MAX.into()).palette(colours).write(path, grid, |push| push(&short))?;
    } else {
        file.nodata(NO_CLASS.into()).write(path, grid, |push| push(labels))?;
    }
    Ok(())
}

fn draw_map(
    taxonomy: &Taxonomy,
    classes: &[SoilClass],
    colours: &[draw::Colour],
    path: &Path,
) -> Result {
    let (quantizer, labels) = (taxonomy.quantizer(), taxonomy.labels()?);
    let mut title = format!(
        "{} soil classes from {} x {} centroids",
        classes.len(),
        quantizer.subspaces(),
        quantizer.centroids()
    );
    let mut keys = classes.to_vec();
    if keys.len() > KEYS {
        title += &format!(" (the legend has the {KEYS} largest)");
        keys.select_nth_unstable_by_key(KEYS, |class| Reverse(class.area_share.to_bits()));
        keys.truncate(KEYS);
        keys.sort_by_key(|class| class.number);
    }
    let mut map = draw::Map::new(&title, taxonomy.layout())?;
    map.paint(|row| colours.get(labels[row] as usize).copied());
    for SoilClass { number, area_share, .. } in keys {
        map.key(colours[number as usize], &format!("{number}: {:.1}%", 100.0 * area_share));
    }
    map.save(path)
}
