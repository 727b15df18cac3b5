//! Reads a text whole or in chunks, so that the two can be compared.

use std::fmt::Debug;
use std::ops::Range;

use crate::gemm::Gemm;
use crate::parse::{ChunkPosition, ParseStats, Sink, last_cut};

/// All that was found in a text, with lines and bytes counted from its start.
#[derive(Debug, Default, PartialEq)]
pub struct ScanResult {
    pub calls: Vec<Gemm>,
    lines: Vec<u64>,
    stats: ParseStats,
}

impl ScanResult {
    pub fn whole(
        text: &[u8],
        read: impl FnOnce(&[u8], Range<usize>, &mut Self) -> ParseStats,
    ) -> Self {
        let mut result = Self::default();
        result.stats = read(text, 0..text.len(), &mut result);
        result
    }

    /// Cuts the text as if it came down a pipe, `step` bytes at a time. A chunk sees no more than
    /// [`last_cut`] promises.
    pub fn in_chunks(
        text: &[u8],
        step: usize,
        mut read: impl FnMut(&[u8], Range<usize>, &mut Self) -> ParseStats,
    ) -> Self {
        let (mut all, mut start) = (Self::default(), 0_usize);
        for fresh in (0..text.len()).step_by(step).chain([text.len()]) {
            let offset = start.saturating_sub(1);
            let seen = &text[offset..text.len().min(fresh + step)];
            let cut = match fresh == text.len() {
                true => Some(seen.len()),
                false => last_cut(seen, start - offset, fresh - offset),
            };
            if let Some(cut) = cut {
                let chunk =
                    Self::whole(seen, |seen, _, sink| read(seen, start - offset..cut, sink));
                all.append(chunk, offset as u64);
                start = offset + cut;
            }
        }
        all
    }

    /// All of it that a user can see.
    pub fn as_shown(&self) -> impl PartialEq + Debug {
        let ParseStats { line_feeds, damage, maybe_cut, .. } = &self.stats;
        let counts: Vec<_> = self.stats.named_counts().collect();
        (&self.calls, &self.lines, counts, line_feeds, damage, maybe_cut)
    }

    fn append(&mut self, chunk: Self, first_byte: u64) {
        let first_line = self.stats.line_feeds;
        let moved = |ChunkPosition { line, byte }| ChunkPosition {
            line: first_line + line,
            byte: first_byte + byte,
        };
        self.calls.extend(chunk.calls);
        self.lines.extend(chunk.lines.iter().map(|line| first_line + line));
        self.stats.add_counts(&chunk.stats);
        for (position, damage) in chunk.stats.damage {
            self.stats.damage.truncate(ParseStats::FIRST_SHOWN as usize);
            self.stats.damage.push((moved(position), damage));
        }
        if let Some((position, field)) = chunk.stats.maybe_cut {
            self.stats.maybe_cut = Some((moved(position), field));
        }
    }
}

impl Sink for ScanResult {
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm) {
        self.lines.push(line);
        self.calls.call(gemm, line)
    }

    fn repeat(&mut self, handle: u32, line: u64) {
        self.lines.push(line);
        Sink::repeat(&mut self.calls, handle, line);
    }
}

/// A step that varies from input to input, but not from run to run.
pub fn step_for(input: &[u8]) -> usize {
    let steps = [1, 2, 7, 50, 300];
    steps[super::checksum(input) as usize % steps.len()]
}
