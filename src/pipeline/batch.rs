//! One chunk on its way through the pipeline, and the work on it that runs in parallel.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::{Location, Position, RunError, Warning};
use crate::gemm::{FileIndex, Gemm, RowValue};
use crate::input::{Chunk, CutArchive, Origin};
use crate::output::Printer;
use crate::parse::{ChunkPosition, Damage, ParseStats, Sink};
use crate::tally::{ChunkCalls, Partition, Plan, Table};

/// Batches are reused, with all their buffers.
#[derive(Default)]
pub struct Batch {
    /// The batch after the last input has none.
    pub origin: Option<Arc<Origin>>,
    /// Set by the tally's turn, which is the first to know it.
    pub first_line: u64,
    /// Where the text that was scanned starts in its input.
    pub first_byte: u64,
    pub warnings: Vec<Warning>,
    pub error: Option<io::Error>,
    /// The run ends after this batch's rows.
    pub run_error: Option<RunError>,
    /// The batch after the last input collects the bins, and brings the rows that have waited.
    pub partitions: Vec<Partition>,
    pub table: Option<Box<Table>>,
    pub bytes: u64,
    pub stats: ParseStats,
    pub calls: ChunkCalls,
    pub text: Vec<u8>,
    /// Where each call's row stands in `text`, so that a repeat is copied.
    row_spans: Vec<Range<usize>>,
}

impl Batch {
    pub fn reset(&mut self, origin: Option<Arc<Origin>>, file: Option<FileIndex>) {
        self.calls.reset(file);
        (self.origin, self.error, self.bytes) = (origin, None, 0);
        self.stats = ParseStats::default();
    }

    /// Has `parse` read the chunk, and says whether it did. It fails if the text changed under it.
    pub fn parse(
        &mut self,
        chunk: &Chunk<'_>,
        plan: &Plan,
        parse: impl FnOnce(&[u8], Range<usize>, &mut PlannedSink<'_>) -> Option<ParseStats>,
    ) -> io::Result<bool> {
        let mut sink = PlannedSink { calls: &mut self.calls, plan };
        let Some(stats) = chunk.read(|text, range| parse(text, range, &mut sink))? else {
            return Ok(false);
        };
        (self.stats, self.bytes) = (stats, chunk.len() as u64);
        self.first_byte -= chunk.start() as u64;
        self.calls.pack(plan);
        Ok(true)
    }

    /// Drops all that was found, since none of it can be trusted.
    pub fn fail(&mut self, error: io::Error) {
        self.calls.reset(None);
        match cut_input(error) {
            Ok(stats) => self.stats = stats,
            Err(error) => self.error = Some(error),
        }
    }

    /// Makes notices of the findings, once the first line is known. A shard cannot know it.
    pub fn locate_findings(&mut self, by_byte: bool) {
        let Some(origin) = &self.origin else { return };
        let place = |ChunkPosition { line, byte }| Location {
            origin: Arc::clone(origin),
            position: match by_byte {
                true => Position::Byte(self.first_byte + byte),
                false => Position::Line(self.first_line + line),
            },
        };
        let damage = self.stats.damage.drain(..);
        self.warnings
            .extend(damage.map(|(position, damage)| Warning::Damaged(place(position), damage)));
        let maybe_cut = self.stats.maybe_cut.take();
        self.warnings.extend(
            maybe_cut.map(|(position, field)| Warning::MayBeCut(place(position), field.into())),
        );
    }

    pub fn render(&mut self, printer: &mut Printer, plan: &Plan) {
        self.text.clear();
        self.row_spans.clear();
        self.calls.order_rows();
        let copies_repeats = plan.selection.all_records && !plan.selection.uses(&[RowValue::Line]);
        for &(handle, line) in self.calls.rows() {
            if let Some(span) = self.row_spans.get(handle as usize).filter(|span| !span.is_empty())
            {
                self.text.extend_from_within(span.clone());
                continue;
            }
            let start = self.text.len();
            printer.write(self.calls.row(handle, line, plan), &mut self.text);
            if copies_repeats {
                self.row_spans.resize(self.row_spans.len().max(handle as usize + 1), 0..0);
                self.row_spans[handle as usize] = start..self.text.len();
            }
        }
    }
}

/// An archive that is cut short is damage, and not an error.
pub fn cut_input(error: io::Error) -> io::Result<ParseStats> {
    if !error.get_ref().is_some_and(|cause| cause.is::<CutArchive>()) {
        return Err(error);
    }
    let mut stats = ParseStats::default();
    stats.record_damage(0, None, Damage::Verbatim(error.to_string()));
    Ok(stats)
}

pub struct PlannedSink<'a> {
    calls: &'a mut ChunkCalls,
    plan: &'a Plan,
}

impl Sink for PlannedSink<'_> {
    #[inline(always)]
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm) {
        self.calls.add(gemm, line, self.plan)
    }

    #[inline(always)]
    fn repeat(&mut self, handle: u32, line: u64) {
        self.calls.repeat(handle, line, self.plan);
    }
}
