//! Finds a table's header near the start of an input.

use std::ops::Range;

use super::header::{TableHeader, lines};
use super::json_lines;
use crate::gemm::Source;
use crate::parse::{Outcome, PlainParser};

/// A header must start within this many bytes of an input's start, and before any log record.
pub const SEARCH_BYTES: usize = 64 << 10;
/// The most line breaks in a header before it has named M, N and K. It keeps the search linear.
const MAX_HEADER_BREAKS: usize = 256;

pub enum HeaderSearch {
    /// The header, and how many bytes of the chunk come before it.
    Found(TableHeader, usize),
    NotYet,
    Absent,
}

/// Searches a chunk for a header. `searched_bytes` is the length of the input before the chunk.
/// `open_lines` carries the lines since a quote opened, which may be the start of the header.
pub fn find_header(
    text: &[u8],
    range: Range<usize>,
    searched_bytes: usize,
    open_lines: &mut Vec<u8>,
) -> HeaderSearch {
    let end = range.end.min(range.start + SEARCH_BYTES - searched_bytes);
    let first_record = first_record(text, range.start..end);
    let mut at = range.start;
    for line in lines(&text[range.clone()]) {
        if at >= end || first_record.is_some_and(|record| record < at + line.len()) {
            break;
        }
        let expects_json = searched_bytes == 0
            && at == range.start
            && json_lines::starts_with_two_objects(&text[range.clone()]);
        let continues_row = !open_lines.is_empty();
        open_lines.extend(line);
        if continues_row && let Some(header) = TableHeader::find(open_lines) {
            open_lines.truncate(open_lines.len() - line.len());
            return HeaderSearch::Found(header, at - range.start);
        } else if let Some(header) =
            json_lines::header(line, expects_json).or_else(|| TableHeader::find(line))
        {
            open_lines.clear();
            return HeaderSearch::Found(header, at - range.start);
        }
        let is_open = open_lines.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        if !is_open || lines(open_lines).count() > MAX_HEADER_BREAKS {
            open_lines.clear();
        }
        at += line.len();
    }
    let may_follow = first_record.is_none() && searched_bytes + range.len() < SEARCH_BYTES;
    if may_follow { HeaderSearch::NotYet } else { HeaderSearch::Absent }
}

/// Where the first record of a log opens within `range`.
pub fn first_record(text: &[u8], range: Range<usize>) -> Option<usize> {
    let mut parses = PlainParser::default().parse_all(text, range);
    let is_record =
        |outcome: &Outcome| *outcome != Outcome::TEXT && outcome.source() != Some(Source::Csv);
    parses.find(|(_, parsed)| is_record(&parsed.outcome)).map(|(start, _)| start)
}
