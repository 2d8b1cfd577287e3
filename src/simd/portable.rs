//! The back end for every CPU, on `wide`: NEON on Arm, SSE2 on baseline x86-64.

use bytemuck::cast;
use wide::{f32x4, f32x16, i32x16, u8x16, u8x64, u16x32, u32x16};

use super::lanes::{arithmetic, inlined};
use super::{BYTES, Bytes, FLOATS, Floats, Lanes};

/// Swaps the rows and columns of a square. Every CPU's baseline is as good as its best at this.
#[inline(always)]
pub fn transpose(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    cast(f32x4::transpose(cast(square)))
}

#[derive(Clone, Copy)]
pub struct Portable;

#[derive(Clone, Copy)]
pub struct F32s(f32x16);
#[derive(Clone, Copy)]
pub struct U8s(u8x64);

impl Lanes for Portable {
    type Floats = F32s;
    type Bytes = U8s;
    const ROOMY: bool = false;

    inlined! {
        fn splat(self, value: f32) -> F32s = F32s(f32x16::splat(value));
        fn load(self, values: &[f32; FLOATS]) -> F32s = F32s(cast(*values));
        fn load_partial(self, values: &[f32]) -> F32s =
            self.load(&std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0)));
        fn load_halves(self, words: &[u32; FLOATS]) -> [F32s; 2] = {
            let words: u32x16 = cast(*words);
            [F32s(cast(words << 16_u32)), F32s(cast(words & u32x16::splat(!0xffff)))]
        };
        fn splat_byte(self, value: u8) -> U8s = U8s(u8x64::splat(value));
        fn load_bytes(self, values: &[u8; BYTES]) -> U8s = U8s(cast(*values));
    }
}

arithmetic!(inlined, F32s, |a, b| a + b, a - b, a * b);

impl Floats for F32s {
    type Mask = f32x16;

    inlined! {
        fn mul_add(self, factor: Self, term: Self) -> Self = Self(self.0.mul_add(factor.0, term.0));
        fn min(self, other: Self) -> Self = Self(self.0.fast_min(other.0));
        fn max(self, other: Self) -> Self = Self(self.0.fast_max(other.0));
        fn less(self, other: Self) -> f32x16 = self.0.simd_lt(other.0);
        fn select(mask: f32x16, yes: Self, no: Self) -> Self = Self(mask.select(yes.0, no.0));
        fn bits(mask: f32x16) -> u16 = mask.to_bitmask() as u16;
        fn sum(self) -> f32 = self.0.reduce_add();
        fn least(self) -> f32 = self.0.fast_reduce_min();
        fn to_array(self) -> [f32; FLOATS] = cast(self.0);
        fn to_bytes(self) -> [u8; FLOATS] = i32x16::to_array(self.0.fast_trunc_int()).map(|x| x as u8);
    }
}

impl Bytes for U8s {
    inlined! {
        fn nibbles(self) -> [Self; 2] = [Self(self.0 & u8x64::splat(15)), self.shift_right(4)];
        fn look_up(self, table: &[u8; 16]) -> Self = {
            let (table, [a, b, c, d]): (u8x16, [u8x16; 4]) = (cast(*table), cast(self.0));
            Self(cast([table.shuffle(a), table.shuffle(b), table.shuffle(c), table.shuffle(d)]))
        };
        fn saturating_add(self, other: Self) -> Self = Self(self.0.saturating_add(other.0));
        fn shift_right(self, bits: u32) -> Self = {
            let shifted: u8x64 = cast(cast::<_, u16x32>(self.0) >> bits);
            Self(shifted & u8x64::splat(u8::MAX >> bits))
        };
        fn where_equal(self, a: Self, b: Self) -> Self = Self(self.0 & a.0.simd_eq(b.0));
        fn at_most(self, limit: Self) -> u64 = self.0.min(limit.0).simd_eq(self.0).to_bitmask();
        fn to_array(self) -> [u8; BYTES] = cast(self.0);
    }
}
