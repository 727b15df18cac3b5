//! One chunk on its way through the pipeline, and the work on it that runs in parallel.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::Halt;
use crate::gemm::Gemm;
use crate::input::{Chunk, CutArchive, Origin, Piece};
use crate::output::csv;
use crate::parse::{Damage, Findings, Scanner, Sink};
use crate::tally::{Calls, Grouping};

/// Batches are reused, with all their buffers.
#[derive(Default)]
pub struct Batch {
    /// The batch after the last input has none.
    pub origin: Option<Arc<Origin>>,
    pub error: Option<io::Error>,
    /// The run ends after this batch's rows.
    pub halt: Option<Halt>,
    pub bytes: u64,
    pub findings: Findings,
    pub calls: Calls,
    pub text: Vec<u8>,
    /// Where each call's row stands in `text`, so that a repeat is copied.
    row_spans: Vec<Range<usize>>,
}

impl Batch {
    pub fn parse(&mut self, piece: Option<Piece<'_>>, scanner: &mut Scanner, grouping: &Grouping) {
        self.calls.clear();
        (self.origin, self.error, self.bytes) = (None, None, 0);
        self.findings = Findings::default();
        let Some(Piece { origin, content }) = piece else { return };
        self.origin = Some(origin);
        match content.and_then(|chunk| self.scan(&chunk, scanner, grouping)) {
            Ok(()) => self.calls.pack(grouping),
            Err(error) if error.get_ref().is_some_and(|cause| cause.is::<CutArchive>()) => {
                self.findings.saw_damage(Damage::CutInput(error.to_string()));
            }
            Err(error) => self.error = Some(error),
        }
    }

    fn scan(
        &mut self,
        chunk: &Chunk<'_>,
        scanner: &mut Scanner,
        grouping: &Grouping,
    ) -> io::Result<()> {
        let mut sink = GroupingSink { calls: &mut self.calls, grouping };
        let findings = chunk.read(|text, range| scanner.scan(text, range, &mut sink));
        if findings.is_err() {
            // The text changed under the scanner, so what it found and learned may be false.
            self.calls.clear();
            *scanner = Scanner::default();
        }
        (self.findings, self.bytes) = (findings?, chunk.len() as u64);
        Ok(())
    }

    pub fn render(&mut self, rows: &mut csv::Rows, grouping: &Grouping) {
        self.text.clear();
        self.row_spans.clear();
        for &handle in self.calls.rows() {
            if let Some(span) = self.row_spans.get(handle as usize) {
                self.text.extend_from_within(span.clone());
                continue;
            }
            let start = self.text.len();
            rows.push(self.calls.cells(handle, grouping), &mut self.text);
            if handle as usize == self.row_spans.len() {
                self.row_spans.push(start..self.text.len());
            }
        }
    }
}

struct GroupingSink<'a> {
    calls: &'a mut Calls,
    grouping: &'a Grouping,
}

impl Sink for GroupingSink<'_> {
    #[inline(always)]
    fn call(&mut self, gemm: &Gemm) -> (u32, &mut Gemm) {
        self.calls.add(gemm, self.grouping)
    }

    #[inline(always)]
    fn repeat(&mut self, handle: u32) {
        self.calls.repeat(handle, self.grouping);
    }
}
