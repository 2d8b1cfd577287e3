//! Saving and opening a taxonomy.

use std::path::Path;

use super::Taxonomy;
use crate::error::Result;
use crate::quantize::{ProductQuantizer, Quantizer};
use crate::soil::{Locations, Recipe};
use crate::store::{Reader, Writer};

const CONTENT: &str = "taxonomy";

impl Taxonomy {
    /// Writes one file, replacing `path` atomically.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut writer = Writer::default();
        writer.scope("recipe", |writer| self.recipe.write(writer));
        writer.scope("quantizer", |writer| self.quantizer.write(writer));
        writer.scope("places", |writer| self.locations.write(writer));
        writer.value("totals", self.totals);
        writer.array("classes", self.entries.all()?);
        writer.array("codes", self.codes.all()?);
        writer.array("by_code", self.by_code.all()?);
        writer.array("typical", self.typical.all()?);
        writer.array("labels", self.labels.all()?);
        writer.array("members", self.members.all()?);
        writer.save(path.as_ref(), CONTENT)
    }

    /// Reads a whole file into memory and verifies it.
    ///
    /// # Errors
    /// If it cannot be read, is damaged or holds something else.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(Reader::load(path.as_ref())?)
    }

    /// Maps a file without copying it. Each part is verified when it is first read.
    ///
    /// # Safety
    /// The file must not be changed in place while the taxonomy or a clone of it lives.
    /// [`save`](Self::save) replaces files, and so is safe.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    #[allow(unsafe_code)]
    pub unsafe fn mmap(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller's promise.
        Self::read(unsafe { Reader::mmap(path.as_ref()) }?)
    }

    /// Checks the whole of a mapped file now.
    ///
    /// # Errors
    /// If any of it is damaged.
    pub fn verify(&self) -> Result<()> {
        self.labels.verify_file()
    }

    fn read(reader: Reader) -> Result<Self> {
        let reader = reader.holding(CONTENT)?;
        let taxonomy = Self {
            recipe: Recipe::read(&reader.scope("recipe"))?,
            report: None,
            quantizer: ProductQuantizer::read(&reader.scope("quantizer"))?,
            locations: Locations::read(&reader.scope("places"))?,
            totals: reader.value("totals")?,
            entries: reader.slab("classes")?,
            codes: reader.slab("codes")?,
            by_code: reader.slab("by_code")?,
            typical: reader.slab("typical")?,
            labels: reader.slab("labels")?,
            members: reader.slab("members")?,
            runs: Default::default(),
        };
        let Self { recipe, quantizer, totals, codes, by_code, typical, labels, .. } = &taxonomy;
        let classes = taxonomy.len();
        let each = |items: usize, width: usize| classes.checked_mul(width) == Some(items);
        reader.require((1..u32::MAX as usize).contains(&classes), "classes")?;
        reader.require(quantizer.columns() == recipe.columns(), "quantizer")?;
        reader.require(totals.area > 0.0 && totals.area.is_finite(), "totals")?;
        reader.require(each(codes.len(), quantizer.subspaces()), "codes")?;
        reader.require(each(by_code.len(), 1), "by_code")?;
        reader.require(each(typical.len(), recipe.columns()), "typical")?;
        reader.require(taxonomy.layout().fits(labels.len()), "labels")?;
        Ok(taxonomy)
    }
}
