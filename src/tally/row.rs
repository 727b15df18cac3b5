//! One row, as the writers and the analyses see it.

use super::Plan;
use super::attrs::KeyAttrs;
use super::key::Key;
use super::packing::WholeCall;
use super::sums::{GrandTotals, RowSums};
use super::totals::RowTotals;
use crate::gemm::{Cell, Gemm, Int, Symbols};

#[derive(Clone, Copy)]
pub struct TallyRow<'a> {
    pub(super) plan: &'a Plan,
    pub(super) key: Key<'a>,
    pub(super) attrs: &'a KeyAttrs,
    pub(super) values: RowValues<'a>,
}

/// The source of a row's per-row values, such as `line` and `count`.
#[derive(Clone, Copy)]
pub enum RowValues<'a> {
    /// A streamed row has only its line number.
    Line(u64),
    Totals {
        totals: &'a RowTotals,
        row: usize,
        all: &'a GrandTotals,
    },
}

impl<'a> TallyRow<'a> {
    #[inline(always)]
    pub fn each_cell(self, emit: impl FnMut(Cell)) {
        let row_cell = |value| match self.values {
            RowValues::Line(line) => Cell::wide(line.into()),
            RowValues::Totals { totals, row, all } => totals.sums(row).cell(value, all),
        };
        self.plan.packing.unpack(self.key, self.attrs, row_cell, emit);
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

    /// Rebuilds the row's call, with its best time. Returns `None` with `RowIdentity::Cells`, and
    /// for a call that an export leaves out.
    pub fn call(self) -> Option<Gemm> {
        let time = self.sums().and_then(|sums| Int::new(sums.best?.nanoseconds as i64));
        let call = WholeCall::unpack(self.key, self.attrs)?;
        Some(Gemm { nanoseconds: time.unwrap_or(Int::UNKNOWN), ..call })
    }

    /// Returns `None` for a streamed row.
    pub fn sums(self) -> Option<RowSums> {
        let RowValues::Totals { totals, row, .. } = self.values else { return None };
        Some(totals.sums(row))
    }
}
