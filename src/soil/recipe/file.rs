//! A recipe's sections in a saved file.

use bytemuck::{Pod, Zeroable};

use super::step::Step;
use super::{Recipe, Scale, Transform};
use crate::error::Result;
use crate::store::{Reader, Writer};

/// The transforms and scales, in the order of their numbers in a file.
const TRANSFORMS: [Transform; 5] =
    [Transform::Identity, Transform::Ph, Transform::Log1p, Transform::Log, Transform::LogAssay];
const SCALES: [Scale; 4] = [Scale::None, Scale::Standard, Scale::Range, Scale::Sigmoid];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    transform: u32,
    scale: u32,
    /// Counts from 1, with 0 for none.
    group: u32,
    zero: f32,
    centre: f64,
    spread: f64,
    factor: f64,
}

impl Record {
    fn new(step: &Step) -> Self {
        let Step { transform, zero, group, scale, centre, spread, factor } = *step;
        let group = group.map_or(0, |group| group as u32 + 1);
        Self {
            transform: transform as u32,
            scale: scale as u32,
            group,
            zero,
            centre,
            spread,
            factor,
        }
    }

    fn step(&self) -> Option<Step> {
        let Self { zero, centre, spread, factor, .. } = *self;
        let transform = *TRANSFORMS.get(self.transform as usize)?;
        let scale = *SCALES.get(self.scale as usize)?;
        let group = self.group.checked_sub(1).map(|group| group as usize);
        let positive = |value: f64| value.is_normal() && value > 0.0;
        let valid = [zero.into(), spread, factor, factor / spread].into_iter().all(positive)
            && centre.is_finite()
            && (group.is_none() || transform == Transform::LogAssay);
        valid.then_some(Step { transform, zero, group, scale, centre, spread, factor })
    }
}

impl Recipe {
    pub(crate) fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.strings("names", &self.names);
        writer.copy("steps", &self.steps.iter().map(Record::new).collect::<Vec<_>>());
    }

    pub(crate) fn read(reader: &Reader) -> Result<Self> {
        let names = reader.strings("names")?;
        let steps = reader.array::<Record>("steps")?.iter().map(Record::step).collect();
        let steps: Vec<_> = Option::ok_or_else(steps, || reader.invalid("steps"))?;
        reader.require(!names.is_empty() && names.len() == steps.len(), "names")?;
        Ok(Self::new(names, steps))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::error::Error;
    use crate::soil::Table;

    fn saved_and_read(recipe: &Recipe) -> Result<Recipe> {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut writer) = (folder.path().join("recipe"), Writer::default());
        recipe.write(&mut writer);
        writer.save(&path, "recipe")?;
        Recipe::read(&Reader::load(&path)?)
    }

    #[test]
    fn every_step_survives_saving_and_nonsense_does_not() {
        let values = array![[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [9.0, 7.0, 5.0, 3.0, 0.0, 2.0]];
        let table = Table::new(["a", "b", "c", "d", "e", "f"], values).unwrap();
        let mut builder = Recipe::builder();
        for ((name, transform), scale) in
            ["a", "b", "c", "d"].into_iter().zip(TRANSFORMS).zip(SCALES)
        {
            builder = builder.transform([name], transform).scale([name], scale);
        }
        let prepared = builder.log_ratio(["e", "f"]).weight(["a"], 3.0).prepare(&table).unwrap();
        let mut recipe = prepared.recipe().clone();
        assert_eq!(saved_and_read(&recipe).unwrap(), recipe);

        recipe.steps[2].spread = 0.0;
        assert!(matches!(saved_and_read(&recipe), Err(Error::Damaged { .. })));
    }
}
