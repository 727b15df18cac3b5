//! SIMD routines, selected at run time so that one binary suits every processor.

#[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
mod avx2;
mod json;
mod portable;

pub use json::{JSON_BLOCK_BYTES, JsonBlock, JsonObject};

pub const BLOCK_BYTES: usize = 32;
pub type Block = [u8; BLOCK_BYTES];

/// The allowed range of each byte of a block: `lowest..=lowest + tolerance`.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Bounds {
    pub lowest: Block,
    pub tolerance: Block,
}

impl Bounds {
    /// Marks a position that accepts only hexadecimal digits, when compared with `has_hex` set.
    pub const HEX_TOLERANCE: u8 = b'f' - b'0';
}

/// Which bytes the line checksum treats as equal.
#[derive(Clone, Copy)]
pub enum Folding {
    None,
    /// Hexadecimal digits of either case, and a few other bytes that the same arithmetic catches.
    HexDigits,
}

impl Folding {
    /// A byte counts as `((byte & mask) - base).max(floor)`.
    #[inline(always)]
    fn mask_base_floor(self) -> [u8; 3] {
        const UPPER_CASE: u8 = !0x20;
        match self {
            Self::None => [u8::MAX, 0, 0],
            Self::HexDigits => [UPPER_CASE, b'0' & UPPER_CASE, b'F' - (b'0' & UPPER_CASE)],
        }
    }
}

/// Defines functions that call their AVX2 version if the processor has AVX2, else the portable one.
/// A function may name further features that its AVX2 version needs.
macro_rules! dispatch {
    ($($(#[$doc:meta])* fn $name:ident$(<$generic:ident>)?($($arg:ident: $type:ty),*) -> $result:ty $(, $feature:tt)*;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name$(<$generic>)?($($arg: $type),*) -> $result {
            #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
            if is_x86_feature_detected!("avx2") $(&& is_x86_feature_detected!($feature))* {
                // SAFETY: the function requires only the features that were just detected.
                return unsafe { avx2::$name($($arg),*) };
            }
            portable::$name($($arg),*)
        }
    )*};
}

dispatch! {
    /// Runs `work` compiled for the widest available vectors, which also lets the functions below
    /// be inlined. Only code inlined into `work` benefits, so mark it and its hot callees
    /// `#[inline(always)]`.
    fn widest<T>(work: impl FnOnce() -> T) -> T;

    /// Like [`widest`], with the further features that let [`json_object`] be inlined.
    fn widest_for_json<T>(work: impl FnOnce() -> T) -> T, "bmi1", "pclmulqdq", "popcnt";

    /// Whether each block is within its bounds. Comparison stops at the end of the shorter slice.
    fn within_bounds(blocks: &[Block], bounds: &[Bounds], has_hex: bool) -> bool;

    /// A checksum of the text before the first line feed.
    fn line_checksum(blocks: &[Block], folding: Folding) -> u128;

    /// Reads the digits that each word of text starts with. `unused_bits` of the word follow them.
    fn decimals(words: [u64; 4], unused_bits: [u8; 4]) -> [u64; 4];

    /// The JSON object that `blocks` start with. For each of its blocks, `quotes` gets a bit for
    /// each quote that opens or closes a string. `None` if either slice ends before the object.
    fn json_object(blocks: &[JsonBlock], quotes: &mut [u64]) -> Option<JsonObject>, "bmi1", "pclmulqdq", "popcnt";
}

/// Starts loading the cache line of `slice[index]`. An index out of bounds does no harm.
#[inline(always)]
pub fn prefetch<T>(slice: &[T], index: usize) {
    let _address = slice.as_ptr().wrapping_add(index);
    #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
    // SAFETY: every x86-64 processor has the instruction, and it cannot fault at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dispatched_code_agrees_with_the_portable_code() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut block = || std::array::from_fn(|_| rng.u8(..));
            let blocks: [Block; 5] = std::array::from_fn(|_| block());
            for folding in [Folding::None, Folding::HexDigits] {
                assert_eq!(
                    line_checksum(&blocks, folding),
                    portable::line_checksum(&blocks, folding)
                );
            }

            let bounds = [0, 2].map(|i| Bounds { lowest: blocks[i], tolerance: blocks[i + 1] });
            let mut text = bounds.map(|bounds| bounds.lowest);
            text[rng.usize(..2)][rng.usize(..BLOCK_BYTES)] = rng.u8(..);
            let expected = portable::within_bounds(&text, &bounds, false);
            assert_eq!(within_bounds(&text, &bounds, false), expected);
        }
    }

    #[test]
    fn the_end_of_a_json_object_is_found_wherever_the_blocks_divide_it() {
        let object = br#"{"a": "}\\", "b\"": {"c": [{}]},
            "d": "\\\"{"}"#;
        for padding in 0..2 * JSON_BLOCK_BYTES {
            let mut text = [b"{", &b" ".repeat(padding)[..], &object[1..], b"\n{\"\n"].concat();
            text.resize(4 * JSON_BLOCK_BYTES, b' ');
            let (len, inner) = (object.len() + padding, 20 + padding..30 + padding);
            let expected =
                Some(JsonObject { len, is_sound: true, line_feeds: 1, inner, objects: 3 });
            let mut quotes = [[0; 4]; 2];
            assert_eq!(json_object(text.as_chunks().0, &mut quotes[0]), expected);
            assert_eq!(portable::json_object(text.as_chunks().0, &mut quotes[1]), expected);
            assert_eq!(quotes[0], quotes[1]);
        }
    }

    #[test]
    fn a_hex_position_accepts_only_hex_digits() {
        let bounds = [Bounds { lowest: [b'0'; _], tolerance: [Bounds::HEX_TOLERANCE; _] }];
        for byte in 0..=u8::MAX {
            let text = [[byte; BLOCK_BYTES]];
            assert_eq!(within_bounds(&text, &bounds, true), byte.is_ascii_hexdigit());
            assert_eq!(portable::within_bounds(&text, &bounds, true), byte.is_ascii_hexdigit());
        }
    }

    #[test]
    fn reads_decimals() {
        let numbers = [0, 99_999_999, 12_345_678, 4096];
        let words = [b", unused", b"99999999", b"12345678", b"4096 -k "]
            .map(|text| u64::from_le_bytes(*text));
        assert_eq!(decimals(words, [64, 0, 0, 32]), numbers);
        assert_eq!(portable::decimals(words, [64, 0, 0, 32]), numbers);
    }
}
