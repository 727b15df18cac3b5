//! What the calls of one row add up to. All sums are whole numbers, so order cannot change them.

use super::Plan;
use crate::gemm::{Cell, Gemm, Overflow, RowValue, Source, Word};

/// What one record adds to its row.
pub struct Weight {
    count: u64,
    flops: u128,
    nanoseconds: Option<u64>,
    /// Whether the time is this very call's, and not a measurement of one like it.
    is_own_time: bool,
    /// The cell to sort by, if that is a column of the call.
    rank: Cell,
}

impl Weight {
    pub const NONE: Self =
        Self { count: 0, flops: 0, nanoseconds: None, is_own_time: false, rank: Cell::Empty };

    pub fn of(gemm: &Gemm, file: Option<Word>, plan: &Plan) -> Result<Self, Overflow> {
        Ok(Self {
            count: gemm.count,
            flops: if plan.needs_flops { gemm.flops()? } else { 0 },
            nanoseconds: gemm.nanoseconds.get().map(i64::unsigned_abs),
            is_own_time: gemm.source == Source::Mkl,
            rank: plan
                .query
                .ranking
                .map_or(Ok(Cell::Empty), |ranking| ranking.column.cell(gemm, file))?,
        })
    }
}

pub struct Sums {
    count: u128,
    pub flops: u128,
    /// The best time, and the operations of the call that took it, or else of the first call.
    best_time: Option<u64>,
    call_flops: u128,
    own_time: u128,
    calls_without_own_time: u128,
    line: u64,
    /// The largest of the calls' cells in the column to sort by.
    pub rank: Cell,
}

impl Sums {
    pub fn new(first: &Weight, line: u64) -> Self {
        let (call_flops, rank) = (first.flops, first.rank);
        Self {
            count: 0,
            flops: 0,
            best_time: None,
            call_flops,
            own_time: 0,
            calls_without_own_time: 0,
            line,
            rank,
        }
    }

    #[inline]
    pub fn add(&mut self, weight: &Weight, records: u32) -> Result<(), Overflow> {
        // 2^64 records of 2^64 calls each would be needed to wrap the counts.
        let calls = u128::from(weight.count) * u128::from(records);
        self.count += calls;
        self.flops = add_product(self.flops, weight.flops, calls)?;
        match weight.nanoseconds {
            Some(time) if weight.is_own_time => {
                self.own_time = add_product(self.own_time, time.into(), calls)?
            }
            _ => self.calls_without_own_time += calls,
        }
        if weight.nanoseconds.is_some_and(|time| self.best_time.is_none_or(|best| time < best)) {
            (self.best_time, self.call_flops) = (weight.nanoseconds, weight.flops);
        }
        if weight.rank != self.rank && weight.rank.rank(self.rank).is_gt() {
            self.rank = weight.rank;
        }
        Ok(())
    }

    /// For a row of measurements, in an input that holds no call.
    pub fn count_once(&mut self) {
        (self.count, self.calls_without_own_time, self.flops) = (1, 1, self.call_flops);
    }

    pub fn total_time(&self) -> Result<Option<u128>, Overflow> {
        self.best_time
            .map(|best| add_product(self.own_time, best.into(), self.calls_without_own_time))
            .transpose()
    }

    /// `all_flops` is what the shares are of.
    pub fn cell(&self, value: RowValue, all_flops: u128) -> Cell {
        let with_time = |cell: &dyn Fn(u64) -> Cell| self.best_time.map_or(Cell::Empty, cell);
        match value {
            RowValue::Line => Cell::big(self.line.into()),
            RowValue::Count => Cell::big(self.count),
            RowValue::TotalFlops => Cell::big(self.flops),
            RowValue::Share => Cell::ratio(100.0 * self.flops as f64, all_flops as f64),
            RowValue::Time => with_time(&|time| Cell::micros(time.into())),
            RowValue::Gflops => with_time(&|time| Cell::ratio(self.call_flops as f64, time as f64)),
            RowValue::TotalTime => {
                self.total_time().ok().flatten().map_or(Cell::Empty, Cell::micros)
            }
        }
    }
}

fn add_product(sum: u128, a: u128, b: u128) -> Result<u128, Overflow> {
    a.checked_mul(b).and_then(|product| sum.checked_add(product)).ok_or(Overflow)
}
