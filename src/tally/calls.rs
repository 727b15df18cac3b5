//! One chunk's calls as hashed keys. Workers pack and hash the keys in parallel, so that the
//! ordered tally stages only have to look them up.

use std::hash::{BuildHasher, Hasher};

use super::attrs::{ChunkAttrs, HiddenAttrs, KeyAttrs};
use super::key::{Head, Key, Tails, high_halves, pack_head, widen};
use super::owners::Shape;
use super::packing::{Pack, WholeCall, pack_cost};
use super::row::RowValues;
use super::selection::Fit;
use super::totals::RecordCost;
use super::{FittedCall, Plan, RowIdentity, TallyError, TallyRow, UnmatchedCells};
use crate::gemm::{
    AbsentStyle, CallContext, CallCounts, Cell, Column, Dim, Estimate, FileIndex, Gemm, Gpu,
    Overflow, ValueType,
};
use crate::vector;

/// Calls are packed this many at a time. That keeps the packing loop tight, and lets the stores
/// that wrote a call finish before it is loaded again.
const MAX_PENDING: usize = 32;

/// A call's *handle* is its index in the per-call lists. Unneeded lists stay empty.
#[derive(Default)]
pub struct ChunkCalls {
    /// The input that the calls come from.
    pub file: Option<FileIndex>,
    /// The GPU that the traces before this chunk agree on.
    pub traced_gpu: Option<Gpu>,
    pending: Vec<Gemm>,
    /// The pending calls in their buckets.
    rounded: Vec<Gemm>,
    heads: Vec<Head>,
    tails: Tails,
    pub(super) attrs: ChunkAttrs,
    /// The handles of each partition's calls, with the hashes of their keys.
    pub(super) by_partition: Vec<Vec<(u32, u32)>>,
    pub(super) info: Vec<CallInfo>,
    /// How many of the chunk's records each call stands for.
    records: Vec<u32>,
    /// Counts that an earlier run summed, used instead of `records` where present.
    summed: Vec<Option<CallCounts>>,
    pub(super) shapes: Vec<Shape>,
    pub(super) costs: Vec<RecordCost>,
    /// Each call's cell in the sort column, unless that column is a per-row value such as `count`.
    pub(super) sort_cells: Vec<Cell>,
    /// Each call's estimate on the GPU that the user named.
    pub(super) estimates: Vec<Option<Estimate>>,
    /// A copy of each call that is a [member](super::members). The list ends at the last of them.
    pub(super) members: Vec<Option<Gemm>>,
    pub(super) unmatched: Vec<UnmatchedCells>,
    /// With `--all`, every record's handle and line. Lines count from the chunk's start.
    pub(super) in_order: Vec<(u32, u32)>,
    /// The handle and line of each row that can be printed now. The partitions fill this field and
    /// those below.
    pub(super) rows: Vec<(u32, u64)>,
    /// How many new rows the partitions have had to store.
    pub(super) held_rows: u64,
    /// How many members all partitions hold, with those of earlier chunks.
    pub(super) held_members: u64,
    /// The first call that a partition could not take, and why.
    pub(super) failure: Option<(u32, TallyError)>,
}

#[derive(Clone, Copy)]
pub struct CallInfo {
    /// An index into [`ChunkAttrs`].
    pub attrs: u32,
    /// Whether the call meets the per-call conditions, or an error if a needed cost overflows.
    pub is_kept: Result<bool, Overflow>,
}

impl ChunkCalls {
    pub fn clear(&mut self) {
        self.pending.clear();
        self.heads.clear();
        self.tails.clear();
        self.attrs.clear();
        self.by_partition.iter_mut().for_each(Vec::clear);
        self.info.clear();
        self.records.clear();
        self.summed.clear();
        self.shapes.clear();
        self.costs.clear();
        self.sort_cells.clear();
        self.estimates.clear();
        self.members.clear();
        self.in_order.clear();
        self.rows.clear();
        self.unmatched.clear();
        (self.held_rows, self.held_members, self.failure) = (0, 0, None);
    }

    /// Adds a call. Returns its handle, and the stored copy for the caller to complete.
    #[inline(always)]
    pub fn add(&mut self, gemm: &Gemm, line: u64, plan: &Plan) -> (u32, &mut Gemm) {
        if self.pending.len() == MAX_PENDING {
            self.pack(plan);
        }
        let handle = self.records.len() as u32;
        self.records.push(0);
        self.repeat(handle, line, plan);
        (handle, self.pending.push_mut(*gemm))
    }

    #[inline(always)]
    pub fn repeat(&mut self, handle: u32, line: u64, plan: &Plan) {
        self.records[handle as usize] += 1;
        if plan.selection.all_records {
            self.in_order.push((handle, line as u32));
        }
    }

    /// Adds a call whose records an earlier run has counted.
    pub fn add_summed(&mut self, gemm: &Gemm, counts: CallCounts, line: u64, plan: &Plan) {
        let (handle, _) = self.add(gemm, line, plan);
        self.summed.resize(handle as usize, None);
        self.summed.push(Some(counts));
    }

    /// Turns the pending calls into keys. Must be called after the chunk's last call.
    #[inline(never)]
    pub fn pack(&mut self, plan: &Plan) {
        let first = self.heads.len();
        self.by_partition.resize_with(plan.partitions, Vec::new);
        // The lists are moved out, so that the loops below can borrow the other fields.
        let mut pending = std::mem::take(&mut self.pending);
        let mut rounded = std::mem::take(&mut self.rounded);
        let buckets = &plan.selection.buckets;
        if !buckets.is_empty() {
            rounded.clone_from(&pending);
            rounded.iter_mut().for_each(|call| buckets.round(call));
        }
        let shown = if buckets.is_empty() { &pending } else { &rounded };
        vector::widest(
            #[inline(always)]
            || {
                match &plan.selection.identity {
                    RowIdentity::Cells => self.push_keys(shown, &plan.packing, plan),
                    RowIdentity::Record => self.push_keys(shown, &WholeCall, plan),
                    RowIdentity::Fitted(fit) => self.push_fitted(shown, fit.as_ref(), plan),
                }
                let keys = self.heads[first..].iter().zip(&self.info[first..]);
                for ((handle, gemm), (head, info)) in (first..).zip(shown).zip(keys) {
                    let hash = hash(Key { head, tail: self.tails.get(handle) }, plan);
                    let hash = hash ^ self.attrs.key_hash(info.attrs);
                    self.by_partition[partition_of(gemm, plan)].push((handle as u32, hash));
                }
            },
        );
        if plan.lists_shapes {
            self.shapes.extend(pending.iter().map(Shape::of));
        }
        if plan.sums_every_time || plan.timings().is_some() {
            self.prepare_times(&pending, first, plan);
        }
        if plan.needs_end_of_input || !plan.call_conditions.is_empty() {
            self.evaluate(&pending, shown, first, plan);
        }
        if let Some(gpu) = &plan.selection.gpu {
            self.drop_results_of_other_gpus(&pending, first, gpu);
        }
        pending.clear();
        (self.pending, self.rounded) = (pending, rounded);
    }

    /// Each step has a loop of its own, which lets the compiler keep it in vector registers.
    #[inline(always)]
    fn push_keys(&mut self, calls: &[Gemm], packing: &impl Pack, plan: &Plan) {
        let (first, mut any_high_half) = (self.heads.len(), 0);
        for call in calls {
            let dims = packing.dims(call);
            any_high_half |= high_halves(&dims);
            self.heads.push(pack_head(&dims, packing.names(call)));
        }
        for call in calls {
            let attrs =
                self.attrs.intern_call(call, || packing.attrs(call, self.file), &plan.hasher);
            self.info.push(CallInfo { attrs, is_kept: Ok(true) });
        }
        if any_high_half != 0 || !packing.cost_columns().is_empty() {
            for (handle, call) in (first..).zip(calls) {
                self.push_tail(handle, call, packing, plan);
            }
        }
    }

    #[inline(never)]
    fn push_fitted(&mut self, calls: &[Gemm], fit: &Fit, plan: &Plan) {
        for logged in calls {
            let FittedCall { call, caveats, is_left_out } = fit(logged);
            let key = KeyAttrs { is_whole_call: !is_left_out, ..WholeCall.attrs(&call, None) };
            let attrs = self.attrs.intern(key, HiddenAttrs::of(logged, caveats), &plan.hasher);
            self.heads.push(pack_head(&WholeCall.dims(&call), WholeCall.names(&call)));
            self.info.push(CallInfo { attrs, is_kept: Ok(true) });
            self.push_tail(self.heads.len() - 1, &call, &WholeCall, plan);
        }
    }

    /// Appends the high halves of large dims, and any computed cells such as `flops`.
    #[inline(never)]
    fn push_tail(&mut self, handle: usize, call: &Gemm, packing: &impl Pack, plan: &Plan) {
        widen(&mut self.heads[handle], &packing.dims(call), &mut self.tails.bytes);
        for column in packing.cost_columns() {
            match column.cell(call, AbsentStyle::AsStandIn, context(None, &self.traced_gpu, plan)) {
                Ok(cell) => pack_cost(cell, &mut self.tails.bytes),
                Err(overflow) => self.info[handle].is_kept = Err(overflow),
            }
        }
        self.tails.close(handle);
    }

    /// Lists the members among the calls from handle `first` on, and estimates the others.
    fn prepare_times(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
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

    fn drop_results_of_other_gpus(&mut self, calls: &[Gemm], first: usize, gpu: &Gpu) {
        for (call, info) in calls.iter().zip(&mut self.info[first..]) {
            if call.detail.chip().is_some_and(|chip| !gpu.could_be(chip)) {
                info.is_kept = Ok(false);
            }
        }
    }

    /// Computes the costs and sort cells of the calls from handle `first` on, and applies the
    /// per-call conditions. An overflow in a call that `--where` drops is not an error.
    /// `shown` has the same calls as their rows show them.
    fn evaluate(&mut self, calls: &[Gemm], shown: &[Gemm], first: usize, plan: &Plan) {
        let sort_column = plan.selection.ranking.map(|ranking| ranking.column);
        let sort_column = sort_column.filter(|column| column.row_value().is_none());
        let context = context(self.file, &self.traced_gpu, plan);
        self.unmatched.resize_with(plan.call_conditions.len(), UnmatchedCells::default);
        for ((gemm, shown), info) in calls.iter().zip(shown).zip(&mut self.info[first..]) {
            let cell = |column: &Column| column.cell(gemm, AbsentStyle::AsStandIn, context);
            if plan.needs_end_of_input {
                let cost = RecordCost::of(gemm, plan);
                info.is_kept = info.is_kept.and(cost.map(|_| true));
                self.costs.push(cost.unwrap_or(RecordCost::NONE));
            }
            if let Some(sort_cell) =
                sort_column.map(|it| it.cell(shown, AbsentStyle::AsStandIn, context))
            {
                info.is_kept = info.is_kept.and(sort_cell.map(|_| true));
                self.sort_cells.push(sort_cell.unwrap_or(Cell::Empty));
            }
            for (condition, unmatched) in plan.call_conditions.iter().zip(&mut self.unmatched) {
                let holds_for = |cell| {
                    let holds = condition.holds_for(cell);
                    if condition.column.values != ValueType::Numbers {
                        unmatched.add(cell, holds != condition.is_negated);
                    }
                    holds
                };
                match cell(condition.column).map(holds_for) {
                    Ok(true) => {}
                    _ if info.is_kept == Ok(false) => {}
                    result => info.is_kept = result,
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn key(&self, handle: usize) -> Key<'_> {
        Key { head: &self.heads[handle], tail: self.tails.get(handle) }
    }

    #[inline(always)]
    pub(super) fn hidden(&self, handle: usize) -> HiddenAttrs {
        self.attrs.get(self.info[handle].attrs).1
    }

    /// Puts the rows in input order, since each partition has appended its own.
    pub fn order_rows(&mut self) {
        if self.by_partition.len() > 1 {
            self.rows.sort_by_key(|&(handle, _)| handle);
        }
    }

    /// The handle and line of each row to print now, once all partitions have seen the chunk.
    pub fn rows(&self) -> &[(u32, u64)] {
        &self.rows
    }

    #[inline(always)]
    pub fn row<'a>(&'a self, handle: u32, line: u64, plan: &'a Plan) -> TallyRow<'a> {
        let (attrs, _) = self.attrs.get(self.info[handle as usize].attrs);
        TallyRow { plan, key: self.key(handle as usize), attrs, values: RowValues::Line(line) }
    }

    /// The counts of all the chunk's records of a call.
    #[inline(always)]
    pub(super) fn counts(&self, handle: usize) -> Result<CallCounts, Overflow> {
        self.counts_of(handle, self.records[handle])
    }

    /// The counts of some of a call's records. A summed call has only one.
    #[inline(always)]
    pub(super) fn counts_of(&self, handle: usize, records: u32) -> Result<CallCounts, Overflow> {
        match self.summed.get(handle) {
            Some(&Some(counts)) => Ok(counts),
            _ => self.costs[handle].counts(records),
        }
    }

    pub(super) fn records(&self, handle: usize) -> u64 {
        let summed = self.summed.get(handle).and_then(Option::as_ref);
        summed.map_or(self.records[handle].into(), |counts| counts.records)
    }
}

fn context<'a>(
    file: Option<FileIndex>,
    traced_gpu: &'a Option<Gpu>,
    plan: &'a Plan,
) -> CallContext<'a> {
    let gpu = plan.selection.gpu.as_ref().or(traced_gpu.as_ref());
    CallContext { file, gpu, symbols: plan.symbols() }
}

#[inline(always)]
fn partition_of(gemm: &Gemm, plan: &Plan) -> usize {
    if plan.partitions == 1 {
        return 0;
    }
    let hash = plan.hasher.hash_one((gemm.dims[Dim::M], gemm.dims[Dim::N], gemm.dims[Dim::K]));
    ((u64::from(hash as u32) * plan.partitions as u64) >> 32) as usize
}

#[inline(always)]
fn hash(key: Key<'_>, plan: &Plan) -> u32 {
    let mut hasher = plan.hasher.build_hasher();
    for &block in key.head.as_chunks().0 {
        hasher.write_u128(u128::from_ne_bytes(block));
    }
    if !key.tail.is_empty() {
        hasher.write(key.tail);
    }
    hasher.finish() as u32
}
