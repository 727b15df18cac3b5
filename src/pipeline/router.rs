//! Takes the chunks of a run's inputs in order, and hands each to the reader of its input.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

use crate::gemm::{FileIndex, Symbols};
use crate::input::FindCut;
use crate::parse::{
    Detector, FIRST_CUT, Fed, InputContext, InputKind, InputReader, LogReader, ParseChunk,
    ParseOptions, ParseStats, Scan, Scanner, Sink,
};
use crate::part::{self, Merge, MergeError};
use crate::timeline::Lenders;

/// What is left to do with a chunk, on any worker, once the router has seen it.
pub enum Routed {
    Parsed(Box<ParseStats>),
    Log,
    Parse(ParseChunk),
    /// A scan, and the way back to its reader. If it is dropped instead, the chunk counts as empty.
    Scan(Box<dyn Scan>, Sender<Box<dyn Scan>>),
}

impl Routed {
    /// Does the rest of the work. The calls of a scan come later, from [`Router::next_batch`].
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
            Self::Parse(parse) => parse(text, range, sink),
            Self::Scan(mut scan, router) => {
                scan.run(text, range);
                // The router no longer listens if the reader has refused its input.
                _ = router.send(scan);
                ParseStats::default()
            }
        }
    }
}

pub struct Router {
    input: InputContext,
    file: Option<FileIndex>,
    current: Current,
    /// The chunks of the current input that are being scanned, in order.
    scans: VecDeque<Receiver<Box<dyn Scan>>>,
    /// The reader of partial results. It sums all inputs, so it lasts for the whole run.
    merge: Merge,
    /// A choice of the run that partial results cannot support, named for the error message.
    needs_logs_for: Option<&'static str>,
}

enum Current {
    BeforeInput,
    Parts,
    Other(Box<dyn InputReader>),
}

impl Router {
    pub fn new(
        options: ParseOptions,
        symbols: Arc<Symbols>,
        needs_logs_for: Option<&'static str>,
    ) -> Self {
        Self {
            merge: Merge::new(options.sources, Arc::clone(&symbols)),
            input: InputContext { name: String::new(), options, symbols, lenders: Lenders::new() },
            file: None,
            current: Current::BeforeInput,
            scans: VecDeque::new(),
            needs_logs_for,
        }
    }

    pub fn with_lenders(mut self, lenders: &Lenders) -> Self {
        self.input.lenders.clone_from(lenders);
        self
    }

    /// `offset` is where the text starts in its file. Only a log is ever read from the middle.
    pub fn start_input(&mut self, name: String, offset: u64) {
        self.file = Some(self.input.symbols.intern_file(name.clone()));
        self.input.name = name;
        self.current =
            if offset > 0 { Current::Other(Box::new(LogReader)) } else { Current::BeforeInput };
    }

    /// Notes an input that another router reads, and that is no part.
    pub fn pass_input(&mut self, name: String) -> Result<(), MergeError> {
        self.start_input(name, 0);
        self.merge.start_input(&self.input.name, false, false)
    }

    pub fn file(&self) -> Option<FileIndex> {
        self.file
    }

    pub fn feed(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        sink: &mut dyn Sink,
    ) -> Result<Routed, MergeError> {
        sink.set_file(self.file);
        loop {
            match self.reader().map(|reader| reader.feed(text, range.clone(), sink)) {
                None => self.choose_reader(text, range.is_empty())?,
                Some(Fed::Becomes(reader)) => self.current = Current::Other(reader),
                Some(Fed::Parsed(stats)) => return Ok(Routed::Parsed(stats)),
                Some(Fed::Log) => return Ok(Routed::Log),
                Some(Fed::Parse(parse)) => return Ok(Routed::Parse(parse)),
                Some(Fed::Scan(scan)) => {
                    let (sender, receiver) = mpsc::channel();
                    self.scans.push_back(receiver);
                    return Ok(Routed::Scan(scan, sender));
                }
            }
        }
    }

    fn choose_reader(&mut self, text: &[u8], is_empty: bool) -> Result<(), MergeError> {
        let is_part = part::starts_part(text);
        self.current = match self.needs_logs_for {
            Some(what) if is_part => {
                return Err(MergeError::NeedsLogs(self.input.name.clone(), what));
            }
            None if is_part => Current::Parts,
            _ => Current::Other(Box::new(Detector::new(self.input.clone()))),
        };
        self.merge.start_input(&self.input.name, is_part, is_empty)
    }

    /// Passes on calls that a reader has held back. It must be called before each chunk, and after
    /// an input `has_ended`, until it returns `None`. After an error, the input counts as ended.
    pub fn next_batch(
        &mut self,
        has_ended: bool,
        sink: &mut dyn Sink,
    ) -> Option<io::Result<ParseStats>> {
        sink.set_file(self.file);
        while let Some(next) = self.scans.front() {
            let scan = match has_ended {
                true => next.recv().ok(),
                false => match next.try_recv() {
                    Err(TryRecvError::Empty) => break,
                    scan => scan.ok(),
                },
            };
            self.scans.pop_front();
            self.reader().zip(scan).into_iter().for_each(|(reader, scan)| reader.take(scan));
        }
        let batch = self.reader()?.next_batch(has_ended, sink);
        if has_ended && batch.is_none() {
            self.current = Current::BeforeInput;
        }
        batch
    }

    /// Must be called after the last input, until it returns `None`.
    pub fn finish_run(
        &mut self,
        sink: &mut dyn Sink,
    ) -> Result<Option<ParseStats>, Vec<MergeError>> {
        self.merge.check_options(self.input.options).map_err(|error| vec![error])?;
        self.merge.next_rows(sink)
    }

    /// The kind of the current input. `None` while its text so far cannot tell.
    pub fn kind(&mut self) -> Option<InputKind> {
        self.reader()?.kind()
    }

    /// The function that finds the end of the next chunk.
    pub fn find_cut(&mut self) -> FindCut {
        self.reader().map_or(FIRST_CUT, |reader| reader.find_cut())
    }

    fn reader(&mut self) -> Option<&mut dyn InputReader> {
        match &mut self.current {
            Current::BeforeInput => None,
            Current::Parts => Some(&mut self.merge),
            Current::Other(reader) => Some(reader.as_mut()),
        }
    }
}
