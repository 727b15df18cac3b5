//! The first ordered stage. It reads the next chunk, and parses it at once if that depends on
//! the chunks before it. The chunks of a log, a table or a trace are scanned afterwards, in parallel.

use std::io;
use std::sync::Arc;

use super::router::{Routed, Router};
use crate::input::{ArchiveDamage, Buffer, Chunk, InputChunk, Inputs, Origin};
use crate::parse::{Damage, InputKind, ParseStats, Scanner, Sink};
use crate::part::MergeError;

/// A table's rows are short, and the calls of a larger window would not stay in the cache.
const TABLE_WINDOW_BYTES: usize = 1 << 20;

pub struct ReadStage {
    inputs: Inputs,
    pub router: Router,
    /// The input that is being read, or that was read last.
    origin: Option<Arc<Origin>>,
    /// Whether the last chunk of `origin` has been read. Its parser may still hold calls.
    is_finishing: bool,
    /// Why the rest of `origin` could not be read. It follows the calls that its parser holds.
    read_error: Option<io::Error>,
}

/// A chunk of an input, or calls that its parser had held back.
pub struct ReadItem<'a> {
    pub origin: Arc<Origin>,
    /// The input's byte offset in its file, if this is its first chunk.
    pub start: Option<u64>,
    content: io::Result<ItemContent<'a>>,
}

enum ItemContent<'a> {
    Unscanned(Chunk<'a>, Routed),
    Parsed(Box<ParseStats>),
}

impl ReadStage {
    pub fn new(inputs: Inputs, router: Router) -> Self {
        Self { inputs, router, origin: None, is_finishing: false, read_error: None }
    }

    /// Returns `None` after the last item.
    pub fn read<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        sink: &mut dyn Sink,
    ) -> Result<Option<ReadItem<'a>>, Vec<MergeError>> {
        match self.next_held(sink) {
            Some(item) => Ok(Some(item)),
            None => self.next_chunk(buffer, sink),
        }
    }

    /// Calls that the current input's reader has held back, or the error that has ended that input.
    pub(super) fn next_held(&mut self, sink: &mut dyn Sink) -> Option<ReadItem<'static>> {
        let Some(batch) = self.router.next_batch(self.is_finishing, sink) else {
            return self.read_error.take().and_then(|error| self.held_item(Err(error)));
        };
        if batch.is_err() {
            self.inputs.skip_rest();
            self.is_finishing = true;
        }
        self.held_item(batch)
    }

    /// See [`Inputs::next_index`].
    pub(super) fn next_index(&self) -> Option<usize> {
        self.inputs.next_index()
    }

    /// Passes over the next input, which another stage reads. Returns its first item, with `stats`.
    pub(super) fn pass_input(
        &mut self,
        origin: Arc<Origin>,
        stats: ParseStats,
    ) -> Result<ReadItem<'static>, MergeError> {
        self.inputs.skip_next();
        self.router.pass_input(origin.to_string())?;
        self.origin = Some(Arc::clone(&origin));
        Ok(ReadItem { origin, start: Some(0), content: Ok(ItemContent::Parsed(stats.into())) })
    }

    /// Call it only when nothing is [held](Self::next_held).
    pub(super) fn next_chunk<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        sink: &mut dyn Sink,
    ) -> Result<Option<ReadItem<'a>>, Vec<MergeError>> {
        let is_table = matches!(self.router.kind(), Some(InputKind::Table { .. }));
        let max_window_bytes = if is_table { TABLE_WINDOW_BYTES } else { usize::MAX };
        let Some(next) = self.inputs.next_chunk(buffer, self.router.find_cut(), max_window_bytes)
        else {
            return Ok(self.router.finish_run(sink)?.and_then(|stats| self.held_item(Ok(stats))));
        };
        let InputChunk { origin, start, is_last, chunk } = next;
        (self.origin, self.is_finishing) = (Some(Arc::clone(&origin)), is_last);
        if let Some(offset) = start {
            self.router.start_input(origin.to_string(), offset);
        }
        let feed = |chunk: Chunk<'a>| {
            Ok((chunk.read(|text, range| self.router.feed(text, range, sink))?, chunk))
        };
        let content = match chunk.and_then(feed) {
            Ok((Ok(Routed::Parsed(stats)), _)) => ItemContent::Parsed(stats),
            Ok((Ok(routed), chunk)) => ItemContent::Unscanned(chunk, routed),
            Ok((Err(error), _)) => return Err(vec![error]),
            Err(error) => {
                self.inputs.skip_rest();
                (self.is_finishing, self.read_error) = (true, Some(error));
                ItemContent::Parsed(Box::default())
            }
        };
        Ok(Some(ReadItem { origin, start, content: Ok(content) }))
    }

    pub(super) fn held_item(&mut self, batch: io::Result<ParseStats>) -> Option<ReadItem<'static>> {
        let content = batch.map(|stats| ItemContent::Parsed(stats.into()));
        Some(ReadItem { origin: self.origin.clone()?, start: None, content })
    }
}

impl ReadItem<'_> {
    /// Scans the item unless it has been parsed. After an error, no call in `sink` can be trusted.
    pub fn parse(self, scanner: &mut Scanner, sink: &mut impl Sink) -> io::Result<ParseStats> {
        match self.content {
            Ok(ItemContent::Parsed(stats)) => Ok(*stats),
            // If a mapped file shrank during the scan, the shortcuts may have cached invalid text.
            Ok(ItemContent::Unscanned(chunk, routed)) => chunk
                .scan(|text, range| routed.scan(text, range, scanner, sink))
                .inspect_err(|_| scanner.clear_caches()),
            // An archive that is not read to its end counts as damage, and the rows so far are valid.
            Err(error) if ArchiveDamage::is_cause_of(&error) => {
                let mut stats = ParseStats::default();
                stats.record_damage(0, None, Damage::Verbatim(error.to_string()));
                Ok(stats)
            }
            Err(error) => Err(error),
        }
    }
}
