//! A predictor's file.

use std::path::Path;

use bytemuck::{Pod, Zeroable};

use super::builder::{HIGHEST_POWER, LARGEST_K, check_confidence};
use super::classes::MOST_CLASSES;
use super::features::{Features, Gains};
use super::vote::{Electorate, Rule, Scope};
use super::{ClassCode, Predictor};
use crate::error::Result;
use crate::index::Index;
use crate::soil::Recipe;
use crate::store::{Reader, Writer};

const CONTENT: &str = "predictor";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Settings {
    cell: [f64; 2],
    k: u32,
    power: u32,
    /// Of the labels, if they are values.
    deviation: f32,
    novel: f32,
    confidence: f32,
    /// 1 for blanking novel rows, and 2 for exact search.
    flags: u32,
}

impl Predictor {
    /// Replaces `path` atomically with one file that holds recipe, classes, settings and index.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let Self { features, electorate, rule, classes, .. } = self;
        let settings = Settings {
            cell: features.cell,
            k: rule.k as u32,
            power: rule.power,
            deviation: if let Scope::Values(deviation) = self.scope { deviation } else { 0.0 },
            novel: self.novel,
            confidence: self.confidence,
            flags: u32::from(self.blank_novel) | u32::from(electorate.exact) << 1,
        };
        let mut writer = Writer::default();
        writer.value("settings", settings);
        writer
            .copy("windows", &features.windows.iter().map(|&size| size as u32).collect::<Vec<_>>());
        writer.array("gains", &self.gains.0);
        writer.strings("classes", &classes.iter().map(|class| &class.name).collect::<Vec<_>>());
        writer.copy("codes", &classes.iter().map(|class| class.code).collect::<Vec<_>>());
        writer.array("labels", &electorate.labels);
        writer.scope("recipe", |writer| features.recipe.write(writer));
        writer.scope("index", |writer| electorate.index.write(writer))?;
        writer.save(path.as_ref(), CONTENT)
    }

    /// Reads and checks a whole file that [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, or holds something else.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(Reader::load(path.as_ref())?)
    }

    /// Maps a file, reading only its model and labels. The rest is checked as it is first used.
    ///
    /// # Safety
    /// The file must not be changed in place while the predictor or a clone of it lives. Replacing it,
    /// as [`save`](Self::save) does, is safe.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    #[allow(unsafe_code)]
    pub unsafe fn mmap(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        Self::read(unsafe { Reader::mmap(path.as_ref()) }?)
    }

    /// Checks all of a mapped file now, on the caller's rayon pool.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn verify(&self) -> Result<()> {
        self.electorate.index.verify()
    }

    fn read(reader: Reader) -> Result<Self> {
        let reader = reader.holding(CONTENT)?;
        let Settings { cell, k, power, deviation, novel, confidence, flags } =
            reader.value("settings")?;
        let rule = Rule { k: k as usize, power };
        let is_sound = (1..=LARGEST_K).contains(&rule.k) && power <= HIGHEST_POWER && novel >= 0.0;
        reader.require(is_sound && check_confidence(confidence).is_ok(), "settings")?;

        let windows: Vec<_> =
            reader.array::<u32>("windows")?.iter().map(|&size| size as usize).collect();
        reader.require(Features::are_sound(&windows), "windows")?;
        let features = Features { recipe: Recipe::read(&reader.scope("recipe"))?, windows, cell };
        let (gains, index) =
            (Gains(reader.array("gains")?.to_vec()), Index::read_from(&reader.scope("index"))?);
        reader
            .require(gains.0.len() == features.len() && gains.used() == index.columns(), "gains")?;

        let (names, codes) = (reader.strings("classes")?, reader.array::<f32>("codes")?);
        reader.require(names.len() == codes.len() && names.len() <= MOST_CLASSES, "codes")?;
        let classes: Vec<_> =
            names.into_iter().zip(&*codes).map(|(name, &code)| ClassCode { name, code }).collect();
        let scope = if classes.is_empty() {
            Scope::Values(deviation)
        } else {
            Scope::Classes(classes.len())
        };

        let labels = reader.array::<f32>("labels")?.to_vec();
        let is_label = |label: &f32| match scope {
            Scope::Classes(classes) => (0.0..classes as f32).contains(label),
            Scope::Values(deviation) => label.is_finite() && deviation.is_normal(),
        };
        reader.require(
            !labels.is_empty() && labels.len() == index.len() && labels.iter().all(is_label),
            "labels",
        )?;
        let electorate = Electorate { index, labels, exact: flags & 2 != 0 };
        let blank_novel = flags & 1 != 0;
        Ok(Self {
            features,
            gains,
            electorate,
            rule,
            scope,
            classes,
            novel,
            blank_novel,
            confidence,
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::error::Error;
    use crate::soil::Table;
    use crate::soil::predict::Target;

    #[test]
    fn sound_checksums_over_nonsense_are_damage() {
        let values = Array2::from_shape_fn((30, 2), |(row, column)| (row * (column + 1)) as f32);
        let target = Target::classes((0..30).map(|row| ["a", "b"][row / 15])).unwrap();
        let table = Table::new(["clay", "sand"], values).unwrap();
        let sound = Predictor::builder().train(&table, &target).unwrap().0;
        let faults: [fn(&mut Predictor); 6] = [
            |predictor| predictor.rule.k = 0,
            |predictor| predictor.features.windows = vec![4_000_001],
            |predictor| predictor.gains.0.push(1.0),
            |predictor| predictor.electorate.labels[3] = 2.0,
            |predictor| predictor.electorate.labels.truncate(5),
            |predictor| predictor.classes.clear(),
        ];
        let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        for fault in faults {
            let mut predictor = sound.clone();
            fault(&mut predictor);
            predictor.save(&file).unwrap();
            assert!(matches!(Predictor::load(&file), Err(Error::Damaged { .. })));
        }
    }
}
