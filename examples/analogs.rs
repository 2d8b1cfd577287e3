//! Where else is the soil like this?
//!
//! ```sh
//! cargo run --release --all-features --example analogs -- LAYERS --at=-93.6,42.03 --beyond 500
//! ```

mod common;
mod draw;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use common::{Csv, Data, Result, note};
use soil_pq::soil::{Analogs, Area, Atlas, Place, Query, Survey};

/// Finds the places whose soil is most like that of a place, a row or a sample.
#[derive(Parser)]
struct Args {
    /// The soil at a place, in the data's own coordinates
    #[arg(long, group = "query", value_name = "LON,LAT", allow_hyphen_values = true, value_parser = common::numbers::<2>)]
    at: Option<[f64; 2]>,
    /// The soil of a table's data row or a raster's cell, counted from 0
    #[arg(long, group = "query", value_name = "N")]
    row: Option<u64>,
    /// A sample with some or all properties, in original units
    #[arg(long, group = "query", value_name = "A=1,B=2", value_delimiter = ',', value_parser = property)]
    like: Vec<(String, f32)>,
    /// How many analogs to find
    #[arg(short, value_name = "N", default_value_t = 10)]
    k: usize,
    /// The least distance from the query
    #[arg(long, value_name = "KM", default_value_t = 0.0, allow_hyphen_values = true)]
    beyond: f64,
    /// The least distance between analogs
    #[arg(long, value_name = "KM", default_value_t = 0.0, allow_hyphen_values = true)]
    spacing: f64,
    /// Look only in a box, in the north or south, or in a polygon of three or more corners
    #[arg(long, value_name = "W,S,E,N|north|south|X,Y,X,Y,...", allow_hyphen_values = true, value_parser = area)]
    within: Option<Area>,
    /// Give what brute force would
    #[arg(long)]
    exact: bool,
    /// Save the atlas, for use as INPUT. It need not fit in memory
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Draw the analogs over every place's distance to the query
    #[arg(long, value_name = "PNG")]
    map: Option<PathBuf>,
    /// Write every cell's distance to the query
    #[arg(long, value_name = "TIF")]
    raster: Option<PathBuf>,
    #[command(flatten)]
    input: common::Input,
}

fn main() -> ExitCode {
    common::run(|args: Args| {
        args.input.protect([&args.save, &args.map, &args.raster])?;
        args.save.as_deref().map_or(Ok(()), common::check_atlas_path)?;
        let atlas = open(&args)?;
        let sample: Vec<_> =
            args.like.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        let query = match (args.at, args.row) {
            (Some([x, y]), _) => Query::Place(Place::new(x, y)),
            (_, Some(row)) => Query::Row(row),
            _ if !sample.is_empty() => Query::Sample(&sample),
            _ => {
                note("no --at, --row or --like given; taking a row a third of the way through");
                Query::Row(atlas.rows()?.nth(atlas.len() / 3).unwrap_or(0))
            }
        };

        let mut search = atlas.analogs(args.k).beyond(args.beyond).spacing(args.spacing);
        if let Some(area) = &args.within {
            search = search.within(area);
        }
        let found = if args.exact { search.exact() } else { search }.run(query)?;

        if let Some(path) = &args.raster {
            atlas.surface(query)?.write_geotiff(path)?;
        }
        if let Some(path) = &args.map {
            draw_map(&atlas, query, &found, path)?;
        }
        remark(&atlas, &found, args.k)?;
        print(&atlas, &found)
    })
}

/// The saved atlas, or one built from the input.
fn open(args: &Args) -> Result<Atlas> {
    let data = args.input.load()?;
    if let (Data::Atlas(atlas), false) = (&data, args.input.sets_recipe()) {
        args.save.iter().try_for_each(|path| atlas.save(path))?;
        return Ok(Atlas::clone(atlas));
    }
    let atlas = {
        let recipe = args.input.recipe(&data, "soil")?;
        let builder =
            Atlas::builder().recipe(recipe).seed(args.input.seed).progress(common::progress());
        match &args.save {
            Some(path) => builder.build_to_file(data.survey(), path)?,
            None => builder.build(data.survey())?,
        }
    };
    atlas.report().into_iter().for_each(common::report);
    Ok(atlas)
}

/// Says what stood for the query, and what a reader of the table should beware of.
fn remark(atlas: &Atlas, found: &Analogs, k: usize) -> Result {
    if let Some(row) = found.row {
        let mut text = format!("query: row {row}");
        text.extend(atlas.label(row as usize).map(|label| format!(" ({label})")));
        if let Some(place) = atlas.layout().place(row as usize) {
            text += &format!(" at {}", coordinates(place).join(","));
        }
        let property = |(name, value)| format!("{name}={}", digits(value));
        let values: Vec<_> = atlas.names().iter().zip(atlas.values(row)?).map(property).collect();
        note(format!("{text}: {}", values.join(",")));
    }
    let doubtful = found.hits.iter().filter(|hit| hit.dissimilarity > found.cut_off).count();
    if found.novel {
        note("the query is novel: it has no real analog elsewhere in the data");
    }
    if doubtful > 0 {
        let cut_off = found.cut_off;
        note(format!("hits past the dissimilarity cut-off of {cut_off:.4}: {doubtful}"));
    }
    if found.hits.len() < k {
        note(format!("only {} of the {k} asked for qualify", found.hits.len()));
    }
    Ok(())
}

fn print(atlas: &Atlas, found: &Analogs) -> Result {
    let names = atlas.names();
    let fixed =
        ["rank", "row", "lon", "lat", "distance", "km", "dissimilarity", "label", "differs_most"];
    // A property may share its name with a column of this table.
    let own = |name: &String| {
        if fixed.contains(&name.as_str()) { format!("{name}_value") } else { name.clone() }
    };
    let mut out = Csv::new(fixed.map(String::from).into_iter().chain(names.iter().map(own)))?;
    for (rank, hit) in (1..).zip(&found.hits) {
        let [lon, lat] = hit.place.map(coordinates).unwrap_or_default();
        let differences = hit.differs_most().into_iter().take(3);
        let differences =
            differences.map(|at| format!("{} {:+.2}", names[at], hit.differences[at]));
        let cells = [
            rank.to_string(),
            hit.row.to_string(),
            lon,
            lat,
            format!("{:.5}", hit.distance),
            hit.km.map(|km| format!("{km:.3}")).unwrap_or_default(),
            format!("{:.4}", hit.dissimilarity),
            hit.label.clone().unwrap_or_default(),
            differences.collect::<Vec<_>>().join(" | "),
        ];
        out.row(cells.into_iter().chain(hit.values.iter().copied().map(digits)))?;
    }
    out.finish()
}

fn draw_map(atlas: &Atlas, query: Query<'_>, found: &Analogs, path: &Path) -> Result {
    let mut map = draw::Map::new("Soil analogs", atlas.layout())?;
    map.shade(&atlas.distances(query)?, "distance to the query");
    for (rank, hit) in found.hits.iter().enumerate().rev() {
        hit.place.into_iter().for_each(|place| map.mark(place, &(rank + 1).to_string(), draw::HIT));
    }
    map.key(draw::HIT, "analog, by rank");
    if let Some(place) = found.row.and_then(|row| atlas.layout().place(row as usize)) {
        map.mark(place, "", draw::QUERY);
        map.key(draw::QUERY, "query");
    }
    map.save(path)
}

fn coordinates(Place { x, y }: Place) -> [String; 2] {
    [x, y].map(|coordinate| ((coordinate * 1e6).round() / 1e6).to_string())
}

/// A value to the six digits that an atlas keeps.
fn digits(value: f32) -> String {
    let whole = value.fract() == 0.0;
    if whole { value } else { format!("{value:.5e}").parse().unwrap_or(value) }.to_string()
}

fn property(text: &str) -> Result<(String, f32), &'static str> {
    let parts = text
        .rsplit_once('=')
        .and_then(|(name, value)| Some((name.into(), value.trim().parse().ok()?)));
    parts.ok_or("expected NAME=NUMBER, with a decimal point")
}

fn area(text: &str) -> Result<Area, String> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let numbers = numbers.unwrap_or_default();
    let area = match (text.to_lowercase().as_str(), numbers.as_chunks()) {
        ("north", _) => Ok(Area::north()),
        ("south", _) => Ok(Area::south()),
        (_, (&[[west, south], [east, north]], [])) => Area::rectangle(west, south, east, north),
        (_, (corners @ [_, _, _, ..], [])) => {
            Area::polygon(&[corners.iter().map(|&[x, y]| Place::new(x, y)).collect::<Vec<_>>()])
        }
        _ => return Err("expected W,S,E,N, north, south, or the X,Y of each corner".into()),
    };
    area.map_err(|error| error.to_string())
}
