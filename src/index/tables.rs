//! The tables that a list's codes are looked up in, and what their sums mean.

use super::packing::{code_bytes, has_nibbles};
use crate::quantize::Codebook;
use crate::simd::{FLOATS, Floats, Lanes, Line};

/// The estimate that stands for the ceiling. The steps above it leave room for rounding.
pub const STEPS: f32 = 244.0;

/// The tables of one query for one list.
///
/// An estimate is a byte, in steps chosen so that the farthest distance still of interest, the
/// *ceiling*, nearly fills it. Sums saturate, so every step goes where the answer is decided.
#[derive(Default)]
pub struct Tables {
    /// Squared distances, subspace by subspace.
    floats: Vec<Line>,
    /// What every code's squared distance includes.
    pub base: f32,
    /// The same in steps, with a table of zeros if an odd subspace needs a partner.
    pub bytes: Vec<[u8; FLOATS]>,
    /// The lines of a subspace, or 0 if two subspaces share a code byte.
    pub width: usize,
    pub code_bytes: usize,
    pub grain: Grain,
    /// If a search steers by guesses: the list's coding error along any one direction, and what that
    /// error takes off a squared distance.
    coding: Option<(f32, f32)>,
    step: f32,
    steps_per_unit: f32,
    /// Steps by which rounding may have raised an estimate.
    slack: f32,
    /// The squared distance that a row with an estimate of 0 will hardly exceed.
    cautious_base: f32,
}

/// How entries are rounded and summed.
#[derive(Default)]
pub struct Grain {
    /// Long codes have entries finer than a step by this many bits, or rounding would swamp them.
    pub fine: u32,
    /// Such entries are summed in this many *strands*, each scaled down to steps before it can fill a
    /// byte. Strands take turns at a code's bytes, so that each gets its share of the large components.
    pub strands: usize,
    /// What is added to an entry before it is rounded down.
    rounding: f32,
    /// The steps that scaling down loses on average, and twice the deviation of all rounding.
    loss: f32,
    noise: f32,
}

impl Grain {
    fn new(subspaces: usize, never_over: bool) -> Self {
        let fine = subspaces.div_ceil(64).next_power_of_two().ilog2().min(3);
        let (strands, parts) = (if fine == 0 { 1 } else { (2 << fine) + 1 }, (1 << fine) as f32);
        if never_over {
            return Self { fine, strands, ..Self::default() };
        }
        let loss = strands as f32 * (parts - 1.0) / (2.0 * parts);
        // Rounding to a whole number has a deviation of 0.29.
        let noise = 0.6 * (subspaces as f32 / (parts * parts) + 2.0 * loss).sqrt();
        Self { fine, strands, rounding: 0.5, loss, noise }
    }
}

impl Tables {
    /// With `never_over` an estimate is a true lower bound. Otherwise it is unbiased, and tighter.
    pub fn reset(&mut self, codebook: &Codebook, never_over: bool) {
        let lines = codebook.subspaces() * codebook.table_width();
        self.floats.resize(lines, Line::default());
        self.bytes.truncate(lines);
        self.bytes.resize(lines + 1, [0; FLOATS]);
        self.width = if has_nibbles(codebook) { 0 } else { codebook.table_width() };
        self.code_bytes = code_bytes(codebook);
        (self.grain, self.coding) = (Grain::new(codebook.subspaces(), never_over), None);
    }

    /// Starts on a list, given the query's residual from its centroid.
    #[inline(always)]
    pub fn fill<L: Lanes>(&mut self, lanes: L, codebook: &Codebook, residual: &[f32], scale: f32) {
        self.base = codebook.fill_table(lanes, residual, scale, &mut self.floats);
    }

    /// Prepares to [`guess`](Self::guess), if the list's rows lie `error` from what their codes stand
    /// for. Unless codes are as long as their rows, that makes rows seem nearer than they are.
    #[inline]
    pub fn allow_for(&mut self, error: f32, columns: usize, keeps_lengths: bool) {
        let bias = if keeps_lengths { 0.0 } else { error * error };
        self.coding = Some((error / (columns as f32).sqrt(), bias));
    }

    /// Rounds the tables to bytes, for squared distances up to `ceiling`.
    #[inline(always)]
    pub fn round<L: Lanes>(&mut self, lanes: L, ceiling: f32) {
        let Grain { fine, rounding, loss, noise, .. } = self.grain;
        let span = (ceiling - self.base).max(1e-6 * ceiling).max(1e-30);
        (self.step, self.steps_per_unit) = (span * STEPS.recip(), STEPS / span);
        let factor = lanes.splat(self.steps_per_unit * (1 << fine) as f32);
        let (rounding, most) = (lanes.splat(rounding), lanes.splat(255.0));
        for (bytes, floats) in self.bytes.iter_mut().zip(&self.floats) {
            *bytes = lanes.load(&floats.0).mul_add(factor, rounding).min(most).to_bytes();
        }

        self.slack = 0.5 - loss + noise;
        if let Some((error_along, bias)) = self.coding {
            // A search already allows for the scatter from coding, to which rounding adds in quadrature.
            let scatter = 2.0 * error_along * ceiling.sqrt();
            let allowed = (2.0 * scatter * self.steps_per_unit).min(STEPS);
            self.slack = 0.5 - loss + (allowed * allowed + noise * noise).sqrt() - allowed;
            self.cautious_base = self.base + loss * self.step + bias + scatter;
        }
    }

    /// The highest estimate that a code within the squared distance `ceiling` may get.
    #[inline]
    pub fn limit(&self, ceiling: f32) -> u8 {
        ((ceiling - self.base) * self.steps_per_unit + self.slack) as u8
    }

    /// The least distance, not squared, that a code with this estimate may have.
    #[inline]
    pub fn least(&self, estimate: u8) -> f32 {
        (self.base + (f32::from(estimate) - self.slack).max(0.0) * self.step).sqrt() * 0.9999
    }

    /// A squared distance that a row with this estimate will hardly exceed.
    #[inline]
    pub fn guess(&self, estimate: u8) -> f32 {
        self.cautious_base + f32::from(estimate) * self.step
    }

    /// The squared distance to one code, unrounded. Its bytes are `stride` apart in `block`.
    #[inline]
    pub fn distance(&self, block: &[u8], stride: usize) -> f32 {
        let mut code = block.iter().step_by(stride).map(|&byte| usize::from(byte));
        if self.width > 0 {
            let tables =
                bytemuck::cast_slice::<_, f32>(&self.floats).chunks_exact(self.width * FLOATS);
            return tables
                .zip(code)
                .map(|(table, byte)| table[byte.min(table.len() - 1)])
                .sum::<f32>()
                + self.base;
        }
        let (pairs, odd) = self.floats.as_chunks();
        let mut sums = [self.base, 0.0];
        for ([low, high], byte) in pairs.iter().zip(&mut code) {
            sums = [sums[0] + low.0[byte & 15], sums[1] + high.0[byte >> 4]];
        }
        sums[0] + sums[1] + odd.iter().zip(code).map(|(last, byte)| last.0[byte & 15]).sum::<f32>()
    }
}
