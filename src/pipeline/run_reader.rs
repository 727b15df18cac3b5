//! The read stage of a run on several workers, which takes over each input that they have read ahead.

use std::sync::Arc;

use super::read_ahead::{ReadAhead, TalliedArchive};
use super::reader::{ReadItem, ReadStage};
use crate::input::Buffer;
use crate::parse::{ParseStats, Sink};
use crate::part::MergeError;

pub struct RunReader {
    stage: ReadStage,
    read_ahead: Option<Arc<ReadAhead>>,
    /// The current input, if workers have read ahead in it.
    tallied: Option<TalliedArchive>,
}

impl RunReader {
    pub fn new(stage: ReadStage, read_ahead: Option<Arc<ReadAhead>>) -> Self {
        Self { stage, read_ahead, tallied: None }
    }

    /// Like [`ReadStage::read`].
    pub fn read<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        sink: &mut dyn Sink,
    ) -> Result<Option<ReadItem<'a>>, Vec<MergeError>> {
        if let Some(archive) = &mut self.tallied {
            // The records that workers have tallied come first, and then the rest of their archive.
            sink.set_file(self.stage.router.file());
            if !archive.next_rows(sink) {
                match archive.stage.read(buffer, sink)? {
                    None => self.tallied = None,
                    item => return Ok(item),
                }
            }
            return Ok(self.stage.held_item(Ok(ParseStats::default())));
        } else if let Some(item) = self.stage.next_held(sink) {
            return Ok(Some(item));
        }
        let due = self.read_ahead.as_ref().zip(self.stage.next_index());
        self.tallied = due.and_then(|(read_ahead, index)| read_ahead.take(index));
        let Some(archive) = &mut self.tallied else { return self.stage.next_chunk(buffer, sink) };
        let (origin, stats) = (Arc::clone(&archive.origin), std::mem::take(&mut archive.stats));
        self.stage.pass_input(origin, stats).map(Some).map_err(|error| vec![error])
    }
}
