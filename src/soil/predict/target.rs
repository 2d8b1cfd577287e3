//! What is to be predicted, where it is known.

use std::collections::{BTreeSet, HashMap};

use super::classes::{MOST_CLASSES, natural_order};
use crate::error::{Error, Result};
use crate::input::check_length;
use crate::soil::recipe::Piece;
use crate::soil::{Grid, Raster, Survey, find_column};

/// What the numbers of a target mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Codes of classes, in any order and with any gaps.
    Classes,
    /// Amounts of a property.
    Values,
}

/// The known class or value of some rows of a survey. It holds four bytes a row.
#[derive(Clone, Debug)]
pub struct Target {
    /// A value, or a position in `classes`, for each row. NaN where unknown.
    pub(super) labels: Vec<f32>,
    /// In their natural order. `None` if the labels are values.
    pub(super) classes: Option<Vec<String>>,
    /// The survey's column that holds the target, and so must not be a feature.
    pub(super) column: Option<String>,
    grid: Option<Grid>,
}

impl Target {
    /// One class name a row, as from [`TextColumn::iter`](crate::soil::TextColumn::iter).
    /// A blank name, `NA`, `N/A`, `#N/A`, `NaN`, `null`, -999 or -9999 is unknown.
    ///
    /// # Errors
    /// If there are over 2,048 classes.
    pub fn classes(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        const UNKNOWN: [&str; 8] = ["", "na", "n/a", "#n/a", "nan", "null", "-999", "-9999"];
        let mut seen = HashMap::<String, usize>::new();
        let mut labels = Vec::new();
        for name in names {
            let name = name.as_ref().trim();
            let is_known = !UNKNOWN.iter().any(|mark| mark.eq_ignore_ascii_case(name));
            if is_known && !seen.contains_key(name) {
                seen.insert(name.to_owned(), seen.len());
                require_few(seen.len())?;
            }
            labels.push(seen.get(name).map_or(f32::NAN, |&class| class as f32));
        }
        let mut classes: Vec<_> = seen.into_iter().collect();
        classes.sort_by(|a, b| natural_order(&a.0, &b.0));
        let mut positions = vec![0.0; classes.len()];
        classes.iter().enumerate().for_each(|(at, &(_, class))| positions[class] = at as f32);
        let known = labels.iter_mut().filter(|label| !label.is_nan());
        known.for_each(|label| *label = positions[*label as usize]);
        let classes = Some(classes.into_iter().map(|(name, _)| name).collect());
        Ok(Self { labels, classes, column: None, grid: None })
    }

    /// One number a row, which is NaN if unknown.
    ///
    /// # Errors
    /// If a value is beyond ±1e15, a class code is ±16,777,216 or beyond, where `f32` merges
    /// codes, or there are over 2,048 classes.
    pub fn numbers(mut numbers: Vec<f32>, task: Task) -> Result<Self> {
        let largest = if task == Task::Classes { 16_777_215.0 } else { 1e15 };
        if let Some(row) = numbers.iter().position(|number| number.abs() > largest) {
            let reason = format!("is {} in row {row}; keep within ±{largest}", numbers[row]);
            return Err(Error::setting("target", reason));
        }
        let mut classes = None;
        if task == Task::Classes {
            // Adding zero makes -0 and 0 one code.
            let mut seen = BTreeSet::new();
            for code in numbers.iter().filter(|code| !code.is_nan()) {
                seen.insert((code + 0.0).to_bits());
                require_few(seen.len())?;
            }
            let mut codes: Vec<_> = seen.into_iter().map(f32::from_bits).collect();
            codes.sort_by(f32::total_cmp);
            let known = numbers.iter_mut().filter(|code| !code.is_nan());
            known.for_each(|code| *code = codes.partition_point(|other| other < code) as f32);
            classes = Some(codes.iter().map(f32::to_string).collect());
        }
        Ok(Self { labels: numbers, classes, column: None, grid: None })
    }

    /// A numeric column of the survey itself, which is then left out of the features.
    ///
    /// # Errors
    /// If there is no such column or the survey cannot be read, and as [`numbers`](Self::numbers).
    pub fn column(survey: &dyn Survey, name: &str, task: Task) -> Result<Self> {
        let (column, mut numbers) = (find_column(survey.names(), name)?, Vec::new());
        Piece::read(survey, &[column], &mut |piece| {
            numbers.extend(piece.values);
            Ok(())
        })?;
        Ok(Self { column: Some(survey.names()[column].clone()), ..Self::numbers(numbers, task)? })
    }

    /// A raster on the survey's grid.
    ///
    /// # Errors
    /// As [`numbers`](Self::numbers).
    pub fn raster(raster: &Raster, task: Task) -> Result<Self> {
        let grid = Some(raster.grid().clone());
        Ok(Self { grid, ..Self::numbers(raster.values().to_vec(), task)? })
    }

    /// Fails unless the target is for the `rows` of `survey`.
    pub(super) fn check(&self, survey: &dyn Survey, rows: usize) -> Result<()> {
        let frame = |grid: &Grid| (grid.width, grid.height, grid.origin, grid.cell);
        if self
            .grid
            .as_ref()
            .is_some_and(|own| survey.layout().grid().map(frame) != Some(frame(own)))
        {
            let reason = "is not on the survey's grid; read it onto that grid";
            return Err(Error::setting("target", reason));
        }
        check_length("labels", rows, self.labels.len())
    }

    pub(super) fn is_known(&self, row: usize) -> bool {
        self.labels.get(row).is_some_and(|label| !label.is_nan())
    }
}

pub(super) fn require_few(classes: usize) -> Result<()> {
    if classes > MOST_CLASSES {
        let reason =
            format!("has over {MOST_CLASSES} classes; merge them, or predict it as values");
        return Err(Error::setting("target", reason));
    }
    Ok(())
}
