//! What the vector functions work on.

use std::ops::Range;

pub const BLOCK_BYTES: usize = 64;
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

/// Where four numbers of up to eight digits are in a text. One of no digits reads as 0.
#[derive(Clone, Copy)]
pub struct DigitWords {
    pub(super) starts: [u16; 4],
    /// How far each word is shifted to drop the bytes that follow its number.
    pub(super) shifts: [u8; 4],
}

impl DigitWords {
    pub const MAX_DIGITS: usize = size_of::<u64>();
    /// It leaves only a bit that is no part of a digit's value.
    pub(super) const MAX_SHIFT: u8 = 63;

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.shifts == [Self::MAX_SHIFT; 4]
    }

    pub fn set(&mut self, index: usize, digits: Range<usize>) {
        self.starts[index] = digits.start as u16;
        self.shifts[index] = (8 * (Self::MAX_DIGITS - digits.len()) as u8).min(Self::MAX_SHIFT);
    }
}

impl Default for DigitWords {
    fn default() -> Self {
        Self { starts: [0; 4], shifts: [Self::MAX_SHIFT; 4] }
    }
}

/// Which bytes the line checksum treats as equal.
#[derive(Clone, Copy)]
pub enum Folding {
    /// None are. Earlier blocks then weigh more, so that digits which trade places change the sum.
    None,
    /// Hexadecimal digits of either case, and a few other bytes that the same arithmetic catches.
    HexDigits,
}

impl Folding {
    /// A byte counts as `((byte & mask) - base).max(floor)`.
    #[inline(always)]
    pub(super) fn mask_base_floor(self) -> [u8; 3] {
        const UPPER_CASE: u8 = !0x20;
        match self {
            Self::None => [u8::MAX, 0, 0],
            Self::HexDigits => [UPPER_CASE, b'0' & UPPER_CASE, b'F' - (b'0' & UPPER_CASE)],
        }
    }
}
