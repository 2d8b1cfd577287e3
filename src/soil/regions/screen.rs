//! A rough score for windows all over the grid.
//!
//! The grid is cut into blocks a quarter of a window wide and high. Each is counted once, and a
//! window's mix is about a sum of blocks.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;

use super::lattice::{Lattice, Window};
use super::signature::{BLANK, Signature};
use crate::soil::taxonomy::{Run, Runs};

/// Blocks along a side of a window.
const BLOCKS: usize = 4;
/// A window that is off by half a block each way still has about this share of the rows.
const LENIENCE: f32 = 0.7;
/// Lines of windows in one parallel task.
const TASK: usize = 48;

/// The windows whose corners lie in one block. A greater seed is more promising.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seed {
    /// The bits of the Bhattacharyya coefficient, which orders mixes much as the divergence does
    /// and takes no logarithm.
    likeness: u32,
    top: u32,
    left: u32,
    /// Whether one of the windows could have just as many rows of each class as the area.
    pub may_be_copy: bool,
}

/// How windows lie on blocks, across or down.
struct Side {
    /// The cells in a block.
    block: usize,
    /// The cells at which a window can begin, and the blocks that they lie in.
    places: usize,
    starts: usize,
    /// The blocks that come closest to a window.
    nearest: usize,
    /// The blocks that any window of a seed reaches, and those that all of them cover.
    outer: Range<usize>,
    inner: Range<usize>,
}

impl Side {
    /// For a window of `cells` that can begin at so many `places`.
    fn new(cells: usize, places: usize) -> Self {
        let block = (cells / BLOCKS).max(1);
        Self {
            block,
            places,
            starts: places.div_ceil(block),
            nearest: (cells + block / 2) / block,
            outer: 0..(cells + block - 1).div_ceil(block),
            inner: usize::from(block > 1)..cells / block,
        }
    }
}

/// A line of blocks.
struct Band {
    /// For each block, the rows in each slot, with their sum in the [`BLANK`] one.
    rows: Vec<f32>,
    weight: f32,
}

pub(super) struct Screen<'a> {
    lattice: &'a Lattice<'a>,
    runs: &'a Runs,
    signature: &'a Signature,
    across: Side,
    down: Side,
    /// The rows that a sum of blocks must have.
    min_rows: f32,
}

impl<'a> Screen<'a> {
    pub fn new(
        lattice: &'a Lattice<'a>,
        runs: &'a Runs,
        signature: &'a Signature,
        query: Window,
        min_rows: usize,
    ) -> Self {
        let (width, height) = (lattice.grid.width, lattice.grid.height);
        let goes_round = lattice.wraps && query.width < width;
        let across =
            Side::new(query.width, if goes_round { width } else { width - query.width + 1 });
        let down = Side::new(query.height, height - query.height + 1);
        let share = |side: &Side, cells: usize| {
            ((side.block * side.nearest) as f32 / cells as f32).min(1.0)
        };
        let min_rows =
            LENIENCE * min_rows as f32 * share(&across, query.width) * share(&down, query.height);
        Self { lattice, runs, signature, across, down, min_rows }
    }

    /// The width and height of a block in cells.
    pub fn block(&self) -> [usize; 2] {
        [self.across.block, self.down.block]
    }

    /// The four outermost windows of a seed, its north-western one first.
    pub fn corners(&self, seed: Seed, query: Window) -> [Window; 4] {
        let ends = |side: &Side, first: usize| [first, (first + side.block).min(side.places) - 1];
        let (lefts, tops) =
            (ends(&self.across, seed.left as usize), ends(&self.down, seed.top as usize));
        std::array::from_fn(|i| Window { left: lefts[i % 2], top: tops[i / 2], ..query })
    }

    /// Every seed that has enough rows, or may be a copy.
    pub fn seeds(&self) -> Vec<Seed> {
        let Side { starts, ref outer, .. } = self.down;
        let roots: Vec<f32> = self.signature.shares().iter().map(|p| p.sqrt() as f32).collect();
        let task = |first: usize| {
            let (mut seeds, mut bands) = (Vec::new(), VecDeque::new());
            for top in first..(first + TASK).min(starts) {
                bands.extend((top + bands.len()..top + outer.end).map(|band| self.count(band)));
                self.score(top, bands.make_contiguous(), &roots, &mut seeds);
                bands.pop_front();
            }
            seeds
        };
        (0..starts).into_par_iter().step_by(TASK).flat_map_iter(task).collect()
    }

    fn count(&self, band: usize) -> Band {
        let (grid, slots) = (&self.lattice.grid, self.signature.shares().len());
        let [top, bottom] = [band, band + 1].map(|edge| (edge * self.down.block).min(grid.height));
        let (blocks, side) = (self.across.starts + self.across.outer.end, self.across.block as u32);
        let mut counts = vec![0_u32; blocks * slots];
        // On a globe, the last blocks see the first columns again.
        let turns = (0..=u32::from(self.lattice.wraps)).map(|turn| turn * grid.width as u32);
        for (line, turn) in
            (top..bottom).flat_map(|line| turns.clone().map(move |turn| (line, turn)))
        {
            let (mut block, mut edge) = (0, side);
            'line: for &Run { start, end, class } in self.runs.of_line(line) {
                let (mut start, end, slot) = (start + turn, end + turn, self.signature.slot(class));
                while end > edge {
                    counts[block * slots + slot] += edge.saturating_sub(start);
                    start = start.max(edge);
                    block = (start / side) as usize;
                    edge = (block as u32 + 1) * side;
                    if block >= blocks {
                        break 'line;
                    }
                }
                counts[block * slots + slot] += end - start;
            }
        }
        for mix in counts.chunks_exact_mut(slots) {
            mix[BLANK] = mix[BLANK + 1..].iter().sum();
        }
        let weight = self.lattice.weights[top.midpoint(bottom).min(grid.height - 1)] as f32;
        Band { rows: counts.into_iter().map(|count| count as f32).collect(), weight }
    }

    /// Scores the seeds of band `top`, which is the first of `bands`.
    fn score(&self, top: usize, bands: &[Band], roots: &[f32], seeds: &mut Vec<Seed>) {
        let (slots, nearest) = (roots.len(), &bands[..self.down.nearest]);
        // Weights are relative to the middle band, so that the blank slot still about counts rows.
        let scale = 1.0 / nearest[nearest.len() / 2].weight;
        let columns =
            sum(bands[0].rows.len(), nearest.iter().map(|band| (&*band.rows, band.weight * scale)));
        let shifted = (0..self.across.nearest).map(|block| (&columns[block * slots..], 1.0));
        for (left, mix) in sum(self.across.starts * slots, shifted).chunks_exact(slots).enumerate()
        {
            let may_be_copy = mix[BLANK] > 0.0 && self.may_be_copy(bands, left);
            if may_be_copy || mix[BLANK] >= self.min_rows {
                let overlap: f32 = mix.iter().zip(roots).map(|(q, root)| q.sqrt() * root).sum();
                let likeness = (overlap / mix[BLANK].sqrt()).to_bits();
                let (top, left) =
                    ((top * self.down.block) as u32, (left * self.across.block) as u32);
                seeds.push(Seed { likeness, top, left, may_be_copy });
            }
        }
    }

    /// Whether the area's rows of each class are between those of the inner and the outer blocks.
    fn may_be_copy(&self, bands: &[Band], left: usize) -> bool {
        let wanted = self.signature.rows();
        let rows = |slot: usize, across: &Range<usize>, down: &Range<usize>| {
            let of_band = |band: &Band| -> f32 {
                across.clone().map(|block| band.rows[(left + block) * wanted.len() + slot]).sum()
            };
            bands[down.clone()].iter().map(of_band).sum::<f32>()
        };
        (BLANK + 1..wanted.len()).all(|slot| {
            rows(slot, &self.across.inner, &self.down.inner) <= wanted[slot] as f32
                && (wanted[slot] == 0
                    || wanted[slot] as f32 <= rows(slot, &self.across.outer, &self.down.outer))
        })
    }
}

/// The first `len` weighted sums of `parts`, item by item.
fn sum<'a>(len: usize, parts: impl Iterator<Item = (&'a [f32], f32)>) -> Vec<f32> {
    let mut sums = vec![0.0; len];
    for (part, weight) in parts {
        sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term * weight);
    }
    sums
}
