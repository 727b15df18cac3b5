//! The vector functions in plain Rust, for any processor.

use super::json::{self, Masks};
use super::{BLOCK_BYTES, Block, Bounds, DigitWords, Folding, JsonObject};

#[inline]
pub fn within_bounds(blocks: &[Block], bounds: &[Bounds], has_hex: bool) -> bool {
    blocks.iter().zip(bounds).all(|(block, Bounds { lowest, tolerance })| {
        let excess = |i: usize| block[i].wrapping_sub(lowest[i]).saturating_sub(tolerance[i]);
        let is_bad_hex =
            |i: usize| tolerance[i] == Bounds::HEX_TOLERANCE && !block[i].is_ascii_hexdigit();
        (0..BLOCK_BYTES).fold(0, |any, i| any | excess(i)) == 0
            && !(has_hex && (0..BLOCK_BYTES).any(is_bad_hex))
    })
}

#[inline]
pub fn first_difference(a: &Block, b: &Block) -> Option<usize> {
    (a != b).then(|| a.iter().zip(b).take_while(|(a, b)| a == b).count())
}

#[inline]
pub fn equal_lanes(block: &Block, value: u32) -> u16 {
    let lanes = block.as_chunks().0.iter().enumerate();
    lanes.fold(0, |bits, (i, &lane)| bits | u16::from(u32::from_ne_bytes(lane) == value) << i)
}

#[inline]
pub fn pair_products(block: &Block, key: &Block) -> [u64; 2] {
    let mut sums = [0_u64; 2];
    for (i, (&pair, &key)) in block.as_chunks().0.iter().zip(key.as_chunks().0).enumerate() {
        let pair = u64::from_ne_bytes(pair).wrapping_add(u64::from_ne_bytes(key));
        sums[i % 2] = sums[i % 2].wrapping_add((pair >> 32) * u64::from(pair as u32));
    }
    sums
}

pub fn line_checksum(blocks: &[Block], folding: Folding) -> (u128, usize) {
    let [mask, base, floor] = folding.mask_base_floor();
    let (mut sums, mut len) = ([0_u8; BLOCK_BYTES], 0);
    for block in blocks {
        let end = memchr::memchr(b'\n', block);
        for (i, (sum, byte)) in sums.iter_mut().zip(block).enumerate() {
            let is_in_line = i < end.unwrap_or(BLOCK_BYTES);
            let term = if is_in_line { (byte & mask).wrapping_sub(base).max(floor) } else { 0 };
            *sum = sum
                .wrapping_mul(if matches!(folding, Folding::None) { 3 } else { 1 })
                .wrapping_add(term);
        }
        len += end.unwrap_or(BLOCK_BYTES);
        if end.is_some() {
            break;
        }
    }
    let sums: [u8; BLOCK_BYTES / 2] =
        std::array::from_fn(|i| sums[i].wrapping_add(sums[i + BLOCK_BYTES / 2].wrapping_mul(2)));
    let half = |i: usize| u128::from_le_bytes(sums.as_chunks().0[i]);
    (half(0) ^ half(1).swap_bytes(), len)
}

pub fn json_object(blocks: &[Block], quotes: &mut [u64]) -> Option<JsonObject> {
    let masks = |block: &Block| Masks {
        quotes: mask(block, |byte| byte == b'"'),
        braces: mask(block, |byte| matches!(byte, b'{' | b'}')),
        line_feeds: mask(block, |byte| byte == b'\n'),
        has_rare_byte: block.iter().fold(false, |any, &byte| any | matches!(byte, b'\\' | 0)),
    };
    let prefix_parity =
        |bits| [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits: u64, shift| bits ^ bits << shift);
    json::object(blocks, quotes, masks, prefix_parity)
}

/// A bit for each byte that passes `test`. Testing all bytes first lets the compiler use vectors.
#[inline(always)]
fn mask(block: &Block, test: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this moves the lowest bit of each byte of a word into the word's top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let passed = block.map(|byte| u8::from(test(byte)));
    let words = passed.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.rev().fold(0, |mask, word| mask << 8 | word.wrapping_mul(GATHER) >> 56)
}

#[inline]
pub fn decimals(
    DigitWords { starts, shifts }: &DigitWords,
    word_at: impl Fn(usize) -> u64,
) -> [u64; 4] {
    std::array::from_fn(|i| decimal(word_at(starts[i].into()) << shifts[i] & 0x0f0f_0f0f_0f0f_0f0f))
}

/// The number of eight digit values, the first in the low byte. They merge into pairs, then fours.
#[inline(always)]
fn decimal(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
