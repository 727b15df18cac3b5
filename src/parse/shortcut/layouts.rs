//! Caches record layouts. A layout is a record's text with wildcards for the digits of its numbers.
//!
//! A log has few layouts however many problems it has. Numbers of another length make another
//! layout, so every number is at a fixed offset and can be read independently of the others.

use std::ops::Range;

use ahash::RandomState;
use hashbrown::HashTable;

use super::stencil::Stencil;
use super::{CachedParse, hash_line};
use crate::gemm::{Dim, Gemm, Int};
use crate::parse::syntax::value;
use crate::parse::{Role, Slot};
use crate::vector::{self, BLOCK_BYTES, Folding};

const MAX_BYTES: usize = if cfg!(any(test, fuzzing)) { 16 << 10 } else { 3 << 20 };
/// Layouts with equal hashes are tried one by one, so an ever-changing alpha must not pile them up.
const MAX_PER_HASH: usize = 16;
/// How many layouts are rejected before the cache is cleared, in case the log has changed.
const MAX_REJECTIONS: usize = MAX_BYTES / 256;

const WORD_DIGITS: usize = 8;

#[derive(Default)]
pub struct Layouts {
    by_hash: HashTable<LayoutEntry>,
    hasher: RandomState,
    bytes: usize,
    rejections: usize,
}

struct LayoutEntry {
    hash: LayoutHash,
    stencil: Stencil,
    layout: Box<Layout>,
}

/// The hash of a line, with all hexadecimal digits treated as equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LayoutHash(u64);

pub struct Layout {
    /// The parse, with 0 in each number that `read_numbers` fills in.
    pub cached: CachedParse,
    /// For each dim, the [`DigitWord`] of its last eight digits, split into two arrays.
    word_starts: [u16; Dim::COUNT],
    digit_masks: [u64; Dim::COUNT],
    /// The other numbers (count, time, high digits of long dims), each with its multiplier.
    terms: Vec<(Role, DigitWord, u32)>,
    /// The real numbers, which are parsed anew from their spans.
    reals: Vec<(Role, Range<usize>)>,
}

impl Layouts {
    /// The layout of the record at the start of `text`, or else the hash to pass to `learn`.
    #[inline(always)]
    pub fn find(&self, text: &[u8]) -> Result<&Layout, LayoutHash> {
        let hash = LayoutHash(hash_line(text, Folding::HexDigits, &self.hasher));
        for entry in self.by_hash.iter_hash(hash.0) {
            if entry.stencil.matches_prefix(text) {
                return Ok(&entry.layout);
            }
        }
        Err(hash)
    }

    /// Caches the layout of the record at the start of `text`, from its plain parse.
    pub fn learn(&mut self, hash: LayoutHash, text: &[u8], slots: &[Slot], cached: CachedParse) {
        // Stencils compare whole blocks, so near the end of the text even a cached layout misses.
        if slots.is_empty() || text.len() < cached.decided_by as usize + BLOCK_BYTES {
            return;
        }
        let same_hash = self.by_hash.iter_hash(hash.0).filter(|entry| entry.hash == hash);
        if self.bytes < MAX_BYTES && same_hash.count() < MAX_PER_HASH {
            let (stencil, layout) = Layout::new(text, slots, cached);
            self.bytes += stencil.bytes() + size_of::<Layout>();
            let entry = LayoutEntry { hash, stencil, layout: Box::new(layout) };
            self.by_hash.insert_unique(hash.0, entry, |entry| entry.hash.0);
        } else if self.rejections < MAX_REJECTIONS {
            self.rejections += 1;
        } else {
            self.by_hash.clear();
            (self.bytes, self.rejections) = (0, 0);
        }
    }
}

impl Layout {
    fn new(text: &[u8], slots: &[Slot], cached: CachedParse) -> (Stencil, Self) {
        let mut stencil = Stencil::new(&text[..cached.decided_by as usize]);
        let (word_starts, digit_masks) = Default::default();
        let mut layout =
            Self { cached, word_starts, digit_masks, terms: Vec::new(), reals: Vec::new() };
        for Slot { span, role } in slots.iter().filter(|slot| !slot.span.is_empty()) {
            match (role, digit_words(span)) {
                (Role::Address, _) => stencil.allow_hex_digits(span.clone()),
                (Role::Milliseconds, _) => {
                    let mantissa = span.clone().take_while(|&at| !text[at].is_ascii_alphabetic());
                    let digits = mantissa.filter(|&at| text[at].is_ascii_digit());
                    digits.for_each(|at| stencil.allow_digits(at..at + 1));
                    layout.reals.push((*role, span.clone()));
                }
                _ if !text[span.clone()].iter().all(u8::is_ascii_digit) => {}
                (Role::Unused, _) if span.len() <= 2 * WORD_DIGITS => {
                    stencil.allow_digits(span.clone())
                }
                (_, Some(words)) => {
                    stencil.allow_digits(span.clone());
                    layout.add(*role, words);
                }
                // Any other number stays literal text in the layout.
                _ => {}
            }
        }
        (stencil, layout)
    }

    fn add(&mut self, role: Role, (low, high): (DigitWord, Option<DigitWord>)) {
        let Some(gemm) = &mut self.cached.gemm else { return };
        match role {
            Role::Dim(dim) => {
                gemm.dims[dim] = Int::from_bits(0);
                (self.word_starts[dim as usize], self.digit_masks[dim as usize]) = low;
            }
            Role::Count => {
                // If a record gives several counts, the last one wins.
                self.terms.retain(|&(other, ..)| other != role);
                gemm.count = 0;
                self.terms.push((role, low, 1));
            }
            Role::Nanoseconds(scale) => {
                debug_assert!(
                    scale == 1 || high.is_none(),
                    "digits above the eighth take no scale"
                );
                gemm.nanoseconds = Int::from_bits(0);
                self.terms.push((role, low, scale));
            }
            Role::Milliseconds | Role::Unused | Role::Address => {}
        }
        self.terms.extend(high.map(|word| (role, word, 100_000_000)));
    }

    /// Fills in the numbers of `gemm` from `text`, which must start with a record of this layout.
    #[inline(always)]
    pub fn read_numbers(&self, text: &[u8], gemm: &mut Gemm) {
        let Some(last_start) = text.len().checked_sub(WORD_DIGITS) else { return };
        let word = |start: u16| {
            let bytes = text[usize::from(start).min(last_start)..].first_chunk();
            bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes))
        };
        for (group, dims) in gemm.dims.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let digits =
                |i| word(self.word_starts[4 * group + i]) & self.digit_masks[4 * group + i];
            let numbers = vector::decimals([digits(0), digits(1), digits(2), digits(3)]);
            for (dim, number) in dims.iter_mut().zip(numbers) {
                *dim = Int::from_bits(dim.to_bits() | number);
            }
        }
        for (_, span) in &self.reals {
            gemm.nanoseconds =
                value::nanoseconds(&text[span.clone()], 1e6, "").unwrap_or(Int::UNKNOWN);
        }
        for &(role, (start, mask), scale) in &self.terms {
            let term = vector::decimal(word(start) & mask) * u64::from(scale);
            let add = |int: &mut Int| *int = Int::from_bits(int.to_bits() + term);
            match role {
                Role::Dim(dim) => add(&mut gemm.dims[dim]),
                Role::Count => gemm.count += term,
                Role::Nanoseconds(_) => add(&mut gemm.nanoseconds),
                Role::Milliseconds | Role::Unused | Role::Address => {}
            }
        }
    }
}

/// The offset of an 8-byte word in a record, and the mask that extracts its digits' values.
type DigitWord = (u16, u64);

/// The words with a number's last eight digits and with any before them. `None` if the number has
/// over 16 digits, or if a word would start before the record.
fn digit_words(span: &Range<usize>) -> Option<(DigitWord, Option<DigitWord>)> {
    let word = |end: usize, digits: usize| {
        let unused_bits = 8 * WORD_DIGITS.checked_sub(digits)?;
        let start = end.checked_sub(WORD_DIGITS)?.try_into().ok()?;
        Some((start, 0x0f0f_0f0f_0f0f_0f0f << unused_bits))
    };
    let low = word(span.end, span.len().min(WORD_DIGITS))?;
    match span.len().saturating_sub(WORD_DIGITS) {
        0 => Some((low, None)),
        more => Some((low, Some(word(span.end - WORD_DIGITS, more)?))),
    }
}
