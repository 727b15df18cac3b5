//! Gives each call its time. That is the first of these: its own; that of `--timings`; that of the
//! same problem in this run; an estimate; none.

use super::matching::{self, MatchQuality, MeanTime, Timing};
use super::shape::Shape;
use super::{Entry, TimeKind, TimeSums, Timings};
use crate::gemm::{
    CallCounts, Estimate, Gemm, Gpu, Overflow, SourceKind, Sources, Symbols, checked_product,
};

/// What times can come from, besides the ledger.
#[derive(Clone, Copy)]
pub struct Clock<'a> {
    pub has_timings: bool,
    /// The GPU that the user named, which rules out results that were tuned on another.
    pub named_gpu: Option<&'a Gpu>,
    /// The GPU to estimate for.
    pub gpu: Option<&'a Gpu>,
    pub symbols: &'a Symbols,
}

/// The time that other records lend to the calls of an entry.
#[derive(Clone, Copy)]
pub struct BorrowedTime {
    pub mean: MeanTime,
    kind: TimeKind,
    pub lenders: Sources,
    /// How well a result of `--timings` matches. `None` if the time is from this run.
    pub timings_match: Option<MatchQuality>,
    /// The calls of earlier entries that take the same mean. Their times are rounded together, so that
    /// the sum does not depend on how the calls fall into entries.
    pub calls_before: u128,
}

/// The records of this run that lend their times, in the order of their trust.
#[derive(Clone, Copy)]
enum TimeGivers {
    MeasuredCalls,
    Results,
    GivenCalls,
    /// The rows of a table that has saved results.
    GivenResults,
}

impl Clock<'_> {
    /// For each of `entries`, which have the same sizes, the time that other records give its problem.
    pub fn loans(&self, entries: &[Entry], timings: Option<&Timings>) -> Vec<Option<BorrowedTime>> {
        let mut loans = vec![None; entries.len()];
        if let Some((timings, first)) = timings.zip(entries.first()) {
            let results = timings.of_sizes(Shape::of(&first.call).sizes);
            let results =
                results.filter(|(call, _)| self.named_gpu.is_none_or(|it| it.could_have_run(call)));
            let calls: Vec<_> = entries.iter().map(|entry| entry.call).collect();
            let matches = matching::closest(&calls, &results.collect::<Vec<_>>(), self.symbols);
            for (loan, matched) in loans.iter_mut().zip(matches) {
                *loan = matched.map(|(quality, timing)| {
                    BorrowedTime::of(timing, TimeKind::Measured, Some(quality))
                });
            }
        }
        use TimeGivers::*;
        for lenders in [MeasuredCalls, Results, GivenCalls, GivenResults] {
            let is_in_need = |(entry, loan): (&Entry, &Option<BorrowedTime>)| {
                entry.counts.untimed_calls() > 0 && loan.is_none()
            };
            if !entries.iter().zip(&loans).any(is_in_need) {
                break;
            }
            let lend = |it: &Entry| Some((it.call.with_scalar_classes(), lenders.timing_of(it)?));
            let lent: Vec<_> = entries.iter().filter_map(lend).collect();
            if lent.is_empty() {
                continue;
            }
            let calls: Vec<_> = entries.iter().map(|it| it.call.with_scalar_classes()).collect();
            let kind =
                if let MeasuredCalls = lenders { TimeKind::Inferred } else { TimeKind::Measured };
            let matches = matching::closest(&calls, &lent, self.symbols);
            for ((entry, loan), matched) in entries.iter().zip(&mut loans).zip(matches) {
                if is_in_need((entry, loan)) {
                    *loan = matched.map(|(_, timing)| BorrowedTime::of(timing, kind, None));
                }
            }
        }
        loans
    }

    #[inline]
    pub fn estimate(&self, call: &Gemm) -> Option<Estimate> {
        self.gpu?.estimate(call, self.symbols)
    }

    /// The time of all the calls of an entry, which have this [`estimate`](Self::estimate).
    #[inline]
    pub fn time_of(
        &self,
        Entry { call, counts, .. }: &Entry,
        loan: Option<&BorrowedTime>,
        estimate: Option<Estimate>,
    ) -> Result<TimeSums, Overflow> {
        let (mut time, untimed) = (TimeSums::default(), counts.untimed_calls());
        let own_kind = kind_of(call.source.into(), TimeKind::Measured);
        time.add_calls(own_kind, counts.timed_calls, counts.own_nanoseconds)?;
        if let Some(BorrowedTime { mean, kind, calls_before, .. }) = loan.copied() {
            let up_to_here = mean.times(calls_before.checked_add(untimed).ok_or(Overflow)?)?;
            time.add_calls(kind, untimed, up_to_here - mean.times(calls_before)?)?;
        } else if let Some(estimate) = estimate {
            let nanoseconds = checked_product(untimed, estimate.nanoseconds.into())?;
            time.add_calls(TimeKind::Estimated, untimed, nanoseconds)?;
        } else if call.is_doubtful() && (call.source.spec().timer.is_some() || self.has_timings) {
            // A doubtful call takes no time, but that must not make an untimed log look timed.
            time.add_calls(TimeKind::Measured, untimed, 0)?;
        }
        time.aligned_nanoseconds = match estimate {
            Some(estimate) => checked_product(time.calls, estimate.aligned_nanoseconds.into())?,
            None => u128::MAX,
        };
        Ok(time)
    }

    /// The time that one call gets if it has none of its own.
    pub fn time_of_one(&self, call: &Gemm, loan: Option<&BorrowedTime>) -> Option<u64> {
        let counts = CallCounts { calls: 1, ..CallCounts::default() };
        let entry = Entry { call: *call, counts, file: None, line: 0 };
        let time = self.time_of(&entry, loan, self.estimate(call)).ok()?;
        (time.calls > 0).then(|| time.nanoseconds().try_into().unwrap_or(u64::MAX))
    }
}

/// The time that `time_us` shows for an entry. Of the times that this run lends, it shows only those
/// of another source's calls, which have been set aside and so have no row to show them in.
pub fn best_time(entry: &Entry, loan: Option<&BorrowedTime>) -> Option<u64> {
    let own = entry.call.nanoseconds.get().map(i64::unsigned_abs);
    match loan {
        Some(loan) if loan.timings_match.is_some() => Some(loan.mean.rounded()),
        Some(loan) if loan.kind == TimeKind::Inferred && !loan.lenders.has(entry.call.source) => {
            own.or(Some(loan.mean.rounded()))
        }
        _ => own,
    }
}

impl TimeGivers {
    fn timing_of(self, entry: &Entry) -> Option<Timing> {
        match (self, entry.call.source.kind()) {
            _ if entry.call.is_doubtful() => None,
            (Self::MeasuredCalls, SourceKind::Log | SourceKind::Profiler)
            | (Self::GivenCalls, SourceKind::Table) => Timing::mean_of(entry),
            (Self::Results, SourceKind::Results) | (Self::GivenResults, SourceKind::Table) => {
                Timing::best_of(entry)
            }
            _ => None,
        }
    }
}

impl BorrowedTime {
    fn of(timing: Timing, kind_if_measured: TimeKind, timings_match: Option<MatchQuality>) -> Self {
        let (mean, lenders) = (timing.time(), timing.sources);
        Self {
            mean,
            kind: kind_of(lenders, kind_if_measured),
            lenders,
            timings_match,
            calls_before: 0,
        }
    }
}

fn kind_of(sources: Sources, kind_if_measured: TimeKind) -> TimeKind {
    let is_measured = sources.iter().all(|source| source.spec().timer.is_some());
    if is_measured { kind_if_measured } else { TimeKind::Given }
}
