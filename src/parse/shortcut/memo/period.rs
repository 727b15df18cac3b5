//! Reads a loop a period at a time, such as the calls of one layer or of one training step.
//!
//! Once the guesses have led back to where they began, the records in between are likely to come
//! again. Their text is then compared as a whole, which costs far less than a guess for each.

use std::ops::Range;

use super::Memo;
use crate::parse::shortcut::FAR_PREFETCH_DISTANCE;
use crate::parse::{ParseStats, RepeatedCalls, Sink};
use crate::vector::{self, BLOCK_BYTES, Simd};

impl Memo {
    /// Goes on following guesses after the first record in `range`, which was guessed and ends at
    /// `at`. Returns the offset at which it stopped. Inlined, it would slow the scanner on other logs.
    #[inline(never)]
    pub(super) fn follow_loops(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        mut at: usize,
        stats: &mut ParseStats,
        sink: &mut impl Sink,
    ) -> usize {
        // Where the period's first record is in the text, and in the history.
        let (mut period_start, mut period_index) = (range.start, self.write_index.wrapping_sub(1));
        loop {
            if self.guess_index == period_index {
                at = self.repeat_period(&text[..range.end], period_start..at, stats, sink);
                (period_start, period_index) = (at, self.write_index);
            }
            let Some(end) = self.follow_guess(text, at..range.end, stats, sink) else { return at };
            at = end;
        }
    }

    /// Reads the copies of `text[period]` that follow it, and returns where they end. `period` must
    /// hold just the records from the next guess to the end of the history, with their leads.
    #[inline(never)]
    fn repeat_period(
        &mut self,
        text: &[u8],
        period: Range<usize>,
        stats: &mut ParseStats,
        sink: &mut impl Sink,
    ) -> usize {
        let Some(rest) = text.get(period.end..) else { return period.end };
        let repeated_len = vector::widest(
            #[inline(always)]
            |simd| common_prefix_len(simd, &text[period.start..], rest),
        );
        if repeated_len < period.len() {
            return period.end;
        }
        // A period as long as the whole history wraps to no records, and is left to the guesses.
        let records = self.write_index.wrapping_sub(self.guess_index);
        let entries = (0..records).map(|offset| {
            let id = self.history[usize::from(self.guess_index.wrapping_add(offset))];
            &self.entries[usize::from(id)]
        });
        // The bytes that decide a record can reach past its end, and those must repeat too.
        let overhangs = entries.clone().map(|it| (it.end - it.start).saturating_sub(it.len));
        let Some(overhang) = overhangs.max() else { return period.end };
        let copies = repeated_len.saturating_sub(overhang as usize) / period.len();

        self.period_calls.clear();
        let mut line_feeds = 0;
        for entry in entries {
            stats.record_many(entry.kind, copies as u64);
            line_feeds += u64::from(entry.lead_line_feeds);
            let line = stats.line_feeds + line_feeds;
            self.period_calls.extend(entry.handle.map(|handle| (handle, line)));
            line_feeds += u64::from(entry.line_feeds);
        }
        sink.repeat_all(RepeatedCalls { first: &self.period_calls, copies, line_feeds });
        stats.line_feeds += copies as u64 * line_feeds;
        self.hits += copies * usize::from(records);
        period.end + copies * period.len()
    }
}

/// How many bytes at the start of `text` equal those of `earlier`. It may leave out some at the end
/// of `text` that fill no block.
#[inline(always)]
fn common_prefix_len(simd: Simd, earlier: &[u8], text: &[u8]) -> usize {
    let Some((expected, block)) = earlier.first_chunk().zip(text.first_chunk()) else { return 0 };
    if let Some(len) = simd.first_difference(expected, block) {
        return len;
    }
    // The blocks from here on are whole cache lines of `text`, which load faster than split ones.
    let mut len = BLOCK_BYTES - text.as_ptr().addr() % BLOCK_BYTES;
    for (expected, block) in earlier[len..].as_chunks().0.iter().zip(text[len..].as_chunks().0) {
        vector::prefetch_far(block, FAR_PREFETCH_DISTANCE);
        if let Some(more) = simd.first_difference(expected, block) {
            return len + more;
        }
        len += BLOCK_BYTES;
    }
    len
}
