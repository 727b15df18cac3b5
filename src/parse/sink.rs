//! The interfaces that all parsers share: their options, and the sink that receives their calls.

use crate::gemm::{CallCounts, FileIndex, Gemm, Sources};

#[derive(Clone, Copy)]
pub struct ParseOptions {
    pub sources: Sources,
    pub reads_leading_counts: bool,
    /// Whether tables are row-major, other than those that show by their columns that gemmx wrote them.
    pub is_row_major: bool,
    /// Whether the input is read for the time of one call, which a total without a count hides.
    pub is_for_timings: bool,
    /// Whether traces are to give their breakdown, which takes reading all their operators.
    pub needs_breakdown: bool,
    /// Whether traces are read only to lend their sizes to the graphs that others replay.
    pub is_for_sizes: bool,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self {
            sources: Sources::ALL,
            reads_leading_counts: true,
            is_row_major: false,
            is_for_timings: false,
            needs_breakdown: false,
            is_for_sizes: false,
        }
    }
}

/// Receives a chunk's calls in order, each with the number of line feeds before it in the chunk.
pub trait Sink {
    /// Receives a call. Returns a handle for `repeat`, valid within this chunk, and the sink's copy
    /// of the call, so that a layout can write its numbers in place.
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm);

    fn repeat(&mut self, handle: u32, line: u64);

    /// Drops the calls of this chunk, which is to be parsed again.
    fn clear(&mut self);

    /// Receives all the repeats of a loop. A sink that needs no lines can override it to count them at once.
    fn repeat_all(&mut self, calls: RepeatedCalls<'_>) {
        calls.in_order().for_each(|(handle, line)| self.repeat(handle, line));
    }

    /// Receives a call from a part or a table, with the counts that an earlier run summed.
    fn summed_call(&mut self, gemm: &Gemm, _counts: CallCounts, line: u64) {
        self.call(gemm, line);
    }

    /// Whether calls must be told apart if their scalars differ within one [class](crate::gemm::Scalar::class).
    fn needs_scalars(&self) -> bool {
        true
    }

    /// Whether calls that differ only in their times must be told apart.
    fn needs_times(&self) -> bool {
        true
    }

    /// Sets the input that the next calls come from.
    fn set_file(&mut self, _file: Option<FileIndex>) {}
}

/// Several copies in a row of the same sequence of earlier calls.
#[derive(Clone, Copy)]
pub struct RepeatedCalls<'a> {
    /// The handle and line of each call in the first copy.
    pub first: &'a [(u32, u64)],
    pub copies: usize,
    /// The line feeds in one copy.
    pub line_feeds: u64,
}

impl RepeatedCalls<'_> {
    /// The handle and line of each call in all copies.
    pub fn in_order(self) -> impl Iterator<Item = (u32, u64)> {
        (0..self.copies as u64).flat_map(move |copy| {
            self.first.iter().map(move |&(handle, line)| (handle, line + copy * self.line_feeds))
        })
    }
}

impl Sink for Vec<(Gemm, u64)> {
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm) {
        (self.len() as u32, &mut self.push_mut((*gemm, line)).0)
    }

    fn repeat(&mut self, handle: u32, line: u64) {
        self.push((self[handle as usize].0, line));
    }

    fn clear(&mut self) {
        Vec::clear(self);
    }
}
