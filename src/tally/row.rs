//! One row, as the writers and the analyses see it.

use super::attrs::KeyAttrs;
use super::key::Key;
use super::packing::WholeCall;
use super::plan::Plan;
use super::sums::RowSums;
use super::totals::RowTotals;
use crate::gemm::{Cell, Gemm, Int, Symbols};

#[derive(Clone, Copy)]
pub struct TallyRow<'a> {
    pub(super) plan: &'a Plan,
    pub(super) key: Key<'a>,
    pub(super) attrs: &'a KeyAttrs,
    pub(super) values: RowValues<'a>,
}

/// Where the cells come from that belong to the row, and not to its calls.
#[derive(Clone, Copy)]
pub enum RowValues<'a> {
    /// A row that is printed before the end of the input knows only its line.
    Line(u64),
    Totals {
        totals: &'a RowTotals,
        row: usize,
        all_flops: u128,
    },
}

impl<'a> TallyRow<'a> {
    #[inline(always)]
    pub fn each_cell(self, take: impl FnMut(Cell)) {
        let row_cell = |value| match self.values {
            RowValues::Line(line) => Cell::wide(line.into()),
            RowValues::Totals { totals, row, all_flops } => totals.sums(row).cell(value, all_flops),
        };
        self.plan.packing.unpack(self.key, self.attrs, row_cell, take);
    }

    /// A cell for each of the selected columns.
    pub fn cells(self) -> Vec<Cell> {
        let mut cells = Vec::new();
        self.each_cell(|cell| cells.push(cell));
        cells
    }

    #[inline(always)]
    pub fn symbols(self) -> &'a Symbols {
        self.plan.symbols()
    }

    /// One call of the row, with its best time. It is `None` if rows are told apart by their cells,
    /// and for a call that an export leaves out.
    pub fn call(self) -> Option<Gemm> {
        let time = self.sums().and_then(|sums| Int::new(sums.best?.nanoseconds as i64));
        Some(Gemm {
            nanoseconds: time.unwrap_or(Int::UNKNOWN),
            ..WholeCall::unpack(self.key, self.attrs)?
        })
    }

    /// `None` for a row that is printed before the end of the input.
    pub fn sums(self) -> Option<RowSums> {
        let RowValues::Totals { totals, row, .. } = self.values else { return None };
        Some(totals.sums(row))
    }
}
