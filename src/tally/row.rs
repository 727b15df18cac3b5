//! One row, as the writers and the analyses see it.

use super::key::{Key, Packing};
use super::sums::Sums;
use crate::gemm::{Cell, Gemm};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) packing: &'a Packing,
    pub(super) key: Key<'a>,
    pub(super) known: Known<'a>,
}

/// What a row knows of itself.
#[derive(Clone, Copy)]
pub(super) enum Known<'a> {
    /// All that it can before the end of the input.
    Line(u64),
    /// With the operations of all rows.
    Sums(&'a Sums, u128),
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub fn each_cell(self, take: impl FnMut(Cell)) {
        let row_cell = |value| match self.known {
            Known::Line(line) => Cell::big(line.into()),
            Known::Sums(sums, all_flops) => sums.cell(value, all_flops),
        };
        self.packing.unpack(self.key, row_cell, take);
    }

    /// A cell for each of the query's columns.
    pub fn cells(self) -> Vec<Cell> {
        let mut cells = Vec::new();
        self.each_cell(|cell| cells.push(cell));
        cells
    }

    /// One call of the row, without a time. Only for rows whose [identity](super::Identity) is a call.
    pub fn call(self) -> Gemm {
        self.key.call()
    }

    /// Only a row that has waited for the end of the input has any.
    pub fn sums(self) -> Option<&'a Sums> {
        if let Known::Sums(sums, _) = self.known { Some(sums) } else { None }
    }

    pub fn count(self) -> Option<u128> {
        self.sums().map(|sums| sums.amount.calls)
    }
}
