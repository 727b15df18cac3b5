//! A batch: one chunk's calls, warnings and output text, passed from stage to stage.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::{RunError, Warning};
use crate::gemm::{CallCounts, FileIndex, Gemm, RowValue};
use crate::input::Origin;
use crate::output::Printer;
use crate::parse::{ParseStats, RepeatedCalls, Sink};
use crate::tally::{ChunkCalls, Partition, Plan};

/// New rows are few among a chunk's calls, and lie far apart in memory.
const PREFETCH_DISTANCE: usize = 4;

/// Batches are reused, with all their buffers.
#[derive(Default)]
pub struct Batch {
    /// `None` marks the final batch, which follows the last input.
    pub origin: Option<Arc<Origin>>,
    /// The input's byte offset in its file, if this is its first chunk.
    pub start: Option<u64>,
    /// Set by the first tally stage, since parsing runs out of order.
    pub first_line: u64,
    pub stats: ParseStats,
    pub calls: ChunkCalls,
    pub warnings: Vec<Warning>,
    /// Why the chunk could not be read. The run goes on with the next input.
    pub read_error: Option<io::Error>,
    /// Why the run ends after this batch's rows.
    pub run_error: Option<RunError>,
    /// The final batch collects the partitions.
    pub partitions: Vec<Partition>,
    pub text: Vec<u8>,
    /// The range of each call's row in `text`, so that a repeat can be copied.
    row_spans: Vec<Range<usize>>,
}

impl Batch {
    #[inline(never)]
    pub fn render(&mut self, printer: &mut Printer, plan: &Plan) {
        self.text.clear();
        self.row_spans.clear();
        self.calls.order_rows();
        let copies_repeats = plan.selection.all_records && !plan.selection.uses(&[RowValue::Line]);
        for (index, &(handle, line)) in self.calls.rows().iter().enumerate() {
            if let Some(&(later, _)) = self.calls.rows().get(index + PREFETCH_DISTANCE) {
                self.calls.prefetch(later as usize);
            }
            let earlier = self.row_spans.get(handle as usize).filter(|span| !span.is_empty());
            if let Some(span) = earlier {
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

pub struct BatchSink<'a>(pub &'a mut ChunkCalls, pub &'a Plan);

impl Sink for BatchSink<'_> {
    #[inline(always)]
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm) {
        self.0.add(gemm, line, self.1)
    }

    #[inline(always)]
    fn repeat(&mut self, handle: u32, line: u64) {
        self.0.repeat(handle, line, self.1);
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn repeat_all(&mut self, calls: RepeatedCalls<'_>) {
        if self.1.selection.all_records {
            return calls.in_order().for_each(|(handle, line)| self.repeat(handle, line));
        }
        calls.first.iter().for_each(|&(handle, _)| self.0.add_records(handle, calls.copies as u32));
    }

    fn summed_call(&mut self, gemm: &Gemm, counts: CallCounts, line: u64) {
        self.0.add_summed(gemm, counts, line, self.1);
    }

    #[inline(always)]
    fn needs_scalars(&self) -> bool {
        self.1.reads_scalars()
    }

    #[inline(always)]
    fn needs_times(&self) -> bool {
        self.1.needs_times
    }

    fn set_file(&mut self, file: Option<FileIndex>) {
        self.0.file = file;
    }
}
