//! Estimating the distances of 64 codes at once, by table lookups in registers.

use super::packing::{code_bytes, has_nibbles};
use crate::quantize::Codebook;
use crate::simd::{BYTES, Bytes, FLOATS, Floats, Lanes, Line, Runs};

/// The estimate that stands for the ceiling. The steps above it leave room for rounding.
const STEPS: f32 = 244.0;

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
    /// The lines of a subspace, or 0 if two subspaces share a code byte.
    width: usize,
    code_bytes: usize,
    grain: Grain,
    /// The list's coding error along any one direction, and what it takes off a squared distance.
    error_along: f32,
    bias: f32,
    step: f32,
    steps_per_unit: f32,
    /// Steps by which rounding may have raised an estimate.
    slack: f32,
    /// The squared distance that a row with an estimate of 0 will hardly exceed.
    cautious_base: f32,
}

/// How entries are rounded and summed.
#[derive(Default)]
struct Grain {
    /// Long codes have entries finer than a step by this many bits, or rounding would swamp them.
    fine: u32,
    /// Such entries are summed in this many *strands*, each scaled down to steps before it can fill a
    /// byte. Strands take turns at a code's bytes, so that each gets its share of the large components.
    strands: usize,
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
        self.grain = Grain::new(codebook.subspaces(), never_over);
    }

    /// Starts on a list, given the query's residual from its centroid.
    #[inline(always)]
    pub fn fill<L: Lanes>(&mut self, lanes: L, codebook: &Codebook, residual: &[f32], scale: f32) {
        self.base = codebook.fill_table(lanes, residual, scale, &mut self.floats);
    }

    /// Notes that the list's rows lie `error` from what their codes stand for. Unless codes are as long
    /// as their rows, that makes rows seem nearer than they are.
    #[inline]
    pub fn allow_for(&mut self, error: f32, columns: usize, keeps_lengths: bool) {
        self.error_along = error / (columns as f32).sqrt();
        self.bias = if keeps_lengths { 0.0 } else { error * error };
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

        // A search already allows for the scatter from coding, to which rounding adds only in quadrature.
        let scatter = 2.0 * self.error_along * ceiling.sqrt();
        let allowed = (2.0 * scatter * self.steps_per_unit).min(STEPS);
        self.slack = 0.5 - loss + (allowed * allowed + noise * noise).sqrt() - allowed;
        self.cautious_base = self.base + loss * self.step + self.bias + scatter;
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
        let runs = Runs::<N>::new(codes, bytes, taken - (N - 1) * BYTES);
        let Grain { fine, strands, .. } = self.grain;
        let mut totals = [lanes.splat_byte(0); N];
        for strand in 0..strands {
            let sums = self.sum_strand(lanes, &runs, strand);
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = total.saturating_add(if fine == 0 { sum } else { sum.shift_right(fine) });
            }
        }
        let filled = estimates.split_off_mut(..N).expect("there is room for every block");
        for (estimates, total) in filled.iter_mut().zip(totals) {
            *estimates = total.to_array();
        }
        (*codes, *rows) = (&codes[taken * bytes..], *rows - taken);
    }

    #[inline(always)]
    fn sum_strand<L: Lanes, const N: usize>(
        &self,
        lanes: L,
        runs: &Runs<N>,
        strand: usize,
    ) -> [L::Bytes; N] {
        let (mut byte, mut sums) = (strand, [lanes.splat_byte(0); N]);
        if self.width == 0 {
            let pairs = &self.bytes.as_chunks().0[..self.code_bytes];
            while let Some([first, second]) = pairs.get(byte) {
                for (sum, codes) in sums.iter_mut().zip(runs.load(lanes, byte)) {
                    let [low, high] = codes.nibbles();
                    *sum =
                        sum.saturating_add(low.look_up(first).saturating_add(high.look_up(second)));
                }
                byte += self.grain.strands;
            }
            return sums;
        }
        // A table of up to 256 entries is up to 16 small ones, chosen by the high nibble.
        while byte < self.code_bytes {
            let codes = runs.load(lanes, byte);
            for (table, number) in self.bytes[byte * self.width..][..self.width].iter().zip(0..) {
                for (sum, codes) in sums.iter_mut().zip(codes) {
                    let [low, high] = codes.nibbles();
                    let entries = low.look_up(table).where_equal(high, lanes.splat_byte(number));
                    *sum = sum.saturating_add(entries);
                }
            }
            byte += self.grain.strands;
        }
        sums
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
                    tables.grain.fine > 0
                        || f32::from(estimate) >= steps.min(255.0) - columns as f32
                );
            }
            for backend in Backend::supported() {
                assert_eq!(backend.run(scan).1[..rows], estimates[..rows]);
            }
        }
        check(property as fn(_, _, _));
    }
}
