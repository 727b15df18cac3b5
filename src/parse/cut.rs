//! Finds cuts: positions at which a log can be split into chunks without changing its parse.

use super::PlainParser;
use super::cursor::OVERRUN_BYTES;
use super::damage::MAX_RECORD_BYTES;
use super::formats::FORMATS;

/// No parser reads further than this from its opening.
const LOOKAHEAD_BYTES: usize = MAX_RECORD_BYTES + OVERRUN_BYTES + 1;

/// At most this many bytes before a position decide whether it is a cut.
pub const LOOKBEHIND_BYTES: usize = LOOKAHEAD_BYTES + "\r\n".len();

/// A line this long is cut in mid-line, so that memory stays bounded.
const LONG_LINE_BYTES: usize = 4 * MAX_RECORD_BYTES;

/// The last safe cut in `text` after `start`, which is itself a cut. Earlier calls have searched
/// the text before `searched`.
///
/// The scan of the chunk before the cut must be able to see the rest of `text`, and the scan of the
/// chunk after it the one byte before the cut.
pub fn last_cut(text: &[u8], start: usize, searched: usize) -> Option<usize> {
    // Step back one byte: a CR at the end of the earlier text could have been half of a CRLF.
    line_cuts(text, start, searched.saturating_sub(1).max(start))
        .next_back()
        .or_else(|| (text.len() - start >= LONG_LINE_BYTES).then(|| between_records(text, start)))
}

/// The first cut at a line start, at or after `from`. A CR at the very end of `text` gives none.
pub fn first_cut(text: &[u8], from: usize) -> Option<usize> {
    line_cuts(text, 0, from.saturating_sub(1)).next()
}

fn line_cuts(text: &[u8], start: usize, from: usize) -> impl DoubleEndedIterator<Item = usize> {
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', &text[from..]).map(move |end| from + end);
    line_ends.filter(move |&end| ends_record(text, start, end)).map(|end| end + 1)
}

/// Whether the CR or LF at `end` is known to end a line, and any record on it.
fn ends_record(text: &[u8], start: usize, end: usize) -> bool {
    match (text[end], text.get(end + 1)) {
        (b'\r', None | Some(b'\n')) => false,
        (b'\r', _) => !may_continue(&text[start..end]),
        _ => !may_continue(text[start..end].strip_suffix(b"\r").unwrap_or(&text[start..end])),
    }
}

/// Whether a record may continue after the last line of `text`.
fn may_continue(text: &[u8]) -> bool {
    let text = &text[text.len().saturating_sub(LOOKAHEAD_BYTES)..];
    let line = memchr::memrchr2(b'\n', b'\r', text).map_or(text, |end| &text[end + 1..]);
    FORMATS.iter().any(|format| (format.continues_on_next_line)(line))
}

/// A cut inside a long line. Only parsing can find the record boundaries there.
fn between_records(text: &[u8], start: usize) -> usize {
    let limit = text.len() - LOOKAHEAD_BYTES;
    let last = PlainParser::default().parse_all(text, start..limit).last();
    last.map_or(start, |(start, parsed)| start + parsed.len.get()).max(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_after_the_last_line_that_is_whole_and_not_continued() {
        for (text, cut) in [
            ("a\nb\nc", Some(4)),
            ("a\r\nb", Some(3)),
            ("a\rb", Some(2)),
            ("abc", None),
            ("a\nb \\\nc \\ \r\nd \\\re", Some(2)),
        ] {
            assert_eq!(last_cut(text.as_bytes(), 0, 0), cut, "{text:?}");
        }
    }

    #[test]
    fn waits_for_the_byte_after_a_carriage_return() {
        assert_eq!(last_cut(b"a\r", 0, 0), None);
        assert_eq!(last_cut(b"a\rb", 0, 2), Some(2));
    }
}
