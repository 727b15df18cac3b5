//! What the calls of one row add up to. All sums are whole numbers, so order cannot change them.

use super::Plan;
use crate::gemm::{Cell, Gemm, Int, Overflow, RowValue, Source, Word};

/// What some records of one call come to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    pub records: u64,
    pub calls: u128,
    /// The calls that were timed as they ran, and not by a measurement of one like them.
    pub timed_calls: u128,
    pub own_nanoseconds: u128,
}

impl Amount {
    #[inline]
    pub fn add(&mut self, other: Self) -> Result<(), Overflow> {
        let sum = |a: u128, b| a.checked_add(b).ok_or(Overflow);
        *self = Self {
            records: self.records.saturating_add(other.records),
            calls: sum(self.calls, other.calls)?,
            timed_calls: sum(self.timed_calls, other.timed_calls)?,
            own_nanoseconds: sum(self.own_nanoseconds, other.own_nanoseconds)?,
        };
        Ok(())
    }
}

/// What a row needs to know of one record.
pub struct Weight {
    count: u64,
    flops: u128,
    nanoseconds: Int,
    is_own_time: bool,
    /// The cell to sort by, if that is a column of the call.
    rank: Cell,
}

impl Weight {
    pub const NONE: Self = Self {
        count: 0,
        flops: 0,
        nanoseconds: Int::UNKNOWN,
        is_own_time: false,
        rank: Cell::Empty,
    };

    pub fn of(gemm: &Gemm, file: Option<Word>, plan: &Plan) -> Result<Self, Overflow> {
        Ok(Self {
            count: gemm.count,
            flops: if plan.needs_flops { gemm.flops()? } else { 0 },
            nanoseconds: gemm.nanoseconds,
            is_own_time: gemm.source == Source::Mkl,
            rank: plan
                .query
                .ranking
                .map_or(Ok(Cell::Empty), |ranking| ranking.column.cell(gemm, file))?,
        })
    }

    #[inline]
    pub fn times(&self, records: u32) -> Result<Amount, Overflow> {
        let calls = u128::from(self.count) * u128::from(records);
        let mut amount = Amount { records: records.into(), calls, ..Amount::default() };
        if let Some(time) = unsigned(self.nanoseconds).filter(|_| self.is_own_time) {
            (amount.timed_calls, amount.own_nanoseconds) = (calls, add_product(0, time, calls)?);
        }
        Ok(amount)
    }
}

pub struct Sums {
    pub amount: Amount,
    pub flops: u128,
    /// The best time, and the operations of the call that took it, or else of the first call.
    pub best_time: Int,
    pub call_flops: u128,
    line: u64,
    /// The largest of the calls' cells in the column to sort by.
    pub(super) rank: Cell,
}

impl Sums {
    pub(super) fn new(first: &Weight, line: u64) -> Self {
        let (call_flops, rank) = (first.flops, first.rank);
        Self {
            amount: Amount::default(),
            flops: 0,
            best_time: Int::UNKNOWN,
            call_flops,
            line,
            rank,
        }
    }

    #[inline]
    pub(super) fn add(&mut self, weight: &Weight, amount: Amount) -> Result<(), Overflow> {
        self.amount.add(amount)?;
        self.flops = add_product(self.flops, weight.flops, amount.calls)?;
        self.offer_time(weight.nanoseconds, weight.flops);
        if weight.rank != self.rank && weight.rank.rank(self.rank).is_gt() {
            self.rank = weight.rank;
        }
        Ok(())
    }

    /// Of equal times the one with more work is better, so that their order does not matter.
    #[inline]
    pub(super) fn offer_time(&mut self, time: Int, flops: u128) {
        let is_better = |time| {
            let best = self.best_time.get();
            best.is_none_or(|best| time < best || (time == best && flops > self.call_flops))
        };
        if time.get().is_some_and(is_better) {
            (self.best_time, self.call_flops) = (time, flops);
        }
    }

    /// For a row of measurements, in an input that holds no call.
    pub(super) fn count_once(&mut self) {
        (self.amount.calls, self.flops) = (1, self.call_flops);
    }

    /// In nanoseconds.
    pub fn total_time(&self) -> Result<Option<u128>, Overflow> {
        let Amount { calls, timed_calls, own_nanoseconds, .. } = self.amount;
        unsigned(self.best_time)
            .map(|best| add_product(own_nanoseconds, best, calls - timed_calls))
            .transpose()
    }

    /// `all_flops` is what the shares are of.
    pub(super) fn cell(&self, value: RowValue, all_flops: u128) -> Cell {
        let with_time =
            |cell: &dyn Fn(u128) -> Cell| unsigned(self.best_time).map_or(Cell::Empty, cell);
        match value {
            RowValue::Line => Cell::big(self.line.into()),
            RowValue::Count => Cell::big(self.amount.calls),
            RowValue::TotalFlops => Cell::big(self.flops),
            RowValue::Share => Cell::ratio(100.0 * self.flops as f64, all_flops as f64),
            RowValue::Time => with_time(&Cell::micros),
            RowValue::Gflops => with_time(&|time| Cell::ratio(self.call_flops as f64, time as f64)),
            RowValue::TotalTime => {
                self.total_time().ok().flatten().map_or(Cell::Empty, Cell::micros)
            }
        }
    }
}

fn unsigned(time: Int) -> Option<u128> {
    time.get().map(|time| time.unsigned_abs().into())
}

#[inline]
fn add_product(sum: u128, a: u128, b: u128) -> Result<u128, Overflow> {
    a.checked_mul(b).and_then(|product| sum.checked_add(product)).ok_or(Overflow)
}
