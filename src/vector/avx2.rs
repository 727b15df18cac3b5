//! The vector functions for x86-64 processors with AVX2.

use std::arch::x86_64::*;

use super::json::{self, Masks};
use super::{Block, Bounds, Folding, JsonBlock, JsonObject};

#[target_feature(enable = "avx2")]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn within_bounds(blocks: &[Block], bounds: &[Bounds], has_hex: bool) -> bool {
    let mut any_excess = _mm256_setzero_si256();
    for (block, Bounds { lowest, tolerance }) in blocks.iter().zip(bounds) {
        let above =
            |bytes, lowest, tolerance| _mm256_subs_epu8(_mm256_sub_epi8(bytes, lowest), tolerance);
        let (bytes, tolerance) = (load(block), load(tolerance));
        let mut excess = above(bytes, load(lowest), tolerance);
        if has_hex {
            let letters = above(_mm256_or_si256(bytes, splat(0x20)), splat(b'a'), splat(5));
            let not_hex = _mm256_min_epu8(above(bytes, splat(b'0'), splat(9)), letters);
            let wants_hex = _mm256_cmpeq_epi8(tolerance, splat(Bounds::HEX_TOLERANCE));
            excess = _mm256_or_si256(excess, _mm256_and_si256(not_hex, wants_hex));
        }
        any_excess = _mm256_or_si256(any_excess, excess);
    }
    _mm256_testz_si256(any_excess, any_excess) == 1
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn line_checksum(blocks: &[Block], folding: Folding) -> u128 {
    let [mask, base, floor] = folding.mask_base_floor();
    // A checksum of exact text must tell apart records whose digits have traded places.
    let add = |sums, terms| match folding {
        Folding::None => _mm256_add_epi8(_mm256_add_epi8(sums, sums), _mm256_add_epi8(sums, terms)),
        Folding::HexDigits => _mm256_add_epi8(sums, terms),
    };
    let mut sums = _mm256_setzero_si256();
    for block in blocks {
        let bytes = load(block);
        let masked = _mm256_and_si256(bytes, splat(mask));
        let terms = _mm256_max_epu8(_mm256_sub_epi8(masked, splat(base)), splat(floor));
        let ends = _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, splat(b'\n')));
        if ends != 0 {
            let indices = load(&std::array::from_fn(|i| i as u8));
            let in_line = _mm256_cmpgt_epi8(splat(ends.trailing_zeros() as u8), indices);
            sums = add(sums, _mm256_and_si256(terms, in_line));
            break;
        }
        sums = add(sums, terms);
    }
    let [a, b, c, d] = words(sums).map(u128::from);
    (b << 64 | a) ^ (d << 64 | c).rotate_left(4)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn decimals(text: [u64; 4], unused_bits: [u8; 4]) -> [u64; 4] {
    let [a, b, c, d] = text.map(u64::cast_signed);
    let shifts = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(i32::from_le_bytes(unused_bits)));
    let digits =
        _mm256_and_si256(_mm256_sllv_epi64(_mm256_setr_epi64x(a, b, c, d), shifts), splat(0x0f));
    let pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    let high = _mm256_mul_epu32(fours, _mm256_set1_epi64x(10_000));
    words(_mm256_add_epi64(high, _mm256_srli_epi64::<32>(fours)))
}

#[target_feature(enable = "avx2,bmi1,pclmulqdq,popcnt")]
pub fn widest_for_json<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline]
#[target_feature(enable = "avx2,bmi1,pclmulqdq,popcnt")]
pub fn json_object(blocks: &[JsonBlock], quotes: &mut [u64]) -> Option<JsonObject> {
    let masks = |block: &JsonBlock| {
        let (low, high) = (load(&block.as_chunks().0[0]), load(&block.as_chunks().0[1]));
        let equal =
            |byte| [_mm256_cmpeq_epi8(low, splat(byte)), _mm256_cmpeq_epi8(high, splat(byte))];
        let bits = |half| u64::from(_mm256_movemask_epi8(half).cast_unsigned());
        let mask = |[low, high]: [__m256i; 2]| bits(low) | bits(high) << 32;
        let (opening, closing, backslashes) = (equal(b'{'), equal(b'}'), equal(b'\\'));
        let either = |half: usize| _mm256_or_si256(opening[half], closing[half]);
        Masks {
            quotes: mask(equal(b'"')),
            braces: mask([either(0), either(1)]),
            line_feeds: mask(equal(b'\n')),
            has_backslash: bits(_mm256_or_si256(backslashes[0], backslashes[1])) != 0,
        }
    };
    // A carry-less product with all ones adds each bit into every higher one.
    let prefix_parity = |bits: u64| {
        let product =
            _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits.cast_signed()), _mm_set1_epi8(-1));
        _mm_cvtsi128_si64(product).cast_unsigned()
    };
    json::object(blocks, quotes, masks, prefix_parity)
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat(byte: u8) -> __m256i {
    _mm256_set1_epi8(byte.cast_signed())
}

#[inline(always)]
fn load(block: &Block) -> __m256i {
    // SAFETY: both types are 32 bytes, and any bytes are a valid value of either.
    unsafe { std::mem::transmute(*block) }
}

#[inline(always)]
fn words(vector: __m256i) -> [u64; 4] {
    // SAFETY: as in `load`.
    unsafe { std::mem::transmute(vector) }
}
