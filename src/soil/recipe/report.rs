//! What preparing a survey kept and lost.

use std::cmp::Reverse;
use std::fmt;

use super::screen::Counts;
use super::{Recipe, Transform};
use crate::error::Error;
use crate::soil::{Layout, Survey};

/// Why rows were dropped. A row counts under the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Loss {
    /// It lies outside a mask, or has no place to check.
    Masked,
    /// A value is missing.
    Missing,
    /// A value is infinite or beyond ±1e15.
    Unbounded,
    /// A value is negative, and its column's transform takes none.
    Negative,
    /// A value is zero, and its logarithm is needed.
    Zero,
    /// An earlier row has the same place.
    Repeated,
}

impl Loss {
    pub(super) const ALL: [Self; 6] =
        [Self::Masked, Self::Missing, Self::Unbounded, Self::Negative, Self::Zero, Self::Repeated];
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Masked => "outside the mask",
            Self::Missing => "with a missing value",
            Self::Unbounded => "with a value beyond ±1e15",
            Self::Negative => "with a negative value",
            Self::Zero => "with a zero under a logarithm",
            Self::Repeated => "at a repeated place",
        })
    }
}

/// The rows lost at one step.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// The step.
    pub loss: Loss,
    /// How many rows it dropped.
    pub rows: usize,
    /// The columns with such values, worst first.
    pub columns: Vec<String>,
}

/// What a recipe did to a survey. It displays as a few lines for the user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The columns in use.
    pub features: Vec<String>,
    /// The features taken as pH, and so not logged.
    pub ph: Vec<String>,
    /// Columns set aside because they have no values.
    pub empty: Vec<String>,
    /// Features that are mostly censored, each with its share of censored cells.
    pub censored: Vec<(String, f64)>,
    /// The survey's rows. Of a grid, the cells that have any value.
    pub rows: usize,
    /// The rows that remain.
    pub kept: usize,
    /// The steps that dropped any rows, in order.
    pub dropped: Vec<Dropped>,
    /// The survey's own [`notes`](Survey::notes).
    pub notes: Vec<String>,
}

impl Report {
    /// `columns` are the positions of the recipe's columns in `survey`.
    pub(super) fn new(
        recipe: &Recipe,
        survey: &dyn Survey,
        columns: &[usize],
        counts: &Counts,
    ) -> Self {
        let mut lost = counts.lost;
        lost[Loss::Missing as usize] += blank_rows(counts, survey.layout());
        let dropped = Loss::ALL.into_iter().zip(lost).filter(|&(_, rows)| rows > 0);
        let dropped = dropped.map(|(loss, rows)| {
            let columns =
                worst_first(&recipe.names, |column| counts.faults[column][loss as usize], 0);
            Dropped { loss, rows, columns }
        });
        let censored = columns.iter().zip(&recipe.names).filter_map(|(&column, name)| {
            let assay = survey.assay(column)?;
            let share = (assay.below + assay.above) as f64 / assay.reported as f64;
            (share > 0.5).then(|| (name.clone(), share))
        });
        let named = recipe.names.iter().zip(&recipe.steps);
        let ph = named.filter(|(_, step)| step.transform == Transform::Ph);
        Self {
            features: recipe.names.clone(),
            ph: ph.map(|(name, _)| name.clone()).collect(),
            empty: Vec::new(),
            censored: censored.collect(),
            rows: counts.kept + lost.iter().sum::<usize>(),
            kept: counts.kept,
            dropped: dropped.collect(),
            notes: survey.notes().to_vec(),
        }
    }

    /// The rows dropped for one reason.
    pub fn lost(&self, loss: Loss) -> usize {
        self.dropped.iter().find(|dropped| dropped.loss == loss).map_or(0, |dropped| dropped.rows)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        writeln!(f, "features ({}): {}", self.features.len(), self.features.join(", "))?;
        let share = |(name, share): &(String, f64)| format!("{name} ({:.1}%)", 100.0 * share);
        let censored: Vec<_> = self.censored.iter().map(share).collect();
        for (title, names) in [
            ("pH, not logged", &self.ph),
            ("empty, set aside", &self.empty),
            ("mostly censored", &censored),
        ] {
            if !names.is_empty() {
                writeln!(f, "{title} ({}): {}", names.len(), names.join(", "))?;
            }
        }
        for Dropped { loss, rows, columns } in &self.dropped {
            write!(f, "dropped {rows} {} {loss}", if *rows == 1 { "row" } else { "rows" })?;
            match columns.len() {
                0 => writeln!(f)?,
                1..=4 => writeln!(f, " ({})", columns.join(", "))?,
                all => writeln!(f, " ({} and {} more)", columns[..3].join(", "), all - 3)?,
            }
        }
        write!(f, "kept {} of {} rows", self.kept, self.rows)
    }
}

/// Fails if no row is left, or if faulty values cost over the share `most` of the rows.
///
/// Masks and repeats drop rows on purpose, and a grid has no rows where its smallest layer ends.
pub fn check_loss(
    names: &[String],
    layout: Layout<'_>,
    counts: &Counts,
    most: f64,
) -> Result<(), Error> {
    let present = (0..names.len()).map(|column| counts.present(column));
    let rows = match layout {
        Layout::Grid(_) => present.min().unwrap_or(0),
        _ => counts.inside() + counts.blank,
    };
    let usable = counts.kept + counts.lost[Loss::Repeated as usize];
    if counts.kept > 0 && (rows - usable) as f64 <= most * rows as f64 {
        return Ok(());
    }
    if counts.inside() == 0 && counts.lost[Loss::Masked as usize] > 0 {
        return Err(Error::setting("mask", "leaves no rows; check that it covers the survey"));
    }
    if counts.inside() + blank_rows(counts, layout) == 0 {
        return Err(Error::NoRows);
    }
    let faults =
        |column: usize| counts.faults[column].iter().sum::<usize>() + blank_rows(counts, layout);
    let worst = (0..names.len()).map(faults).max().unwrap_or(0);
    let columns = worst_first(names, faults, worst / 4);
    let rows = counts.inside() + blank_rows(counts, layout);
    Err(Error::RowsLost { rows: rows as u64, kept: usable as u64, columns })
}

/// Rows without a value. Such cells of a grid are the sea, and no rows.
fn blank_rows(counts: &Counts, layout: Layout<'_>) -> usize {
    if matches!(layout, Layout::Grid(_)) { 0 } else { counts.blank }
}

/// The columns with over `few` faults.
fn worst_first(names: &[String], faults: impl Fn(usize) -> usize, few: usize) -> Vec<String> {
    let mut columns: Vec<_> = (0..names.len()).filter(|&column| faults(column) > few).collect();
    columns.sort_by_key(|&column| Reverse(faults(column)));
    columns.into_iter().map(|column| names[column].clone()).collect()
}
