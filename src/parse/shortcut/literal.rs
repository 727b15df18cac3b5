//! Short texts that are compared, and numbers that are read, without a loop.

use crate::gemm::Int;

pub const LITERAL_BYTES: usize = 64;
const WORDS: usize = LITERAL_BYTES / 8;

/// Up to [`LITERAL_BYTES`] of text.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(32))]
pub struct Literal {
    words: [u64; WORDS],
    mask: [u64; WORDS],
}

impl Literal {
    pub fn new(text: &[u8]) -> Self {
        let (mut bytes, mut mask) = ([0; LITERAL_BYTES], [0; LITERAL_BYTES]);
        bytes[..text.len()].copy_from_slice(text);
        mask[..text.len()].fill(u8::MAX);
        Self { words: words(&bytes), mask: words(&mask) }
    }

    /// `window` must hold at least [`LITERAL_BYTES`].
    #[inline(always)]
    pub fn opens(&self, window: &[u8]) -> bool {
        let found: [u64; WORDS] = words(window);
        (0..WORDS).fold(0, |any, i| any | ((found[i] ^ self.words[i]) & self.mask[i])) == 0
    }
}

#[inline(always)]
fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i]))
}

pub const MAX_DIGITS: usize = 15;

/// The value and length of the 1 to [`MAX_DIGITS`] digits that `text` starts with.
#[inline(always)]
pub fn read_number(text: &[u8; 16]) -> Option<(Int, usize)> {
    const POWERS_OF_TEN: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    let [first, second] = words(text).map(|word| word ^ each_byte(b'0'));
    let (value, len) = match digit_count(first) {
        0 => return None,
        len @ 1..8 => (decimal(first << (64 - 8 * len)), len),
        _ => {
            let more = digit_count(second);
            let scale = POWERS_OF_TEN.get(more)?;
            (decimal(first) * scale + decimal(second << 8 << (56 - 8 * more)), 8 + more)
        }
    };
    Some((Int::new(value as i64)?, len))
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// How many bytes of `digits`, from the lowest, are below 10.
#[inline(always)]
fn digit_count(digits: u64) -> usize {
    let too_high = (digits.wrapping_add(each_byte(0x80 - 10)) | digits) & each_byte(0x80);
    too_high.trailing_zeros() as usize / 8
}

/// The number whose eight digits are the bytes of `digits`, the lowest byte first. Neighbours are
/// merged into pairs, then fours, then all eight.
#[inline(always)]
fn decimal(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_of_every_length_before_every_other_byte() {
        for len in 0..=16 {
            for after in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                let mut text = *b"9081726354987654";
                let value = str::from_utf8(&text[..len]).unwrap().parse().ok().and_then(Int::new);
                if let Some(byte) = text.get_mut(len) {
                    *byte = after;
                }
                let expected = value.filter(|_| len <= MAX_DIGITS).map(|value| (value, len));
                assert_eq!(read_number(&text), expected);
            }
        }
    }
}
