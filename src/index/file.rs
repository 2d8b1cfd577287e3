//! Saving and opening an index.

use std::path::Path;

use bytemuck::{Pod, Zeroable};

use super::added::Added;
use super::handle::Settings;
use super::part::Part;
use super::{Index, Metric};
use crate::error::Result;
use crate::quantize::{Rotation, Shape};
use crate::store::{Reader, Writer};

const CONTENT: &str = "index";
const METRICS: [Metric; 2] = [Metric::Euclidean, Metric::Cosine];
const ROTATIONS: [Option<Rotation>; 4] =
    [None, Some(Rotation::None), Some(Rotation::Pca), Some(Rotation::Opq)];

/// The section `settings`. Zero stands for an option that was left unset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Saved {
    seed: u64,
    lists: u32,
    subspaces: u32,
    centroids: u32,
    rotation: u32,
    metric: u32,
    keeps_vectors: u32,
    given_quantizer: u32,
    added_parts: u32,
}

impl Index {
    /// Writes the index to `path`, replacing any file there all at once: a crash leaves the old file
    /// whole, and processes that have it mapped go on reading it.
    ///
    /// # Errors
    /// If the file cannot be written, or this index is mapped from a damaged one.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut writer = Writer::default();
        writer.scope(CONTENT, |writer| self.write(writer))?;
        writer.save(path.as_ref(), CONTENT)
    }

    /// Reads and verifies a whole file: a saved index, or the index within an atlas or predictor.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, has a newer format, or holds no index.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(Reader::load(path.as_ref())?)
    }

    /// Maps a file, reading only its model. The rest is read as searches need it, and each page is
    /// verified on first use, so damage gives an error and never a wrong answer.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    ///
    /// # Safety
    /// Nothing may write to or shorten the file while the index or a clone of it lives. Replacing it,
    /// as [`save`](Self::save) does, is fine.
    #[allow(unsafe_code)]
    pub unsafe fn mmap(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        Self::open(unsafe { Reader::mmap(path.as_ref()) }?)
    }

    /// Verifies every page of a mapped file now, on the caller's rayon pool. Searches are then a
    /// little faster, since they need not ask what has been verified.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn verify(&self) -> Result<()> {
        self.main.codes.verify_file()
    }

    fn open(reader: Reader) -> Result<Self> {
        let reader =
            if reader.scope(CONTENT).has("settings") { reader } else { reader.holding(CONTENT)? };
        Self::read_from(&reader.scope(CONTENT))
    }

    pub(crate) fn write<'a>(&'a self, writer: &mut Writer<'a>) -> Result<()> {
        let Settings { shape, metric, given_quantizer } = self.settings;
        let saved = Saved {
            seed: shape.seed,
            lists: shape.lists.unwrap_or(0) as u32,
            subspaces: shape.subspaces.unwrap_or(0) as u32,
            centroids: shape.centroids.unwrap_or(0) as u32,
            rotation: ROTATIONS.iter().take_while(|&&other| other != shape.rotation).count() as u32,
            metric: METRICS.iter().take_while(|&&other| other != metric).count() as u32,
            keeps_vectors: self.main.kept.is_some().into(),
            given_quantizer: given_quantizer.into(),
            added_parts: self.added.parts.len() as u32,
        };
        writer.value("settings", saved);
        if let Some(calibration) = &self.calibration {
            writer.value("calibration", **calibration);
        }
        writer.array("loose_ids", &self.added.ids);
        writer.array("loose_vectors", &self.added.vectors);
        self.main.write(writer)?;
        for (number, part) in self.added.parts.iter().enumerate() {
            writer.scope(&number.to_string(), |writer| part.write(writer))?;
        }
        Ok(())
    }

    pub(crate) fn read_from(reader: &Reader) -> Result<Self> {
        let saved: Saved = reader.value("settings")?;
        let known = ROTATIONS.get(saved.rotation as usize).zip(METRICS.get(saved.metric as usize));
        let (&rotation, &metric) = known.ok_or_else(|| reader.invalid("settings"))?;
        let [lists, subspaces, centroids] =
            [saved.lists, saved.subspaces, saved.centroids].map(|n| (n > 0).then_some(n as usize));
        let shape = Shape { lists, subspaces, centroids, rotation, seed: saved.seed };

        let main = Part::read(reader, saved.keeps_vectors != 0)?;
        let columns = main.columns();
        // Parts more than double in size, so no index has this many.
        reader.require(shape.check(columns).is_ok() && saved.added_parts < 64, "settings")?;
        let parts = (0..saved.added_parts)
            .map(|number| Part::read(&reader.scope(&number.to_string()), true));
        let added = Added {
            parts: parts.collect::<Result<_>>()?,
            ids: reader.array("loose_ids")?.to_vec(),
            vectors: reader.floats("loose_vectors")?,
        };
        reader.require(added.parts.iter().all(|part| part.columns() == columns), "settings")?;
        reader.require(added.vectors.len() == added.ids.len() * columns, "loose_vectors")?;
        let calibration =
            reader.has("calibration").then(|| reader.value("calibration").map(Box::new));
        Ok(Self {
            settings: Settings { shape, metric, given_quantizer: saved.given_quantizer != 0 },
            main,
            calibration: calibration.transpose()?,
            added,
            format_version: reader.version(),
        })
    }
}
