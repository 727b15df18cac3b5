//! What a log format has to provide.

use super::cursor::Cursor;
use super::outcome::Parsed;
use super::slot::Slot;

/// A format whose records can be recognised one by one, anywhere in a text.
pub struct LogFormat {
    /// Every record starts with one of these, but not everything that does is a record. None may
    /// hold a digit.
    pub openings: &'static [&'static str],
    /// Whether an opening counts straight after a letter, digit or dash.
    pub opens_inside_words: bool,
    /// Parses the text from an opening on, and lists the numbers that are free to vary. It must
    /// stop at the next opening of its own format, or within a small bound, to keep the time linear.
    pub parse: fn(Cursor<'_>, &mut Vec<Slot>) -> Parsed,
    /// Whether equal calls are equal text, which makes the memo worth trying. Records with
    /// addresses or times in them are not.
    pub text_repeats: bool,
    /// Whether a number before the record is a count of calls, as `uniq -c` writes it.
    pub is_command: bool,
    /// Whether a record may go on after this line, which is given without its line end.
    pub continues_on_next_line: fn(&[u8]) -> bool,
}

impl LogFormat {
    /// A format of one-line records whose text does not repeat.
    pub const fn new(
        openings: &'static [&'static str],
        parse: fn(Cursor<'_>, &mut Vec<Slot>) -> Parsed,
    ) -> Self {
        Self {
            openings,
            opens_inside_words: true,
            parse,
            text_repeats: false,
            is_command: false,
            continues_on_next_line: |_| false,
        }
    }
}
