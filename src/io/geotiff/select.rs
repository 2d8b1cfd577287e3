//! From paths and options to the layers of a stack.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::align;
use super::decoder::refused;
use super::image::Image;
use super::resample::Layer;
use super::stack::Stack;
use crate::error::{Error, Result};
use crate::soil::{Grid, find_columns, owned_names, require_distinct};

/// Options for opening a [`Stack`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct StackBuilder {
    columns: Vec<String>,
    classes: Vec<String>,
    coarsen: Option<usize>,
    onto: Option<Grid>,
    nodata: Option<f64>,
}

impl StackBuilder {
    /// Reads only these layers, in this order; by default all. Case and spacing do not matter, and
    /// `*` stands for any letters.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.columns = owned_names(names);
        self
    }

    /// Marks layers as holding classes, so that a cell takes their majority and not their mean.
    pub fn classes(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.classes = owned_names(names);
        self
    }

    /// Joins squares of `cells` by `cells` into one. Those at the east and south may be part full.
    pub fn coarsen(mut self, cells: usize) -> Self {
        self.coarsen = Some(cells);
        self
    }

    /// Lays the layers on `grid`, not on their common area. Cells outside a layer are missing.
    pub fn onto(mut self, grid: &Grid) -> Self {
        self.onto = Some(grid.clone());
        self
    }

    /// Takes this stored value to be missing in every layer, beside each file's own nodata value.
    pub fn nodata(mut self, value: f64) -> Self {
        self.nodata = Some(value);
        self
    }

    /// Reads the headers of GeoTIFF files, and of the `.tif` and `.tiff` files in folders, by name.
    ///
    /// # Errors
    /// If a file cannot be read, two layers have one name, or the layers differ in coordinate system
    /// or have no area in common. Where a GDAL command repairs that, the message gives it.
    pub fn open(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Stack> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(expand(path.as_ref())?);
        }
        if files.is_empty() {
            return Err(Error::setting(
                "paths",
                "is empty; give GeoTIFF files or a folder of them",
            ));
        }
        let opened: Vec<_> = files.par_iter().map(|path| Image::open(path)).collect();
        let images: Vec<Image> = opened.into_iter().collect::<Result<_>>()?;
        let (known, bands) = name_bands(&images)?;
        let classes = find_columns(&known, &self.classes)?;
        let mut chosen = find_columns(&known, &self.columns)?;
        if chosen.is_empty() {
            chosen.extend(0..known.len());
        }

        let mut files: Vec<(Image, Vec<Layer>)> = Vec::new();
        let (mut opened, mut columns) = (HashMap::new(), Vec::new());
        for column in &chosen {
            let [image, band] = bands[*column];
            let file = *opened.entry(image).or_insert_with(|| {
                files.push((images[image].clone(), Vec::new()));
                files.len() - 1
            });
            columns.push((file, files[file].1.len()));
            files[file].1.push(Layer { band, classes: classes.contains(column) });
        }

        let (images, mut notes): (Vec<_>, _) =
            (files.iter().map(|file| &file.0).collect(), Vec::new());
        let grid = match (&self.onto, self.coarsen) {
            (None, Some(0)) => return Err(Error::setting("coarsen", "must be 1 or more")),
            (None, coarsen) => align::common_grid(&images, coarsen.unwrap_or(1), &mut notes)?,
            (Some(grid), None) => {
                align::check_onto(&images, grid, &mut notes).map(|()| grid.clone())?
            }
            (Some(_), Some(_)) => {
                return Err(Error::setting("coarsen", "cannot be used with `onto`"));
            }
        };
        let names: Vec<_> = chosen.iter().map(|&column| known[column].clone()).collect();
        // A chunk has at least one whole line of every layer.
        crate::input::check_limit(
            "values in one line of the stack",
            grid.width.saturating_mul(names.len()),
            1 << 26,
        )?;
        Ok(Stack { grid, names, files, columns, nodata: self.nodata, notes })
    }
}

/// A file itself, or a folder's GeoTIFFs but for hidden ones, such as the `._` files of macOS.
fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path).map_err(Error::io(path))? {
        let entry = entry.map_err(Error::io(path))?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with('.') && (name.ends_with(".tif") || name.ends_with(".tiff")) {
            files.push(entry.path());
        }
    }
    if files.is_empty() {
        return Err(refused(path, "the folder holds no .tif or .tiff files"));
    }
    files.sort();
    Ok(files)
}

/// Each layer's name, and its image and band.
fn name_bands(images: &[Image]) -> Result<(Vec<String>, Vec<[usize; 2]>)> {
    let mut uses = HashMap::new();
    for band in images.iter().filter(|image| image.bands.len() > 1).flat_map(|image| &image.bands) {
        *uses.entry(&band.description).or_insert(0) += 1;
    }
    let (mut names, mut bands) = (Vec::new(), Vec::new());
    for (file, image) in images.iter().enumerate() {
        for (number, band) in image.bands.iter().enumerate() {
            names.push(match &band.description {
                _ if image.bands.len() == 1 => image.stem(),
                Some(description) if uses[&band.description] == 1 => description.clone(),
                _ => format!("{}_{}", image.stem(), number + 1),
            });
            bands.push([file, number]);
        }
    }
    require_distinct(&names).map(|()| (names, bands))
}
