//! Classes as runs along the lines of a grid, which leaves out the sea and most repetition.

use rayon::prelude::*;

use super::NO_CLASS;

/// The columns from `start` up to `end`, each of which has a row of `class`.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub start: u32,
    pub end: u32,
    pub class: u32,
}

/// The runs of each line, from west to east.
#[derive(Debug)]
pub struct Runs(Vec<Box<[Run]>>);

impl Runs {
    /// `rows` gives the column and class of each row of a line, from west to east.
    pub fn new<I>(lines: usize, rows: impl Fn(usize) -> I + Sync) -> Self
    where
        I: Iterator<Item = (u32, u32)>,
    {
        let line = |line: usize| {
            let mut runs: Vec<Run> = Vec::new();
            rows(line).for_each(|(column, class)| match runs.last_mut() {
                Some(run) if (run.end, run.class) == (column, class) => run.end += 1,
                _ if class == NO_CLASS => {}
                _ => runs.push(Run { start: column, end: column + 1, class }),
            });
            runs.into_boxed_slice()
        };
        Self((0..lines).into_par_iter().map(line).collect())
    }

    pub fn of_line(&self, line: usize) -> &[Run] {
        &self.0[line]
    }
}
