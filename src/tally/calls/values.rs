//! Works out what the tally needs of a chunk's pending calls besides their keys: costs, times, sort
//! cells, and whether they meet the conditions.

use super::{ChunkCalls, context};
use crate::gemm::{AbsentStyle, Cell, Content, Gemm, ValueType};
use crate::tally::totals::RecordCost;
use crate::tally::{Plan, UnmatchedCells};

impl ChunkCalls {
    /// Lists the members among the calls from handle `first` on, and estimates the others.
    pub(super) fn prepare_times(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
        for (handle, call) in (first..).zip(calls) {
            let is_member = plan.is_member(call, self.traced_gpu.is_some());
            if is_member {
                self.members.resize(handle, None);
                self.members.push(Some(*call));
            }
            if let Some(gpu) = plan.selection.gpu.as_ref().filter(|_| plan.sums_every_time) {
                self.estimates
                    .push((!is_member).then(|| gpu.estimate(call, plan.symbols())).flatten());
            }
        }
    }

    #[inline(always)]
    pub(super) fn push_costs(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
        for (call, info) in calls.iter().zip(&mut self.info[first..]) {
            match RecordCost::of(call, plan) {
                Ok(cost) => self.costs.push(cost),
                Err(overflow) => {
                    self.costs.push(RecordCost::NONE);
                    info.is_kept = Err(overflow);
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn push_sort_cells(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
        let Some(ranking) = plan.selection.ranking else { return };
        let context = context(self.file, &self.traced_gpu, plan);
        for (call, info) in calls.iter().zip(&mut self.info[first..]) {
            let cell = ranking.column.cell(call, AbsentStyle::AsStandIn, context);
            info.is_kept = info.is_kept.and(cell.map(|_| true));
            self.sort_cells.push(cell.unwrap_or(Cell::Empty));
        }
    }

    /// Marks which of the calls from handle `first` on are dropped. An overflow in one is no error.
    #[inline(never)]
    pub(super) fn apply_conditions(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
        let context = context(self.file, &self.traced_gpu, plan);
        self.unmatched.resize_with(plan.call_conditions.len(), UnmatchedCells::default);
        for (condition, unmatched) in plan.call_conditions.iter().zip(&mut self.unmatched) {
            let dim =
                if let Content::Dim(dim) = condition.column.content { Some(dim) } else { None };
            let comparison = dim.zip(condition.range());
            for (call, info) in calls.iter().zip(&mut self.info[first..]) {
                let holds = match &comparison {
                    Some((dim, range)) if let Some(value) = call.dims[*dim].get() => {
                        Ok(((*range.start() <= value) & (value <= *range.end()))
                            != condition.is_negated)
                    }
                    _ => condition.column.cell(call, AbsentStyle::AsStandIn, context).map(|cell| {
                        let holds = condition.holds_for(cell);
                        if condition.column.values != ValueType::Numbers {
                            unmatched.add(cell, holds != condition.is_negated);
                        }
                        holds
                    }),
                };
                let is_settled = (holds == Ok(true)) | (info.is_kept == Ok(false));
                info.is_kept = std::hint::select_unpredictable(is_settled, info.is_kept, holds);
            }
        }
        if let Some(gpu) = &plan.selection.gpu {
            for (call, info) in calls.iter().zip(&mut self.info[first..]) {
                if call.detail.chip().is_some_and(|chip| !gpu.could_be(chip)) {
                    info.is_kept = Ok(false);
                }
            }
        }
    }
}
