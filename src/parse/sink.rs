//! What every parser takes, and where its calls go.

use std::ops::Range;

use super::stats::ParseStats;
use crate::gemm::{CallCounts, FileIndex, Gemm, Sources};

#[derive(Clone, Copy)]
pub struct ParseOptions {
    pub sources: Sources,
    pub reads_leading_counts: bool,
    /// What the run needs that partial results cannot give, in words for the error.
    pub needs_logs_for: Option<&'static str>,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self { sources: Sources::ALL, reads_leading_counts: true, needs_logs_for: None }
    }
}

/// Receives a chunk's calls in order, each with the number of line feeds before it in the chunk.
pub trait Sink {
    /// Takes a call. Returns a handle by which to repeat it within this chunk, and the sink's copy,
    /// so that a layout can write its numbers in place.
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm);

    fn repeat(&mut self, handle: u32, line: u64);

    /// Takes a call whose records an earlier run has counted.
    fn summed_call(&mut self, gemm: &Gemm, _counts: CallCounts) {
        self.call(gemm, 0);
    }

    /// Says which input the next calls come from.
    fn set_file(&mut self, _file: Option<FileIndex>) {}
}

impl Sink for Vec<(Gemm, u64)> {
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm) {
        (self.len() as u32, &mut self.push_mut((*gemm, line)).0)
    }

    fn repeat(&mut self, handle: u32, line: u64) {
        self.push((self[handle as usize].0, line));
    }
}

/// The parser of an input whose chunks mean nothing alone. It gets them one at a time, in order.
pub trait SequentialParser: Send {
    /// Parses `text[range]`, the next chunk. Text that is held back for a later chunk must be left
    /// out of this chunk's bytes and line feeds, and be counted with that one.
    fn feed(&mut self, text: &[u8], range: Range<usize>, sink: &mut dyn Sink) -> ParseStats;

    /// Is called when the input has ended, and again with a new batch until it returns `None`.
    fn finish(&mut self, sink: &mut dyn Sink) -> Option<ParseStats>;

    /// Whether the rest of the input is a log, which the workers can scan in parallel.
    fn has_reached_log(&self) -> bool {
        false
    }

    /// Whether gemmx could have written the text so far.
    fn is_own_output(&self) -> bool {
        false
    }
}
