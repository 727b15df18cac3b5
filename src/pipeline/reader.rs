//! The first ordered stage. It reads the next chunk, and parses it at once if that depends on
//! the chunks before it. The chunks of a log, a table or a trace are scanned afterwards, in parallel.

use std::io;
use std::sync::Arc;

use super::read_ahead::{ReadAhead, TalliedArchive};
use super::router::{Routed, Router};
use crate::input::{ArchiveDamage, Buffer, Chunk, InputChunk, Inputs, Origin};
use crate::parse::{Damage, ParseStats, Scanner, Sink};
use crate::part::MergeError;

pub struct ReadStage {
    inputs: Inputs,
    pub router: Router,
    /// The input that is being read, or that was read last.
    origin: Option<Arc<Origin>>,
    /// Whether the last chunk of `origin` has been read. Its parser may still hold calls.
    is_finishing: bool,
    /// Why the rest of `origin` could not be read. It follows the calls that its parser holds.
    read_error: Option<io::Error>,
    pub(super) read_ahead: Option<Arc<ReadAhead>>,
    /// The current input, if workers have read ahead in it.
    tallied: Option<Box<TalliedArchive>>,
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
        Self {
            inputs,
            router,
            origin: None,
            is_finishing: false,
            read_error: None,
            read_ahead: None,
            tallied: None,
        }
    }

    /// Returns `None` after the last item.
    pub fn read<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        sink: &mut dyn Sink,
    ) -> Result<Option<ReadItem<'a>>, Vec<MergeError>> {
        if self.tallied.is_some() {
            return self.read_tallied(buffer, sink);
        } else if let Some(batch) = self.router.next_batch(self.is_finishing, sink) {
            if batch.is_err() {
                self.inputs.skip_rest();
                self.is_finishing = true;
            }
            return Ok(self.held_item(batch));
        } else if let Some(error) = self.read_error.take() {
            return Ok(self.held_item(Err(error)));
        }
        if let Some((read_ahead, index)) = self.read_ahead.as_ref().zip(self.inputs.next_index())
            && let Some(mut archive) = read_ahead.take(index)
        {
            self.inputs.skip_next();
            self.router.pass_input(archive.origin.to_string()).map_err(|error| vec![error])?;
            let stats = std::mem::take(&mut archive.stats);
            (self.origin, self.tallied) = (Some(Arc::clone(&archive.origin)), Some(archive.into()));
            return Ok(self.held_item(Ok(stats)).map(|item| ReadItem { start: Some(0), ..item }));
        }
        let Some(next) = self.inputs.next_chunk(buffer, self.router.find_cut()) else {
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

    /// Gives the records that workers have tallied, and then the rest of their archive.
    fn read_tallied<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        sink: &mut dyn Sink,
    ) -> Result<Option<ReadItem<'a>>, Vec<MergeError>> {
        if let Some(archive) = &mut self.tallied {
            sink.set_file(self.router.file());
            if !archive.next_rows(sink) {
                let item = archive.stage.read(buffer, sink)?;
                if item.is_some() {
                    return Ok(item);
                }
                self.tallied = None;
            }
        }
        Ok(self.held_item(Ok(ParseStats::default())))
    }

    fn held_item(&mut self, batch: io::Result<ParseStats>) -> Option<ReadItem<'static>> {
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
                .read(|text, range| routed.scan(text, range, scanner, sink))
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
