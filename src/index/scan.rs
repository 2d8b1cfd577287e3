//! Estimating the distances of 64 codes at once, by table lookups in registers.

use super::tables::{Grain, Tables};
use crate::simd::{BYTES, Bytes, Lanes, Runs};

impl Tables {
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
                    *sum = sum.saturating_add(codes.look_up_both(first, second));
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
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::index::packing::{code_bytes, pack_nibbles};
    use crate::index::tables::STEPS;
    use crate::progress::Monitor;
    use crate::quantize::Codebook;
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
