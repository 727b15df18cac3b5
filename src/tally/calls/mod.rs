//! One chunk's calls as hashed keys. Workers pack and hash the keys in parallel, so that the
//! ordered tally stages only have to look them up.

mod keys;
mod values;

use super::attrs::{AttrsId, ChunkAttrs, HiddenAttrs};
use super::key::{AlignedHead, Key, Tails};
use super::owners::Shape;
use super::packing::WholeCall;
use super::row::RowValues;
use super::totals::RecordCost;
use super::{FittedCall, Plan, RowIdentity, TallyError, TallyRow, UnmatchedCells};
use crate::gemm::{CallContext, CallCounts, Cell, Estimate, FileIndex, Gemm, Gpu, Overflow};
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
    /// The pending calls as an export writes them.
    fitted: Vec<FittedCall>,
    heads: Vec<AlignedHead>,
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
    pub held_rows: u64,
    /// How many members all partitions hold, with those of earlier chunks.
    pub(super) held_members: u64,
    /// The first call that a partition could not take, and why.
    pub(super) failure: Option<(u32, TallyError)>,
}

#[derive(Clone, Copy)]
pub struct CallInfo {
    pub attrs: AttrsId,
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
        self.records.push(1);
        self.note_order(handle, line, plan);
        (handle, self.pending.push_mut(*gemm))
    }

    #[inline(always)]
    pub fn repeat(&mut self, handle: u32, line: u64, plan: &Plan) {
        self.records[handle as usize] += 1;
        self.note_order(handle, line, plan);
    }

    /// Counts repeats of a call, in a run that does not need their order.
    pub fn add_records(&mut self, handle: u32, records: u32) {
        self.records[handle as usize] += records;
    }

    #[inline(always)]
    fn note_order(&mut self, handle: u32, line: u64, plan: &Plan) {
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
        vector::vectorised(
            #[inline(always)]
            || {
                match &plan.selection.identity {
                    RowIdentity::Cells => self.push_keys(shown, &plan.packing, plan),
                    RowIdentity::Record => self.push_keys(shown, &WholeCall, plan),
                    RowIdentity::Fitted(fit) => self.push_fitted(shown, fit.as_ref(), plan),
                }
                if plan.needs_end_of_input {
                    self.push_costs(&pending, first, plan);
                }
                if plan.selection.ranking.is_some_and(|it| it.column.row_value().is_none()) {
                    self.push_sort_cells(shown, first, plan);
                }
                self.apply_conditions(&pending, first, plan);
                self.assign_to_partitions(shown, first, plan);
            },
        );
        if plan.needs_owners && !plan.keys_give_shapes {
            self.shapes.extend(pending.iter().map(Shape::of));
        }
        if plan.sums_every_time || plan.timings().is_some() {
            self.prepare_times(&pending, first, plan);
        }
        pending.clear();
        (self.pending, self.rounded) = (pending, rounded);
    }

    /// Starts loading what the tally reads of a call, which a large chunk has pushed out of the cache.
    #[inline(always)]
    pub(super) fn prefetch(&self, handle: usize) {
        vector::prefetch(&self.heads, handle);
        vector::prefetch(&self.info, handle);
        if handle < self.costs.len() {
            vector::prefetch(&self.costs, handle);
        }
    }

    #[inline(always)]
    pub(super) fn key(&self, handle: usize) -> Key<'_> {
        Key { head: &self.heads[handle].0, tail: self.tails.get(handle) }
    }

    #[inline(always)]
    pub(super) fn hidden(&self, handle: usize) -> &HiddenAttrs {
        &self.attrs.get(self.info[handle].attrs.index).1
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
        let (attrs, _) = self.attrs.get(self.info[handle as usize].attrs.index);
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
