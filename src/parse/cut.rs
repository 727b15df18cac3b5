//! Finds cuts: positions at which a log can be split into chunks without changing its parse.

use std::ops::Range;

use super::cursor::OVERRUN_BYTES;
use super::damage::MAX_RECORD_BYTES;
use super::format::MAX_EMPTY_LINES;
use super::formats::FORMATS;
use super::syntax::is_only_decoration;
use super::{ParseOptions, PlainParser, Scanner};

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

/// The [`FindCut`](crate::input::FindCut) of a log. After a pause, no record waits for its next line.
pub fn log_cut(text: &[u8], start: usize, searched: usize, is_paused: bool) -> Option<usize> {
    /// A line that is no part of any record, and has no cut after it.
    const PAUSE_LINE: &[u8] = b"\x0c\r";
    match is_paused {
        true => last_cut(&[text, PAUSE_LINE].concat(), start, searched),
        false => last_cut(text, start, searched),
    }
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
    if text[end] == b'\r' && matches!(text.get(end + 1), None | Some(b'\n')) {
        return false;
    }
    let mut lines = lines_before(text, start.max(end.saturating_sub(LOOKAHEAD_BYTES)), end);
    let Some((mut from, line)) = lines.next().filter(|(_, line)| !may_continue(line)) else {
        return false;
    };
    // An unfinished command looks for its next line past bare CRs, and so past lines without text.
    let (mut empty_lines, mut has_text) = (0, !is_only_decoration(line));
    for (start, line) in lines {
        match line.trim_ascii() {
            _ if !has_text => (from, has_text) = (start, !is_only_decoration(line)),
            [] if empty_lines < MAX_EMPTY_LINES => empty_lines += 1,
            _ if may_continue(line) => (from, empty_lines) = (start, 0),
            _ => break,
        }
    }
    is_decided(text, from..end + 1)
}

/// The lines of `text[start..=end]` from the last to the first, each with its start.
fn lines_before(text: &[u8], start: usize, end: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let mut end = Some(end);
    std::iter::from_fn(move || {
        let before = &text[start..end?];
        let before = match before.strip_suffix(b"\r") {
            Some(before) if end.is_some_and(|end| text[end] == b'\n') => before,
            _ => before,
        };
        end = memchr::memrchr2(b'\n', b'\r', before).map(|at| start + at);
        let line_start = end.map_or(start, |end| end + 1);
        Some((line_start, &before[line_start - start..]))
    })
}

fn may_continue(line: &[u8]) -> bool {
    FORMATS.iter().any(|format| (format.continues_on_next_line)(line))
}

/// Whether the records that open in `lines` parse the same without the text after those lines. Some
/// look at the next line, as an unfinished command does to see whether it was wrapped.
fn is_decided(text: &[u8], lines: Range<usize>) -> bool {
    let (mut plain, mut at) = (PlainParser::default(), lines.start);
    while let Some((start, format)) = plain.find(text, at..lines.end) {
        let parsed = plain.parse(text, start, format);
        at = start + parsed.len.get();
        let ends_before_cut = parsed.decided_by.is_some_and(|len| start + len <= lines.end);
        if !ends_before_cut {
            let alone = plain.parse(&text[..lines.end], start, format);
            if parsed.has_hit_end || (alone.outcome, alone.len) != (parsed.outcome, parsed.len) {
                return false;
            }
        }
    }
    true
}

/// A cut inside a long line. Only parsing can find the record boundaries there.
fn between_records(text: &[u8], start: usize) -> usize {
    let limit = text.len() - LOOKAHEAD_BYTES;
    let mut scanner = Scanner::new(ParseOptions::default(), Default::default());
    scanner.end_of_records(text, start..limit).max(limit)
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
            ("a\n\n\n\nb", Some(5)),
            ("-f gemm -m 1 -n 2 -k 3\r\r\n--lda 4", None),
            ("-f gemm -m 1 -n 2 -k 3\n \r--lda 4", None),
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
