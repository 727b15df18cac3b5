//! Reads a streak: records in a row whose leads and layouts are all known.
//!
//! The scanner turns to it in a log that does not repeat itself. There the other shortcuts only cost
//! time, and each step of a lookup would wait for the one before, so the next line is looked up early.

use std::ops::Range;

use super::{CachedParse, Layouts, Leads, prefetch_after, prefetch_after_long};
use crate::parse::doubtful::is_doubtful;
use crate::parse::{ParseStats, RecordKind, Sink};
use crate::vector;

/// Returns where the streak from the start of `range` ends, and its number of records.
#[inline(never)]
pub fn read_streak(
    leads: &Leads,
    layouts: &Layouts,
    text: &[u8],
    range: Range<usize>,
    stats: &mut ParseStats,
    sink: &mut impl Sink,
) -> (usize, u32) {
    vector::widest(
        #[inline(always)]
        |simd| {
            let (mut at, mut records, mut line_end) = (range.start, 0_u32, range.start);
            let mut expected = None;
            while let Some((start, _, lead_line_feeds)) = leads.find(simd, text, at..range.end) {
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
                let CachedParse { ref gemm, row_dims, mut kind, len, line_feeds, .. } =
                    layout.cached;
                stats.line_feeds += lead_line_feeds;
                if let Some(known) = gemm {
                    let (_, gemm) = sink.call(known, stats.line_feeds);
                    layout.numbers.read_dims(simd, record, &known.dims, &mut gemm.dims);
                    layout.numbers.read_others(simd, record, gemm);
                    if let Some(row_dims) = row_dims
                        && is_doubtful(gemm, row_dims, start, stats)
                    {
                        kind = RecordKind::doubtful(gemm.source);
                    }
                }
                layouts.prefetch(next.0);
                stats.record(kind);
                stats.line_feeds += u64::from(line_feeds);
                prefetch_after_long(record, len as usize);
                (at, records) = (start + len as usize, records.saturating_add(1));
            }
            (at, records)
        },
    )
}
