//! What a log format has to provide.

use super::{Cursor, Parsed, Slot};

/// A format whose records can be recognised one by one, anywhere in a text.
pub struct LogFormat {
    /// Every record starts with one of these strings, though other text may too. They must contain
    /// no digit, because the lead cache lets any digit vary.
    pub openings: &'static [&'static [u8]],
    /// Whether an opening counts straight after a letter, digit or dash.
    pub opens_inside_words: bool,
    /// Parses the text at an opening and lists its slots. It must stop at the next opening of its
    /// own format, or within a small bound, to keep the scan linear.
    pub parse: fn(Cursor<'_>, &mut Vec<Slot>) -> Parsed,
    /// Whether equal calls are logged as equal text, which makes the memo worth trying. False if
    /// records contain addresses or times.
    pub text_repeats: bool,

    /// Whether a record may continue after this line, which is passed without its line end.
    pub continues_on_next_line: fn(&[u8]) -> bool,
}

impl LogFormat {
    /// A format of one-line records whose text does not repeat.
    pub const fn new(
        openings: &'static [&'static [u8]],
        parse: fn(Cursor<'_>, &mut Vec<Slot>) -> Parsed,
    ) -> Self {
        Self {
            openings,
            opens_inside_words: true,
            parse,
            text_repeats: false,

            continues_on_next_line: |_| false,
        }
    }
}

/// The most empty lines that a record may hold in a row.
pub const MAX_EMPTY_LINES: usize = 2;
