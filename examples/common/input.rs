//! The arguments that every example takes, and the data that they name.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use soil_pq::io::{CsvReader, Stack};
use soil_pq::soil::{Atlas, Cube, Preset, Recipe, RecipeBuilder, Survey, Table};

use super::{Result, landscape, note, progress};

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// GeoTIFF files or folders of them, a CSV file, or a saved atlas [default: a synthetic landscape]
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// The columns or layers to use; * stands for any letters [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// How values are prepared: soil, paper, geochem or standard
    #[arg(long, value_name = "NAME")]
    pub recipe: Option<Preset>,
    /// The pH columns, which are not logged [default: known by name]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub ph: Vec<String>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Rasters: average squares of N by N cells
    #[arg(long, value_name = "N")]
    pub coarsen: Option<usize>,
    /// Rasters: a value that marks missing cells, beside each file's own
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub nodata: Option<f64>,
    /// Tables: the columns of longitude and latitude [default: known by name]
    #[arg(long, value_name = "X,Y", value_parser = pair)]
    pub coordinates: Option<(String, String)>,
    /// Tables: the decimal mark, where the file leaves it in doubt
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<char>,
}

pub enum Data {
    Stack(Stack),
    Table(Table),
    Atlas(Box<Atlas>),
    Synthetic(Cube),
}

impl Data {
    pub fn survey(&self) -> &dyn Survey {
        match self {
            Self::Stack(stack) => stack,
            Self::Table(table) => table,
            Self::Atlas(atlas) => &**atlas,
            Self::Synthetic(cube) => cube,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Rasters,
    Table,
    Atlas,
    Synthetic,
}

impl Input {
    pub fn load(&self) -> Result<Data> {
        self.load_with(&[])
    }

    /// Also loads the `extra` columns, which `--columns` need not name.
    pub fn load_with(&self, extra: &[&str]) -> Result<Data> {
        self.read(extra, CsvReader::builder().include(extra))
    }

    /// As [`load_with`](Self::load_with), but a table's `extra` columns stay as they were written.
    pub fn load_with_text(&self, extra: &[&str]) -> Result<Data> {
        self.read(extra, CsvReader::builder().text(extra))
    }

    fn read(&self, extra: &[&str], reader: CsvReader<'_>) -> Result<Data> {
        let kind = self.kind()?;
        if kind != Kind::Rasters && (self.coarsen.is_some() || self.nodata.is_some()) {
            return Err("--coarsen and --nodata are for GeoTIFF input".into());
        }
        if kind != Kind::Table && (self.coordinates.is_some() || self.decimal.is_some()) {
            return Err("--coordinates and --decimal are for CSV input".into());
        }
        let data = match kind {
            Kind::Rasters => Data::Stack(self.stack(extra)?),
            Kind::Table => Data::Table(self.table(reader)?),
            // SAFETY: soil-pq replaces a file whole, and never edits one in place.
            #[allow(unsafe_code)]
            Kind::Atlas => Data::Atlas(Box::new(unsafe { Atlas::mmap(&self.paths[0]) }?)),
            Kind::Synthetic => {
                note(format_args!(
                    "no input given; using a synthetic landscape of seed {}",
                    self.seed
                ));
                Data::Synthetic(landscape::soil(self.seed))
            }
        };
        data.survey().notes().iter().for_each(note);
        Ok(data)
    }

    /// The recipe asked for; or else a saved atlas's own; or else the one named `default`.
    pub fn recipe<'a>(&self, data: &Data, default: &str) -> Result<RecipeBuilder<'a>> {
        let recipe = match (self.recipe, data) {
            (Some(preset), _) => Recipe::builder().preset(preset),
            (None, Data::Atlas(atlas)) if self.ph.is_empty() => atlas.recipe().into(),
            (None, _) => Recipe::builder().preset(default.parse()?),
        };
        Ok(recipe.columns(&self.columns).ph(&self.ph))
    }

    /// Whether any argument speaks of the recipe.
    pub fn sets_recipe(&self) -> bool {
        self.recipe.is_some() || !self.columns.is_empty() || !self.ph.is_empty()
    }

    /// Fails if one of `outputs` would replace the data that it is made from.
    pub fn protect<'a>(&self, outputs: impl IntoIterator<Item = &'a Option<PathBuf>>) -> Result {
        let inputs: Vec<_> = self.paths.iter().flat_map(|path| path.canonicalize()).collect();
        for output in outputs.into_iter().flatten() {
            let Ok(target) = output.canonicalize() else { continue };
            let is_layer = |folder: &PathBuf| {
                target.parent() == Some(folder) && matches!(kind_of(&target), Ok(Kind::Rasters))
            };
            if inputs.contains(&target) || inputs.iter().any(is_layer) {
                return Err(format!(
                    "{} is part of the input; choose another path",
                    output.display()
                )
                .into());
            }
        }
        Ok(())
    }

    fn kind(&self) -> Result<Kind> {
        let kinds = self.paths.iter().map(|path| kind_of(path)).collect::<Result<Vec<_>>>()?;
        match (&kinds[..], kinds.iter().position(|&kind| kind != Kind::Rasters)) {
            ([], _) => Ok(Kind::Synthetic),
            (&[kind], _) => Ok(kind),
            (_, None) => Ok(Kind::Rasters),
            (_, Some(odd)) => {
                let path = self.paths[odd].display();
                Err(format!("{path} is not a GeoTIFF, and only those can be stacked").into())
            }
        }
    }

    fn stack(&self, extra: &[&str]) -> Result<Stack> {
        let mut builder = Stack::builder();
        if !self.columns.is_empty() {
            builder = builder
                .columns(self.columns.iter().map(String::as_str).chain(extra.iter().copied()));
        }
        if let Some(cells) = self.coarsen {
            builder = builder.coarsen(cells);
        }
        if let Some(value) = self.nodata {
            builder = builder.nodata(value);
        }
        Ok(builder.open(&self.paths)?)
    }

    fn table(&self, reader: CsvReader<'_>) -> Result<Table> {
        let mut builder = reader.columns(&self.columns).progress(progress());
        if let Some((x, y)) = &self.coordinates {
            builder = builder.coordinates(x, y);
        }
        if let Some(mark) = self.decimal {
            builder = builder.decimal(mark);
        }
        Ok(builder.read(&self.paths[0])?)
    }
}

/// Fails if saving an atlas at `path` would replace a file of another kind, as `--save *.tif` would.
pub fn check_atlas_path(path: &Path) -> Result {
    if path.metadata().is_ok_and(|old| old.len() > 0) && kind_of(path)? != Kind::Atlas {
        return Err(
            format!("{} exists and is no atlas; choose another path", path.display()).into()
        );
    }
    Ok(())
}

/// What a path holds, by its extension or else its first bytes.
fn kind_of(path: &Path) -> Result<Kind> {
    let named = |error| format!("{}: {error}", path.display());
    let metadata = path.metadata().map_err(named)?;
    let mut start = Vec::new();
    if metadata.is_file() {
        File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).map_err(named)?;
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    Ok(match (&start[..], &*extension) {
        _ if metadata.is_dir() => Kind::Rasters,
        (b"SOIL-PQ\n", _) | (_, "spq") => Kind::Atlas,
        ([b'I', b'I', _, 0, ..] | [b'M', b'M', 0, ..], _) | (_, "tif" | "tiff" | "vrt") => {
            Kind::Rasters
        }
        _ => Kind::Table,
    })
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (x, y) = text.split_once(',').ok_or("expected two names with a comma between them")?;
    Ok((x.into(), y.into()))
}
