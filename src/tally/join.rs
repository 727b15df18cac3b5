//! Joins benchmark results to rows. The join runs at the end of the input, since a result without a
//! type becomes ambiguous if the log later has the same sizes in a second type.

use ahash::{AHashSet, RandomState};
use indexmap::IndexSet;

use super::timings::MatchQuality;
use super::totals::RowTotals;
use super::{TimedCall, TimingMatches, Timings};
use crate::gemm::{Gemm, Int, Overflow, Symbols};

#[derive(Default)]
pub struct TimingJoin {
    /// Each distinct call whose sizes match some result.
    calls: IndexSet<Gemm, RandomState>,
    /// The index in `calls` of each of the current chunk's calls.
    from_chunk: Vec<Option<usize>>,
    /// Pairs of a row and one of its calls: an index into `calls`, or `None` if it is not there.
    members: AHashSet<(usize, Option<usize>)>,
}

#[derive(Clone, Copy, Default)]
struct RowMatch {
    best: Option<TimedCall>,
    is_loose: bool,
    has_untimed: bool,
}

impl TimingJoin {
    /// Interns the calls at `handles`. Even a dropped call can make a result's type ambiguous.
    pub fn start_chunk(&mut self, calls: &[Option<Gemm>], handles: impl Iterator<Item = usize>) {
        self.from_chunk.resize(calls.len(), None);
        for handle in handles {
            let untimed =
                calls[handle].map(|call| Gemm { count: 1, nanoseconds: Int::UNKNOWN, ..call });
            self.from_chunk[handle] = untimed.map(|call| self.calls.insert_full(call).0);
        }
    }

    #[inline(never)]
    pub fn add(&mut self, row: usize, handle: usize) {
        self.members.insert((row, self.from_chunk[handle]));
    }

    pub fn finish(
        self,
        timings: &Timings,
        totals: &mut RowTotals,
        matches: &mut TimingMatches,
        symbols: &Symbols,
    ) -> Result<(), Overflow> {
        let times = timings.times(&self.calls, symbols);
        let mut rows = vec![RowMatch::default(); totals.len()];
        for (row, call) in self.members {
            match call.and_then(|call| Some((&self.calls[call], times[call]?))) {
                Some((call, (quality, nanoseconds))) => {
                    rows[row].is_loose |= quality > MatchQuality::SameAsFarAsKnown;
                    TimedCall { nanoseconds, flops: call.flops(symbols)? }
                        .update_best(&mut rows[row].best);
                }
                None => rows[row].has_untimed = true,
            }
        }
        matches.rows += totals.len() as u64;
        for (row, RowMatch { best, is_loose, has_untimed }) in rows.into_iter().enumerate() {
            match best {
                Some(best) => totals.set_best(row, best),
                None => matches.untimed += u64::from(totals.sums(row).best.is_none()),
            }
            matches.loose += u64::from(is_loose);
            matches.partial += u64::from(best.is_some() && has_untimed);
        }
        Ok(())
    }
}
