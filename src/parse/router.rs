//! Detects the kind of each input, and routes its chunks to the parser for that kind.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::cut::last_cut;
use super::formats::part::MergeError;
use super::formats::trace::{self, TraceChunk, TraceReader};
use super::formats::{ResultsParser, table};
use super::sink::SequentialParser;
use super::{ParseOptions, ParseStats, Scanner, Sink, part};
use crate::gemm::{FileIndex, Symbols};
use crate::input::FindCut;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// Records among other text. Any chunk can be scanned alone.
    Log,
    /// Empty, or a prefix of a partial result's magic string. It is read as a log.
    Stub,
    Table,
    /// A log with benchmark results near its start.
    Results,
    Part,
    /// A PyTorch profiler's trace.
    Trace,
}

impl InputKind {
    /// Whether shards may divide one file of this kind among them.
    pub fn can_be_split(self) -> bool {
        matches!(self, Self::Log | Self::Stub)
    }

    /// The function that finds where a chunk may end. A table can turn into a log, and the lines of
    /// a part are short, so those use the cuts of a log.
    fn find_cut(self) -> FindCut {
        match self {
            Self::Log | Self::Stub | Self::Table | Self::Results | Self::Part => last_cut,
            Self::Trace => trace::trace_cut,
        }
    }
}

/// What is left to do with a chunk, on any worker, once the router has seen it.
pub enum Routed {
    Parsed(Box<ParseStats>),
    Log,
    Trace(TraceChunk),
}

impl Routed {
    /// Does the rest of the work. A trace's calls come later, from [`Router::next_batch`].
    pub fn scan(
        self,
        text: &[u8],
        range: Range<usize>,
        scanner: &mut Scanner,
        sink: &mut impl Sink,
    ) -> ParseStats {
        match self {
            Self::Parsed(stats) => *stats,
            Self::Log => scanner.scan(text, range, sink),
            Self::Trace(chunk) => {
                chunk.scan(text, range, scanner);
                ParseStats::default()
            }
        }
    }
}

/// Takes the chunks of a run's inputs in order.
pub struct Router {
    options: ParseOptions,
    symbols: Arc<Symbols>,
    /// The current input. Its `kind` is `None` until it has been detected.
    name: String,
    file: Option<FileIndex>,
    kind: Option<InputKind>,
    /// How many bytes of the input have been searched for its kind.
    searched_bytes: usize,
    /// The state of [`table::find_header`] between chunks.
    open_lines: Vec<u8>,
    /// Whether a log record has ended the search for a table's header.
    is_no_table: bool,
    parser: Option<Box<dyn SequentialParser>>,
    trace: Option<TraceReader>,
    /// The parser of partial results. It sums all inputs, so it lasts for the whole run.
    merge: part::Merge,
}

impl Router {
    pub fn new(options: ParseOptions, symbols: Arc<Symbols>) -> Self {
        let merge = part::Merge::new(options, Arc::clone(&symbols));
        let (name, file, kind, searched_bytes, open_lines, is_no_table, parser, trace) =
            Default::default();
        Self {
            options,
            symbols,
            name,
            file,
            kind,
            searched_bytes,
            open_lines,
            is_no_table,
            parser,
            trace,
            merge,
        }
    }

    /// `offset` is where the text starts in its file. Only a log is ever read from the middle.
    pub fn start_input(&mut self, name: String, offset: u64) {
        self.file = Some(self.symbols.intern_file(name.clone()));
        (self.name, self.searched_bytes, self.open_lines) = (name, 0, Vec::new());
        (self.kind, self.parser) = ((offset > 0).then_some(InputKind::Log), None);
        self.is_no_table = false;
    }

    /// Notes an input that another router reads, and that is no part.
    pub fn pass_input(&mut self, name: String) -> Result<(), MergeError> {
        self.start_input(name, 0);
        self.merge.start_input(&self.name, false, false)
    }

    pub fn file(&self) -> Option<FileIndex> {
        self.file
    }

    /// Takes the next chunk. An input counts as a log until another kind is detected.
    pub fn feed(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        sink: &mut dyn Sink,
    ) -> Result<Routed, MergeError> {
        sink.set_file(self.file);
        if self.kind.is_none() {
            self.kind = self.detect(text, range.clone());
            if self.searched_bytes == 0 {
                let is_part = self.kind == Some(InputKind::Part);
                self.merge.start_input(&self.name, is_part, range.is_empty())?;
            }
            self.searched_bytes += range.len();
        }
        if let Some(trace) = &mut self.trace {
            return Ok(Routed::Trace(trace.next_chunk()));
        }
        self.parser.take_if(|parser| parser.has_reached_log());
        let stats = self.parser().map(|parser| parser.feed(text, range, sink));
        Ok(stats.map_or(Routed::Log, |stats| Routed::Parsed(stats.into())))
    }

    /// Passes on calls that a parser has held back. It must be called before each chunk, and after
    /// an input `has_ended`, until it returns `None`. After an error, the input counts as ended.
    pub fn next_batch(
        &mut self,
        has_ended: bool,
        sink: &mut dyn Sink,
    ) -> Option<io::Result<ParseStats>> {
        sink.set_file(self.file);
        let batch = match &mut self.trace {
            Some(trace) => trace.next_batch(has_ended, sink),
            None => {
                self.parser().filter(|_| has_ended).and_then(|parser| parser.finish(sink)).map(Ok)
            }
        };
        if has_ended && batch.is_none() {
            (self.kind, self.searched_bytes, self.trace) = (None, 0, None);
        }
        batch
    }

    /// Must be called after the last input, until it returns `None`.
    pub fn finish_run(
        &mut self,
        sink: &mut dyn Sink,
    ) -> Result<Option<ParseStats>, Vec<MergeError>> {
        self.merge.next_rows(sink)
    }

    pub fn kind(&self) -> Option<InputKind> {
        self.kind
    }

    pub fn is_own_output(&self) -> bool {
        self.parser.as_ref().is_some_and(|parser| parser.is_own_output())
    }

    /// The function that finds the end of the next chunk.
    pub fn find_cut(&self) -> FindCut {
        match self.kind {
            None if self.searched_bytes == 0 => trace::first_chunk_cut,
            kind => kind.unwrap_or(InputKind::Log).find_cut(),
        }
    }

    /// Detects the input's kind, and creates any parser that it needs. `None` if undecided.
    fn detect(&mut self, text: &[u8], range: Range<usize>) -> Option<InputKind> {
        if self.searched_bytes == 0 && part::starts_part(text) {
            return Some(InputKind::Part);
        } else if self.searched_bytes == 0 && part::is_stub(text) {
            return Some(InputKind::Stub);
        } else if self.searched_bytes == 0 && trace::is_trace(text) {
            self.trace = Some(TraceReader::new(self.options, self.symbols.clone()));
            return Some(InputKind::Trace);
        }
        let head = &text
            [range.start..range.end.min(range.start + table::SEARCH_BYTES - self.searched_bytes)];
        let results_end = ResultsParser::first_header_end(head);
        // Whichever header comes first decides.
        let range = results_end.map_or(range.clone(), |end| range.start..range.start + end);
        let search = match self.is_no_table {
            true => table::HeaderSearch::Absent,
            false => table::find_header(text, range, self.searched_bytes, &mut self.open_lines),
        };
        self.is_no_table = matches!(search, table::HeaderSearch::Absent);
        match search {
            table::HeaderSearch::Found(header, skipped_bytes) => {
                let (start, symbols) = (std::mem::take(&mut self.open_lines), self.symbols.clone());
                let parser = table::TableParser::new(
                    header,
                    skipped_bytes,
                    start,
                    &self.name,
                    self.options,
                    symbols,
                );
                self.parser = Some(Box::new(parser));
                Some(InputKind::Table)
            }
            _ if results_end.is_some() => {
                self.parser =
                    Some(Box::new(ResultsParser::new(self.options, self.symbols.clone())));
                Some(InputKind::Results)
            }
            _ => {
                (self.searched_bytes + head.len() == table::SEARCH_BYTES).then_some(InputKind::Log)
            }
        }
    }

    fn parser(&mut self) -> Option<&mut (dyn SequentialParser + 'static)> {
        match self.kind {
            Some(InputKind::Part) => Some(&mut self.merge),
            _ => self.parser.as_deref_mut(),
        }
    }
}
