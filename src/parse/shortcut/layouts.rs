//! Learns the layout of a record: its runs of literal text, and the numbers between them.
//!
//! A log has few layouts however many problems it has. They are kept as a tree of short steps, so
//! that one pass over a record both chooses its layout and reads its numbers.

use super::Known;
use crate::gemm::{Dim, Int};
use crate::parse::Slot;

const LITERAL_BYTES: usize = 32;
/// A step looks at its literal, and at two words of digits after it.
const WINDOW_BYTES: usize = LITERAL_BYTES + 16;
const MAX_STEPS: usize = if cfg!(test) { 256 } else { 4096 };
/// Alternatives are tried in turn, so text that keeps changing must not pile them up.
const MAX_ALTERNATIVES: usize = 64;
/// How many layouts a full tree turns away before it starts over, in case the log has changed.
const MAX_REFUSALS: usize = 4 * MAX_STEPS;

const NONE: u32 = u32::MAX;
/// The place for numbers that are read only to be skipped.
const UNUSED_NUMBER: u8 = Dim::COUNT as u8;

#[derive(Default)]
pub struct Layouts {
    /// The first step, if there is one, only leads to the alternatives for a record's opening.
    steps: Vec<Step>,
    ends: Vec<Known>,
    refusals: usize,
}

#[derive(Clone, Copy)]
struct Step {
    literal: Literal,
    then: Then,
    /// The first alternative for the next step, or after the last step a place in `ends`.
    next: u32,
    /// The step to try instead of this one. Longer literals come first.
    alternative: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Then {
    Literal,
    Number(u8),
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Literal {
    words: [u64; LITERAL_BYTES / 8],
    mask: [u64; LITERAL_BYTES / 8],
    len: u8,
}

impl Layouts {
    /// Reads the record that `text` opens with, if its layout is known.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<Known> {
        let mut numbers = [Int::ABSENT; 16];
        let mut step = self.steps.get(self.steps.first()?.next as usize)?;
        let mut at = 0;
        loop {
            let window: &[u8; WINDOW_BYTES] = text.get(at..)?.first_chunk()?;
            while !step.literal.opens(window) {
                step = self.steps.get(step.alternative as usize)?;
            }
            let literal_len = usize::from(step.literal.len).min(LITERAL_BYTES);
            at += literal_len;
            match step.then {
                Then::Literal => {}
                Then::Number(place) => {
                    let (number, len) = read_number(window[literal_len..].first_chunk()?)?;
                    numbers[usize::from(place) % numbers.len()] = number;
                    at += len;
                }
                Then::End => break,
            }
            step = self.steps.get(step.next as usize)?;
        }
        let mut known = self.ends[step.next as usize];
        known.len = at as u32 - (known.decided_by - known.len);
        known.decided_by = at as u32;
        if let Some(gemm) = &mut known.gemm {
            for (dim, number) in gemm.dims.0.iter_mut().zip(numbers) {
                *dim = if number == Int::ABSENT { *dim } else { number };
            }
        }
        Some(known)
    }

    /// Learns from the record that `text` opens with, which the plain parser has just read.
    pub fn learn(&mut self, text: &[u8], slots: &[Slot], known: &Known) {
        if !slots.is_empty() && self.add(text, slots, known).is_none() {
            self.refusals += 1;
            if self.refusals == MAX_REFUSALS {
                *self = Self::default();
            }
        }
    }

    fn add(&mut self, text: &[u8], slots: &[Slot], known: &Known) -> Option<()> {
        if self.steps.len() >= MAX_STEPS {
            return None;
        }
        if self.steps.is_empty() {
            let literal = Literal::new(b"");
            self.steps.push(Step { literal, then: Then::Literal, next: NONE, alternative: NONE });
        }
        let (mut step, mut at) = (0, 0);
        for slot in slots {
            let digits = &text[slot.span.clone()];
            if digits.len() <= MAX_DIGITS && digits.iter().all(u8::is_ascii_digit) {
                let place = slot.dim.map_or(UNUSED_NUMBER, |dim| dim as u8);
                step = self.add_run(step, &text[at..slot.span.start], Then::Number(place))?;
                at = slot.span.end;
            }
        }
        step = self.add_run(step, &text[at..known.decided_by as usize], Then::End)?;
        if self.steps[step].next == NONE {
            self.steps[step].next = self.ends.len() as u32;
            self.ends.push(*known);
        }
        Some(())
    }

    /// Adds the steps for a run of text after `step`, and returns the last.
    fn add_run(&mut self, mut step: usize, run: &[u8], then: Then) -> Option<usize> {
        // The last step is never full, so that its literal alone tells it from a middle one.
        let (full, rest) = run.as_chunks::<LITERAL_BYTES>();
        for text in full {
            step = self.add_step(step, Literal::new(text), Then::Literal)?;
        }
        self.add_step(step, Literal::new(rest), then)
    }

    fn add_step(&mut self, after: usize, literal: Literal, then: Then) -> Option<usize> {
        let (mut id, mut last_longer, mut alternatives) = (self.steps[after].next, None, 0);
        while let Some(step) = self.steps.get(id as usize) {
            if (step.literal, step.then) == (literal, then) {
                return Some(id as usize);
            }
            if step.literal.len >= literal.len {
                last_longer = Some(id as usize);
            }
            id = step.alternative;
            alternatives += 1;
        }
        if alternatives == MAX_ALTERNATIVES {
            return None;
        }
        let new = self.steps.len();
        let link = match last_longer {
            Some(id) => &mut self.steps[id].alternative,
            None => &mut self.steps[after].next,
        };
        let alternative = std::mem::replace(link, new as u32);
        self.steps.push(Step { literal, then, next: NONE, alternative });
        Some(new)
    }
}

impl Literal {
    fn new(text: &[u8]) -> Self {
        let (mut bytes, mut mask) = ([0; LITERAL_BYTES], [0; LITERAL_BYTES]);
        bytes[..text.len()].copy_from_slice(text);
        mask[..text.len()].fill(u8::MAX);
        Self { words: words(&bytes), mask: words(&mask), len: text.len() as u8 }
    }

    #[inline(always)]
    fn opens(&self, window: &[u8; WINDOW_BYTES]) -> bool {
        let found: [u64; LITERAL_BYTES / 8] = words(window);
        (0..found.len()).fold(0, |any, i| any | ((found[i] ^ self.words[i]) & self.mask[i])) == 0
    }
}

#[inline(always)]
fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i]))
}

const MAX_DIGITS: usize = 15;

/// The value and length of the 1 to [`MAX_DIGITS`] digits that `text` starts with.
#[inline(always)]
fn read_number(text: &[u8; 16]) -> Option<(Int, usize)> {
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
