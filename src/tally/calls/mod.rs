//! One chunk's calls as hashed keys. Workers pack and hash the keys in parallel, so that the
//! ordered tally stages only have to look them up.

mod cells;
mod keys;

use super::attrs::{AttrsId, ChunkAttrs, HiddenAttrs};
use super::key::{AlignedHead, Key, Tails};
use super::packing::WholeCall;
use super::shape::Shape;
use super::{FittedCall, Plan, RowIdentity, TallyError, TallyRow};
use crate::gemm::{
    CallContext, CallCounts, Cell, FileIndex, Gemm, Int, Overflow, Scalar, SourceKind,
    checked_product,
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
    pending: Vec<Gemm>,
    /// The pending calls in their buckets.
    rounded: Vec<Gemm>,
    /// The pending calls as an export writes them.
    fitted: Vec<FittedCall>,
    heads: Vec<AlignedHead>,
    tails: Tails,
    pub(super) attrs: ChunkAttrs,
    pub(super) by_partition: Vec<Vec<HashedCall>>,
    pub(super) info: Vec<CallInfo>,
    /// How many of the chunk's records each call stands for.
    records: Vec<u32>,
    /// Counts that an earlier run summed, used instead of `records` where present.
    summed: Vec<Option<CallCounts>>,
    pub(super) shapes: Vec<Shape>,
    pub(super) amounts: Vec<RecordAmounts>,
    /// Each call's cell in the sort column, unless that column is a per-row value such as `count`.
    pub(super) sort_cells: Vec<Cell>,
    /// With `--all`, every record's handle and line. Lines count from the chunk's start.
    pub(super) in_order: Vec<(u32, u32)>,
    /// The handle and line of each row that can be printed now. The partitions fill this field and
    /// those below.
    pub(super) rows: Vec<(u32, u64)>,
    /// How many new rows the partitions have had to store.
    pub stored_rows: u64,
    /// The first call that a partition could not take, and why.
    pub(super) failure: Option<(u32, TallyError)>,
}

/// A call's handle, and the hash of its key.
#[derive(Clone, Copy, Default)]
pub struct HashedCall {
    pub handle: u32,
    pub hash: u32,
}

#[derive(Clone, Copy)]
pub struct CallInfo {
    pub attrs: AttrsId,
    /// Whether the call meets the per-call conditions, or an error if a needed cost overflows.
    pub is_kept: Result<bool, Overflow>,
}

/// What one record says of its calls, besides their arguments.
#[derive(Clone, Copy)]
pub struct RecordAmounts {
    pub calls: u64,
    /// The time of each call or, if there is none, of the benchmark's.
    pub nanoseconds: Int,
}

impl RecordAmounts {
    /// The counts of `records` such records.
    #[inline(always)]
    pub fn counts(self, records: u32) -> Result<CallCounts, Overflow> {
        let calls = u128::from(self.calls) * u128::from(records);
        let mut counts = CallCounts { records: records.into(), calls, ..CallCounts::default() };
        if let Some(time) = self.nanoseconds.get() {
            counts.timed_calls = calls;
            counts.own_nanoseconds = checked_product(calls, time.unsigned_abs().into())?;
        }
        Ok(counts)
    }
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
        self.amounts.clear();
        self.sort_cells.clear();
        self.in_order.clear();
        self.rows.clear();
        (self.stored_rows, self.failure) = (0, None);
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
        // The list is moved out, so that the loops below can borrow the other fields.
        let mut pending = std::mem::take(&mut self.pending);
        match plan.keeps_ledger {
            true => self.pack_entries(&mut pending, first, plan),
            false => self.pack_rows(&pending, first, plan),
        }
        pending.clear();
        self.pending = pending;
    }

    /// Packs each call as an entry of the ledger, without what neither the query nor a time depends
    /// on. Memory then follows the problems, even if every call has another alpha.
    #[inline(always)]
    fn pack_entries(&mut self, calls: &mut [Gemm], first: usize, plan: &Plan) {
        // A scalar that its log hides agrees with that of any result.
        let timed_scalars = plan.selection.timed_scalars.as_deref();
        let is_timed = |scalar: &Scalar| {
            timed_scalars.is_some_and(|it| !scalar.is_known() || it.contains(scalar))
        };
        vector::widest(
            #[inline(always)]
            |simd| {
                for call in calls.iter_mut() {
                    self.amounts
                        .push(RecordAmounts { calls: call.count, nanoseconds: call.nanoseconds });
                    if !plan.needs_kernel && call.kernel.is_some() {
                        call.kernel = None;
                    }
                    for scalar in [&mut call.alpha, &mut call.beta] {
                        // A result stands for no call, and its scalars tell its problem from others.
                        if scalar.class() != *scalar
                            && !plan.needs_scalars
                            && call.source.kind() != SourceKind::Results
                            && !is_timed(scalar)
                        {
                            *scalar = scalar.class();
                        }
                    }
                }
                self.push_keys(calls, &WholeCall, plan);
                self.apply_conditions(calls, first, plan);
                self.assign_to_partitions(simd, calls, first, plan);
            },
        );
    }

    /// Packs each call as the row that shows it.
    #[inline(always)]
    fn pack_rows(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
        let (buckets, mut rounded) = (&plan.selection.buckets, std::mem::take(&mut self.rounded));
        if !buckets.is_empty() {
            calls.clone_into(&mut rounded);
            rounded.iter_mut().for_each(|call| buckets.round(call));
        }
        let shown = if buckets.is_empty() { calls } else { &rounded };
        vector::widest(
            #[inline(always)]
            |simd| {
                match &plan.selection.identity {
                    RowIdentity::Fitted(fit) => self.push_fitted(shown, fit.as_ref(), plan),
                    RowIdentity::Cells | RowIdentity::Ledger => {
                        self.push_keys(shown, &plan.packing, plan)
                    }
                }
                if let Some(ranking) =
                    plan.selection.ranking.filter(|it| it.column.row_value().is_none())
                {
                    self.push_sort_cells(ranking.column, shown, first, plan);
                }
                self.apply_conditions(calls, first, plan);
                self.assign_to_partitions(simd, shown, first, plan);
            },
        );
        if plan.needs_owners && !plan.keys_give_shapes {
            self.shapes.extend(calls.iter().map(Shape::of));
        }
        self.rounded = rounded;
    }

    /// Starts loading the key of a call, which a large chunk has pushed out of the cache.
    #[inline(always)]
    pub fn prefetch(&self, handle: usize) {
        vector::prefetch(&self.heads, handle);
        vector::prefetch(&self.info, handle);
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
        TallyRow { plan, key: self.key(handle as usize), attrs, line, totals: None }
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
            _ => self.amounts[handle].counts(records),
        }
    }

    pub(super) fn records(&self, handle: usize) -> u64 {
        let summed = self.summed.get(handle).and_then(Option::as_ref);
        summed.map_or(self.records[handle].into(), |counts| counts.records)
    }
}

fn context(file: Option<FileIndex>, plan: &Plan) -> CallContext<'_> {
    CallContext { file, gpu: plan.gpu.as_ref(), symbols: plan.symbols() }
}
