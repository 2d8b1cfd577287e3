//! A rough score for windows all over the grid.
//!
//! The grid is cut into blocks a quarter of a window wide and high. Each is counted once, and a
//! window's mix is a sum of blocks.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::lattice::{Lattice, Window};
use super::signature::{BLANK, Signature};
use crate::soil::taxonomy::NO_CLASS;

/// Blocks along a side of a window.
const BLOCKS: usize = 4;
/// A window that is off by half a block each way still has about this share of the rows.
const LENIENCE: f32 = 0.7;
/// Lines of windows in one parallel task.
const TASK: usize = 32;

/// A window that has been screened. A greater one is more promising.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seed {
    /// The bits of the Bhattacharyya coefficient, which orders mixes much as the divergence does
    /// and takes no logarithm.
    likeness: u32,
    pub top: u32,
    pub left: u32,
}

pub(super) struct Screen<'a> {
    lattice: &'a Lattice<'a>,
    signature: &'a Signature,
    /// The width and height of a block in cells.
    pub block: [usize; 2],
    /// The width and height of a window in blocks.
    window: [usize; 2],
    /// The rows that a sum of blocks must have.
    min_rows: f32,
}

impl<'a> Screen<'a> {
    pub fn new(
        lattice: &'a Lattice<'a>,
        signature: &'a Signature,
        size: Window,
        rows: usize,
    ) -> Self {
        let sides = [size.width, size.height];
        let block = sides.map(|side| (side / BLOCKS).max(1));
        let window = [0, 1].map(|axis| (sides[axis] + block[axis] / 2) / block[axis]);
        let cells = |axis: usize| (block[axis] * window[axis]).min(sides[axis]) as f32;
        let min_rows =
            LENIENCE * rows as f32 * (cells(0) * cells(1)) / (sides[0] * sides[1]) as f32;
        Self { lattice, signature, block, window, min_rows }
    }

    /// Every window that begins at a block and has enough rows.
    pub fn seeds(&self) -> Vec<Seed> {
        let bands = self.lattice.grid.height.div_ceil(self.block[1]);
        let tops = bands + 1 - self.window[1];
        let roots: Vec<f32> = self.signature.shares().iter().map(|p| p.sqrt() as f32).collect();
        let task = |first: usize| {
            let (mut seeds, mut recent) = (Vec::new(), VecDeque::new());
            for band in first..(first + TASK).min(tops) + self.window[1] - 1 {
                recent.push_back(self.count(band));
                if recent.len() == self.window[1] {
                    self.score(band + 1 - recent.len(), &recent, &roots, &mut seeds);
                    recent.pop_front();
                }
            }
            seeds
        };
        (0..tops).into_par_iter().step_by(TASK).flat_map_iter(task).collect()
    }

    /// The blocks across the grid, and on a globe those that a window sees again past the seam.
    fn blocks_across(&self) -> usize {
        let again = if self.lattice.wraps { self.window[0] - 1 } else { 0 };
        self.lattice.grid.width.div_ceil(self.block[0]) + again
    }

    /// The mix of each block of a band, with its number of rows in the [`BLANK`] slot.
    fn count(&self, band: usize) -> Vec<f32> {
        let (grid, slots) = (&self.lattice.grid, self.signature.shares().len());
        let lines = band * self.block[1]..((band + 1) * self.block[1]).min(grid.height);
        let end = if self.lattice.wraps { 2 * grid.width } else { grid.width };
        let mut counts = vec![0_u32; self.blocks_across() * slots];
        for line in lines.clone() {
            for (index, mix) in counts.chunks_exact_mut(slots).enumerate() {
                let columns = [index, index + 1].map(|edge| (edge * self.block[0]).min(end));
                for classes in self.lattice.classes(line, columns[0]..columns[1]) {
                    // Most stretches of sea, and many of land, are all of one class.
                    let Some(&first) = classes.first() else { continue };
                    if classes.iter().fold(0, |differs, class| differs | (class ^ first)) != 0 {
                        classes.iter().for_each(|&class| mix[self.signature.slot(class)] += 1);
                    } else if first != NO_CLASS {
                        mix[self.signature.slot(first)] += classes.len() as u32;
                    }
                }
            }
        }
        let weight = self.lattice.weights[lines.start.midpoint(lines.end)] as f32;
        let mut mixes: Vec<f32> = counts.iter().map(|&count| count as f32 * weight).collect();
        for (mix, counts) in mixes.chunks_exact_mut(slots).zip(counts.chunks_exact(slots)) {
            mix[BLANK] = counts[BLANK + 1..].iter().sum::<u32>() as f32;
        }
        mixes
    }

    /// Scores the windows that begin at band `top` and span `bands`.
    fn score(&self, top: usize, bands: &VecDeque<Vec<f32>>, roots: &[f32], seeds: &mut Vec<Seed>) {
        let slots = roots.len();
        let columns = sum(bands[0].len(), bands.iter().map(Vec::as_slice));
        let shifted = (0..self.window[0]).map(|block| &columns[block * slots..]);
        let mixes = sum(columns.len() - (self.window[0] - 1) * slots, shifted);
        for (index, mix) in mixes.chunks_exact(slots).enumerate() {
            if mix[BLANK] >= self.min_rows {
                let total: f32 = mix[BLANK + 1..].iter().sum();
                let overlap: f32 = mix.iter().zip(roots).map(|(q, root)| q.sqrt() * root).sum();
                let likeness = (overlap / total.sqrt()).to_bits();
                let (top, left) = ((top * self.block[1]) as u32, (index * self.block[0]) as u32);
                seeds.push(Seed { likeness, top, left });
            }
        }
    }
}

/// The first `len` sums of `parts`, item by item.
fn sum<'a>(len: usize, parts: impl Iterator<Item = &'a [f32]>) -> Vec<f32> {
    let mut sums = vec![0.0; len];
    for part in parts {
        sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term);
    }
    sums
}
