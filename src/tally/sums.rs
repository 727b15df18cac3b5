//! The totals of one row. They are integers, so the order of addition cannot change them.

use super::TimeSums;
use crate::gemm::{CallCounts, Cell, Int, Overflow, RowValue, checked_product};

/// The time and the FLOP count of one call.
#[derive(Clone, Copy)]
pub struct TimedCall {
    pub nanoseconds: u64,
    pub flops: u128,
}

impl TimedCall {
    pub fn new(time: Int, flops: u128) -> Option<Self> {
        time.get().map(|time| Self { nanoseconds: time.unsigned_abs(), flops })
    }

    /// Keeps the faster call in `best`. Ties go to more FLOPs, so that order does not matter.
    pub fn update_best(self, best: &mut Option<Self>) {
        let score = |timed: Self| (std::cmp::Reverse(timed.nanoseconds), timed.flops);
        if best.is_none_or(|best| score(self) > score(best)) {
            *best = Some(self);
        }
    }
}

/// The sums over all rows, of which `share` and `time_share` are percentages.
#[derive(Clone, Copy, Default)]
pub struct GrandTotals {
    pub flops: u128,
    pub time: TimeSums,
}

/// `flops`, `time` and `bytes` are 0 unless the query needs them.
#[derive(Clone, Copy)]
pub struct RowSums {
    pub counts: CallCounts,
    pub flops: u128,
    pub best: Option<TimedCall>,
    pub time: TimeSums,
    /// The approximate memory traffic of the row's first call.
    pub bytes: f32,
    pub(super) line: u64,
}

impl RowSums {
    /// The nanoseconds of all calls that have a time. A row of results without calls has 0.
    pub fn total_time(&self) -> Option<u128> {
        (self.time.calls > 0 || self.best.is_some()).then_some(self.time.nanoseconds)
    }

    pub(super) fn cell(&self, value: RowValue, all: &GrandTotals) -> Cell {
        let with_time = |cell: fn(TimedCall) -> Cell| self.best.map_or(Cell::Empty, cell);
        match value {
            RowValue::Line => Cell::wide(self.line.into()),
            RowValue::Count => Cell::wide(self.counts.calls),
            RowValue::TotalFlops => Cell::wide(self.flops),
            RowValue::Share => Cell::ratio(100.0 * self.flops as f64, all.flops as f64),
            RowValue::Time => with_time(|best| Cell::micros(best.nanoseconds.into())),
            RowValue::Gflops => {
                with_time(|best| Cell::ratio(best.flops as f64, best.nanoseconds as f64))
            }
            RowValue::TotalTime => self.total_time().map_or(Cell::Empty, Cell::micros),
            RowValue::TimeShare => self.total_time().map_or(Cell::Empty, |time| {
                Cell::ratio(100.0 * time as f64, all.time.nanoseconds as f64)
            }),
            RowValue::Headroom => self.time.headroom().map_or(Cell::Empty, Cell::micros),
        }
    }
}

pub fn checked_sum(mut amounts: impl Iterator<Item = u128>) -> Result<u128, Overflow> {
    amounts.try_fold(0, u128::checked_add).ok_or(Overflow)
}

#[inline(always)]
pub fn add_product(sum: u128, a: u128, b: u128) -> Result<u128, Overflow> {
    sum.checked_add(checked_product(a, b)?).ok_or(Overflow)
}
