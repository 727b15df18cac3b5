//! The time of a set of calls, which keeps apart what each part of it claims to be.

use super::sparse::item;
use crate::gemm::Overflow;
use crate::text::listed;
use crate::text::units::duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeKind {
    /// A profiler, a library or a benchmark timed the call, or `--timings` its problem.
    Measured,
    /// The mean of the same problem's measured calls in this run.
    Inferred,
    /// From a table, which may hold saved estimates.
    Given,
    Estimated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeSums {
    /// The calls that have a time of any kind.
    pub calls: u128,
    pub estimated_calls: u128,
    /// The nanoseconds of each [`TimeKind`]. Their sum does not overflow.
    by_kind: [u128; TimeKind::ALL.len()],
    /// The estimate for the same calls when well aligned, or `u128::MAX` if some call has none.
    pub(super) aligned_nanoseconds: u128,
}

/// The [`TimeSums`] of many rows, with a list for each field. Most runs have one kind of time, and the
/// lists of the others then stay empty.
#[derive(Default)]
pub(super) struct TimeLists([Vec<u128>; 3 + TimeKind::ALL.len()]);

impl TimeLists {
    /// The sum of all rows must have been checked for overflow.
    #[inline(always)]
    pub fn add(&mut self, row: usize, time: &TimeSums) {
        let TimeSums { calls, estimated_calls, by_kind: [a, b, c, d], aligned_nanoseconds } = *time;
        let amounts = [calls, estimated_calls, aligned_nanoseconds, a, b, c, d];
        for (list, amount) in self.0.iter_mut().zip(amounts).filter(|&(_, amount)| amount > 0) {
            let sum = item(list, row);
            *sum = sum.saturating_add(amount);
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> TimeSums {
        let [calls, estimated_calls, aligned_nanoseconds, by_kind @ ..] =
            std::array::from_fn::<_, 7, _>(|list| self.0[list].get(row).copied().unwrap_or(0));
        TimeSums { calls, estimated_calls, by_kind, aligned_nanoseconds }
    }
}

impl TimeKind {
    pub const ALL: [Self; 4] = [Self::Measured, Self::Inferred, Self::Given, Self::Estimated];

    /// The words that follow a time of this kind.
    pub fn words(self) -> &'static str {
        ["measured", "inferred from measured calls", "as given", "estimated"][self as usize]
    }
}

impl TimeSums {
    #[inline]
    pub fn nanoseconds(&self) -> u128 {
        self.by_kind.iter().sum()
    }

    pub fn of_kind(&self, kind: TimeKind) -> u128 {
        self.by_kind[kind as usize]
    }

    /// The kinds that have any time, each with its nanoseconds.
    pub fn parts(&self) -> impl Iterator<Item = (TimeKind, u128)> + use<> {
        TimeKind::ALL.into_iter().zip(self.by_kind).filter(|&(_, time)| time > 0)
    }

    /// Words such as `200 µs measured and 1.80 ms estimated`.
    pub fn describe(&self) -> String {
        let words =
            |(kind, time): (TimeKind, u128)| format!("{} {}", duration(time as f64), kind.words());
        if self.nanoseconds() == 0 { duration(0.0) } else { listed(self.parts().map(words)) }
    }

    /// Adds `calls` that take `nanoseconds` together.
    #[inline]
    pub(super) fn add_calls(
        &mut self,
        kind: TimeKind,
        calls: u128,
        nanoseconds: u128,
    ) -> Result<(), Overflow> {
        self.nanoseconds().checked_add(nanoseconds).ok_or(Overflow)?;
        self.by_kind[kind as usize] += nanoseconds;
        self.calls += calls;
        self.estimated_calls += if kind == TimeKind::Estimated { calls } else { 0 };
        Ok(())
    }

    #[inline]
    pub fn add(&mut self, other: &Self) -> Result<(), Overflow> {
        self.nanoseconds().checked_add(other.nanoseconds()).ok_or(Overflow)?;
        self.calls = self.calls.checked_add(other.calls).ok_or(Overflow)?;
        self.estimated_calls += other.estimated_calls;
        self.by_kind.iter_mut().zip(other.by_kind).for_each(|(sum, time)| *sum += time);
        self.aligned_nanoseconds =
            self.aligned_nanoseconds.saturating_add(other.aligned_nanoseconds);
        Ok(())
    }

    /// How far the time lies above its well-aligned estimate. `None` if some call has no estimate.
    pub fn headroom(&self) -> Option<u128> {
        (self.calls > 0 && self.aligned_nanoseconds < u128::MAX)
            .then(|| self.nanoseconds().saturating_sub(self.aligned_nanoseconds))
    }
}
