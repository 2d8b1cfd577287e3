//! Reading blocks of codes without a bounds check for each load.

use super::{BYTES, Lanes};

/// `N` consecutive blocks, each of which holds one *run* of bytes for each byte of a code. A run has a
/// byte for each of 64 rows, or fewer in the last block.
pub struct Runs<'a, const N: usize> {
    codes: &'a [u8],
    /// The runs in a block.
    count: usize,
    last_rows: usize,
}

impl<'a, const N: usize> Runs<'a, N> {
    /// `codes` must go on for 64 bytes past the blocks, since short runs are loaded at full width.
    #[inline(always)]
    pub fn new(codes: &'a [u8], count: usize, last_rows: usize) -> Self {
        assert!(count <= u16::MAX.into() && last_rows <= BYTES);
        assert!(codes.len() >= ((N - 1) * BYTES + last_rows) * count + BYTES);
        Self { codes, count, last_rows }
    }

    /// Each block's run for one `byte` of the codes.
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, byte: usize) -> [L::Bytes; N] {
        assert!(byte < self.count);
        let mut runs = [lanes.splat_byte(0); N];
        for (block, run) in runs.iter_mut().enumerate() {
            let rows = if block + 1 < N { BYTES } else { self.last_rows };
            let start = block * BYTES * self.count + byte * rows;
            // SAFETY: the run starts within the blocks, and `new` checked that 64 bytes follow those.
            *run = lanes.load_bytes(unsafe { &*self.codes.as_ptr().add(start).cast() });
        }
        runs
    }
}
