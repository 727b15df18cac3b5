//! The first ordered stage. It reads the next chunk, and parses it at once if the input needs a
//! sequential parser. The chunks of a log are scanned afterwards, in parallel.

use std::io;
use std::sync::Arc;

use crate::gemm::Gpu;
use crate::input::{Buffer, Chunk, InputChunk, Inputs, Origin, TruncatedArchive};
use crate::parse::part::MergeError;
use crate::parse::{Damage, Devices, ParseStats, Router, Scanner, Sink};

pub struct ReadStage {
    inputs: Inputs,
    pub router: Router,
    /// The GPUs that the traces so far have named.
    pub devices: Devices,
    /// The input that is being read, or that was read last.
    origin: Option<Arc<Origin>>,
    /// Whether the last chunk of `origin` has been read. Its parser may still hold calls.
    is_finishing: bool,
}

/// A chunk of an input, or calls that a sequential parser emits after the input has ended.
pub struct ReadItem<'a> {
    pub origin: Arc<Origin>,
    /// The input's byte offset in its file, if this is its first chunk.
    pub start: Option<u64>,
    content: io::Result<ItemContent<'a>>,
}

enum ItemContent<'a> {
    Unscanned(Chunk<'a>),
    Parsed(Box<ParseStats>),
}

impl ReadStage {
    pub fn new(inputs: Inputs, router: Router) -> Self {
        Self { inputs, router, devices: Devices::default(), origin: None, is_finishing: false }
    }

    /// The GPU that the traces so far agree on. A trace names it before it gives any call.
    pub fn traced_gpu(&self) -> Option<Gpu> {
        self.devices.gpu()
    }

    /// Returns `None` after the last item.
    pub fn read<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        sink: &mut dyn Sink,
    ) -> Result<Option<ReadItem<'a>>, Vec<MergeError>> {
        let mut parsed = |stats: Option<ParseStats>, origin: &Option<Arc<Origin>>| {
            self.devices.add_all(&stats.as_ref()?.traces.devices);
            let content = Ok(ItemContent::Parsed(stats?.into()));
            Some(ReadItem { origin: origin.clone()?, start: None, content })
        };
        if self.is_finishing
            && let Some(item) = parsed(self.router.finish_input(sink), &self.origin)
        {
            return Ok(Some(item));
        }
        let Some(next) = self.inputs.next_chunk(buffer, self.router.find_cut()) else {
            return Ok(parsed(self.router.finish_run(sink)?, &self.origin));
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
            Ok((Ok(Some(stats)), _)) => Ok(ItemContent::Parsed(stats.into())),
            Ok((Ok(None), chunk)) => Ok(ItemContent::Unscanned(chunk)),
            Ok((Err(error), _)) => return Err(vec![error]),
            Err(error) => Err(error),
        };
        Ok(Some(ReadItem { origin, start, content }))
    }
}

impl ReadItem<'_> {
    /// Scans the item unless it has been parsed. After an error, no call in `sink` can be trusted.
    pub fn parse(self, scanner: &mut Scanner, sink: &mut impl Sink) -> io::Result<ParseStats> {
        match self.content {
            Ok(ItemContent::Parsed(stats)) => Ok(*stats),
            // If a mapped file shrank during the scan, the shortcuts may have cached invalid text.
            Ok(ItemContent::Unscanned(chunk)) => chunk
                .read(|text, range| scanner.scan(text, range, sink))
                .inspect_err(|_| scanner.clear_caches()),
            // A truncated archive counts as damage, and the rows before the cut are valid.
            Err(error) if error.get_ref().is_some_and(|cause| cause.is::<TruncatedArchive>()) => {
                let mut stats = ParseStats::default();
                stats.record_damage(0, None, Damage::Verbatim(error.to_string()));
                Ok(stats)
            }
            Err(error) => Err(error),
        }
    }
}
