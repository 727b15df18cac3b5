//! Splits a logged or hand-written command line into options and values, and finds where it ends.

use std::ops::Range;

use bstr::ByteSlice;

use super::Field;
use crate::parse::cursor::{is_blank, is_in_line, is_name_byte, is_value_byte};
use crate::parse::damage::{CutCause, MAX_RECORD_BYTES};
use crate::parse::openings::Openings;
use crate::parse::{Cursor, Damage, Slot};

/// Limits the lookahead for a program's name or a closing quote, to keep parsing linear.
const MAX_LOOKAHEAD_BYTES: usize = 256;

/// Pasted commands often have stray blanks between a `\` and the end of its line.
const MAX_BLANKS_AFTER_BACKSLASH: usize = 16;

/// Shell operators, comments, quotes and the escape that starts a colour code.
const TERMINATORS: &[u8] = b";|&<>)#`'\"\x1b";

const COLOUR_RESETS: [&[u8]; 4] = [b"\x1b[0m", b"\x1b[m", b"\x1b[00m", b"\x1b[39m"];

/// What may stand around a line break in a command that was pasted into a comment or a string.
const LINE_DECORATION: &[u8] = b" \t\r\\\"',`^#*/>";

/// The options of either bench program that take a value but do not describe the problem. After any
/// other unknown option, a shell variable may stand for further options.
const OPTIONS_WITH_VALUES: [&str; 22] = [
    "algo_method",
    "api",
    "api_method",
    "aux_type",
    "cold_iters",
    "data",
    "device",
    "flush_batch_count",
    "flush_memory_size",
    "i",
    "init",
    "initialization",
    "iters",
    "j",
    "math_mode",
    "requested_solution",
    "rotating",
    "scale_type",
    "splitk",
    "wgm",
    "workspace",
    "yaml",
];

/// Options that people give to a bench program, and that no library logs.
const OPTIONS_OF_PEOPLE: [&str; 12] = [
    "-i",
    "-j",
    "-v",
    "-z",
    "--device",
    "--initialization",
    "--log_datatype",
    "--log_function_name",
    "--print_kernel_info",
    "--requested_solution",
    "--use_gpu_timer",
    "--verify",
];

/// Whether a command with this option was written or changed by a person.
pub fn is_never_logged(option: &[u8]) -> bool {
    OPTIONS_OF_PEOPLE.iter().any(|known| known.as_bytes() == option)
}

/// What ended a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// A deliberate end: a newline, shell operator, comment, colour code or closing quote.
    Intended,
    BareCarriageReturn,
    /// Another record, or any other text that is no part of the command.
    OtherText,
    EndOfInput,
    TooLong,
}

impl Ending {
    /// The damage, if any, that this ending implies. `missing` is the first missing option among
    /// those that the library always logs.
    pub fn damage(self, missing: Option<&'static str>) -> Option<Damage> {
        let by = match self {
            Self::TooLong => return Some(Damage::TooLong),
            Self::Intended => return None,
            Self::BareCarriageReturn => CutCause::CarriageReturn,
            Self::EndOfInput => CutCause::EndOfInput,
            Self::OtherText => CutCause::OtherText,
        };
        Some(Damage::CutShort { by, before: missing? })
    }
}

pub struct Command<'a> {
    pub cursor: Cursor<'a>,
    option_start: usize,
    value_end: usize,
    /// Whether the last option has its value attached, as in `--lda=8` and `-m8`.
    attached: bool,
    /// Whether a `\` and its line end come directly before the cursor, blanks aside.
    is_after_backslash: bool,
    /// The first shell variable that stands in place of options.
    pub variable: Option<&'a [u8]>,
}

impl<'a> Command<'a> {
    pub fn new(cursor: Cursor<'a>) -> Self {
        Self {
            cursor,
            option_start: 0,
            value_end: 0,
            attached: false,
            is_after_backslash: false,
            variable: None,
        }
    }

    /// Whether the text that ended the command touches its last value, and so may have cut it.
    pub fn may_have_cut_value(&self, ending: Ending) -> bool {
        matches!(ending, Ending::OtherText | Ending::EndOfInput) && self.value_end == self.cursor.at
    }

    /// The slot of the value just read, if any other number would be tokenised the same way. Before
    /// `>` a whole number might not be, since `2>` is an operator.
    #[inline(always)]
    pub fn slot(&mut self, field: Field, span: Range<usize>) -> Option<Slot> {
        let slot = Slot::of(field, span)?;
        let may_vary = self.cursor.peek(0).is_some_and(|byte| byte != b'>' && !is_word_byte(byte));
        (may_vary || slot.is_scalar()).then_some(slot)
    }

    /// The next option with its dashes, or what ended the command.
    #[inline(always)]
    pub fn option(&mut self) -> Result<&'a [u8], Ending> {
        // As a library logs it: one space, the name, and another space.
        if let [b' ', b'-', b'-', b'a'..=b'z', ..] | [b' ', b'-', b'a'..=b'z', b' ', ..] =
            self.cursor.rest()
        {
            let rest = &self.cursor.rest()[1..];
            let len = 2 + rest[2..].iter().take_while(|&&byte| is_name_byte(byte)).count();
            if rest.get(len) == Some(&b' ') && self.cursor.at + 1 < MAX_RECORD_BYTES {
                (self.option_start, self.is_after_backslash, self.attached) =
                    (self.cursor.at + 1, false, false);
                self.cursor.at += 1 + len;
                self.cursor.mark_seen(1);
                return Ok(&rest[..len]);
            }
        }
        self.any_option()
    }

    fn any_option(&mut self) -> Result<&'a [u8], Ending> {
        self.skip_blanks();
        while self.value_end != self.cursor.at && self.skip_variable() {
            self.skip_blanks();
        }
        if self.cursor.is_too_long() {
            return Err(Ending::TooLong);
        } else if !self.at_option() {
            return Err(self.ending());
        }
        let cursor = &mut self.cursor;
        (self.option_start, self.is_after_backslash) = (cursor.at, false);
        self.attached = matches!(cursor.peek(1), Some(b'm' | b'n' | b'k'))
            && cursor.peek(2).is_some_and(|byte| byte.is_ascii_digit());
        if self.attached {
            cursor.at += 2;
            return Ok(&cursor.text[self.option_start..cursor.at]);
        }
        let name = cursor.take(|byte| is_name_byte(byte) || byte == b'-');
        self.attached = cursor.eat(b"=");
        if !self.attached && (cursor.peek(0).is_some_and(is_word_byte) || name.ends_with(b"-bench"))
        {
            // A truncated option runs into other text, which may be the next record.
            cursor.at = self.option_start + 1;
            return Err(Ending::OtherText);
        }
        Ok(name)
    }

    /// Rewinds to the start of the last option, which belongs to the next record.
    pub fn unread_option(&mut self) {
        self.cursor.at = self.option_start.max(1);
    }

    /// Skips the last option and returns its value, which is empty if it has none. Returns `None`
    /// if the option contains the opening of another record.
    pub fn skip_unknown_option(&mut self) -> Option<&'a [u8]> {
        let option = &self.cursor.text[self.option_start..self.cursor.at];
        if self.cursor.openings.find_in_word(option).is_some() {
            return None;
        }
        let name = option.trim_start_with(|letter| letter == '-');
        let takes_value = || OPTIONS_WITH_VALUES.iter().any(|known| known.as_bytes() == name);
        if !self.attached {
            self.skip_blanks();
            if self.at_variable() && !takes_value() {
                return Some(b"");
            }
        }
        Some(self.value().map_or(&b""[..], |span| &self.cursor.text[span]))
    }

    fn at_variable(&mut self) -> bool {
        let quote = usize::from(self.cursor.peek(0) == Some(b'"'));
        let starts_name = |byte| is_name_byte(byte) || b"{(@*".contains(&byte);
        self.cursor.peek(quote) == Some(b'$')
            && self.cursor.peek(quote + 1).is_some_and(starts_name)
    }

    fn skip_variable(&mut self) -> bool {
        if !self.at_variable() {
            return false;
        }
        let cursor = &mut self.cursor;
        let quote = usize::from(cursor.peek(0) == Some(b'"'));
        let len = cursor.run_len(quote, MAX_LOOKAHEAD_BYTES, is_word_byte);
        let word = &cursor.text[cursor.at + quote..][..len];
        // It may also be the program of another command, which has cut into this one.
        if next_record_in(word, cursor.openings).is_some() || cursor.is_too_long() {
            return false;
        }
        cursor.at += quote + len;
        _ = quote == 1 && cursor.eat(b"\"");
        self.variable.get_or_insert(word);
        true
    }

    /// The options of the line after the command's end, with their dashes. There are none unless that
    /// line starts with one, or a `\` led to it.
    pub fn options_of_next_line(&mut self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let cursor = &mut self.cursor;
        let mut has_line_feed =
            self.is_after_backslash || cursor.text[..cursor.at].ends_with(b"\n");
        let (mut ahead, mut has_escaped_line_feed) = (0, false);
        while let Some(byte) = cursor.peek(ahead).filter(|_| ahead < MAX_LOOKAHEAD_BYTES) {
            match byte {
                b'\n' if !has_line_feed => has_line_feed = true,
                b'n' | b'r' if cursor.text[..cursor.at + ahead].ends_with(b"\\") => {
                    has_escaped_line_feed = true
                }
                _ if LINE_DECORATION.contains(&byte) => {}
                _ => break,
            }
            ahead += 1;
        }
        let starts_with_option =
            (has_line_feed || has_escaped_line_feed) && cursor.peek(ahead) == Some(b'-');
        let line = match starts_with_option || self.is_after_backslash {
            true => cursor.peek_line(ahead, MAX_LOOKAHEAD_BYTES),
            false => b"",
        };
        line.split(|&byte| !is_word_byte(byte) || byte == b'=')
            .filter(|word| word.starts_with(b"-"))
    }

    /// Reads the last option's value, if it has one, and returns its span.
    #[inline(always)]
    pub fn value(&mut self) -> Option<Range<usize>> {
        // As a library logs it: one space, and a number or a name too short to hold another record.
        if let [b' ', rest @ ..] = self.cursor.rest()
            && !self.attached
        {
            let len = rest.iter().take_while(|&&byte| is_value_byte(byte)).count();
            let is_plain = match rest[..len] {
                [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => {
                    len < "rocblas_".len() + 1
                        && !rest[..len].iter().any(|&byte| byte | 0x20 == b'h')
                }
                [b'A'..=b'Z' | b'a'..=b'z', ..] => {
                    len < "rocblas_".len() && !rest[..len].iter().any(|&byte| byte | 0x20 == b'h')
                }
                _ => false,
            };
            if is_plain && matches!(rest.get(len), Some(b' ' | b'\n')) {
                self.cursor.at += 1 + len;
                self.cursor.mark_seen(1);
                (self.value_end, self.is_after_backslash) = (self.cursor.at, false);
                return Some(self.cursor.at - len..self.cursor.at);
            }
        }
        self.any_value()
    }

    fn any_value(&mut self) -> Option<Range<usize>> {
        if !std::mem::take(&mut self.attached) {
            self.skip_blanks();
        }
        if self.at_redirection() || (self.at_option() && !self.at_negative_inf_or_nan()) {
            return None;
        }
        let value = self.quoted_word().or_else(|| self.bare_word())?;
        (self.value_end, self.is_after_backslash) = (self.cursor.at, false);
        Some(value)
    }

    fn quoted_word(&mut self) -> Option<Range<usize>> {
        let cursor = &mut self.cursor;
        let quote = cursor.peek(0).filter(|byte| matches!(byte, b'"' | b'\''))?;
        let len = cursor.run_len(1, MAX_LOOKAHEAD_BYTES, is_word_byte);
        if len == 0 || cursor.peek(1 + len) != Some(quote) {
            return None;
        }
        let start = cursor.at + 1;
        cursor.at += len + 2;
        Some(start..start + len)
    }

    /// Reads an unquoted value, stopping early if the next record follows it without a blank.
    fn bare_word(&mut self) -> Option<Range<usize>> {
        let cursor = &mut self.cursor;
        let (start, len) = (cursor.at, cursor.run_len(0, MAX_LOOKAHEAD_BYTES, is_word_byte));
        match next_record_in(&cursor.text[start..start + len], cursor.openings) {
            Some(value_len) => cursor.at += value_len,
            None => {
                cursor.at += len;
                cursor.span(is_word_byte);
            }
        }
        (cursor.at > start).then_some(start..cursor.at)
    }

    fn ending(&mut self) -> Ending {
        let Some(byte) = self.cursor.peek(0) else { return Ending::EndOfInput };
        match byte {
            b'\n' | b'\r' if self.cursor.eat(b"\n") || self.cursor.eat(b"\r\n") => {}
            b'\r' => return Ending::BareCarriageReturn,
            // Inside a JSON string, line ends, colour codes and `>` are escaped.
            b'\\' if matches!(self.cursor.peek(1), Some(b'n' | b'r' | b'u' | b'"')) => {}
            _ if self.at_next_records_prefix() => return Ending::OtherText,
            _ if TERMINATORS.contains(&byte) || self.at_redirection() => {}
            _ => return Ending::OtherText,
        }
        Ending::Intended
    }

    /// Whether an apparent terminator really starts the next record's prefix: a new colour, a `<`,
    /// or a `#` touching the last value, with a bench program or opening later on the line.
    fn at_next_records_prefix(&mut self) -> bool {
        let cursor = &mut self.cursor;
        let may_open = match cursor.peek(0) {
            Some(b'<') => true,
            Some(b'#') => self.value_end == cursor.at,
            Some(0x1b) => !COLOUR_RESETS.iter().any(|reset| cursor.is_at(reset)),
            _ => false,
        };
        may_open && {
            let len = cursor.run_len(0, MAX_LOOKAHEAD_BYTES, is_in_line);
            let rest = &cursor.text[cursor.at..][..len];
            rest.contains_str("bench")
                || (rest[0] != b'#' && cursor.openings.find_in_word(rest).is_some())
        }
    }

    pub fn at_option(&mut self) -> bool {
        let dashes = self.cursor.run_len(0, 2, |byte| byte == b'-');
        dashes > 0 && self.cursor.peek(dashes).is_some_and(|byte| byte.is_ascii_alphabetic())
    }

    fn at_negative_inf_or_nan(&mut self) -> bool {
        let letters =
            [1, 2, 3].map(|ahead| self.cursor.peek(ahead).unwrap_or(0).to_ascii_lowercase());
        matches!(&letters, b"inf" | b"nan")
    }

    fn at_redirection(&mut self) -> bool {
        matches!(self.cursor.peek(0), Some(b'1' | b'2')) && self.cursor.peek(1) == Some(b'>')
    }

    /// Skips blanks, line continuations, and the escaped tabs of a JSON string.
    fn skip_blanks(&mut self) {
        let cursor = &mut self.cursor;
        loop {
            cursor.span(is_blank);
            if cursor.peek(0) != Some(b'\\') {
                return;
            } else if !cursor.eat(b"\\t") {
                let len = 1 + cursor.run_len(1, MAX_BLANKS_AFTER_BACKSLASH, is_blank);
                if cursor.peek(len).is_none_or(is_in_line) {
                    return;
                }
                cursor.at += len;
                self.is_after_backslash = cursor.eat_line_end();
            }
        }
    }
}

/// Whether `line`, given without its line end, ends in a continuation backslash.
pub fn is_continued(line: &[u8]) -> bool {
    let mut tail = line.iter().rev().take(MAX_BLANKS_AFTER_BACKSLASH + 1);
    tail.find(|&&byte| !is_blank(byte)) == Some(&b'\\')
}

/// Whether `line` has only what may stand around a line break in a pasted command.
pub fn is_only_decoration(line: &[u8]) -> bool {
    line.trim_ascii().iter().all(|byte| LINE_DECORATION.contains(byte))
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
        while i < TERMINATORS.len() {
            table[TERMINATORS[i] as usize] = false;
            i += 1;
        }
        table
    };
    IS_WORD_BYTE[usize::from(byte)]
}

/// Where a program's name, or the opening of another record, begins inside `word`.
fn next_record_in(word: &[u8], openings: &Openings) -> Option<usize> {
    const STARTS: [&str; 6] = ["./", "/", "$", "rocblas", "ROCBLAS", "hipblaslt"];
    if word.starts_with(b"./") || word.starts_with(b"/") {
        return Some(0);
    }
    if word.iter().all(|&byte| byte.is_ascii_digit() || byte == b'.') {
        return None;
    }
    let contains = |part: &[u8]| {
        word.windows(part.len()).any(|at| at[0] | 0x20 == part[0] && at.eq_ignore_ascii_case(part))
    };
    if contains(b"bench") || contains(b"rocblas_") {
        return Some(STARTS.iter().filter_map(|start| word.find(start)).min().unwrap_or(0));
    }
    openings.find_in_word(word)
}
