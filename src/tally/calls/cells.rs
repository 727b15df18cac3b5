//! Works out the cells of a chunk's pending calls that are tested or sorted by.

use super::{ChunkCalls, context};
use crate::gemm::{AbsentStyle, Cell, Column, Content, Gemm};
use crate::tally::Plan;

impl ChunkCalls {
    #[inline(never)]
    pub(super) fn push_sort_cells(
        &mut self,
        column: &Column,
        calls: &[Gemm],
        first: usize,
        plan: &Plan,
    ) {
        let context = context(self.file, plan);
        for (call, info) in calls.iter().zip(&mut self.info[first..]) {
            let cell = column.cell(call, AbsentStyle::AsStandIn, context);
            info.is_kept = info.is_kept.and(cell.map(|_| true));
            self.sort_cells.push(cell.unwrap_or(Cell::Empty));
        }
    }

    /// Marks which of the calls from handle `first` on are dropped. An overflow in one is no error.
    #[inline(never)]
    pub(super) fn apply_conditions(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
        let context = context(self.file, plan);
        for condition in &plan.call_conditions {
            let dim =
                if let Content::Dim(dim) = condition.column.content { Some(dim) } else { None };
            let comparison = dim.zip(condition.range());
            for (call, info) in calls.iter().zip(&mut self.info[first..]) {
                let holds = match &comparison {
                    Some((dim, range)) if let Some(value) = call.dims[*dim].get() => {
                        Ok(((*range.start() <= value) & (value <= *range.end()))
                            != condition.is_negated)
                    }
                    _ => (condition.column.cell(call, AbsentStyle::AsStandIn, context))
                        .map(|cell| condition.holds_for(cell)),
                };
                let is_settled = (holds == Ok(true)) | (info.is_kept == Ok(false));
                info.is_kept = std::hint::select_unpredictable(is_settled, info.is_kept, holds);
            }
        }
        if let Some(gpu) = &plan.selection.gpu {
            for (call, info) in calls.iter().zip(&mut self.info[first..]) {
                if !gpu.could_have_run(call) {
                    info.is_kept = Ok(false);
                }
            }
        }
    }
}
