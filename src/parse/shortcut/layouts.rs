//! Learns the layout of a record: its runs of literal text, and the numbers between them.
//!
//! A log has few layouts however many problems it has. They are kept as a tree of short steps, so
//! that one pass over a record both chooses its layout and reads its numbers.

use super::literal::{LITERAL_BYTES, Literal, MAX_DIGITS, read_number};
use super::{Known, PREFETCH_BYTES};
use crate::gemm::{Dim, Dims, Int};
use crate::parse::Slot;
use crate::vector;

/// A step looks at its literal, and at two words of digits after it.
const WINDOW_BYTES: usize = LITERAL_BYTES + 16;
const MAX_STEPS: usize = if cfg!(test) { 256 } else { 2048 };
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
    len: u8,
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

impl Layouts {
    /// Reads the record that `text` opens with into `known`, if its layout is known.
    #[inline]
    pub fn read(&self, text: &[u8], known: &mut Known) -> Option<()> {
        vector::widest(
            #[inline(always)]
            || self.walk(text, known),
        )
    }

    #[inline(always)]
    fn walk(&self, text: &[u8], known: &mut Known) -> Option<()> {
        let mut numbers = [Int::ABSENT; 16];
        let mut step = self.steps.first()?;
        let mut rest = text;
        while step.then != Then::End {
            step = self.steps.get(step.next as usize)?;
            let window: &[u8; WINDOW_BYTES] = rest.first_chunk()?;
            vector::prefetch(window, PREFETCH_BYTES);
            while !step.literal.opens(window) {
                step = self.steps.get(step.alternative as usize)?;
            }
            let mut len = usize::from(step.len);
            if let Then::Number(place) = step.then {
                len %= LITERAL_BYTES;
                let (number, digits) = read_number(window[len..].first_chunk()?)?;
                numbers[usize::from(place) % numbers.len()] = number;
                len += digits;
            }
            rest = rest.get(len..)?;
        }
        *known = self.ends[step.next as usize];
        let decided_by = (text.len() - rest.len()) as u32;
        known.len = decided_by - (known.decided_by - known.len);
        known.decided_by = decided_by;
        if let Some(gemm) = &mut known.gemm {
            gemm.dims = Dims(*numbers.first_chunk()?).or(&gemm.dims);
        }
        Some(())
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
            self.steps.push(Step {
                literal,
                len: 0,
                then: Then::Literal,
                next: NONE,
                alternative: NONE,
            });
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
            step = self.add_step(step, text, Then::Literal)?;
        }
        self.add_step(step, rest, then)
    }

    fn add_step(&mut self, after: usize, text: &[u8], then: Then) -> Option<usize> {
        let (literal, len) = (Literal::new(text), text.len() as u8);
        let (mut id, mut last_longer, mut alternatives) = (self.steps[after].next, None, 0);
        while let Some(step) = self.steps.get(id as usize) {
            if (step.literal, step.then) == (literal, then) {
                return Some(id as usize);
            }
            if step.len >= len {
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
        self.steps.push(Step { literal, len, then, next: NONE, alternative });
        Some(new)
    }
}
