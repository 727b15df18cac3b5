//! gemmx's own CSV or TSV, or a table like it, also after a spreadsheet has saved it.
//!
//! Its rows mean nothing without its header, so a table's chunks are read in order.

mod header;

use std::ops::Range;
use std::sync::Arc;

use header::TableHeader;

use crate::gemm::{Source, Symbols};
use crate::parse::outcome::Outcome;
use crate::parse::plain::PlainParser;
use crate::parse::scanner::{ParseOptions, Scanner, Sink};
use crate::parse::shortcut::count_line_feeds;
use crate::parse::stats::{ParseStats, RecordKind};

/// A header must start within this much of an input, and before any record of a log.
const SEARCH_BYTES: usize = 64 << 10;

/// What the chunks so far have shown one input to be.
pub enum Nature {
    /// Nothing yet, after this many bytes.
    Unknown(usize),
    Log,
    LogAfterTable,
    Table(Box<TableHeader>),
}

impl Default for Nature {
    fn default() -> Self {
        Self::Unknown(0)
    }
}

impl Nature {
    /// Takes the input's next chunk, and reads it if it is part of a table.
    pub fn read(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        parse_options: ParseOptions,
        symbols: &Arc<Symbols>,
        sink: &mut impl Sink,
    ) -> Option<ParseStats> {
        let start = match *self {
            Self::Unknown(searched) => self.search(text, range.clone(), searched)?,
            _ => range.start,
        };
        let Self::Table(header) = self else { return None };
        let mut stats = ParseStats::default();
        stats.line_feeds = count_line_feeds(&text[range.start..start]);
        let mut at = start;
        for line in lines(&text[start..range.end]) {
            match header.read_row(line, symbols) {
                Ok(None) => {}
                // A log follows the table, or a program's own text only looked like a header.
                Err(_) if first_record(text, at..at + line.len()).is_some() => {
                    *self = Self::LogAfterTable;
                    return Some(Scanner::new(parse_options, Arc::clone(symbols)).scan_more(
                        stats,
                        text,
                        at..range.end,
                        sink,
                    ));
                }
                _ if !parse_options.sources.has(Source::Csv) => stats.record(RecordKind::EXCLUDED),
                Ok(Some(gemm)) => {
                    stats.record(RecordKind::logged(Source::Csv));
                    sink.call(&gemm, stats.line_feeds);
                }
                Err(damage) => stats.record_damage(at, Some(Source::Csv), damage),
            }
            stats.line_feeds += u64::from(line.ends_with(b"\n"));
            at += line.len();
        }
        Some(stats)
    }

    pub fn has_had_no_table(&self) -> bool {
        matches!(self, Self::Unknown(_) | Self::Log)
    }

    /// Whether this is a table with none but gemmx's own columns.
    pub fn is_own_output(&self) -> bool {
        matches!(self, Self::Table(header) if header.is_own)
    }

    /// Where the header starts, if it is in this chunk.
    fn search(&mut self, text: &[u8], range: Range<usize>, searched: usize) -> Option<usize> {
        let end = range.end.min(range.start + SEARCH_BYTES - searched);
        let first_record = first_record(text, range.start..end);
        let mut at = range.start;
        for line in lines(&text[range.clone()]) {
            if at >= end || first_record.is_some_and(|record| record < at + line.len()) {
                break;
            } else if let Some(header) = TableHeader::find(line) {
                *self = Self::Table(Box::new(header));
                return Some(at);
            }
            at += line.len();
        }
        let searched = searched + range.len();
        *self = if first_record.is_none() && searched < SEARCH_BYTES {
            Self::Unknown(searched)
        } else {
            Self::Log
        };
        None
    }
}

fn first_record(text: &[u8], range: Range<usize>) -> Option<usize> {
    let mut parses = PlainParser::default().parse_all(text, range);
    parses.find(|(_, parsed)| parsed.outcome != Outcome::TEXT).map(|(start, _)| start)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n' || byte == b'\r')
}
