//! One chunk's calls as hashed keys. Workers pack and hash the keys in parallel, so that the
//! ordered tally stages only have to look them up.

use super::attrs::{AttrsId, ChunkAttrs, HiddenAttrs, KeyAttrs, MAX_WORDS};
use super::key::{AlignedHead, Key, Tails, high_halves, pack_head, widen};
use super::owners::Shape;
use super::packing::{KeptAttrs, Pack, WholeCall, pack_cost};
use super::row::RowValues;
use super::selection::Fit;
use super::totals::RecordCost;
use super::{FittedCall, Plan, RowIdentity, TallyError, TallyRow, UnmatchedCells};
use crate::gemm::{
    AbsentStyle, Attrs, CallContext, CallCounts, Cell, Content, Dim, Estimate, FileIndex, Gemm,
    Gpu, Overflow, Scalar, ValueType,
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

    /// Each step has a loop of its own, which lets the compiler keep it in vector registers.
    #[inline(always)]
    fn push_keys(&mut self, calls: &[Gemm], packing: &impl Pack, plan: &Plan) {
        let first = self.heads.len();
        let has_large_dim = self.push_heads(calls.iter(), packing);
        match packing.kept_attrs() {
            KeptAttrs::OnlyTypes => self.push_attrs(calls, packing, plan, HiddenAttrs::words),
            KeptAttrs::NoScalars => self.push_attrs(
                calls,
                packing,
                plan,
                #[inline(always)]
                |call| {
                    let mut attrs = Attrs::of(call);
                    (attrs.alpha, attrs.beta) = (Scalar::UNKNOWN, Scalar::UNKNOWN);
                    attrs.words()
                },
            ),
            KeptAttrs::All => self.push_attrs(
                calls,
                packing,
                plan,
                #[inline(always)]
                |call| Attrs::of(call).words(),
            ),
        }
        if has_large_dim || !packing.cost_columns().is_empty() {
            for (handle, call) in (first..).zip(calls) {
                self.push_tail(handle, call, packing, plan);
            }
        }
    }

    /// Returns whether any of the keys needs a tail for its dims.
    #[inline(always)]
    fn push_heads<'a>(
        &mut self,
        calls: impl ExactSizeIterator<Item = &'a Gemm>,
        packing: &impl Pack,
    ) -> bool {
        let (first, mut any_high_half) = (self.heads.len(), 0);
        self.heads.resize(first + calls.len(), AlignedHead([0; _]));
        for (AlignedHead(head), call) in self.heads[first..].iter_mut().zip(calls) {
            let dims = packing.dims(call);
            any_high_half |= high_halves(&dims);
            *head = pack_head(&dims, packing.names(call));
        }
        any_high_half != 0
    }

    #[inline(always)]
    fn push_attrs<const N: usize>(
        &mut self,
        calls: &[Gemm],
        packing: &impl Pack,
        plan: &Plan,
        words: impl Fn(&Gemm) -> [u64; N],
    ) {
        let (first, file) = (self.info.len(), self.file);
        let kept = CallInfo { attrs: AttrsId::default(), is_kept: Ok(true) };
        self.info.resize(first + calls.len(), kept);
        for (info, call) in self.info[first..].iter_mut().zip(calls) {
            let attrs = || (packing.attrs(call, file), HiddenAttrs::of(call));
            info.attrs = self.attrs.intern(words(call), attrs, &plan.hasher.random);
        }
    }

    #[inline(always)]
    fn push_fitted(&mut self, calls: &[Gemm], fit: &Fit, plan: &Plan) {
        let mut fitted = std::mem::take(&mut self.fitted);
        fitted.clear();
        fit(calls, &mut fitted);
        let first = self.heads.len();
        let has_large_dim = self.push_heads(fitted.iter().map(|it| &it.call), &WholeCall);
        for (logged, FittedCall { call, caveats, is_left_out }) in calls.iter().zip(&fitted) {
            let transposes = [logged.trans_a, logged.trans_b];
            let [types, source] = HiddenAttrs::words(logged);
            let [a, b] = transposes.map(|it| it.map_or(0, |it| it as u64));
            let mut words = [0; MAX_WORDS];
            words[..3].copy_from_slice(&[types, source | a << 16 | b << 24, caveats.to_bits()]);
            words[3..].copy_from_slice(&Attrs::of(call).words());
            let attrs = || {
                let key = KeyAttrs { is_whole_call: !is_left_out, ..WholeCall.attrs(call, None) };
                (key, HiddenAttrs { transposes, caveats: *caveats, ..HiddenAttrs::of(logged) })
            };
            let attrs = self.attrs.intern(words, attrs, &plan.hasher.random);
            self.info.push(CallInfo { attrs, is_kept: Ok(true) });
        }
        if has_large_dim {
            for (handle, FittedCall { call, .. }) in (first..).zip(&fitted) {
                self.push_tail(handle, call, &WholeCall, plan);
            }
        }
        self.fitted = fitted;
    }

    /// Hashes the keys of the calls from handle `first` on, and lists each for its partition.
    #[inline(always)]
    fn assign_to_partitions(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
        let (heads, info) = (&self.heads[first..], &self.info[first..]);
        let mut hashed = [(0, 0); MAX_PENDING];
        for ((hashed, AlignedHead(head)), info) in hashed.iter_mut().zip(heads).zip(info) {
            hashed.1 = plan.hasher.hash(head) ^ info.attrs.key_hash;
        }
        if self.tails.has_any_from(first) {
            for (handle, hashed) in (first..self.heads.len()).zip(&mut hashed) {
                hashed.1 ^= plan.hasher.hash_tail(self.tails.get(handle));
            }
        }
        // A dropped call is overwritten, since a condition would often mispredict a branch.
        let mut kept = 0;
        for (i, info) in info.iter().enumerate().take(MAX_PENDING) {
            hashed[kept % MAX_PENDING] = ((first + i) as u32, hashed[i].1);
            kept += usize::from(!plan.stores_every_shape | (info.is_kept != Ok(false)));
        }
        if let [only] = &mut self.by_partition[..] {
            return only.extend_from_slice(&hashed[..kept]);
        }
        for &(handle, hash) in &hashed[..kept] {
            let partition = partition_of(&calls[handle as usize - first], plan);
            self.by_partition[partition].push((handle, hash));
        }
    }

    /// Appends the high halves of large dims, and any computed cells such as `flops`.
    #[inline(never)]
    fn push_tail(&mut self, handle: usize, call: &Gemm, packing: &impl Pack, plan: &Plan) {
        widen(&mut self.heads[handle].0, &packing.dims(call), &mut self.tails.bytes);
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

    #[inline(always)]
    fn push_costs(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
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
    fn push_sort_cells(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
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
    fn apply_conditions(&mut self, calls: &[Gemm], first: usize, plan: &Plan) {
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

#[inline(always)]
fn partition_of(gemm: &Gemm, plan: &Plan) -> usize {
    let hash =
        plan.hasher.random.hash_one((gemm.dims[Dim::M], gemm.dims[Dim::N], gemm.dims[Dim::K]));
    ((u64::from(hash as u32) * plan.partitions as u64) >> 32) as usize
}
