//! The vector operations that kernels are written in.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

/// Lanes in a vector of [`Floats`], on every back end.
pub const FLOATS: usize = 16;
/// Lanes in a vector of [`Bytes`], on every back end.
pub const BYTES: usize = 64;

/// The values of one vector of [`Floats`], aligned to a cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; FLOATS]);

/// A back end. A value proves that the CPU has its instructions, and vectors come only from one.
pub trait Lanes: Copy {
    type Floats: Floats;
    type Bytes: Bytes;

    /// Whether sixteen vectors fit in registers with room to spare.
    const ROOMY: bool;

    fn splat(self, value: f32) -> Self::Floats;
    fn load(self, values: &[f32; FLOATS]) -> Self::Floats;
    /// Fewer than [`FLOATS`] values, then zeros.
    fn load_partial(self, values: &[f32]) -> Self::Floats;
    /// The two bfloat16 values in each word: those of the low halves, then those of the high.
    fn load_halves(self, words: &[u32; FLOATS]) -> [Self::Floats; 2];

    /// 0, 1, 2 and so on.
    #[inline(always)]
    fn lane_numbers(self) -> Self::Floats {
        self.load(&[0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.])
    }

    /// The [`sum`](Floats::sum) of each vector, rounded just as that is.
    #[inline(always)]
    fn sums(self, vectors: [Self::Floats; FLOATS]) -> Self::Floats {
        let mut sums = [0.0; FLOATS];
        for (sum, vector) in sums.iter_mut().zip(vectors) {
            *sum = vector.sum();
        }
        self.load(&sums)
    }

    fn splat_byte(self, value: u8) -> Self::Bytes;
    fn load_bytes(self, values: &[u8; BYTES]) -> Self::Bytes;
}

/// Sixteen `f32`s. What `min` and `max` make of NaN depends on the back end.
pub trait Floats: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    type Mask: Copy;

    /// `self * factor + term`, fused if the CPU can.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Bit `i` is lane `i` of the mask.
    fn bits(mask: Self::Mask) -> u16;
    fn sum(self) -> f32;
    fn least(self) -> f32;
    fn to_array(self) -> [f32; FLOATS];
    /// Rounds values from 0 to 255 down.
    fn to_bytes(self) -> [u8; FLOATS];
}

/// Sixty-four `u8`s.
pub trait Bytes: Copy {
    /// The low four bits of each byte, then the high four.
    fn nibbles(self) -> [Self; 2];
    /// `table[byte]` for bytes under 16.
    fn look_up(self, table: &[u8; 16]) -> Self;
    /// The saturating sum of `low`'s entry for the low four bits of each byte and `high`'s for the others.
    #[inline(always)]
    fn look_up_both(self, low: &[u8; 16], high: &[u8; 16]) -> Self {
        let [lows, highs] = self.nibbles();
        lows.look_up(low).saturating_add(highs.look_up(high))
    }
    fn saturating_add(self, other: Self) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    /// `self` where `a` equals `b`, and zero elsewhere.
    fn where_equal(self, a: Self, b: Self) -> Self;
    /// Bit `i` says whether lane `i` is at most `limit`'s.
    fn at_most(self, limit: Self) -> u64;
    fn to_array(self) -> [u8; BYTES];
}

/// Defines methods that are always inlined, each from one expression.
macro_rules! inlined {
    ($(fn $name:ident($($parameter:tt)*) -> $output:ty = $body:expr;)*) => {
        $(#[inline(always)] fn $name($($parameter)*) -> $output { $body })*
    };
}

/// As [`inlined`], for expressions that call the instructions of a back end.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($(fn $name:ident($($parameter:tt)*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($parameter)*) -> $output {
            // SAFETY: each method takes the back end's token, or a vector or mask made with it, and
            // the token exists only if the CPU has the instructions. Loads read whole arrays, or
            // are masked to the length of a slice.
            unsafe { $body }
        }
    )*};
}

/// Implements `+`, `-` and `*` for a vector, with [`inlined`] or [`intrinsics`].
macro_rules! arithmetic {
    ($with:ident, $vector:ty, |$a:ident, $b:ident| $add:expr, $sub:expr, $mul:expr) => {
        arithmetic!($with, $vector, Add, add, $a, $b, $add);
        arithmetic!($with, $vector, Sub, sub, $a, $b, $sub);
        arithmetic!($with, $vector, Mul, mul, $a, $b, $mul);
    };
    ($with:ident, $vector:ty, $trait:ident, $name:ident, $a:ident, $b:ident, $body:expr) => {
        impl std::ops::$trait for $vector {
            type Output = Self;
            $with! {
                fn $name(self, other: Self) -> Self = {
                    let ($a, $b) = (self.0, other.0);
                    Self($body)
                };
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
pub(super) use intrinsics;
pub(super) use {arithmetic, inlined};
