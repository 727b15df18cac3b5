//! A place in a record that keeps track of how far it has looked, as the shortcuts need.

use std::num::NonZeroUsize;
use std::ops::Range;

use super::damage::{CutCause, Damage};
use super::format::{MAX_RECORD_BYTES, Outcome, Parsed};

/// How far past the longest record a parser may look, to see what follows it.
pub const OVERRUN_BYTES: usize = 512;

pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
    /// One past the last byte looked at; beyond `text.len()` once the end has been felt.
    seen: usize,
}

impl<'a> Cursor<'a> {
    /// `text` starts at an opening, and runs to the end of the input at hand.
    pub fn new(text: &'a [u8]) -> Self {
        Self { text: &text[..text.len().min(MAX_RECORD_BYTES + OVERRUN_BYTES)], at: 0, seen: 0 }
    }

    /// Ends the parse here. An opening that was no record after all gives up its first byte.
    pub fn finish(&self, outcome: Outcome) -> Parsed {
        let len = NonZeroUsize::new(self.at).unwrap_or(NonZeroUsize::MIN);
        let seen = self.seen.max(len.get());
        Parsed { outcome, len, decided_by: (seen <= self.text.len()).then_some(seen) }
    }

    #[inline]
    pub fn peek(&mut self, ahead: usize) -> Option<u8> {
        self.seen = self.seen.max(self.at + ahead + 1);
        self.text.get(self.at + ahead).copied()
    }

    pub fn is_at(&mut self, text: &[u8]) -> bool {
        text.iter().enumerate().all(|(ahead, &byte)| self.peek(ahead) == Some(byte))
    }

    /// Moves past `text` if it comes next.
    pub fn eat(&mut self, text: &[u8]) -> bool {
        let is_there = self.is_at(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    /// How many wanted bytes, up to `limit`, start `ahead` of here.
    #[inline]
    pub fn run_len(&mut self, ahead: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = self.text.get(self.at + ahead..).unwrap_or_default();
        let len = rest.iter().take(limit).take_while(|&&byte| wanted(byte)).count();
        self.seen = self.seen.max(self.at + ahead + len + 1);
        len
    }

    /// Moves past the wanted bytes, and says where they were.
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

    /// Moves past one line end of any kind, if one comes next.
    pub fn eat_line_end(&mut self) -> bool {
        self.eat(b"\r") | self.eat(b"\n")
    }

    /// Whether a record that stops here was ended by its writer or its wrapping, not cut.
    pub fn is_at_end(&mut self) -> bool {
        matches!(self.peek(0), Some(b'\n' | b'\r' | b' ' | b'\t' | b'\\' | b'"'))
            || self.is_at(b"\x1b[0m")
    }

    pub fn is_too_long(&self) -> bool {
        self.at > MAX_RECORD_BYTES
    }

    /// The damage of a record that stops here, with `before` still to come.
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

pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The bytes of a name or of a number.
pub fn is_in_value(byte: u8) -> bool {
    is_in_name(byte) || matches!(byte, b'.' | b'-' | b'+')
}
