//! Saving and opening an atlas. `docs/analogs.md` lists its sections.

use std::path::Path;

use super::{Atlas, Labels, Novelty, Sites};
use crate::error::Result;
use crate::index::Index;
use crate::soil::Recipe;
use crate::store::{Reader, Writer};

const CONTENT: &str = "atlas";

impl Atlas {
    /// Replaces `path` atomically. Those who have the old file open are not disturbed.
    ///
    /// # Errors
    /// If the file cannot be written, or the one that this atlas maps is damaged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut writer = Writer::default();
        writer.scope("recipe", |writer| self.recipe.write(writer));
        writer.array("precision", &self.precision);
        writer.scope("novelty", |writer| self.novelty.write(writer));
        writer.scope("sites", |writer| self.sites.write(writer))?;
        writer.scope("labels", |writer| self.labels.write(writer))?;
        writer.array("levels", self.levels.all()?);
        writer.scope("index", |writer| self.index.write(writer))?;
        writer.save(path.as_ref(), CONTENT)
    }

    /// Reads a whole file into memory and checks it.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, is of a newer format or holds something else.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(Reader::load(path.as_ref())?)
    }

    /// Maps a file, reading only its model and a table's coordinates. The rest is checked as it is
    /// first used, so damage gives an error and never a wrong answer.
    ///
    /// # Safety
    /// The file must not be changed in place while the atlas or a clone of it lives. Replacing it,
    /// as [`save`](Self::save) does, is safe.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    #[allow(unsafe_code)]
    pub unsafe fn mmap(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller promises that the file does not change.
        Self::from_file(unsafe { Reader::mmap(path.as_ref()) }?)
    }

    /// Checks all of a mapped file now, on the caller's rayon pool.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn verify(&self) -> Result<()> {
        self.levels.verify_file()
    }

    fn from_file(reader: Reader) -> Result<Self> {
        let reader = reader.holding(CONTENT)?;
        let recipe = Recipe::read(&reader.scope("recipe"))?;
        let index = Index::read_from(&reader.scope("index"))?;
        let precision = reader.array("precision")?.to_vec();
        reader.require(index.columns() == recipe.columns(), "index")?;
        reader.require(precision.len() == recipe.columns(), "precision")?;
        Ok(Self {
            sites: Sites::read(&reader.scope("sites"))?,
            labels: Labels::read(&reader.scope("labels"))?,
            levels: reader.slab("levels")?,
            novelty: Novelty::read(&reader.scope("novelty"), recipe.columns())?,
            report: None,
            recipe,
            index,
            precision,
        })
    }
}
