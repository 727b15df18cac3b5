//! A problem as the report lists it, and the totals over a set of them.

use std::iter::Sum;

use crate::gemm::{Bound, Int, Symbol, Symbols, to_f64};
use crate::tally::{FastestCall, Shape, TallyRow, TimeKind, TimeSums};

/// A distinct `shape`.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    /// Its place in the `--sort` order.
    pub rank: usize,
    pub transposes: [Option<Symbol>; 2],
    pub a_type: Option<Symbol>,
    symbols: &'a Symbols,
    /// M, N, B and K.
    pub sizes: [Option<i64>; 4],
    pub work: Totals,
    pub best: Option<FastestCall>,
    /// The memory traffic of one call, or 0 if it is unknown.
    pub bytes: f32,
    pub is_grouped: bool,
}

/// What the model says of the calls of one problem.
#[derive(Clone, Copy, Default)]
pub(super) struct Modelled {
    pub nanoseconds_by_bound: [f64; Bound::ALL.len()],
    /// The memory traffic of a call with the usual layout, or 0 if it is unknown or not needed.
    pub bytes: f32,
    pub is_grouped: bool,
}

/// Totals over a set of problems.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub problems: u64,
    pub calls: u128,
    pub flops: u128,
    pub time_sums: TimeSums,
    /// Whether any call or result has a time, and the operations of the calls that do.
    has_time: bool,
    timed_flops: u128,
    pub nanoseconds_by_bound: [f64; Bound::ALL.len()],
}

impl<'a> Problem<'a> {
    #[inline(always)]
    pub fn of(row: TallyRow<'a>, rank: usize, modelled: Modelled) -> Self {
        let (sums, Shape { sizes, transposes, a_type, .. }) =
            (row.sums().unwrap_or_default(), row.shape());
        let (calls, flops) = (sums.calls, sums.flops);
        let work = Totals {
            problems: 1,
            calls,
            flops,
            time_sums: sums.time,
            has_time: sums.total_time().is_some(),
            // Most problems are timed in full, which spares them a slow division.
            timed_flops: if sums.time.calls == calls {
                flops
            } else {
                flops.checked_div(calls).unwrap_or(0) * sums.time.calls
            },
            nanoseconds_by_bound: modelled.nanoseconds_by_bound,
        };
        Self {
            rank,
            transposes,
            a_type: a_type.and_then(Symbol::known),
            symbols: row.symbols(),
            sizes: sizes.map(Int::get),
            work,
            best: sums.best,
            bytes: if modelled.bytes > 0.0 { modelled.bytes } else { sums.bytes },
            is_grouped: modelled.is_grouped,
        }
    }

    pub fn transpose_letters(&self) -> String {
        self.transposes.map(|letter| name_or_unknown(letter, self.symbols)).concat()
    }

    pub fn type_name(&self) -> String {
        name_or_unknown(self.a_type, self.symbols)
    }

    pub fn name(&self) -> String {
        let [m, n, batch, k] = self.sizes.map(or_unknown);
        format!("{} M={m} N={n} B={batch} K={k} {}", self.transpose_letters(), self.type_name())
    }

    /// The rate of the best call, in FLOP/s.
    pub fn best_rate(&self) -> Option<f64> {
        self.best.and_then(|best| rate(best.flops, best.nanoseconds.into()))
    }

    pub fn intensity(&self) -> Option<f64> {
        let flops =
            self.best.map(|best| best.flops).or(self.work.flops.checked_div(self.work.calls))?;
        (self.bytes > 0.0).then(|| flops as f64 / f64::from(self.bytes))
    }
}

impl Totals {
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.time_sums
            .add(&other.time_sums)
            .expect("the table has summed the times of all its rows");
        self.problems += other.problems;
        self.calls += other.calls;
        self.flops += other.flops;
        self.has_time |= other.has_time;
        self.timed_flops += other.timed_flops;
        let by_bound = self.nanoseconds_by_bound.iter_mut().zip(other.nanoseconds_by_bound);
        by_bound.for_each(|(sum, time)| *sum += time);
    }

    #[inline(always)]
    pub fn nanoseconds(&self) -> Option<u128> {
        self.has_time.then(|| self.time_sums.nanoseconds())
    }

    /// The time in nanoseconds, or 0 if no call has one.
    pub fn time(&self) -> f64 {
        to_f64(self.time_sums.nanoseconds())
    }

    pub fn has_estimate(&self) -> bool {
        self.time_sums.of_kind(TimeKind::Estimated) > 0
    }

    /// The mean rate of the calls that have a time, in FLOP/s.
    pub fn rate(&self) -> Option<f64> {
        rate(self.timed_flops, self.nanoseconds()?)
    }

    /// Puts `~` before a figure that follows from the time, if any of that time is an estimate.
    pub fn marked(&self, figure: String) -> String {
        if self.has_estimate() { format!("~{figure}") } else { figure }
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|work| total.add(work));
        total
    }
}

fn rate(flops: u128, nanoseconds: u128) -> Option<f64> {
    (nanoseconds > 0).then(|| flops as f64 * 1e9 / nanoseconds as f64)
}

pub(super) fn or_unknown(size: Option<i64>) -> String {
    size.map_or("?".into(), |size| size.to_string())
}

pub(super) fn name_or_unknown(name: Option<Symbol>, symbols: &Symbols) -> String {
    name.map_or("?".into(), |name| symbols.text(name).into())
}
