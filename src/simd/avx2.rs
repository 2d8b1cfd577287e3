//! The AVX2 back end: two registers a vector.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::lanes::{arithmetic, inlined, intrinsics};
use super::{BYTES, Bytes, FLOATS, Floats, Kernel, Lanes};

#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn is_supported() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
    pub fn run<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(Self(()))
    }
}

#[derive(Clone, Copy)]
pub struct F32s([__m256; 2]);
#[derive(Clone, Copy)]
pub struct U8s([__m256i; 2]);

/// Applies an instruction to both halves of its arguments.
macro_rules! both {
    ($instruction:expr, $($pair:expr),+) => {
        [$instruction($($pair[0]),+), $instruction($($pair[1]),+)]
    };
}

impl Lanes for Avx2 {
    type Floats = F32s;
    type Bytes = U8s;
    const ROOMY: bool = false;

    intrinsics! {
        fn splat(self, value: f32) -> F32s = F32s([_mm256_set1_ps(value); 2]);
        fn load_partial(self, values: &[f32]) -> F32s = {
            let lane: [__m256i; 2] = cast([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
            let len = [_mm256_set1_epi32((values.len() % FLOATS) as i32); 2];
            let present = both!(_mm256_cmpgt_epi32, len, lane);
            F32s(both!(_mm256_maskload_ps, [values.as_ptr(), values.as_ptr().wrapping_add(8)], present))
        };
        fn load_halves(self, words: &[u32; FLOATS]) -> [F32s; 2] = {
            let words: [__m256i; 2] = cast(*words);
            let low = both!(_mm256_slli_epi32::<16>, words);
            let high = both!(_mm256_and_si256, words, [_mm256_set1_epi32(!0xffff); 2]);
            [F32s(cast(low)), F32s(cast(high))]
        };
        fn splat_byte(self, value: u8) -> U8s = U8s([_mm256_set1_epi8(value as i8); 2]);
    }
    inlined! {
        fn load(self, values: &[f32; FLOATS]) -> F32s = F32s(cast(*values));
        fn load_bytes(self, values: &[u8; BYTES]) -> U8s = U8s(cast(*values));
    }
}

arithmetic!(
    intrinsics,
    F32s,
    |a, b| both!(_mm256_add_ps, a, b),
    both!(_mm256_sub_ps, a, b),
    both!(_mm256_mul_ps, a, b)
);

impl Floats for F32s {
    type Mask = Self;

    intrinsics! {
        fn mul_add(self, factor: Self, term: Self) -> Self =
            Self(both!(_mm256_fmadd_ps, self.0, factor.0, term.0));
        fn min(self, other: Self) -> Self = Self(both!(_mm256_min_ps, self.0, other.0));
        fn max(self, other: Self) -> Self = Self(both!(_mm256_max_ps, self.0, other.0));
        fn less(self, other: Self) -> Self = Self(both!(_mm256_cmp_ps::<_CMP_LT_OQ>, self.0, other.0));
        fn select(mask: Self, yes: Self, no: Self) -> Self =
            Self(both!(_mm256_blendv_ps, no.0, yes.0, mask.0));
        fn bits(mask: Self) -> u16 = {
            let [low, high] = both!(_mm256_movemask_ps, mask.0);
            (low | high << 8) as u16
        };
        fn sum(self) -> f32 = {
            let eight = _mm256_add_ps(self.0[0], self.0[1]);
            let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        };
        fn least(self) -> f32 = least(_mm256_min_ps(self.0[0], self.0[1]));
        fn to_bytes(self) -> [u8; FLOATS] = {
            let [low, high] = both!(_mm256_cvttps_epi32, self.0);
            // Packing works within 128-bit halves, so it leaves groups of four out of order.
            let words = _mm256_packs_epi32(low, high);
            let bytes = _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words));
            cast(_mm_shuffle_epi32::<0b11_01_10_00>(bytes))
        };
    }
    inlined! {
        fn to_array(self) -> [f32; FLOATS] = cast(self.0);
    }
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn least(eight: __m256) -> f32 {
    let four = _mm_min_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
    let two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)))
}

impl Bytes for U8s {
    intrinsics! {
        fn nibbles(self) -> [Self; 2] =
            [Self(both!(_mm256_and_si256, self.0, [_mm256_set1_epi8(15); 2])), self.shift_right(4)];
        fn look_up(self, table: &[u8; 16]) -> Self = {
            let table = [_mm256_broadcastsi128_si256(cast(*table)); 2];
            Self(both!(_mm256_shuffle_epi8, table, self.0))
        };
        fn saturating_add(self, other: Self) -> Self = Self(both!(_mm256_adds_epu8, self.0, other.0));
        fn shift_right(self, bits: u32) -> Self = {
            let shifted = both!(_mm256_srl_epi16, self.0, [_mm_cvtsi32_si128(bits as i32); 2]);
            Self(both!(_mm256_and_si256, shifted, [_mm256_set1_epi8((u8::MAX >> bits) as i8); 2]))
        };
        fn where_equal(self, a: Self, b: Self) -> Self = {
            let equal = both!(_mm256_cmpeq_epi8, a.0, b.0);
            Self(both!(_mm256_and_si256, self.0, equal))
        };
        fn at_most(self, limit: Self) -> u64 = {
            let lower = both!(_mm256_min_epu8, self.0, limit.0);
            let equal = both!(_mm256_cmpeq_epi8, lower, self.0);
            cast(both!(_mm256_movemask_epi8, equal))
        };
    }
    inlined! {
        fn to_array(self) -> [u8; BYTES] = cast(self.0);
    }
}
