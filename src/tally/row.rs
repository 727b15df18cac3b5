//! One row, as the writers and the analyses see it.

use super::Plan;
use super::attrs::KeyAttrs;
use super::key::Key;
use super::packing::WholeCall;
use super::shape::Shape;
use super::sums::{RowSums, RowTotals};
use crate::gemm::{Cell, Gemm, RowValue, Symbols};

#[derive(Clone, Copy)]
pub struct TallyRow<'a> {
    pub(super) plan: &'a Plan,
    pub(super) key: Key<'a>,
    pub(super) attrs: &'a KeyAttrs,
    pub(super) line: u64,
    /// The totals of all rows, and the index of this one. `None` if the query makes no totals.
    pub(super) totals: Option<(&'a RowTotals, usize)>,
}

impl<'a> TallyRow<'a> {
    #[inline(always)]
    pub fn each_cell(self, emit: impl FnMut(Cell)) {
        let row_cell = |value| match self.totals {
            Some((totals, row)) if value != RowValue::Line => totals.cell(row, value),
            _ => Cell::wide(self.line.into()),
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

    /// The call that an export writes for this row. `None` if the export leaves it out.
    pub fn exported_call(self) -> Option<Gemm> {
        (!self.attrs.is_left_out).then(|| WholeCall::unpack(self.key, self.attrs))
    }

    /// Its place among the rows of a query with totals, in the order in which they first appeared.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.totals.map_or(0, |(_, row)| row)
    }

    /// The columns of the `shape` preset, which must be among the selected ones.
    #[inline(always)]
    pub fn shape(self) -> Shape {
        self.plan.packing.shape(self.key, self.attrs.attrs.types[0], false)
    }

    /// `None` if the query makes no totals.
    #[inline(always)]
    pub fn sums(self) -> Option<RowSums> {
        self.totals.map(|(totals, row)| totals.sums(row))
    }
}
