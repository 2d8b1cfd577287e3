//! Estimating the distances of 64 codes at once, by table lookups in registers.

use super::packing::{code_bytes, has_nibbles};
use crate::quantize::Codebook;
use crate::simd::{BYTES, Bytes, FLOATS, Floats, Lanes, Line, Runs};

/// The estimate that stands for the ceiling. The steps above it leave room for rounding.
const STEPS: f32 = 244.0;

/// Code bytes whose entries are summed before the sum is scaled down.
const RUN: usize = 16;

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
    bytes: Vec<[u8; FLOATS]>,
    steps_per_unit: f32,
    /// The lines of a subspace, or 0 if two subspaces share a code byte.
    width: usize,
    code_bytes: usize,
    /// Long codes have entries finer than a step by this many bits, or rounding would swamp them.
    fine: u32,
    /// What is added to an entry before it is rounded down.
    rounding: f32,
    /// Steps by which rounding may have raised an estimate.
    slack: f32,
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
        self.fine = match self.code_bytes.div_ceil(RUN) {
            ..=2 => 0,
            3..=8 => 1,
            9..=32 => 2,
            _ => 3,
        };
        // Each entry is off by 0.29 of its step, so this is two standard deviations of the sum.
        let noise = 0.6 * (codebook.subspaces() as f32).sqrt() / (1 << self.fine) as f32;
        (self.rounding, self.slack) = if never_over { (0.0, 0.5) } else { (0.5, 0.5 + noise) };
    }

    /// Starts on a list, given the query's residual from its centroid.
    #[inline(always)]
    pub fn fill<L: Lanes>(&mut self, lanes: L, codebook: &Codebook, residual: &[f32], scale: f32) {
        self.base = codebook.fill_table(lanes, residual, scale, &mut self.floats);
    }

    /// Rounds the tables to bytes, for squared distances up to `ceiling`.
    #[inline(always)]
    pub fn round<L: Lanes>(&mut self, lanes: L, ceiling: f32) {
        self.steps_per_unit = STEPS / (ceiling - self.base).max(1e-6 * ceiling).max(1e-30);
        let factor = lanes.splat(self.steps_per_unit * (1 << self.fine) as f32);
        let (rounding, most) = (lanes.splat(self.rounding), lanes.splat(255.0));
        for (bytes, floats) in self.bytes.iter_mut().zip(&self.floats) {
            *bytes = lanes.load(&floats.0).mul_add(factor, rounding).min(most).to_bytes();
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
        (self.base + (f32::from(estimate) - self.slack).max(0.0) / self.steps_per_unit).sqrt()
            * 0.9999
    }

    /// Estimates `rows` rows, whose blocks are `codes` and are followed by 64 more bytes. Lanes past
    /// the last row get nonsense.
    #[inline(always)]
    pub fn estimate<L: Lanes>(
        &self,
        lanes: L,
        codes: &[u8],
        rows: usize,
        estimates: &mut [[u8; BYTES]],
    ) {
        let (mut codes, mut estimates, mut rows) = (codes, estimates, rows);
        // Several blocks at once share each table, and hide each other's latency.
        while L::ROOMY && rows > 3 * BYTES {
            self.estimate_blocks::<L, 4>(lanes, &mut codes, &mut rows, &mut estimates);
        }
        while rows > BYTES {
            self.estimate_blocks::<L, 2>(lanes, &mut codes, &mut rows, &mut estimates);
        }
        if rows > 0 {
            self.estimate_blocks::<L, 1>(lanes, &mut codes, &mut rows, &mut estimates);
        }
    }

    /// Estimates `N` blocks, of which the last may be short, and moves past them.
    #[inline(always)]
    fn estimate_blocks<L: Lanes, const N: usize>(
        &self,
        lanes: L,
        codes: &mut &[u8],
        rows: &mut usize,
        estimates: &mut &mut [[u8; BYTES]],
    ) {
        let (bytes, taken) = (self.code_bytes, (*rows).min(N * BYTES));
        let mut runs = Runs::<N>::new(codes, bytes, taken - (N - 1) * BYTES);
        let mut totals = [lanes.splat_byte(0); N];
        let mut start = 0;
        while start < bytes {
            let (end, mut sums) = (bytes.min(start + RUN), [lanes.splat_byte(0); N]);
            if self.width == 0 {
                for [first, second] in &self.bytes.as_chunks().0[start..end] {
                    for (sum, codes) in sums.iter_mut().zip(runs.next(lanes)) {
                        let [low, high] = codes.nibbles();
                        *sum = sum.saturating_add(
                            low.look_up(first).saturating_add(high.look_up(second)),
                        );
                    }
                }
            } else {
                // A table of up to 256 entries is up to 16 small ones, chosen by the high nibble.
                for byte in start..end {
                    let codes = runs.next(lanes);
                    for (table, number) in
                        self.bytes[byte * self.width..][..self.width].iter().zip(0..)
                    {
                        for (sum, codes) in sums.iter_mut().zip(codes) {
                            let [low, high] = codes.nibbles();
                            *sum = sum.saturating_add(
                                low.look_up(table).where_equal(high, lanes.splat_byte(number)),
                            );
                        }
                    }
                }
            }
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = total.saturating_add(if self.fine == 0 {
                    sum
                } else {
                    sum.shift_right(self.fine)
                });
            }
            start = end;
        }
        let filled = estimates.split_off_mut(..N).expect("there is room for every block");
        for (estimates, total) in filled.iter_mut().zip(totals) {
            *estimates = total.to_array();
        }
        (*codes, *rows) = (&codes[taken * bytes..], *rows - taken);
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::index::packing::pack_nibbles;
    use crate::progress::Monitor;
    use crate::simd::{Backend, Kernel};
    use crate::testing::{check, squared_distance, whole_numbers};

    #[derive(Clone, Copy)]
    struct Scan<'a> {
        codebook: &'a Codebook,
        query: &'a [f32],
        blocks: &'a [u8],
        rows: usize,
        ceiling: f32,
    }

    impl Kernel for Scan<'_> {
        type Output = (Tables, Vec<u8>);

        #[inline(always)]
        fn run<L: Lanes>(self, lanes: L) -> Self::Output {
            let (mut tables, mut estimates) =
                (Tables::default(), vec![[0; BYTES]; self.rows.div_ceil(BYTES)]);
            tables.reset(self.codebook, true);
            tables.fill(lanes, self.codebook, self.query, 1.0);
            tables.round(lanes, self.ceiling);
            tables.estimate(lanes, self.blocks, self.rows, &mut estimates);
            (tables, estimates.into_flattened())
        }
    }

    #[test]
    fn estimates_are_close_lower_bounds_and_alike_on_every_back_end() {
        fn property(seed: u64, columns: u8, rows: u16) {
            let (columns, rows) = (usize::from(columns % 90) + 1, usize::from(rows % 500) + 1);
            let mut rng = crate::cluster::rng(seed, 0);
            let centroids = [3, 16, 16, 40][rng.random_range(0..4)];
            let points = whole_numbers(seed, 40 * columns);
            let bounds = (0..=columns).collect();
            let codebook =
                Codebook::train(&points, columns, bounds, centroids, 0, seed, &Monitor::default())
                    .unwrap();
            let codes: Vec<u8> =
                (0..rows * columns).map(|_| rng.random_range(0..centroids) as u8).collect();
            let query = whole_numbers(!seed, columns);
            let distance = |code| {
                let mut point = vec![0.0; columns];
                codebook.add_decoded(code, 1.0, &mut point);
                squared_distance(&point, &query)
            };

            let bytes = code_bytes(&codebook);
            let mut stored = vec![0; rows * bytes];
            pack_nibbles(&codebook, &codes, &mut stored);
            let runs = |block: &[u8]| {
                (0..bytes)
                    .flat_map(|j| block[j..].iter().step_by(bytes))
                    .copied()
                    .collect::<Vec<_>>()
            };
            // With no spare capacity, a sanitizer sees any load past the padding.
            let blocks: Box<[u8]> =
                stored.chunks(BYTES * bytes).flat_map(runs).chain([0; BYTES]).collect();

            let ceiling = distance(&codes[..columns]) + 1.0;
            let scan = Scan { codebook: &codebook, query: &query, blocks: &blocks, rows, ceiling };
            let (tables, estimates) = Backend::Portable.run(scan);
            for (code, &estimate) in codes.chunks(columns).zip(&estimates) {
                let steps = distance(code) * STEPS / ceiling;
                assert!(estimate <= tables.limit(distance(code)));
                assert!(
                    tables.fine > 0 || f32::from(estimate) >= steps.min(255.0) - columns as f32
                );
            }
            for backend in Backend::supported() {
                assert_eq!(backend.run(scan).1[..rows], estimates[..rows]);
            }
        }
        check(property as fn(_, _, _));
    }
}
