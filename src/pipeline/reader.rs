//! The first ordered stage: takes the next chunk, and reads it at once if it means nothing without
//! the chunks before it, as in a table or a partial result.

use std::io;
use std::sync::Arc;

use super::batch::Batch;
use super::{Location, Position, RunError, Settings, Warning};
use crate::gemm::{Content, FileIndex, RowValue};
use crate::input::{Buffer, Chunk, Inputs, Origin};
use crate::parse::part::{self, Merge, MergeError, Merged, PartRow, SavedWarning};
use crate::parse::{Damage, Nature};

/// The rows of merged parts are handed on this many at a time.
const ROWS_PER_BATCH: usize = 4096;

pub struct ReadStage {
    inputs: Inputs,
    current: Option<Current>,
    /// The first input that held other text than parts, and the first that held nothing.
    first_text: Option<Arc<Origin>>,
    first_empty: Option<Arc<Origin>>,
    parts: Parts,
}

struct Current {
    origin: Arc<Origin>,
    name: Option<FileIndex>,
    /// None for partial results.
    nature: Option<Nature>,
}

/// Each with the first input that held one.
enum Parts {
    None,
    Merging(Arc<Origin>, Box<Merge>),
    Merged(Arc<Origin>, std::vec::IntoIter<PartRow>),
}

impl ReadStage {
    pub fn new(inputs: Inputs) -> Self {
        Self { inputs, current: None, first_text: None, first_empty: None, parts: Parts::None }
    }

    /// Starts the batch, and gives any chunk that is left for a scanner. The batch after the last
    /// has no origin.
    pub fn read<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        batch: &mut Batch,
        settings: &Settings,
    ) -> io::Result<Option<Chunk<'a>>> {
        let Some(piece) = self.inputs.next_chunk(buffer) else {
            self.hand_on_parts(batch, settings);
            return Ok(None);
        };
        self.current.take_if(|current| !Arc::ptr_eq(&current.origin, &piece.origin));
        batch.reset(
            Some(Arc::clone(&piece.origin)),
            self.current.as_ref().and_then(|current| current.name),
        );
        batch.first_byte = piece.offset;
        let chunk = piece.content?;
        let current = match &mut self.current {
            Some(current) => current,
            None => {
                let holds_parts =
                    piece.offset == 0 && chunk.read(|text, _| part::starts_part(text))?;
                if let Err(error) =
                    self.admit(&piece.origin, holds_parts, chunk.len() == 0, settings)
                {
                    batch.run_error = Some(RunError::Parts(vec![error]));
                    return Ok(None);
                }
                let name = Some(settings.plan.symbols().intern_file(piece.origin.to_string()));
                batch.calls.reset(name);
                // Only a log is ever divided among shards.
                let nature = if piece.offset == 0 { Nature::default() } else { Nature::Log };
                self.current.insert(Current {
                    origin: piece.origin,
                    name,
                    nature: (!holds_parts).then_some(nature),
                })
            }
        };
        let is_read = match (&mut current.nature, &mut self.parts) {
            (Some(Nature::Log | Nature::LogAfterTable), _) => false,
            (Some(nature), _) => batch.parse(&chunk, &settings.plan, |text, range, sink| {
                nature.read(text, range, settings.parse_options, settings.plan.symbols(), sink)
            })?,
            (None, Parts::Merging(_, merge)) => {
                chunk.read(|text, range| merge.read(&text[range])).map(|()| true)?
            }
            (None, _) => true,
        };
        Ok((!is_read).then_some(chunk))
    }

    /// Notes what a new input holds. Parts do not mix with anything else.
    fn admit(
        &mut self,
        origin: &Arc<Origin>,
        holds_parts: bool,
        is_empty: bool,
        settings: &Settings,
    ) -> Result<(), MergeError> {
        if !holds_parts {
            let first = if is_empty { &mut self.first_empty } else { &mut self.first_text };
            first.get_or_insert_with(|| Arc::clone(origin));
        } else if let Some(what) = needs_logs(settings) {
            return Err(MergeError::NeedsLogs(origin.to_string(), what));
        } else if matches!(self.parts, Parts::None) {
            self.parts = Parts::Merging(
                Arc::clone(origin),
                Box::new(Merge::new(settings.parse_options, Arc::clone(settings.plan.symbols()))),
            );
        }
        match (&mut self.parts, &self.first_text) {
            (Parts::Merging(part, _), Some(other)) => {
                return Err(MergeError::Mixed([other.to_string(), part.to_string()]));
            }
            (Parts::Merging(_, merge), None) => merge.start_input(origin.to_string()),
            _ => {}
        }
        Ok(())
    }

    /// No row of a part leaves until all of them have been checked.
    fn hand_on_parts(&mut self, batch: &mut Batch, settings: &Settings) {
        batch.reset(None, None);
        match std::mem::replace(&mut self.parts, Parts::None) {
            Parts::None => {}
            Parts::Merging(origin, merge) => {
                match merge.finish(self.first_empty.as_ref().map(ToString::to_string)) {
                    Ok(Merged { rows, bytes, stats, warnings }) => {
                        batch.origin = Some(Arc::clone(&origin));
                        (batch.bytes, batch.stats) = (bytes, stats);
                        batch.warnings.extend(warnings.into_iter().map(warning));
                        self.parts = Parts::Merged(origin, rows.into_iter());
                    }
                    Err(errors) => batch.run_error = Some(RunError::Parts(errors)),
                }
            }
            Parts::Merged(origin, mut rows) => {
                for PartRow { call, counts } in rows.by_ref().take(ROWS_PER_BATCH) {
                    batch.calls.add_summed(&call, counts, &settings.plan);
                }
                batch.calls.pack(&settings.plan);
                batch.origin = Some(Arc::clone(&origin));
                if rows.len() > 0 {
                    self.parts = Parts::Merged(origin, rows);
                }
            }
        }
    }
}

fn needs_logs(settings: &Settings) -> Option<&'static str> {
    let selection = &settings.plan.selection;
    let uses_file = selection.used_columns().any(|column| matches!(column.content, Content::File));
    let needs = [
        (settings.is_shard, "--shard"),
        (selection.uses(&[RowValue::Line]), "the line column"),
        (selection.all_records, "--all"),
        (uses_file, "the file column"),
    ];
    needs.into_iter().find_map(|(is_asked, what)| is_asked.then_some(what))
}

fn warning(SavedWarning { is_damage, file, byte, words }: SavedWarning) -> Warning {
    let place =
        Location { origin: Arc::new(Origin::Path(file.into())), position: Position::Byte(byte) };
    if is_damage {
        Warning::Damaged(place, Damage::Verbatim(words))
    } else {
        Warning::MayBeCut(place, words)
    }
}
