//! A parser's position in a record. It also tracks how many bytes were examined, for the shortcuts.

use std::num::NonZeroUsize;
use std::ops::Range;

use super::damage::{CutCause, MAX_RECORD_BYTES};
use super::openings::Openings;
use super::{Damage, Outcome, Parsed, RecordKind};
use crate::gemm::{Gemm, Source, Symbols};

/// How far past the record size limit a parser may read, to see what follows the record.
pub const OVERRUN_BYTES: usize = 512;

/// How much of its line a parser may read before its opening.
const MAX_BEFORE_BYTES: usize = 4096;

pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub openings: &'a Openings,
    pub symbols: &'a Symbols,
    /// One past the last byte examined. It exceeds `text.len()` once the parser has hit the end.
    seen: usize,
    before: &'a [u8],
    has_read_before: bool,
}

impl<'a> Cursor<'a> {
    /// `start` is an opening in `text`, which runs to the end of the available input.
    pub fn new(text: &'a [u8], start: usize, openings: &'a Openings, symbols: &'a Symbols) -> Self {
        let (before, text) = text.split_at(start);
        let text = &text[..text.len().min(MAX_RECORD_BYTES + OVERRUN_BYTES)];
        Self { text, at: 0, openings, symbols, seen: 0, before, has_read_before: false }
    }

    /// The opening's line, up to the opening. No shortcut can serve a parse that has asked for it.
    pub fn line_before(&mut self) -> &'a [u8] {
        self.has_read_before = true;
        let before = &self.before[self.before.len().saturating_sub(MAX_BEFORE_BYTES)..];
        memchr::memrchr2(b'\n', b'\r', before).map_or(before, |end| &before[end + 1..])
    }

    /// The text from `ahead` bytes on to the end of its line, or `limit` bytes of it.
    pub fn peek_line(&mut self, ahead: usize, limit: usize) -> &'a [u8] {
        let rest = self.text.get(self.at + ahead..).unwrap_or_default();
        let rest = &rest[..rest.len().min(limit)];
        let len = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.seen = self.seen.max(self.at + ahead + len + 1);
        &rest[..len]
    }

    pub fn finish_record(&self, source: Source, outcome: Result<Outcome, Damage>) -> Parsed {
        self.finish(outcome.unwrap_or_else(|damage| Outcome::Damaged(source, damage)))
    }

    /// Ends the parse here, or after one byte if the cursor has not moved.
    pub fn finish(&self, outcome: Outcome) -> Parsed {
        let len = NonZeroUsize::new(self.at).unwrap_or(NonZeroUsize::MIN);
        let seen = self.seen.max(len.get());
        let has_hit_end = seen > self.text.len();
        let decided_by = (!has_hit_end && !self.has_read_before).then_some(seen);
        Parsed { outcome, len, decided_by, has_hit_end }
    }

    #[inline]
    pub fn peek(&mut self, ahead: usize) -> Option<u8> {
        self.seen = self.seen.max(self.at + ahead + 1);
        self.text.get(self.at + ahead).copied()
    }

    /// The text from here on, which the caller must [mark](Self::mark_seen) as far as it relies on it.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Notes that the next `len` bytes have been examined.
    #[inline(always)]
    pub fn mark_seen(&mut self, len: usize) {
        self.seen = self.seen.max(self.at + len);
    }

    #[inline(always)]
    pub fn is_at(&mut self, text: &[u8]) -> bool {
        let matching = text.iter().zip(self.rest()).take_while(|(a, b)| a == b).count();
        self.mark_seen(text.len().min(matching + 1));
        matching == text.len()
    }

    /// Moves past `text` if it comes next.
    #[inline(always)]
    pub fn eat(&mut self, text: &[u8]) -> bool {
        let is_there = self.is_at(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    /// The length, at most `limit`, of the run of wanted bytes that starts `ahead` bytes from here.
    #[inline]
    pub fn run_len(&mut self, ahead: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = self.text.get(self.at + ahead..).unwrap_or_default();
        let len = rest.iter().take(limit).take_while(|&&byte| wanted(byte)).count();
        self.seen = self.seen.max(self.at + ahead + len + 1);
        len
    }

    /// Moves past a run of wanted bytes and returns its range.
    #[inline]
    pub fn span(&mut self, wanted: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.run_len(0, usize::MAX, wanted);
        start..self.at
    }

    pub fn take(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let span = self.span(wanted);
        &self.text[span]
    }

    /// Moves past a CR, LF or CRLF, if one comes next.
    pub fn eat_line_end(&mut self) -> bool {
        self.eat(b"\r") | self.eat(b"\n")
    }

    /// Whether the next bytes end a record cleanly: whitespace, or JSON or ANSI colour wrapping.
    pub fn is_at_end(&mut self) -> bool {
        matches!(self.peek(0), Some(b'\n' | b'\r' | b' ' | b'\t' | b'\\' | b'"'))
            || self.is_at(b"\x1b[0m")
    }

    /// The outcome of a call that ends here. `suspect` names its last value if that may have lost
    /// digits, which is damage if other text follows and a warning if the input ends.
    pub fn call_unless_cut(
        &mut self,
        gemm: Gemm,
        suspect: Option<&'static str>,
    ) -> Result<Outcome, Damage> {
        let kind = RecordKind::logged(gemm.source);
        match suspect {
            Some(field) if self.peek(0).is_some() => Err(Damage::ValueMayBeCut(field)),
            maybe_cut => Ok(Outcome::Call { gemm, kind, maybe_cut }),
        }
    }

    pub fn is_too_long(&self) -> bool {
        self.at > MAX_RECORD_BYTES
    }

    /// The damage for a record that is cut here. `before` names what was still expected.
    pub fn cut_short(&mut self, before: &'static str) -> Damage {
        let by = match self.peek(0) {
            _ if self.is_too_long() => return Damage::TooLong,
            None => CutCause::EndOfInput,
            Some(b'\r') if self.peek(1) != Some(b'\n') => CutCause::CarriageReturn,
            Some(b'\n' | b'\r') => CutCause::EndOfLine,
            Some(_) => CutCause::OtherText,
        };
        Damage::CutShort { by, before }
    }
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_in_line(byte: u8) -> bool {
    !matches!(byte, b'\n' | b'\r')
}

/// Whether the byte may stand within a line of text, colour codes included.
pub fn is_text_byte(byte: u8) -> bool {
    !byte.is_ascii_control() || matches!(byte, b'\t' | 0x1b)
}

/// A bit for each class of bytes below.
const NAME: u8 = 1;
const VALUE: u8 = 2;
static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' => NAME | VALUE,
            b'.' | b'-' | b'+' => VALUE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
pub fn is_name_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & NAME != 0
}

/// Whether the byte can be part of a name or a number.
#[inline(always)]
pub fn is_value_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & VALUE != 0
}
