//! Records that were copied from a web page, and have no-break spaces in place of their blanks.

use bstr::ByteSlice;

use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, PlainParser, Slot};

const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
/// Enough of a line to tell a record by. The limit keeps parsing linear.
const MAX_LINE_BYTES: usize = 1024;

/// The openings of other formats that hold a blank, and so would not be found at all.
pub const FORMAT: LogFormat =
    LogFormat::new(&[b"cuBLAS\xc2\xa0", b"function:\xc2\xa0", b"shape\xc2\xa0"], opening);

fn opening(mut cursor: Cursor<'_>, _: &mut Vec<Slot>) -> Parsed {
    cursor.at = cursor.run_len(0, MAX_LINE_BYTES, |byte| byte.is_ascii());
    cursor.finish(Outcome::TEXT)
}

/// Whether a parse that gave no record may have stopped at a no-break space in `text`.
#[inline]
pub fn may_be_cause(parsed: &Parsed, text: &[u8]) -> bool {
    matches!(parsed.outcome, Outcome::Other(_))
        && parsed.decided_by.is_some_and(|len| text[..len].contains(&NO_BREAK_SPACE[0]))
}

/// Gives damage if the line at the cursor would be a record with plain blanks.
#[cold]
pub fn damage(mut cursor: Cursor<'_>) -> Option<Parsed> {
    let line = cursor.peek_line(0, MAX_LINE_BYTES);
    line.find(NO_BREAK_SPACE)?;
    let mended = line.replace(NO_BREAK_SPACE, " ").replace("  ", " ");
    let (_, record) = PlainParser::default().parse_all(&mended, 0..1).next()?;
    cursor.at = line.len();
    record.outcome.source().map(|_| cursor.finish(Outcome::Lost(Damage::NoBreakSpaces)))
}
