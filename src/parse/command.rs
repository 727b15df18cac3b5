//! Splits a logged or hand-written command line into options and values, and finds where it ends.

use std::num::NonZeroUsize;
use std::ops::Range;

use bstr::ByteSlice;

use super::MAX_RECORD_BYTES;

/// How far past the longest record a command is read, to see what follows it.
pub const OVERRUN_BYTES: usize = 2 * PROGRAM_NAME_BYTES;

/// How far ahead the text is searched for a program's name. It keeps the time linear.
const PROGRAM_NAME_BYTES: usize = 256;

/// Pasted commands often have stray blanks between a `\` and the end of its line.
const MAX_BLANKS_AFTER_BACKSLASH: usize = 16;

/// What ended a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its writer did: a newline, shell operator, comment, colour code or closing quote.
    Intended,
    BareCarriageReturn,
    /// Another record, or any other text that is no part of the command.
    OtherText,
    EndOfInput,
    TooLong,
}

/// A cursor in one command.
pub struct Command<'a> {
    text: &'a [u8],
    at: usize,
    /// One past the last byte looked at; beyond `text.len()` once the end has been felt.
    seen: usize,
    option_start: usize,
    value_end: usize,
    /// Whether the last option has its value attached, as in `--lda=8` and `-m8`.
    attached: bool,
}

impl<'a> Command<'a> {
    /// `text` starts at an option, and runs to the end of the input at hand.
    pub fn new(text: &'a [u8]) -> Self {
        let text = &text[..text.len().min(MAX_RECORD_BYTES + OVERRUN_BYTES)];
        Self { text, at: 0, seen: 0, option_start: 0, value_end: 0, attached: false }
    }

    /// The bytes consumed so far. An opening that is no option after all gives up its first.
    pub fn len(&self) -> NonZeroUsize {
        NonZeroUsize::new(self.at).unwrap_or(NonZeroUsize::MIN)
    }

    /// How many bytes have decided the outcome so far, unless the end of the text took part.
    pub fn decided_by(&self) -> Option<usize> {
        (self.seen <= self.text.len()).then_some(self.seen)
    }

    /// Whether no blank stands between the last value and the text that ended the command.
    pub fn touches_next(&self) -> bool {
        self.value_end == self.at
    }

    /// Whether another number in the place of the value just read would be split off alike.
    /// Before `>` it might not, since `2>` is an operator.
    pub fn any_number_fits(&mut self) -> bool {
        self.peek(0).is_some_and(|byte| byte != b'>' && !is_word_byte(byte))
    }

    /// The next option with its dashes, or what ended the command.
    pub fn option(&mut self) -> Result<&'a [u8], Ending> {
        self.skip_blanks();
        if self.at > MAX_RECORD_BYTES {
            return Err(Ending::TooLong);
        }
        if !self.at_option() {
            return Err(self.ending());
        }
        let start = self.at;
        self.option_start = start;
        self.attached = matches!(self.peek(1), Some(b'm' | b'n' | b'k'))
            && self.peek(2).is_some_and(|byte| byte.is_ascii_digit());
        if self.attached {
            self.at += 2;
            return Ok(&self.text[start..self.at]);
        }
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
        let name = &self.text[start..self.at];
        self.attached = self.peek(0) == Some(b'=');
        if self.attached {
            self.at += 1;
        } else if self.peek(0).is_some_and(is_word_byte) || name.ends_with(b"-bench") {
            // A cut option has run into something else.
            return Err(Ending::OtherText);
        }
        Ok(name)
    }

    /// Hands the last option back, since it belongs to the next command.
    pub fn leave_option(&mut self) {
        self.at = self.option_start;
    }

    /// Where the value of the last option stands, if one follows it.
    pub fn value(&mut self) -> Option<Range<usize>> {
        if !std::mem::take(&mut self.attached) {
            self.skip_blanks();
        }
        if self.at_redirection() || (self.at_option() && !self.at_signed_special()) {
            return None;
        }
        let value = self.quoted_word().or_else(|| self.bare_word())?;
        self.value_end = self.at;
        Some(value)
    }

    fn quoted_word(&mut self) -> Option<Range<usize>> {
        let quote = self.peek(0).filter(|byte| matches!(byte, b'"' | b'\''))?;
        let len = self.run_len(1, is_word_byte);
        if len == 0 || self.peek(1 + len) != Some(quote) {
            return None;
        }
        let start = self.at + 1;
        self.at += len + 2;
        Some(start..start + len)
    }

    /// Stops short of a program's name, where the next record has been glued to a value.
    fn bare_word(&mut self) -> Option<Range<usize>> {
        let start = self.at;
        let head = &self.text[start..start + self.run_len(0, is_word_byte)];
        match program_name_start(head) {
            Some(value_len) => self.at += value_len,
            None => {
                self.at += head.len();
                self.skip_while(is_word_byte);
            }
        }
        (self.at > start).then_some(start..self.at)
    }

    fn run_len(&mut self, ahead: usize, wanted: fn(u8) -> bool) -> usize {
        (0..PROGRAM_NAME_BYTES).take_while(|len| self.peek(ahead + len).is_some_and(wanted)).count()
    }

    fn ending(&mut self) -> Ending {
        let Some(byte) = self.peek(0) else { return Ending::EndOfInput };
        match byte {
            b'\n' => self.at += 1,
            b'\r' if self.peek(1) == Some(b'\n') => self.at += 2,
            b'\r' => return Ending::BareCarriageReturn,
            // Inside a JSON string, line ends, colour codes and `>` are escaped.
            b'\\' if matches!(self.peek(1), Some(b'n' | b'r' | b'u' | b'"')) => {}
            _ if self.at_next_records_prefix() => return Ending::OtherText,
            _ if CLOSERS.contains(&byte) || self.at_redirection() => {}
            _ => return Ending::OtherText,
        }
        Ending::Intended
    }

    /// Whether what would close the command is rather the start of the next record's prefix: a new
    /// colour, a `<`, or a `#` glued to the last value, with a bench program later on the line.
    fn at_next_records_prefix(&mut self) -> bool {
        let may_open = match self.peek(0) {
            Some(b'<') => true,
            Some(b'#') => self.touches_next(),
            Some(0x1b) => !COLOUR_RESETS.iter().any(|reset| self.at_text(reset)),
            _ => false,
        };
        may_open && {
            let in_line = |byte| !matches!(byte, b'\n' | b'\r');
            let len = self.run_len(0, in_line);
            self.text[self.at..self.at + len].contains_str("bench")
        }
    }

    fn at_text(&mut self, text: &[u8]) -> bool {
        text.iter().enumerate().all(|(ahead, &byte)| self.peek(ahead) == Some(byte))
    }

    pub fn at_option(&mut self) -> bool {
        if self.peek(0) != Some(b'-') {
            return false;
        }
        let dashes = if self.peek(1) == Some(b'-') { 2 } else { 1 };
        self.peek(dashes).is_some_and(|byte| byte.is_ascii_alphabetic())
    }

    fn at_signed_special(&mut self) -> bool {
        let letters = [1, 2, 3].map(|ahead| self.peek(ahead).unwrap_or(0).to_ascii_lowercase());
        matches!(&letters, b"inf" | b"nan")
    }

    fn at_redirection(&mut self) -> bool {
        matches!(self.peek(0), Some(b'1' | b'2')) && self.peek(1) == Some(b'>')
    }

    fn skip_blanks(&mut self) {
        loop {
            self.skip_while(is_blank);
            match self.escaped_blank_len() {
                Some(len) => self.at += len,
                None => return,
            }
        }
    }

    /// The length of a line continuation, or of a tab inside a JSON string.
    fn escaped_blank_len(&mut self) -> Option<usize> {
        if self.peek(0) != Some(b'\\') {
            return None;
        }
        if self.peek(1) == Some(b't') {
            return Some(2);
        }
        let mut len = 1;
        while len <= MAX_BLANKS_AFTER_BACKSLASH && self.peek(len).is_some_and(is_blank) {
            len += 1;
        }
        match self.peek(len)? {
            b'\r' if self.peek(len + 1) == Some(b'\n') => Some(len + 2),
            b'\n' | b'\r' => Some(len + 1),
            _ => None,
        }
    }

    #[inline]
    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
        self.seen = self.seen.max(self.at + 1);
    }

    #[inline]
    fn peek(&mut self, ahead: usize) -> Option<u8> {
        self.seen = self.seen.max(self.at + ahead + 1);
        self.text.get(self.at + ahead).copied()
    }
}

/// Shell operators, comments, quotes and the escape that starts a colour code.
const CLOSERS: &[u8] = b";|&<>)#`'\"\x1b";

const COLOUR_RESETS: [&[u8]; 4] = [b"\x1b[0m", b"\x1b[m", b"\x1b[00m", b"\x1b[39m"];

/// Whether a command on `line`, which is given without its line end, may go on in the next.
pub fn is_continued(line: &[u8]) -> bool {
    let mut tail = line.iter().rev().take(MAX_BLANKS_AFTER_BACKSLASH + 1);
    tail.find(|&&byte| !is_blank(byte)) == Some(&b'\\')
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_word_byte(byte: u8) -> bool {
    const IS_WORD_BYTE: [bool; 256] = {
        let mut table = [false; 256];
        let mut i = 0;
        while i < table.len() {
            table[i] = (i as u8).is_ascii_graphic() && i as u8 != b'\\';
            i += 1;
        }
        i = 0;
        while i < CLOSERS.len() {
            table[CLOSERS[i] as usize] = false;
            i += 1;
        }
        table
    };
    IS_WORD_BYTE[usize::from(byte)]
}

/// Where a program's name, or a record that starts with a library's name, begins inside `word`.
fn program_name_start(word: &[u8]) -> Option<usize> {
    const STARTS: [&str; 6] = ["./", "/", "$", "rocblas", "ROCBLAS", "hipblaslt"];
    if word.starts_with(b"./") || word.starts_with(b"/") {
        return Some(0);
    }
    let holds = |part: &[u8]| word.windows(part.len()).any(|at| at.eq_ignore_ascii_case(part));
    (holds(b"bench") || holds(b"rocblas_"))
        .then(|| STARTS.iter().filter_map(|start| word.find(start)).min().unwrap_or(0))
}
