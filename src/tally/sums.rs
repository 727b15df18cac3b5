//! The totals of the rows. They are integers, so the order of addition cannot change them.

use super::sparse::item;
use super::time_sums::{TimeLists, TimeSums};
use crate::gemm::{Cell, Overflow, RowValue, Symbols};

/// The time and the FLOP count of a row's fastest call.
#[derive(Clone, Copy)]
pub struct FastestCall {
    pub nanoseconds: u64,
    pub flops: u128,
}

/// The totals of one row, or what one entry of the ledger adds to them. All but `calls` stay empty
/// unless the query needs them.
#[derive(Clone, Copy, Default)]
pub struct RowSums {
    pub calls: u128,
    pub flops: u128,
    pub best: Option<FastestCall>,
    pub time: TimeSums,
    /// The approximate memory traffic of the row's first call.
    pub bytes: f32,
}

/// The sums of every row. Each list after the first ends at the last row that needs it.
#[derive(Default)]
pub struct RowTotals {
    calls_and_flops: Vec<[u128; 2]>,
    best: Vec<Option<FastestCall>>,
    times: TimeLists,
    bytes: Vec<f32>,
    /// Each row's largest cell in the sort column, if that is a per-call column.
    sort_cells: Vec<Cell>,
    /// The sums over all rows, of which `share` and `time_share` are percentages.
    pub all: RowSums,
}

impl RowSums {
    /// The nanoseconds of all calls that have a time. A row of results without calls has 0.
    #[inline(always)]
    pub fn total_time(&self) -> Option<u128> {
        let has_only_results = self.calls == 0 && self.best.is_some();
        (self.time.calls > 0 || has_only_results).then(|| self.time.nanoseconds())
    }
}

impl RowTotals {
    /// Adds to a row, which is either known or the next.
    #[inline(always)]
    pub fn add(&mut self, row: usize, new: &RowSums) -> Result<(), Overflow> {
        // No row's sum can overflow if that of all rows does not.
        self.all.calls = self.all.calls.checked_add(new.calls).ok_or(Overflow)?;
        self.all.flops = self.all.flops.checked_add(new.flops).ok_or(Overflow)?;
        if let Some([calls, flops]) = self.calls_and_flops.get_mut(row) {
            (*calls, *flops) = (*calls + new.calls, *flops + new.flops);
        } else {
            self.calls_and_flops.push([new.calls, new.flops]);
            if new.bytes > 0.0 {
                *item(&mut self.bytes, row) = new.bytes;
            }
        }
        if new.time.calls > 0 {
            self.all.time.add(&new.time)?;
            self.times.add(row, &new.time);
        }
        if new.best.is_some() {
            // Ties go to more FLOPs, so that order does not matter.
            let rank = |call: &FastestCall| (call.nanoseconds, std::cmp::Reverse(call.flops));
            let best = item(&mut self.best, row);
            *best = best.iter().copied().chain(new.best).min_by_key(rank);
        }
        Ok(())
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

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        crate::vector::prefetch(&self.calls_and_flops, row);
    }

    #[inline(always)]
    pub fn sums(&self, row: usize) -> RowSums {
        let [calls, flops] = self.calls_and_flops[row];
        RowSums {
            calls,
            flops,
            best: self.best.get(row).copied().flatten(),
            time: self.times.get(row),
            bytes: self.bytes.get(row).copied().unwrap_or_default(),
        }
    }

    /// The cell of any per-row value but the line.
    #[inline]
    pub fn cell(&self, row: usize, value: RowValue) -> Cell {
        let [calls, flops] = self.calls_and_flops[row];
        let cell = match value {
            RowValue::Line => None,
            RowValue::Count => Some(Cell::wide(calls)),
            RowValue::TotalFlops => Some(Cell::wide(flops)),
            RowValue::Share => Some(Cell::ratio(100.0 * flops as f64, self.all.flops as f64)),
            RowValue::Time => self.sums(row).best.map(|it| Cell::micros(it.nanoseconds.into())),
            RowValue::Gflops => {
                self.sums(row).best.map(|it| Cell::ratio(it.flops as f64, it.nanoseconds as f64))
            }
            RowValue::TotalTime => self.sums(row).total_time().map(Cell::micros),
            RowValue::TimeShare => self
                .sums(row)
                .total_time()
                .map(|time| Cell::ratio(100.0 * time as f64, self.all.time.nanoseconds() as f64)),
            RowValue::Headroom => self.sums(row).time.headroom().map(Cell::micros),
        };
        cell.unwrap_or(Cell::Empty)
    }
}
