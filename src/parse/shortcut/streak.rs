//! Reads a streak: records in a row whose layouts are all known.
//!
//! It serves tables, and logs whose text does not repeat itself. Each step of a lookup would wait for
//! the one before, so the next line is looked up early.

use super::{Layouts, Repeats, prefetch_after};
use crate::parse::{ParseStats, Sink};
use crate::vector::{self, Simd};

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
            let (mut records, mut line_end, mut expected) = (0_u32, at, None);
            while let Some((start, lead_line_feeds)) = next_record(simd, at) {
                let record = &text[start..];
                prefetch_after(record);
                let (hash, line_len) = match expected {
                    Some((expected_start, line)) if expected_start == start => line,
                    _ => layouts.hash(simd, record),
                };
                // The next record probably starts as far from this line as this one from the last.
                let next_start = start + line_len + start.saturating_sub(line_end);
                let next = layouts.hash(simd, text.get(next_start..).unwrap_or_default());
                (expected, line_end) = (Some((next_start, next)), start + line_len);

                let Some(layout) = layouts.find_hashed(simd, record, hash) else { break };
                stats.line_feeds += lead_line_feeds;
                layout.serve(simd, FINDS_REPEATS.then_some(repeats), record, start, stats, sink);
                layouts.prefetch(next.0);
                (at, records) = (start + layout.cached.len as usize, records.saturating_add(1));
            }
            (at, records)
        },
    )
}
