//! A problem as the report lists it, and the totals over a set of them.

use std::borrow::Cow;

use crate::gemm::{Bound, Cell};
use crate::tally::{FastestCall, TallyRow, TimeKind, TimeSums};

/// A distinct `shape`.
pub(super) struct Problem {
    /// `?` stands for a transpose or a type that the log does not give.
    pub transposes: [char; 2],
    pub a_type: Cow<'static, str>,
    /// M, N, B and K.
    pub sizes: [Option<i64>; 4],
    pub work: Totals,
    pub best: Option<FastestCall>,
    /// The memory traffic of one call, or 0 if it is unknown.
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

impl Problem {
    pub fn of(row: TallyRow<'_>) -> Option<Self> {
        let sums = row.sums()?;
        let &[trans_a, trans_b, m, n, batch, k, a_type, ..] = &row.cells()[..] else { return None };
        let (calls, flops) = (sums.calls, sums.flops);
        let text =
            |cell: Cell| if cell == Cell::Empty { "?".into() } else { cell.text(row.symbols()) };
        let size = |cell| if let Cell::Int(size) = cell { Some(size) } else { None };
        let work = Totals {
            problems: 1,
            calls,
            flops,
            time_sums: sums.time,
            has_time: sums.total_time().is_some(),
            timed_flops: flops.checked_div(calls).unwrap_or(0) * sums.time.calls,
            ..Totals::default()
        };
        Some(Self {
            transposes: [trans_a, trans_b].map(|cell| text(cell).chars().next().unwrap_or('?')),
            sizes: [m, n, batch, k].map(size),
            a_type: text(a_type),
            work,
            best: sums.best,
            bytes: sums.bytes,
            is_grouped: false,
        })
    }

    pub fn transpose_letters(&self) -> String {
        String::from_iter(self.transposes)
    }

    pub fn type_name(&self) -> String {
        self.a_type.to_string()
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
    pub fn of(problems: &[Problem]) -> Self {
        let mut total = Self::default();
        problems.iter().for_each(|problem| total.add(problem.work));
        total
    }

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

    pub fn nanoseconds(&self) -> Option<u128> {
        self.has_time.then(|| self.time_sums.nanoseconds())
    }

    /// The time in nanoseconds, or 0 if no call has one.
    pub fn time(&self) -> f64 {
        self.time_sums.nanoseconds() as f64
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

fn rate(flops: u128, nanoseconds: u128) -> Option<f64> {
    (nanoseconds > 0).then(|| flops as f64 * 1e9 / nanoseconds as f64)
}

pub(super) fn or_unknown(size: Option<i64>) -> String {
    size.map_or("?".into(), |size| size.to_string())
}
