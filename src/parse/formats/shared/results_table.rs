//! An input with benchmark results near its start. People remove the header that the bench programs
//! repeat, so a line of values may be any distance from its header, and must be read in order.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::results::{header_in, is_values};
use crate::gemm::Symbols;

use crate::parse::formats::table::lines;
use crate::parse::sink::SequentialParser;
use crate::parse::{ParseOptions, ParseStats, Scanner, Sink};

pub struct ResultsParser {
    scanner: Scanner,
    /// The header of the lines of values that are being read.
    header: Option<Vec<u8>>,
    /// Whether the header has had its own line of values, which the scanner reads with it.
    has_had_values: bool,
}

impl ResultsParser {
    pub fn new(options: ParseOptions, symbols: Arc<Symbols>) -> Self {
        Self { scanner: Scanner::new(options, symbols), header: None, has_had_values: false }
    }

    /// Whether a header of results starts in `text`.
    pub fn is_needed_for(text: &[u8]) -> bool {
        text.contains_str("flops") && lines(text).any(|line| header_in(line).is_some())
    }

    /// The header for `line`, if that is a line of values with no header of its own.
    fn shared_header(&mut self, line: &[u8]) -> Option<&[u8]> {
        if let Some(header) = line.contains_str("flops").then(|| header_in(line)).flatten() {
            (self.header, self.has_had_values) = (Some(header.into()), false);
            return None;
        } else if is_values(line, self.header.as_ref()?) {
            return self
                .header
                .as_deref()
                .filter(|_| std::mem::replace(&mut self.has_had_values, true));
        }
        // hipblaslt-bench describes each solution on lines that start with two dashes.
        self.header.take_if(|_| !matches!(line.trim_ascii(), [] | [b'-', b'-', ..]));
        None
    }
}

impl SequentialParser for ResultsParser {
    fn feed(&mut self, text: &[u8], range: Range<usize>, sink: &mut dyn Sink) -> ParseStats {
        let (mut stats, mut start, mut at) = (ParseStats::default(), range.start, range.start);
        for line in lines(&text[range.clone()]) {
            if let Some(header) = self.shared_header(line) {
                // A carriage return joins the two, since a line feed would count as a line.
                let record = [header, b"\r", line].concat();
                self.scanner.scan_after(&mut stats, &text[..at], start..at, sink);
                self.scanner.scan_after(&mut stats, &record, 0..record.len(), sink);
                stats.bytes -= (record.len() - line.len()) as u64;
                start = at + line.len();
            }
            at += line.len();
        }
        self.scanner.scan_after(&mut stats, text, start..range.end, sink);
        stats
    }

    fn finish(&mut self, _: &mut dyn Sink) -> Option<ParseStats> {
        None
    }
}
