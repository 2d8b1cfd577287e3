//! The names of classes, and the numbers that stand for them in a raster.

use std::cmp::Ordering;

use super::target::require_few;
use crate::error::Result;

pub const MOST_CLASSES: usize = 2048;

/// A class that a [`Predictor`](super::Predictor) knows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassCode {
    /// Its name, or its code as text, as the target gave it.
    pub name: String,
    /// Its code in a raster. A class whose name is no number takes its position, from 1, or the
    /// next free number.
    pub code: f32,
}

/// Numbers by size, then other names by their letters.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let size = |name| code_in(name).unwrap_or(f32::INFINITY);
    size(a).total_cmp(&size(b)).then(a.cmp(b))
}

fn code_in(name: &str) -> Option<f32> {
    name.parse().ok().filter(|code: &f32| code.abs() < 16_777_216.0)
}

/// The position of each of `names` in `classes`, which gains those that it lacks.
pub fn enrol(classes: &mut Vec<ClassCode>, names: &[String]) -> Result<Vec<usize>> {
    let position = |name: &String| {
        if let Some(known) = classes.iter().position(|class| class.name == *name) {
            return Ok(known);
        }
        require_few(classes.len() + 1)?;
        let is_free = |code: &f32| classes.iter().all(|class| class.code != *code);
        let numbers = (classes.len() + 1..).map(|number| number as f32);
        let code = code_in(name).into_iter().chain(numbers).find(is_free).unwrap_or_default();
        classes.push(ClassCode { name: name.clone(), code });
        Ok(classes.len() - 1)
    };
    names.iter().map(position).collect()
}
