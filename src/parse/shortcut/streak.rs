//! Reads a streak: records in a row whose layouts are all known.
//!
//! It serves tables, and logs whose text does not repeat itself. Each step of a lookup would wait for
//! the one before, so the next line is hashed early, from where it is expected to start.

use super::layouts::LayoutHash;
use super::{Layouts, MAX_HASHED_BYTES, Repeats, prefetch_after};
use crate::parse::{ParseStats, Sink};
use crate::vector::{self, Simd};

/// The first line of a record.
#[derive(Clone, Copy)]
struct Line {
    start: usize,
    end: usize,
    hash: LayoutHash,
}

impl Line {
    /// The line that `record`, which is at `start`, begins with.
    #[inline(always)]
    fn new(simd: Simd, layouts: &Layouts, record: &[u8], start: usize) -> Self {
        let (hash, len) = layouts.hash(simd, record);
        Self { start, end: start + len, hash }
    }
}

/// Returns where the streak from `at` ends, and its number of records. `next_record` gives the start
/// of the record after a position, and the line feeds before it.
/// `repeats` is used only if `FINDS_REPEATS`, since even a test of it slows a log that has none.
#[inline(never)]
pub fn read_streak<const FINDS_REPEATS: bool>(
    layouts: &Layouts,
    repeats: &mut Repeats,
    text: &[u8],
    mut at: usize,
    next_record: impl Fn(Simd, usize) -> Option<(usize, u64)>,
    stats: &mut ParseStats,
    sink: &mut (impl Sink + ?Sized),
) -> (usize, u32) {
    vector::widest(
        #[inline(always)]
        move |simd| {
            // `gap` is the distance from the end of one line to the next record, which seldom changes.
            let (mut records, mut line_end, mut gap, mut expected) = (0_u32, at, 0, None::<Line>);
            while let Some((start, lead_line_feeds)) = next_record(simd, at) {
                let record = &text[start..];
                prefetch_after(record);
                let line = match expected {
                    Some(line) if line.start == start => line,
                    _ => {
                        gap = start.saturating_sub(line_end);
                        Line::new(simd, layouts, record, start)
                    }
                };
                let Some(layout) = layouts.find_hashed(simd, record, line.hash) else { break };
                line_end = line.end;
                // A text of fixed length is quicker to hash, so the last few lines are not hashed early.
                expected = None;
                if let Some(next) = text.get(line_end + gap..line_end + gap + MAX_HASHED_BYTES) {
                    expected = Some(Line::new(simd, layouts, next, line_end + gap));
                }
                stats.line_feeds += lead_line_feeds;
                layout.serve(simd, FINDS_REPEATS.then_some(repeats), record, start, stats, sink);
                (at, records) = (start + layout.cached.len as usize, records.saturating_add(1));
            }
            (at, records)
        },
    )
}
