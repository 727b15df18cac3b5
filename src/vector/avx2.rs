//! The vector functions for x86-64 processors with AVX2. A block takes two vectors.

use std::arch::x86_64::*;

use super::json::{self, Masks};
use super::{BLOCK_BYTES, Block, Bounds, DigitWords, Folding, JsonObject};

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("pclmulqdq")
        && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx2,bmi1,pclmulqdq,popcnt")]
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn within_bounds(blocks: &[Block], bounds: &[Bounds], has_hex: bool) -> bool {
    let above =
        |bytes, lowest, tolerance| _mm256_subs_epu8(_mm256_sub_epi8(bytes, lowest), tolerance);
    let mut any_excess = _mm256_setzero_si256();
    for (block, Bounds { lowest, tolerance }) in blocks.iter().zip(bounds) {
        for half in 0..2 {
            let (bytes, tolerance) = (load(block)[half], load(tolerance)[half]);
            let mut excess = above(bytes, load(lowest)[half], tolerance);
            if has_hex {
                let letters = above(_mm256_or_si256(bytes, splat(0x20)), splat(b'a'), splat(5));
                let not_hex = _mm256_min_epu8(above(bytes, splat(b'0'), splat(9)), letters);
                let wants_hex = _mm256_cmpeq_epi8(tolerance, splat(Bounds::HEX_TOLERANCE));
                excess = _mm256_or_si256(excess, _mm256_and_si256(not_hex, wants_hex));
            }
            any_excess = _mm256_or_si256(any_excess, excess);
        }
    }
    _mm256_testz_si256(any_excess, any_excess) == 1
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn first_difference(a: &Block, b: &Block) -> Option<usize> {
    let ([a_low, a_high], [b_low, b_high]) = (load(a), load(b));
    let same = [_mm256_cmpeq_epi8(a_low, b_low), _mm256_cmpeq_epi8(a_high, b_high)];
    let is_same = _mm256_movemask_epi8(_mm256_and_si256(same[0], same[1])) == -1;
    (!is_same).then(|| bits(same).trailing_ones() as usize)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn equal_lanes(block: &Block, value: u32) -> u16 {
    let bits = |half| {
        let equal = _mm256_cmpeq_epi32(half, _mm256_set1_epi32(value.cast_signed()));
        _mm256_movemask_ps(_mm256_castsi256_ps(equal)) as u16
    };
    let [low, high] = load(block);
    bits(low) | bits(high) << 8
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn pair_products(block: &Block, key: &Block) -> [u64; 2] {
    let products = |half: usize| {
        let pairs = _mm256_add_epi64(load(block)[half], load(key)[half]);
        _mm256_mul_epu32(pairs, _mm256_srli_epi64::<32>(pairs))
    };
    sum_by_parity([products(0), products(1)])
}

/// The sums of the even and of the odd words of a block.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn sum_by_parity([low, high]: [__m256i; 2]) -> [u64; 2] {
    let sums = _mm256_add_epi64(low, high);
    let sums = _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums));
    [_mm_cvtsi128_si64(sums), _mm_extract_epi64::<1>(sums)].map(i64::cast_unsigned)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn line_checksum(blocks: &[Block], folding: Folding) -> (u128, usize) {
    let [mask, base, floor] = folding.mask_base_floor();
    let terms = |bytes| {
        let masked = _mm256_and_si256(bytes, splat(mask));
        _mm256_max_epu8(_mm256_sub_epi8(masked, splat(base)), splat(floor))
    };
    let add = |sums, terms| match folding {
        Folding::None => _mm256_add_epi8(_mm256_add_epi8(sums, sums), _mm256_add_epi8(sums, terms)),
        Folding::HexDigits => _mm256_add_epi8(sums, terms),
    };
    let (mut sums, mut len) = ([_mm256_setzero_si256(); 2], 0);
    for block in blocks {
        let ends = equal(block, b'\n');
        if any(ends) {
            let end = bits(ends).trailing_zeros() as u8;
            let indices = load(&std::array::from_fn(|i| i as u8));
            for half in 0..2 {
                let in_line = _mm256_cmpgt_epi8(splat(end), indices[half]);
                sums[half] = add(sums[half], _mm256_and_si256(terms(load(block)[half]), in_line));
            }
            len += usize::from(end);
            break;
        }
        let [low, high] = load(block);
        (sums, len) = ([add(sums[0], terms(low)), add(sums[1], terms(high))], len + BLOCK_BYTES);
    }
    (merge_sums(sums), len)
}

/// Merges the sums for each byte of a block into a checksum.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn merge_sums([low, high]: [__m256i; 2]) -> u128 {
    let [a, b, c, d] = words(_mm256_add_epi8(_mm256_add_epi8(low, high), high)).map(u128::from);
    (b << 64 | a) ^ (d << 64 | c).swap_bytes()
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn decimals(
    DigitWords { starts, shifts }: &DigitWords,
    word_at: impl Fn(usize) -> u64,
) -> [u64; 4] {
    let word = |i: usize| word_at(starts[i].into()).cast_signed();
    let text = _mm256_setr_epi64x(word(0), word(1), word(2), word(3));
    let shifts = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(i32::from_le_bytes(*shifts)));
    // The mask changes no shift, but spares the code that the compiler adds for larger ones.
    let shifts = _mm256_and_si256(shifts, _mm256_set1_epi64x(DigitWords::MAX_SHIFT.into()));
    let digits = _mm256_and_si256(_mm256_sllv_epi64(text, shifts), splat(0x0f));
    let pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    let high = _mm256_mul_epu32(fours, _mm256_set1_epi64x(10_000));
    words(_mm256_add_epi64(high, _mm256_srli_epi64::<32>(fours)))
}

#[inline]
#[target_feature(enable = "avx2,bmi1,pclmulqdq,popcnt")]
pub fn json_object(blocks: &[Block], quotes: &mut [u64]) -> Option<JsonObject> {
    let masks = |block: &Block| {
        let (opening, closing) = (equal(block, b'{'), equal(block, b'}'));
        let (backslashes, nuls) = (equal(block, b'\\'), equal(block, 0));
        let either = |half: usize| _mm256_or_si256(opening[half], closing[half]);
        Masks {
            quotes: bits(equal(block, b'"')),
            braces: bits([either(0), either(1)]),
            line_feeds: bits(equal(block, b'\n')),
            has_rare_byte: any([0, 1].map(|half| _mm256_or_si256(backslashes[half], nuls[half]))),
        }
    };
    json::object(blocks, quotes, masks, |bits| prefix_parity(bits))
}

/// A carry-less product with all ones adds each bit into every higher one.
#[inline]
#[target_feature(enable = "pclmulqdq")]
pub(super) fn prefix_parity(bits: u64) -> u64 {
    let product =
        _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits.cast_signed()), _mm_set1_epi8(-1));
    _mm_cvtsi128_si64(product).cast_unsigned()
}

#[inline]
#[target_feature(enable = "avx2")]
fn equal(block: &Block, byte: u8) -> [__m256i; 2] {
    let [low, high] = load(block);
    [_mm256_cmpeq_epi8(low, splat(byte)), _mm256_cmpeq_epi8(high, splat(byte))]
}

/// Whether a comparison holds for any byte.
#[inline]
#[target_feature(enable = "avx2")]
fn any([low, high]: [__m256i; 2]) -> bool {
    _mm256_movemask_epi8(_mm256_or_si256(low, high)) != 0
}

/// A bit for each byte for which a comparison holds.
#[inline]
#[target_feature(enable = "avx2")]
fn bits([low, high]: [__m256i; 2]) -> u64 {
    let bits = |half| u64::from(_mm256_movemask_epi8(half).cast_unsigned());
    bits(low) | bits(high) << 32
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat(byte: u8) -> __m256i {
    _mm256_set1_epi8(byte.cast_signed())
}

#[inline(always)]
fn load(block: &Block) -> [__m256i; 2] {
    // SAFETY: both types have the same size, and any bytes are a valid value of either.
    unsafe { std::mem::transmute(*block) }
}

#[inline(always)]
fn words(vector: __m256i) -> [u64; 4] {
    // SAFETY: as in `load`.
    unsafe { std::mem::transmute(vector) }
}
