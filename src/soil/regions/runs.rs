//! Classes as runs along the lines of a grid, which leaves out the sea and most repetition.

use rayon::prelude::*;

use super::lattice::Lattice;
use crate::soil::NO_CLASS;

/// The columns from `start` up to `end`, each of which has a row of `class`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub start: u32,
    pub end: u32,
    pub class: u32,
}

/// The runs of each line, from west to east.
#[derive(Debug)]
pub(crate) struct Runs(Vec<Box<[Run]>>);

impl Runs {
    pub(super) fn new(lattice: &Lattice<'_>) -> Self {
        let line = |line: usize| {
            let mut runs: Vec<Run> = Vec::new();
            lattice.for_each_row(line, |column, class| match runs.last_mut() {
                Some(run) if (run.end, run.class) == (column, class) => run.end += 1,
                _ if class == NO_CLASS => {}
                _ => runs.push(Run { start: column, end: column + 1, class }),
            });
            runs.into_boxed_slice()
        };
        Self((0..lattice.grid.height).into_par_iter().map(line).collect())
    }

    pub(super) fn of_line(&self, line: usize) -> &[Run] {
        &self.0[line]
    }
}
