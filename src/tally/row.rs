//! One row, as the writers and the analyses see it.

use super::key::{Key, Packing};
use super::sums::RowSums;
use super::totals::RowTotals;
use super::whole;
use crate::gemm::{Cell, Gemm, Int};

#[derive(Clone, Copy)]
pub struct TallyRow<'a> {
    pub(super) packing: &'a Packing,
    pub(super) key: Key<'a>,
    pub(super) attrs_id: &'a [u8],
    pub(super) known: RowSummary<'a>,
}

/// What a row knows of itself.
#[derive(Clone, Copy)]
pub(super) enum RowSummary<'a> {
    /// All that it can before the end of the input.
    Line(u64),
    RowSums {
        totals: &'a RowTotals,
        row: usize,
        all_flops: u128,
    },
}

impl TallyRow<'_> {
    #[inline(always)]
    pub fn each_cell(self, take: impl FnMut(Cell)) {
        let row_cell = |value| match self.known {
            RowSummary::Line(line) => Cell::wide(line.into()),
            RowSummary::RowSums { totals, row, all_flops } => {
                totals.sums(row).cell(value, all_flops)
            }
        };
        self.packing.unpack(self.key, self.attrs_id, row_cell, take);
    }

    /// A cell for each of the query's columns.
    pub fn cells(self) -> Vec<Cell> {
        let mut cells = Vec::new();
        self.each_cell(|cell| cells.push(cell));
        cells
    }

    /// One call of the row, with its best time. Only for rows whose [identity](super::Identity) is a call.
    pub fn call(self) -> Gemm {
        let time = self.sums().and_then(|sums| Int::new(sums.best?.nanoseconds as i64));
        Gemm { nanoseconds: time.unwrap_or(Int::UNKNOWN), ..whole::unpack(self.key, self.attrs_id) }
    }

    /// Only a row that has waited for the end of the input has any.
    pub fn sums(self) -> Option<RowSums> {
        if let RowSummary::RowSums { totals, row, .. } = self.known {
            Some(totals.sums(row))
        } else {
            None
        }
    }

    pub fn count(self) -> Option<u128> {
        self.sums().map(|sums| sums.counts.calls)
    }
}
