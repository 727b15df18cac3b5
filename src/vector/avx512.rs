//! The vector functions for x86-64 processors with AVX-512. A block is one vector.

use std::arch::x86_64::*;

pub use super::avx2::decimals;
use super::json::{self, Masks};
use super::{BLOCK_BYTES, Block, Bounds, Folding, JsonObject, avx2};

/// VBMI2 is not used. It rules out the first processors with AVX-512, which slow their clock for it.
pub fn is_available() -> bool {
    avx2::is_available()
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("bmi2")
}

#[target_feature(enable = "avx512bw,avx512dq,avx512vl,bmi1,bmi2,pclmulqdq,popcnt")]
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline]
#[target_feature(enable = "avx512bw")]
pub fn within_bounds(blocks: &[Block], bounds: &[Bounds], has_hex: bool) -> bool {
    let above =
        |bytes, lowest, tolerance| _mm512_subs_epu8(_mm512_sub_epi8(bytes, lowest), tolerance);
    let mut any_excess = _mm512_setzero_si512();
    for (block, Bounds { lowest, tolerance }) in blocks.iter().zip(bounds) {
        let (bytes, tolerance) = (load(block), load(tolerance));
        let mut excess = above(bytes, load(lowest), tolerance);
        if has_hex {
            let letters = above(_mm512_or_si512(bytes, splat(0x20)), splat(b'a'), splat(5));
            let digits = above(bytes, splat(b'0'), splat(9));
            let wants_hex = _mm512_cmpeq_epi8_mask(tolerance, splat(Bounds::HEX_TOLERANCE));
            excess = _mm512_mask_min_epu8(excess, wants_hex, digits, letters);
        }
        any_excess = _mm512_or_si512(any_excess, excess);
    }
    _mm512_test_epi64_mask(any_excess, any_excess) == 0
}

#[inline]
#[target_feature(enable = "avx512bw")]
pub fn first_difference(a: &Block, b: &Block) -> Option<usize> {
    let differences = _mm512_cmpneq_epi8_mask(load(a), load(b));
    (differences != 0).then(|| differences.trailing_zeros() as usize)
}

#[inline]
#[target_feature(enable = "avx512bw")]
pub fn equal_lanes(block: &Block, value: u32) -> u16 {
    _mm512_cmpeq_epi32_mask(load(block), _mm512_set1_epi32(value.cast_signed()))
}

#[inline]
#[target_feature(enable = "avx512bw")]
pub fn pair_products(block: &Block, key: &Block) -> [u64; 2] {
    let pairs = _mm512_add_epi64(load(block), load(key));
    avx2::sum_by_parity(halves(_mm512_mul_epu32(pairs, _mm512_srli_epi64::<32>(pairs))))
}

#[inline]
#[target_feature(enable = "avx512bw")]
pub fn line_checksum(blocks: &[Block], folding: Folding) -> (u128, usize) {
    let [mask, base, floor] = folding.mask_base_floor();
    let (mut sums, mut len) = (_mm512_setzero_si512(), 0);
    for block in blocks {
        let masked = _mm512_and_si512(load(block), splat(mask));
        let terms = _mm512_max_epu8(_mm512_sub_epi8(masked, splat(base)), splat(floor));
        if let Folding::None = folding {
            sums = _mm512_add_epi8(_mm512_add_epi8(sums, sums), sums);
        }
        let ends = equal(block, b'\n');
        if ends != 0 {
            sums = _mm512_mask_add_epi8(sums, !ends & (ends - 1), sums, terms);
            len += ends.trailing_zeros() as usize;
            break;
        }
        (sums, len) = (_mm512_add_epi8(sums, terms), len + BLOCK_BYTES);
    }
    (avx2::merge_sums(halves(sums)), len)
}

#[inline]
#[target_feature(enable = "avx512bw,bmi1,pclmulqdq,popcnt")]
pub fn json_object(blocks: &[Block], quotes: &mut [u64]) -> Option<JsonObject> {
    let masks = |block: &Block| Masks {
        quotes: equal(block, b'"'),
        braces: equal(block, b'{') | equal(block, b'}'),
        line_feeds: equal(block, b'\n'),
        has_rare_byte: equal(block, b'\\') | equal(block, 0) != 0,
    };
    json::object(blocks, quotes, masks, |bits| avx2::prefix_parity(bits))
}

/// A bit for each byte of `block` that is `byte`.
#[inline]
#[target_feature(enable = "avx512bw")]
fn equal(block: &Block, byte: u8) -> u64 {
    _mm512_cmpeq_epi8_mask(load(block), splat(byte))
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn halves(vector: __m512i) -> [__m256i; 2] {
    [_mm512_castsi512_si256(vector), _mm512_extracti64x4_epi64::<1>(vector)]
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn splat(byte: u8) -> __m512i {
    _mm512_set1_epi8(byte.cast_signed())
}

#[inline(always)]
fn load(block: &Block) -> __m512i {
    // SAFETY: both types have the same size, and any bytes are a valid value of either.
    unsafe { std::mem::transmute(*block) }
}
