//! The calls whose time is settled only at the end of the input, each kept as a *member* of its row.
//!
//! A result of `--timings` that has no type becomes ambiguous if the log later has its sizes in a
//! second type; a later record may state a better time; and a later trace may name another GPU.

use ahash::{AHashMap, RandomState};
use indexmap::{IndexMap, IndexSet};

use super::owners::Shape;
use super::times::{MeanTime, TimeSums};
use super::timings::MatchQuality;
use super::totals::RowTotals;
use super::{Plan, TimedCall, TimingMatches};
use crate::gemm::{CallCounts, Gemm, Gpu, Int, Overflow, Times};

/// The equal calls of one row, with their time.
#[derive(Clone, Copy)]
pub struct Member {
    /// The call, with a count of 1 and no time.
    pub call: Gemm,
    pub time: TimeSums,
    pub(super) row: usize,
}

#[derive(Default)]
pub struct Members {
    calls: IndexSet<Gemm, RandomState>,
    /// The best time that the records of each of `calls` give.
    best_times: Vec<Option<u64>>,
    /// The index in `calls` of each of the current chunk's calls that is a member.
    from_chunk: Vec<Option<usize>>,
    /// The counts of each pair of a row and an index into `calls`.
    counts: IndexMap<(usize, usize), CallCounts, RandomState>,
}

/// What the results of `--timings` say of one row.
#[derive(Clone, Copy, Default)]
struct RowMatch {
    best: Option<TimedCall>,
    is_loose: bool,
    records: u64,
}

impl Members {
    pub fn len(&self) -> usize {
        self.calls.len().max(self.counts.len())
    }

    /// Interns the calls at `handles`. Even a dropped call can make a result's type ambiguous.
    pub fn start_chunk(&mut self, calls: &[Option<Gemm>], handles: impl Iterator<Item = usize>) {
        self.from_chunk.clear();
        self.from_chunk.resize(calls.len(), None);
        for handle in handles.filter(|_| !calls.is_empty()) {
            let Some(&Some(call)) = calls.get(handle) else { continue };
            let (index, _) =
                self.calls.insert_full(Gemm { count: 1, nanoseconds: Int::UNKNOWN, ..call });
            self.best_times.resize(self.calls.len(), None);
            let time = call.nanoseconds.get().map(i64::unsigned_abs);
            self.best_times[index] = self.best_times[index].into_iter().chain(time).min();
            self.from_chunk[handle] = Some(index);
        }
    }

    /// Adds the chunk's call at `handle` to a row. Returns false if that call is no member.
    #[inline]
    pub fn add(&mut self, row: usize, handle: usize, counts: CallCounts) -> Result<bool, Overflow> {
        let Some(&Some(call)) = self.from_chunk.get(handle) else { return Ok(false) };
        self.counts.entry((row, call)).or_default().add(counts).map(|()| true)
    }

    /// Counts only the fastest member of each row, once, for an input that has only results.
    pub fn count_each_once(&mut self) {
        let mut fastest = AHashMap::new();
        for &(row, call) in self.counts.keys() {
            let rank = |call: usize| self.best_times[call].unwrap_or(u64::MAX);
            let best = fastest.entry(row).or_insert(call);
            *best = std::cmp::min_by_key(*best, call, |&call| rank(call));
        }
        for (&(row, call), counts) in &mut self.counts {
            counts.calls = (fastest[&row] == call).into();
        }
    }

    /// Gives every member its time, adds that to `totals`, and returns the members.
    pub fn finish(
        self,
        gpu: Option<&Gpu>,
        totals: &mut RowTotals,
        matches: &mut TimingMatches,
        plan: &Plan,
    ) -> Result<Vec<Member>, Overflow> {
        let symbols = plan.symbols();
        let results = plan.timings().map(|timings| timings.times(&self.calls, symbols));
        let mut rows = vec![RowMatch::default(); results.as_ref().map_or(0, |_| totals.len())];
        let best_by_sizes =
            if plan.rows_hold_sizes { AHashMap::new() } else { self.best_by_sizes() };
        let mut members = Vec::new();
        for (&(row, index), &counts) in &self.counts {
            let call = self.calls[index];
            let result = results.as_ref().and_then(|results| results[index]);
            if let Some((quality, mean)) = result {
                let matched = &mut rows[row];
                matched.is_loose |= quality > MatchQuality::SameAsFarAsKnown;
                matched.records = matched.records.saturating_add(counts.records);
                TimedCall { nanoseconds: mean.rounded(), flops: call.flops(symbols)? }
                    .update_best(&mut matched.best);
            }
            let estimate = gpu.and_then(|gpu| gpu.estimate(&call, symbols));
            let stated = self.best_times[index].filter(|_| call.source.spec().times != Times::Own);
            let of_same_sizes = || best_by_sizes.get(&(row, Shape::of(&call).sizes)).copied();
            let best = stated.or_else(|| of_same_sizes().filter(|_| estimate.is_none()));
            let measured = result.map(|(_, mean)| mean).or(best.map(MeanTime::of_one));
            // A doubtful call takes no time, but must not make an untimed log look timed.
            let has_times = || {
                results.is_some()
                    || totals.sums(row).best.is_some()
                    || call.source.spec().times == Times::Own
            };
            let measured = match call.is_doubtful() {
                true => (estimate.is_none() && has_times()).then_some(MeanTime::of_one(0)),
                false => measured,
            };
            let time = TimeSums::of(counts, measured, estimate)?;
            totals.add_time(row, time)?;
            if plan.selection.lists_members {
                members.push(Member { call, time, row });
            }
        }
        if plan.rows_hold_sizes && plan.sums_every_time {
            totals.time_the_rest_at_best()?;
        }
        matches.rows += rows.len() as u64;
        for (row, RowMatch { best, is_loose, records }) in rows.into_iter().enumerate() {
            let sums = totals.sums(row);
            best.into_iter().for_each(|best| totals.set_best(row, best));
            matches.untimed +=
                u64::from(best.or(sums.best).is_none() && sums.counts.timed_calls == 0);
            matches.loose += u64::from(is_loose);
            matches.partial += u64::from(best.is_some() && records < sums.counts.records);
        }
        Ok(members)
    }

    /// The best time that each row's records give for each of its sizes. A call with no other time
    /// takes it, and so never takes the time of another problem.
    fn best_by_sizes(&self) -> AHashMap<(usize, [Int; 4]), u64> {
        let mut best_by_sizes = AHashMap::new();
        for &(row, call) in self.counts.keys() {
            if let Some(time) = self.best_times[call] {
                let best =
                    best_by_sizes.entry((row, Shape::of(&self.calls[call]).sizes)).or_insert(time);
                *best = time.min(*best);
            }
        }
        best_by_sizes
    }
}
