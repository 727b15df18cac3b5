//! The totals of every row. Calls update rows in random order, so the data that every call touches
//! is kept small, and rarely used data is stored separately.

use super::sums::{RowSums, add_product};
use super::{Plan, TimeSums, TimedCall};
use crate::gemm::{CallCounts, Cell, Gemm, Int, Overflow, Symbols, Times};
use crate::vector;

/// A call with fewer FLOPs per byte than this waits for memory on any recent GPU.
const THIN_INTENSITY: f32 = 100.0;

/// What one record adds to its row's totals.
#[derive(Clone, Copy)]
pub struct RecordCost {
    count: u64,
    flops: u128,
    bytes: f32,
    nanoseconds: Int,
    is_own_time: bool,
    /// Whether the call is untimed and waits for memory, so that its FLOPs understate its time.
    pub is_thin: bool,
}

impl RecordCost {
    pub const NONE: Self = Self {
        count: 0,
        flops: 0,
        bytes: 0.0,
        nanoseconds: Int::UNKNOWN,
        is_own_time: false,
        is_thin: false,
    };

    #[inline(always)]
    pub fn of(gemm: &Gemm, plan: &Plan) -> Result<Self, Overflow> {
        let flops = if plan.needs_flops { gemm.flops(plan.symbols())? } else { 0 };
        let bytes = match plan.needs_bytes {
            true => gemm.bytes(plan.symbols()).ok().flatten().unwrap_or(0) as f32,
            false => 0.0,
        };
        let is_timed = gemm.nanoseconds.get().is_some();
        Ok(Self {
            count: gemm.count,
            flops,
            bytes,
            nanoseconds: if plan.needs_times { gemm.nanoseconds } else { Int::UNKNOWN },
            is_own_time: gemm.source.spec().times == Times::Own,
            is_thin: plan.needs_bytes && !is_timed && (flops as f32) < THIN_INTENSITY * bytes,
        })
    }

    /// The counts for `records` repeats of this record.
    #[inline(always)]
    pub fn counts(&self, records: u32) -> Result<CallCounts, Overflow> {
        let calls = u128::from(self.count) * u128::from(records);
        let mut counts = CallCounts { records: records.into(), calls, ..CallCounts::default() };
        if let Some(timed) = TimedCall::new(self.nanoseconds, 0).filter(|_| self.is_own_time) {
            counts.timed_calls = calls;
            counts.own_nanoseconds = add_product(0, timed.nanoseconds.into(), calls)?;
        }
        Ok(counts)
    }
}

#[derive(Default)]
pub struct RowTotals {
    counts: Vec<RowCounts>,
    /// The high halves of the rows' numbers of calls. The list ends at the last row that needs one.
    high_calls: Vec<u64>,
    /// The bytes that each row's first record moves.
    bytes: Vec<f32>,
    /// These two lists end at the last row that has such a time.
    records_times: Vec<RecordTimes>,
    times: Vec<TimeSums>,
    /// Each row's line number, with `--all`.
    lines: Vec<u64>,
    /// Each row's largest cell in the sort column, if that is a per-call column.
    sort_cells: Vec<Cell>,
    /// The FLOPs of each row's first record, kept only while every record is a benchmark result.
    result_flops: Vec<u128>,
}

/// What every call updates. It lies within one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct RowCounts {
    low_calls: u64,
    records: u64,
    flops: u128,
}

/// The times that a row's records give themselves.
#[derive(Clone, Copy, Default)]
struct RecordTimes {
    best: Option<TimedCall>,
    timed_calls: u128,
    own_nanoseconds: u128,
}

impl RowTotals {
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    #[inline(always)]
    pub fn start_row(&mut self, first: &RecordCost, line: Option<u64>, has_calls: bool) {
        self.counts.push(RowCounts::default());
        self.bytes.push(first.bytes);
        self.lines.extend(line);
        self.result_flops.extend((!has_calls).then_some(first.flops));
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        // A prefetch of memory that is not there costs a walk of the page tables.
        if row < self.counts.len() {
            vector::prefetch(&self.counts, row);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, row: usize, cost: &RecordCost, new: CallCounts) -> Result<(), Overflow> {
        self.set_calls(row, self.calls(row).checked_add(new.calls).ok_or(Overflow)?);
        let total = &mut self.counts[row];
        total.records = total.records.saturating_add(new.records);
        if cost.flops > 0 {
            total.flops = add_product(total.flops, cost.flops, new.calls)?;
        }
        match TimedCall::new(cost.nanoseconds, cost.flops) {
            None if new.timed_calls == 0 => Ok(()),
            timed => self.add_record_time(row, timed, new),
        }
    }

    #[inline(always)]
    fn calls(&self, row: usize) -> u128 {
        let high = self.high_calls.get(row).copied().unwrap_or(0);
        u128::from(high) << 64 | u128::from(self.counts[row].low_calls)
    }

    #[inline(always)]
    fn set_calls(&mut self, row: usize, calls: u128) {
        self.counts[row].low_calls = calls as u64;
        if calls > u64::MAX.into() {
            self.high_calls.resize(self.high_calls.len().max(row + 1), 0);
            self.high_calls[row] = (calls >> 64) as u64;
        }
    }

    #[inline]
    pub fn add_time(&mut self, row: usize, time: TimeSums) -> Result<(), Overflow> {
        if time.calls == 0 {
            return Ok(());
        } else if self.times.len() <= row {
            self.times.resize(row + 1, TimeSums::default());
        }
        self.times[row].add(time)
    }

    /// Gives the calls that have no time yet the best that their row's records give.
    pub fn time_the_rest_at_best(&mut self) -> Result<(), Overflow> {
        let best = |(row, times): (_, &RecordTimes)| Some((row, times.best?.nanoseconds));
        let rows: Vec<_> = self.records_times.iter().enumerate().filter_map(best).collect();
        rows.into_iter().try_for_each(|(row, best)| {
            let RowSums { counts, time, .. } = self.sums(row);
            self.add_time(row, TimeSums::at(best, counts.calls.saturating_sub(time.calls))?)
        })
    }

    #[inline(always)]
    fn add_record_time(
        &mut self,
        row: usize,
        call: Option<TimedCall>,
        new: CallCounts,
    ) -> Result<(), Overflow> {
        let times = self.record_times(row);
        call.into_iter().for_each(|call| call.update_best(&mut times.best));
        times.timed_calls += new.timed_calls;
        times.own_nanoseconds = add_product(times.own_nanoseconds, new.own_nanoseconds, 1)?;
        Ok(())
    }

    /// Overrides the best time that the row's own records gave.
    pub fn set_best(&mut self, row: usize, best: TimedCall) {
        self.record_times(row).best = Some(best);
    }

    #[inline(always)]
    fn record_times(&mut self, row: usize) -> &mut RecordTimes {
        if self.records_times.len() <= row {
            self.records_times.resize(row + 1, RecordTimes::default());
        }
        &mut self.records_times[row]
    }

    /// Keeps the row's largest sort cell. A new row must get its first cell before the next row.
    pub fn update_sort_cell(&mut self, row: usize, cell: Cell, symbols: &Symbols) {
        let Some(max) = self.sort_cells.get_mut(row) else { return self.sort_cells.push(cell) };
        if cell != *max && cell.sort_key(symbols) > max.sort_key(symbols) {
            *max = cell;
        }
    }

    pub fn sort_cell(&self, row: usize) -> Cell {
        self.sort_cells[row]
    }

    /// Counts each row as one call, for an input that has benchmark results but no calls.
    pub fn count_each_once(&mut self) {
        self.high_calls.clear();
        for (row, (counts, &flops)) in self.counts.iter_mut().zip(&self.result_flops).enumerate() {
            let best = self.records_times.get(row).and_then(|times| times.best);
            (counts.low_calls, counts.flops) = (1, best.map_or(flops, |best| best.flops));
        }
    }

    #[inline]
    pub fn sums(&self, row: usize) -> RowSums {
        let (RowCounts { flops, records, .. }, calls) = (self.counts[row], self.calls(row));
        let RecordTimes { best, timed_calls, own_nanoseconds } =
            self.records_times.get(row).copied().unwrap_or_default();
        let counts = CallCounts { records, calls, timed_calls, own_nanoseconds };
        let time = self.times.get(row).copied().unwrap_or_default();
        RowSums {
            counts,
            flops,
            best,
            time,
            bytes: self.bytes[row],
            line: self.lines.get(row).copied().unwrap_or(0),
        }
    }
}
