//! One chunk's calls as hashed keys. A worker makes them, so that the ordered stage has only to
//! look them up.

use std::hash::{BuildHasher, Hasher};

use super::attrs::{ChunkAttrs, ChunkAttrsEntry, HiddenAttrs};
use super::key::{self, Head, Key, Pack, Tails};
use super::owners::Shape;
use super::plan::Fit;
use super::row::RowSummary;
use super::sums::CallCounts;
use super::totals::RecordCost;
use super::whole::WholeCall;
use super::{Plan, RowIdentity, TallyError, TallyRow};
use crate::gemm::{Cell, Dim, Gemm, Overflow, Symbol};
use crate::vector;

/// Calls are packed this many at a time, which keeps that loop tight, and its loads clear of the
/// stores that made the calls.
const MAX_UNPACKED: usize = 32;

/// A call's handle is its place in each list, of those that the plan needs.
#[derive(Default)]
pub struct ChunkCalls {
    file: Option<Symbol>,
    unpacked: Vec<Gemm>,
    heads: Vec<Head>,
    tails: Tails,
    pub(super) attrs: ChunkAttrs,
    /// The handles of each bin's calls, with the hashes of their keys.
    pub(super) by_partition: Vec<Vec<(u32, u32)>>,
    pub(super) info: Vec<CallInfo>,
    /// How many of the chunk's records are this call.
    records: Vec<u32>,
    /// In their place, for calls that an earlier run has summed.
    summed_counts: Vec<CallCounts>,
    pub(super) shapes: Vec<Shape>,
    pub(super) costs: Vec<RecordCost>,
    /// The cell to sort by, if that is a column of the call.
    pub(super) ranks: Vec<Cell>,
    /// The call itself, if there are benchmark results of its sizes.
    pub(super) timeable: Vec<Option<Gemm>>,
    /// Every record's handle and line, where each gives a row. Lines count from the chunk's start.
    pub(super) in_order: Vec<(u32, u32)>,
    /// The handle and line of each row that can be printed now. The bins fill this and the rest.
    pub(super) rows: Vec<(u32, u64)>,
    /// How many rows the bins have had to keep.
    pub(super) held_rows: u64,
    /// The first call that a bin could not take, and why.
    pub(super) failure: Option<(u32, TallyError)>,
}

/// What the tally must know of a call, whatever columns are shown.
#[derive(Clone, Copy)]
pub struct CallInfo {
    pub attrs_id: u32,
    /// Whether it meets the conditions on calls. It fails if a figure needed is too large.
    pub is_kept: Result<bool, Overflow>,
}

impl ChunkCalls {
    /// Starts over, for a chunk of this file.
    pub fn reset(&mut self, file: Option<Symbol>) {
        self.file = file;
        self.unpacked.clear();
        self.heads.clear();
        self.tails.clear();
        self.attrs.clear();
        self.by_partition.iter_mut().for_each(Vec::clear);
        self.info.clear();
        self.records.clear();
        self.summed_counts.clear();
        self.shapes.clear();
        self.costs.clear();
        self.ranks.clear();
        self.timeable.clear();
        self.in_order.clear();
        self.rows.clear();
        (self.held_rows, self.failure) = (0, None);
    }

    /// Adds a call, and returns a handle by which to repeat it, and the copy that was added.
    #[inline(always)]
    pub fn add(&mut self, gemm: &Gemm, line: u64, plan: &Plan) -> (u32, &mut Gemm) {
        if self.unpacked.len() == MAX_UNPACKED {
            self.pack(plan);
        }
        let handle = self.records.len() as u32;
        self.records.push(0);
        self.repeat(handle, line, plan);
        (handle, self.unpacked.push_mut(*gemm))
    }

    #[inline(always)]
    pub fn repeat(&mut self, handle: u32, line: u64, plan: &Plan) {
        self.records[handle as usize] += 1;
        if plan.query.all_records {
            self.in_order.push((handle, line as u32));
        }
    }

    /// Adds a call with its sums and best time. A chunk takes only this, or only `add`.
    pub fn add_summed(&mut self, gemm: &Gemm, counts: CallCounts, plan: &Plan) {
        self.add(gemm, 0, plan);
        self.summed_counts.push(counts);
    }

    /// Turns the calls added so far into keys. It must follow the last call.
    #[inline(never)]
    pub fn pack(&mut self, plan: &Plan) {
        let packed = self.heads.len();
        self.by_partition.resize_with(plan.partitions, Vec::new);
        // Taken, so that the loops below can borrow the rest.
        let unpacked = std::mem::take(&mut self.unpacked);
        vector::widest(
            #[inline(always)]
            || {
                match &plan.query.identity {
                    RowIdentity::Cells => self.push_keys(&unpacked, &plan.packing, plan),
                    RowIdentity::Record => self.push_keys(&unpacked, &WholeCall, plan),
                    RowIdentity::Fitted(fit) => self.push_fitted(&unpacked, fit.as_ref(), plan),
                }
                let keys = self.heads[packed..].iter().zip(&self.info[packed..]);
                for ((handle, gemm), (head, info)) in (packed..).zip(&unpacked).zip(keys) {
                    let hash = hash(Key { head, tail: self.tails.get(handle) }, plan);
                    let hash = hash ^ self.attrs.list[info.attrs_id as usize].hash;
                    self.by_partition[partition_of(gemm, plan)].push((handle as u32, hash));
                }
            },
        );
        self.unpacked = unpacked;
        if plan.lists_shapes {
            self.shapes.extend(self.unpacked.iter().map(Shape::of));
        }
        if let Some(timings) = plan.timings() {
            let timeable = |gemm: &Gemm| timings.has(&Shape::of(gemm).sizes).then_some(*gemm);
            self.timeable.extend(self.unpacked.iter().map(timeable));
        }
        if plan.needs_end_of_input || !plan.call_conditions.is_empty() {
            self.evaluate(packed, plan);
        }
        self.unpacked.clear();
    }

    /// Each step has a loop of its own, which lets the compiler keep it in vector registers.
    #[inline(always)]
    fn push_keys(&mut self, calls: &[Gemm], packing: &impl Pack, plan: &Plan) {
        let (first, mut high_halves) = (self.heads.len(), 0);
        for call in calls {
            let dims = packing.dims(call);
            high_halves |= key::high_halves(&dims);
            self.heads.push(key::head(&dims, packing.names(call)));
        }
        for call in calls {
            let attrs_id = self.attrs.number_of(call, || packing.attrs_id(call, self.file), plan);
            self.info.push(CallInfo { attrs_id, is_kept: Ok(true) });
        }
        if high_halves != 0 || packing.has_figures() {
            for (handle, call) in (first..).zip(calls) {
                self.finish_key(handle, call, packing);
            }
        }
    }

    #[inline(never)]
    fn push_fitted(&mut self, calls: &[Gemm], fit: &Fit, plan: &Plan) {
        for call in calls {
            let (fitted, caveats) = fit(call);
            let pack = || WholeCall.attrs_id(&fitted, None);
            let attrs_id =
                self.attrs.number_as(&fitted, HiddenAttrs::of(call, caveats), pack, plan);
            self.heads.push(key::head(&WholeCall.dims(&fitted), WholeCall.names(&fitted)));
            self.info.push(CallInfo { attrs_id, is_kept: Ok(true) });
            self.finish_key(self.heads.len() - 1, &fitted, &WholeCall);
        }
    }

    /// Gives a key the tail that few have.
    #[inline(never)]
    fn finish_key(&mut self, handle: usize, call: &Gemm, packing: &impl Pack) {
        key::widen(&mut self.heads[handle], &packing.dims(call), &mut self.tails.bytes);
        self.info[handle].is_kept = packing.figures(call, &mut self.tails.bytes).map(|()| true);
        self.tails.close(handle);
    }

    /// Weighs and tests the unpacked calls. One that is left out has no figure that is too large.
    fn evaluate(&mut self, first_handle: usize, plan: &Plan) {
        let sort_column = plan.query.ranking.map(|ranking| ranking.column);
        let sort_column = sort_column.filter(|column| column.row_value().is_none());
        for (gemm, info) in self.unpacked.iter().zip(&mut self.info[first_handle..]) {
            if plan.needs_end_of_input {
                let cost = RecordCost::of(gemm, plan);
                info.is_kept = info.is_kept.and(cost.map(|_| true));
                self.costs.push(cost.unwrap_or(RecordCost::NONE));
            }
            if let Some(column) = sort_column {
                let cell = column.cell(gemm, self.file);
                info.is_kept = info.is_kept.and(cell.map(|_| true));
                self.ranks.push(cell.unwrap_or(Cell::Empty));
            }
            for condition in &plan.call_conditions {
                match condition.column.cell(gemm, self.file).map(|cell| condition.holds_for(cell)) {
                    Ok(true) => {}
                    _ if info.is_kept == Ok(false) => {}
                    verdict => info.is_kept = verdict,
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn key(&self, handle: usize) -> Key<'_> {
        Key { head: &self.heads[handle], tail: self.tails.get(handle) }
    }

    #[inline(always)]
    fn attrs_id(&self, handle: usize) -> &ChunkAttrsEntry {
        &self.attrs.list[self.info[handle].attrs_id as usize]
    }

    #[inline(always)]
    pub(super) fn hidden(&self, handle: usize) -> HiddenAttrs {
        self.attrs_id(handle).hidden
    }

    /// Merges the runs of rows that the bins have left.
    pub fn order_rows(&mut self) {
        if self.by_partition.len() > 1 {
            self.rows.sort_by_key(|&(handle, _)| handle);
        }
    }

    /// The handle and line of each row to print now. They are known once the tally has seen them.
    pub fn rows(&self) -> &[(u32, u64)] {
        &self.rows
    }

    #[inline(always)]
    pub fn row<'a>(&'a self, handle: u32, line: u64, plan: &'a Plan) -> TallyRow<'a> {
        let (key, attrs_id) = (self.key(handle as usize), &self.attrs_id(handle as usize).packed);
        TallyRow { packing: &plan.packing, key, attrs_id, known: RowSummary::Line(line) }
    }

    #[inline(always)]
    pub(super) fn counts(&self, handle: usize) -> Result<CallCounts, Overflow> {
        match self.summed_counts.get(handle) {
            Some(&counts) => Ok(counts),
            None => self.costs[handle].times(self.records[handle]),
        }
    }

    pub(super) fn records(&self, handle: usize) -> u64 {
        self.summed_counts.get(handle).map_or(self.records[handle].into(), |counts| counts.records)
    }
}

#[inline(always)]
fn partition_of(gemm: &Gemm, plan: &Plan) -> usize {
    if plan.partitions == 1 {
        return 0;
    }
    let sizes = [Dim::M, Dim::N, Dim::K].map(|dim| gemm.dims[dim].to_bits());
    ((u64::from(plan.hasher.hash_one((sizes[0], sizes[1], sizes[2])) as u32)
        * plan.partitions as u64)
        >> 32) as usize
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
