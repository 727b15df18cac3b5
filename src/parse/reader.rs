//! The one interface through which every kind of input is read.

use std::any::Any;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::cut::log_cut;
use super::{ParseOptions, ParseStats, Sink};
use crate::gemm::Symbols;
use crate::input::FindCut;
use crate::timeline::Lenders;

/// What a reader is told of its input.
#[derive(Clone)]
pub struct InputContext {
    pub name: String,
    pub options: ParseOptions,
    pub symbols: Arc<Symbols>,
    pub lenders: Lenders,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// Records among other text. Any chunk can be scanned alone, so shards may divide it.
    Log,
    /// A log whose records depend on the lines far before them.
    OrderedLog,
    Trace,
    Table {
        /// Whether gemmx could have written it.
        is_own_output: bool,
    },
    Part,
    /// A file of a profiler that gemmx does not read.
    OtherProfiler {
        /// Whether its profiler leaves it beside one that gemmx reads.
        repeats_profile: bool,
    },
}

/// Takes the chunks of one input in order.
///
/// It must count each record in its [`ParseStats`], and pass on no call of a source that
/// [`ParseOptions::sources`] leaves out.
pub trait InputReader: Send {
    /// `None` while the text so far cannot tell.
    fn kind(&self) -> Option<InputKind>;

    /// The function that finds where the next chunk may end.
    fn find_cut(&self) -> FindCut {
        log_cut
    }

    /// Takes `text[range]`, the next chunk. Text that is held back must be left out of this chunk's
    /// bytes and line feeds, and be counted when its calls are passed on.
    fn feed(&mut self, text: &[u8], range: Range<usize>, sink: &mut dyn Sink) -> Fed;

    /// Takes back a [`Fed::Scan`] that has run. They come in the order of their chunks.
    fn take(&mut self, _scan: Box<dyn Scan>) {}

    /// Passes on some of the calls that it has held back. It is called until it returns `None`, before
    /// each chunk and once the input `has_ended`. An error ends the input.
    fn next_batch(
        &mut self,
        _has_ended: bool,
        _sink: &mut dyn Sink,
    ) -> Option<io::Result<ParseStats>> {
        None
    }
}

/// What is left to do with a chunk that a reader has seen.
pub enum Fed {
    Parsed(Box<ParseStats>),
    /// Any worker's [`Scanner`](super::Scanner) is to read it as a log.
    Log,
    /// Any worker is to parse it with this function, which may wait for that of the chunk before.
    Parse(ParseChunk),
    /// Any worker is to run this scan on it, for the reader to [take](InputReader::take).
    Scan(Box<dyn Scan>),
    /// The chunk shows the input to be of another kind, whose reader is to take it and the rest.
    Becomes(Box<dyn InputReader>),
}

pub type ParseChunk = Box<dyn FnOnce(&[u8], Range<usize>, &mut dyn Sink) -> ParseStats + Send>;

/// The work on one chunk that needs no other chunk. It keeps its own result.
pub trait Scan: Any + Send {
    fn run(&mut self, text: &[u8], range: Range<usize>);
}

/// The reader of an input that is known to be a log.
pub struct LogReader;

impl InputReader for LogReader {
    fn kind(&self) -> Option<InputKind> {
        Some(InputKind::Log)
    }

    fn feed(&mut self, _: &[u8], _: Range<usize>, _: &mut dyn Sink) -> Fed {
        Fed::Log
    }
}
