//! Tells from the start of an input which reader it needs.

use std::ops::Range;

use super::shared::results_table::ResultsParser;
use super::{other_profilers, table, trace, xla};
use crate::input::FindCut;
use crate::parse::{Fed, InputContext, InputKind, InputReader, LogReader, Sink};

/// Finds the end of an input's first chunk, which must be long enough to tell its kind.
pub const FIRST_CUT: FindCut = |text, start, searched, is_paused| {
    let cut = trace::first_chunk_cut(text, start, searched, is_paused)?;
    let needs_next_line =
        !is_paused && text[..cut].ends_with(b"\n") && table::is_one_object(&text[..cut]);
    (!needs_next_line).then_some(cut)
};

/// The reader of every input at first. It takes the input for a log while it looks for a header.
pub struct Detector {
    input: InputContext,
    searched_bytes: usize,
    /// The state of [`table::find_header`] between chunks. `None` once a record has ruled a table out.
    open_lines: Option<Vec<u8>>,
}

impl Detector {
    pub fn new(input: InputContext) -> Self {
        Self { input, searched_bytes: 0, open_lines: Some(Vec::new()) }
    }
}

impl InputReader for Detector {
    fn kind(&self) -> Option<InputKind> {
        None
    }

    fn feed(&mut self, text: &[u8], range: Range<usize>, _: &mut dyn Sink) -> Fed {
        if self.searched_bytes == 0 {
            if let Some(reader) = other_profilers::reader(text, &self.input.name) {
                return Fed::Becomes(reader);
            } else if trace::is_trace(text) {
                return Fed::Becomes(Box::new(trace::TraceReader::new(self.input.clone())));
            } else if xla::is_profile(text) {
                return Fed::Becomes(Box::new(xla::ProfileReader::new(self.input.clone())));
            }
        }
        let room = table::SEARCH_BYTES - self.searched_bytes;
        let results_end =
            ResultsParser::first_header_end(&text[range.start..range.end.min(range.start + room)]);
        if let Some(open_lines) = &mut self.open_lines {
            // Whichever header comes first decides.
            let searched = results_end.map_or(range.clone(), |end| range.start..range.start + end);
            match table::find_header(text, searched, self.searched_bytes, open_lines) {
                table::HeaderSearch::Found(header, skipped_bytes) => {
                    let (start, input) = (std::mem::take(open_lines), self.input.clone());
                    return Fed::Becomes(Box::new(table::TableReader::new(
                        header,
                        skipped_bytes,
                        start,
                        input,
                    )));
                }
                table::HeaderSearch::Absent => self.open_lines = None,
                table::HeaderSearch::NotYet => {}
            }
        }
        self.searched_bytes += range.len();
        match results_end {
            Some(_) => Fed::Becomes(Box::new(ResultsParser::new(self.input.clone()))),
            None if range.len() >= room => Fed::Becomes(Box::new(LogReader)),
            None => Fed::Log,
        }
    }
}
