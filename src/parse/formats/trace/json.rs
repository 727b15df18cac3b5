//! Just enough JSON to pass over a trace at the speed of memory: where an object ends, and where
//! its members are. The few values that must be understood go to serde.

use super::MAX_NESTING;
use crate::vector::{self, BLOCK_BYTES, JSON_BLOCK_BYTES};

/// Why a value has no end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The text ends first.
    Unfinished,
    Invalid,
    TooDeep,
}

/// The length of the object that `text` starts with. It checks that the braces match and that the
/// strings are sound, which is all that could move the end.
#[inline(always)]
pub fn object_len(text: &[u8]) -> Result<usize, Fault> {
    let mut depth = 0_usize;
    // What each block leaves to the next: all ones inside a string, and otherwise one bit.
    let (mut was_in_string, mut was_closing_quote, mut was_escaping) = (0, 0, false);
    let mut at = 0;
    while at < text.len() {
        let mut masks = match text[at..].first_chunk() {
            Some(block) => vector::json_masks(block),
            None => vector::json_masks(&padded(&text[at..])),
        };
        if masks.backslashes != 0 || was_escaping {
            masks.quotes &= !escaped(masks.backslashes, &mut was_escaping);
        }
        let in_string = prefix_parity(masks.quotes) ^ was_in_string;
        let closing_quotes = masks.quotes & !in_string;
        let faults = (closing_quotes << 1 | was_closing_quote) & !masks.separators
            | masks.controls & in_string;
        // Only the braces before the first fault can be trusted.
        let mut braces =
            masks.braces & !in_string & (faults & faults.wrapping_neg()).wrapping_sub(1);
        while braces != 0 {
            let brace = at + braces.trailing_zeros() as usize;
            depth = if text[brace] == b'{' { depth + 1 } else { depth.saturating_sub(1) };
            if depth == 0 {
                return within_nesting_limit(&text[..=brace]).map(|()| brace + 1);
            }
            braces &= braces - 1;
        }
        if faults != 0 {
            return within_nesting_limit(&text[..at]).and(Err(Fault::Invalid));
        }
        was_in_string = (in_string.cast_signed() >> 63).cast_unsigned();
        was_closing_quote = closing_quotes >> 63;
        at += JSON_BLOCK_BYTES;
    }
    within_nesting_limit(text).and(Err(Fault::Unfinished))
}

#[cold]
fn padded(tail: &[u8]) -> [u8; JSON_BLOCK_BYTES] {
    std::array::from_fn(|i| tail.get(i).copied().unwrap_or(b' '))
}

/// Bit `i` of the result is the parity of bits 0 to `i`.
#[inline(always)]
fn prefix_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// The bytes of a block that a backslash escapes. `is_escaping` carries one across blocks.
#[cold]
fn escaped(backslashes: u64, is_escaping: &mut bool) -> u64 {
    (0..u64::BITS).fold(0, |escaped, i| {
        let is_escaped = *is_escaping;
        *is_escaping = !is_escaped && backslashes >> i & 1 == 1;
        escaped | u64::from(is_escaped) << i
    })
}

/// A short text cannot nest deeply, which spares nearly every event this second pass.
#[inline(always)]
fn within_nesting_limit(text: &[u8]) -> Result<(), Fault> {
    let is_too_deep = text.len() > MAX_NESTING && nested_len(text) == Err(Fault::TooDeep);
    if is_too_deep { Err(Fault::TooDeep) } else { Ok(()) }
}

/// The length of the array or object that `text` starts with, found a byte at a time.
fn nested_len(text: &[u8]) -> Result<usize, Fault> {
    let (mut at, mut depth) = (0, 0);
    while let Some(&byte) = text.get(at) {
        at += if byte == b'"' { string_len(&text[at..])? } else { 1 };
        match byte {
            b'[' | b'{' if depth == MAX_NESTING => return Err(Fault::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth <= 1 => return Ok(at),
            b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    Err(Fault::Unfinished)
}

/// The length, with both quotes, of the string that `text` starts with.
#[inline(always)]
fn string_len(text: &[u8]) -> Result<usize, Fault> {
    let mut at = 1;
    loop {
        let quote = match text[at..].first_chunk() {
            Some(block) => match vector::positions(block, b'"') {
                0 => {
                    at += BLOCK_BYTES;
                    continue;
                }
                quotes => at + quotes.trailing_zeros() as usize,
            },
            None => at + memchr::memchr(b'"', &text[at..]).ok_or(Fault::Unfinished)?,
        };
        at = quote + 1;
        if text[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
            return Ok(at);
        }
    }
}

/// A position in a JSON text.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl<'a> Json<'a> {
    /// The position just inside the object that `text` starts with.
    #[inline(always)]
    pub fn inside(text: &'a [u8]) -> Self {
        Self { text, at: 1 }
    }

    /// Skips white space, and returns the byte after it.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Fault> {
        loop {
            match *self.text.get(self.at).ok_or(Fault::Unfinished)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Ok(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Reads the key of an object's next member, and its colon. `None` after the closing brace.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Option<&'a [u8]>, Fault> {
        self.eat(b',');
        match self.peek()? {
            b'"' => {}
            _ if self.eat(b'}') => return Ok(None),
            _ => return Err(Fault::Invalid),
        }
        let key = self.value()?;
        self.peek()?;
        if self.eat(b':') { Ok(Some(key)) } else { Err(Fault::Invalid) }
    }

    /// Reads a value as it is written, but a string without its quotes.
    #[inline(always)]
    pub fn value(&mut self) -> Result<&'a [u8], Fault> {
        let (first, rest) = (self.peek()?, self.rest());
        let is_end = |byte: &u8| matches!(byte, b',' | b']' | b'}' | ..=b' ');
        let len = match first {
            b'"' => string_len(rest)?,
            b'[' | b'{' => nested_len(rest)?,
            _ => rest.iter().position(is_end).ok_or(Fault::Unfinished)?,
        };
        self.at += len;
        Ok(if first == b'"' { &rest[1..len - 1] } else { &rest[..len] })
    }
}

/// Digits alone, as a number.
#[inline(always)]
pub fn whole_number(digits: &[u8]) -> Option<u64> {
    let is_number = (1..=19).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
    is_number.then(|| digits.iter().fold(0, |number, digit| 10 * number + u64::from(digit - b'0')))
}

/// A time in microseconds, as nanoseconds. A float would round a timestamp by up to 250 ns.
#[inline(always)]
pub fn nanoseconds(micros: &[u8]) -> Option<i64> {
    let exact = || {
        let (whole, fraction) = match micros {
            [whole @ .., b'.', a, b, c] => (whole, whole_number(&[*a, *b, *c])?),
            whole => (whole, 0),
        };
        whole_number(whole)?.checked_mul(1000)?.checked_add(fraction)?.try_into().ok()
    };
    exact().or_else(|| {
        let nanoseconds = 1e3 * str::from_utf8(micros).ok()?.parse::<f64>().ok()?;
        (nanoseconds.abs() < i64::MAX as f64).then_some(nanoseconds.round() as i64)
    })
}
