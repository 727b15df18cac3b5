//! An input with benchmark results near its start. People remove the header that the bench programs
//! repeat, so a line of values may be any distance from its header, and must be read in order.

use std::ops::Range;

use bstr::ByteSlice;

use super::results::{header_in, is_values};
use crate::parse::formats::table::lines;
use crate::parse::{Fed, InputContext, InputKind, InputReader, ParseStats, Scanner, Sink};

pub struct ResultsParser {
    scanner: Scanner,
    /// The header of the lines of values that are being read.
    header: Option<Vec<u8>>,
    /// Whether other text has come since the header's last line of values.
    is_interrupted: bool,
    /// Whether the header has had its own line of values, which the scanner reads with it.
    has_had_values: bool,
}

impl ResultsParser {
    pub fn new(InputContext { options, symbols, .. }: InputContext) -> Self {
        Self {
            scanner: Scanner::new(options, symbols),
            header: None,
            is_interrupted: false,
            has_had_values: false,
        }
    }

    /// The end of the first line of `text` that has a header of results.
    pub fn first_header_end(text: &[u8]) -> Option<usize> {
        let mut end = 0;
        let mut lines = lines(text).inspect(|line| end += line.len());
        (text.contains_str("flops") && lines.any(|line| header_in(line).is_some())).then_some(end)
    }

    /// The header for `line`, if that is a line of values with no header of its own.
    fn shared_header(&mut self, line: &[u8]) -> Option<&[u8]> {
        if let Some(header) = header_in(line) {
            (self.header, self.is_interrupted, self.has_had_values) =
                (Some(header.into()), false, false);
            return None;
        }
        let header = self.header.as_deref()?;
        // After other text, a line of another width belongs to something else. Before, it is damage.
        let commas = |text: &[u8]| text.iter().filter(|&&byte| byte == b',').count();
        if is_values(line, header) && (!self.is_interrupted || commas(line) == commas(header)) {
            let is_own_line = !self.has_had_values && !self.is_interrupted;
            (self.is_interrupted, self.has_had_values) = (false, true);
            return (!is_own_line).then_some(header);
        }
        self.is_interrupted |= !line.trim_ascii().is_empty();
        None
    }
}

impl InputReader for ResultsParser {
    fn kind(&self) -> Option<InputKind> {
        Some(InputKind::OrderedLog)
    }

    fn feed(&mut self, text: &[u8], range: Range<usize>, sink: &mut dyn Sink) -> Fed {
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
        Fed::Parsed(stats.into())
    }
}
