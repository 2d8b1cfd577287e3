//! The AVX-512 back end: one register a vector.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::lanes::{arithmetic, inlined, intrinsics};
use super::{BYTES, Bytes, FLOATS, Floats, Kernel, Lanes};

#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    pub fn is_supported() -> bool {
        super::avx2::Avx2::is_supported()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi1,bmi2,popcnt")]
    pub fn run<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(Self(()))
    }
}

#[derive(Clone, Copy)]
pub struct F32s(__m512);
#[derive(Clone, Copy)]
pub struct U8s(__m512i);
#[derive(Clone, Copy)]
pub struct Mask(__mmask16);

impl Lanes for Avx512 {
    type Floats = F32s;
    type Bytes = U8s;
    const ROOMY: bool = true;

    intrinsics! {
        fn splat(self, value: f32) -> F32s = F32s(_mm512_set1_ps(value));
        fn load(self, values: &[f32; FLOATS]) -> F32s = F32s(_mm512_loadu_ps(values.as_ptr()));
        fn load_partial(self, values: &[f32]) -> F32s = {
            let present = (1 << (values.len() % FLOATS)) - 1;
            F32s(_mm512_maskz_loadu_ps(present, values.as_ptr()))
        };
        fn load_halves(self, words: &[u32; FLOATS]) -> [F32s; 2] = {
            let words = _mm512_loadu_si512(words.as_ptr().cast());
            let low = _mm512_slli_epi32::<16>(words);
            let high = _mm512_and_si512(words, _mm512_set1_epi32(!0xffff));
            [F32s(_mm512_castsi512_ps(low)), F32s(_mm512_castsi512_ps(high))]
        };
        fn sums(self, vectors: [F32s; FLOATS]) -> F32s = {
            // Each round halves the terms of every sum, and so packs two vectors into one.
            let mut packed = vectors.map(|vector| vector.0);
            let mut terms = FLOATS;
            while terms > 1 {
                let half = terms / 2;
                let lows: [usize; FLOATS] = std::array::from_fn(|lane| lane / half * terms + lane % half);
                let (lows, highs) = (cast(lows.map(|at| at as u32)), cast(lows.map(|at| (at + half) as u32)));
                for pair in 0..half {
                    let (a, b) = (packed[2 * pair], packed[2 * pair + 1]);
                    packed[pair] = _mm512_add_ps(_mm512_permutex2var_ps(a, lows, b), _mm512_permutex2var_ps(a, highs, b));
                }
                terms = half;
            }
            F32s(packed[0])
        };
        fn splat_byte(self, value: u8) -> U8s = U8s(_mm512_set1_epi8(value as i8));
        fn load_bytes(self, values: &[u8; BYTES]) -> U8s =
            U8s(_mm512_loadu_si512(values.as_ptr().cast()));
    }
}

arithmetic!(intrinsics, F32s, |a, b| _mm512_add_ps(a, b), _mm512_sub_ps(a, b), _mm512_mul_ps(a, b));

impl Floats for F32s {
    type Mask = Mask;

    intrinsics! {
        fn mul_add(self, factor: Self, term: Self) -> Self =
            Self(_mm512_fmadd_ps(self.0, factor.0, term.0));
        fn min(self, other: Self) -> Self = Self(_mm512_min_ps(self.0, other.0));
        fn max(self, other: Self) -> Self = Self(_mm512_max_ps(self.0, other.0));
        fn less(self, other: Self) -> Mask = Mask(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0));
        fn select(mask: Mask, yes: Self, no: Self) -> Self =
            Self(_mm512_mask_blend_ps(mask.0, no.0, yes.0));
        fn sum(self) -> f32 = _mm512_reduce_add_ps(self.0);
        fn least(self) -> f32 = {
            let half = _mm256_min_ps(_mm512_castps512_ps256(self.0), _mm512_extractf32x8_ps::<1>(self.0));
            super::avx2::least(half)
        };
        fn to_bytes(self) -> [u8; FLOATS] = cast(_mm512_cvtepi32_epi8(_mm512_cvttps_epi32(self.0)));
    }
    inlined! {
        fn bits(mask: Mask) -> u16 = mask.0;
        fn to_array(self) -> [f32; FLOATS] = cast(self.0);
    }
}

impl Bytes for U8s {
    intrinsics! {
        fn nibbles(self) -> [Self; 2] =
            [Self(_mm512_and_si512(self.0, _mm512_set1_epi8(15))), self.shift_right(4)];
        fn look_up(self, table: &[u8; 16]) -> Self = {
            let table = _mm512_broadcast_i32x4(_mm_loadu_si128(table.as_ptr().cast()));
            Self(_mm512_shuffle_epi8(table, self.0))
        };
        fn look_up_both(self, low: &[u8; 16], high: &[u8; 16]) -> Self = {
            // A permutation reads six bits. With the table repeated only four matter, so none is masked.
            let [low, high] = [_mm512_broadcast_i32x4(cast(*low)), _mm512_broadcast_i32x4(cast(*high))];
            let highs = _mm512_permutexvar_epi8(_mm512_srli_epi16::<4>(self.0), high);
            Self(_mm512_adds_epu8(_mm512_permutexvar_epi8(self.0, low), highs))
        };
        fn saturating_add(self, other: Self) -> Self = Self(_mm512_adds_epu8(self.0, other.0));
        fn shift_right(self, bits: u32) -> Self = {
            let shifted = _mm512_srl_epi16(self.0, _mm_cvtsi32_si128(bits as i32));
            Self(_mm512_and_si512(shifted, _mm512_set1_epi8((u8::MAX >> bits) as i8)))
        };
        fn where_equal(self, a: Self, b: Self) -> Self =
            Self(_mm512_maskz_mov_epi8(_mm512_cmpeq_epi8_mask(a.0, b.0), self.0));
        fn at_most(self, limit: Self) -> u64 = _mm512_cmple_epu8_mask(self.0, limit.0);
    }
    inlined! {
        fn to_array(self) -> [u8; BYTES] = cast(self.0);
    }
}
