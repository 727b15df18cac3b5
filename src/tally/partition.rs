//! One partition of the tally, chosen by a hash of (M, N, K).
//!
//! Calls that share a row, an owner or a benchmark result also share those sizes. So partitions are
//! independent, and can work on different chunks at once.

use ahash::AHashSet;

use super::attrs::AttrsTable;
use super::calls::CallInfo;
use super::members::{Member, Members};
use super::owners::Owners;
use super::set::{KeyList, RowIndex};
use super::stats::TallyStats;
use super::totals::RowTotals;
use super::{CaveatSet, ChunkCalls, Plan, RowIdentity, TallyError, TimeSums};
use crate::gemm::{CallCounts, Cell, Gpu, Overflow, Source};
use crate::vector;

/// A partition must see the chunks in input order.
pub struct Partition {
    number: usize,
    store: RowStore,
    index: RowIndex,
    members: Members,
    owners: Owners,
    /// While no two sources that could log the same call have appeared, `owners` is left empty. It
    /// is filled from the rows and `merged_attrs` when the second of them does.
    defers_owners: bool,
    /// Pairs of a row and the attributes of a later call of it, kept while `defers_owners` is set.
    merged_attrs: AHashSet<(usize, u32)>,
    /// How many calls, of all partitions, came before the current chunk.
    calls_before: u64,
    pub(super) stats: TallyStats,
}

/// A partition's rows. Each list has an entry for each row, or none if the plan does not need it.
#[derive(Default)]
pub struct RowStore {
    pub keys: KeyList,
    pub attrs: AttrsTable,
    /// The index in `attrs` of each row's first call.
    pub row_attrs: Vec<u32>,
    pub totals: RowTotals,
    /// The position in the input of each row's first call, to merge the rows of several partitions.
    pub first_calls: Vec<u64>,
    pub caveats: Vec<CaveatSet>,
    /// Not indexed by row. It is filled at the end of the input, if the selection lists members.
    pub members: Vec<Member>,
}

impl RowStore {
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        self.keys.prefetch(row);
        vector::prefetch(&self.row_attrs, row);
        self.totals.prefetch(row);
    }
}

impl Partition {
    pub fn all(plan: &Plan) -> Result<Vec<Self>, TallyError> {
        let new = |number| {
            Ok(Self {
                number,
                store: RowStore::default(),
                index: RowIndex::new().map_err(TallyError::Memory)?,
                members: Members::default(),
                owners: Owners::default(),
                defers_owners: plan.needs_owners && plan.stores_every_shape,
                merged_attrs: AHashSet::new(),
                calls_before: 0,
                stats: TallyStats::default(),
            })
        };
        (0..plan.partitions).map(new).collect()
    }

    /// Tallies this partition's calls of a chunk that starts on `first_line`, and appends printable
    /// rows to `calls.rows`. On an error, sets `calls.failure` and returns false.
    pub fn add(&mut self, calls: &mut ChunkCalls, first_line: u64, plan: &Plan) -> bool {
        let Some(handles) = calls.by_partition.get_mut(self.number).map(std::mem::take) else {
            return true;
        };
        for source in calls.attrs.sources() {
            self.stats.has_calls |= !source.is_result();
            self.stats.has_logs |= source != Source::PytorchTrace;
        }
        self.store.attrs.start_chunk(&calls.attrs);
        self.members
            .start_chunk(&calls.members, handles.iter().map(|&(handle, _)| handle as usize));
        let outcome = if !calls.info.is_empty()
            && let Err(error) = plan.gpu(calls.traced_gpu)
        {
            Err((0, error))
        } else if plan.selection.all_records {
            self.add_every_record(calls, first_line, plan).map_err(|error| (u32::MAX, error))
        } else {
            vector::vectorised(
                #[inline(always)]
                || self.add_distinct(&handles, calls, plan),
            )
        };
        self.calls_before += calls.info.len() as u64;
        calls.held_members += self.members.len() as u64;
        if self.number == 0 {
            self.stats.unmatched.resize_with(plan.call_conditions.len(), Default::default);
            self.stats
                .unmatched
                .iter_mut()
                .zip(&calls.unmatched)
                .for_each(|(all, it)| all.append(it));
        }
        calls.by_partition[self.number] = handles;
        let Err(failure) = outcome else { return true };
        calls.failure =
            calls.failure.take().into_iter().chain([failure]).min_by_key(|&(handle, _)| handle);
        false
    }

    /// Adds this partition's statistics to `all`, whose `has_calls` must be final already.
    pub(super) fn finish(
        mut self,
        all: &mut TallyStats,
        gpu: Option<&Gpu>,
        plan: &Plan,
    ) -> Result<RowStore, Overflow> {
        if !all.has_calls && !matches!(plan.selection.identity, RowIdentity::Record) {
            self.store.totals.count_each_once();
            self.members.count_each_once();
        }
        self.store.members =
            self.members.finish(gpu, &mut self.store.totals, &mut all.matches, plan)?;
        all.has_logs |= self.stats.has_logs;
        all.unmatched.append(&mut self.stats.unmatched);
        all.thin_calls = all.thin_calls.saturating_add(self.stats.thin_calls);
        all.has_mixed_types |= self.stats.has_mixed_types;
        let counts = self.stats.set_aside.into_iter().chain(self.stats.caveat_rows.0);
        for (total, count) in all.set_aside.iter_mut().chain(&mut all.caveat_rows.0).zip(counts) {
            *total = total.saturating_add(count);
        }
        if !plan.needs_end_of_input {
            self.store.caveats.iter().for_each(|caveats| caveats.count_into(&mut all.caveat_rows));
        }
        Ok(self.store)
    }

    #[inline(always)]
    fn add_distinct(
        &mut self,
        handles: &[(u32, u32)],
        calls: &mut ChunkCalls,
        plan: &Plan,
    ) -> Result<(), (u32, TallyError)> {
        /// The prefetch distance: about the number of lookups that one cache miss lasts.
        const DISTANCE: usize = 12;
        for (i, &(handle, hash)) in handles.iter().enumerate() {
            if let Some(&(_, later_hash)) = handles.get(i + 2 * DISTANCE) {
                self.index.prefetch(later_hash);
                calls.prefetch(handles[i + DISTANCE].0 as usize);
                self.store.prefetch(self.index.likely_row(handles[i + DISTANCE].1));
            }
            self.add_call(calls, handle as usize, hash, plan).map_err(|error| (handle, error))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add_call(
        &mut self,
        calls: &mut ChunkCalls,
        handle: usize,
        hash: u32,
        plan: &Plan,
    ) -> Result<(), TallyError> {
        let CallInfo { attrs, is_kept, .. } = calls.info[handle];
        if is_kept != Ok(true) {
            // A call that a condition drops still claims its shape.
            return Ok(self.is_kept(calls, handle, plan).map(drop)?);
        }
        let (attrs, key) = (self.store.attrs.intern(&calls.attrs, attrs.index), calls.key(handle));
        let store = &self.store;
        let found = self.index.find(
            hash,
            #[inline(always)]
            |row| {
                store.keys.has(row, key) && store.attrs.have_same_key(store.row_attrs[row], attrs)
            },
        );
        let row = match found {
            // The same key and attributes mean the same shape and source as the row's first call.
            Ok(row)
                if (plan.keys_give_shapes || !plan.needs_owners)
                    && store.row_attrs[row] == attrs =>
            {
                row
            }
            _ if !self.is_kept(calls, handle, plan)? => return Ok(()),
            Ok(row) => self.merge(row, attrs),
            Err(vacancy) => {
                let row = self.start_row(calls, handle, attrs, None, plan)?;
                self.index.insert(vacancy, row).map_err(TallyError::Memory)?;
                row
            }
        };
        if plan.needs_end_of_input {
            self.add_to_row(row, calls, handle, calls.counts(handle)?, plan)?;
        }
        Ok(())
    }

    fn add_every_record(
        &mut self,
        calls: &mut ChunkCalls,
        first_line: u64,
        plan: &Plan,
    ) -> Result<(), TallyError> {
        let kept: Vec<_> =
            (0..calls.info.len()).map(|handle| self.is_kept(calls, handle, plan)).collect();
        for record in 0..calls.in_order.len() {
            let (handle, line) = calls.in_order[record];
            let (handle, line) = (handle as usize, first_line + u64::from(line));
            if !kept[handle]? {
                continue;
            } else if plan.needs_end_of_input {
                let attrs = self.store.attrs.intern(&calls.attrs, calls.info[handle].attrs.index);
                let row = self.start_row(calls, handle, attrs, Some(line), plan)?;
                self.add_to_row(row, calls, handle, calls.counts_of(handle, 1)?, plan)?;
            } else if plan.row_conditions.iter().all(|it| it.holds_for(Cell::wide(line.into()))) {
                calls.rows.push((handle as u32, line));
                if plan.is_export() {
                    calls.hidden(handle).caveats.count_into(&mut self.stats.caveat_rows);
                }
            }
        }
        Ok(())
    }

    /// Whether a call's source owns its shape and the call meets the per-call conditions.
    #[inline(always)]
    fn is_kept(
        &mut self,
        calls: &ChunkCalls,
        handle: usize,
        plan: &Plan,
    ) -> Result<bool, Overflow> {
        let source = calls.hidden(handle).source;
        if plan.needs_owners && !(self.defers_owners && self.owners.is_undisputed(source)) {
            if self.defers_owners {
                self.claim_stored_shapes(plan);
            }
            let listed = calls.shapes.get(handle).copied();
            let shape =
                listed.unwrap_or_else(|| plan.shape(calls.key(handle), *calls.hidden(handle)));
            if !self.owners.claim(source, shape) {
                let set_aside = &mut self.stats.set_aside[source as usize];
                *set_aside = set_aside.saturating_add(calls.records(handle));
                return Ok(false);
            }
        }
        calls.info[handle].is_kept
    }

    #[cold]
    fn claim_stored_shapes(&mut self, plan: &Plan) {
        let firsts = self.store.row_attrs.iter().copied().enumerate();
        for (row, attrs) in firsts.chain(std::mem::take(&mut self.merged_attrs)) {
            let hidden = self.store.attrs.hidden(attrs);
            self.owners.claim(hidden.source, plan.shape(self.store.keys.get(row), hidden));
        }
        self.defers_owners = false;
    }

    #[inline(always)]
    fn start_row(
        &mut self,
        calls: &mut ChunkCalls,
        handle: usize,
        attrs: u32,
        line: Option<u64>,
        plan: &Plan,
    ) -> Result<usize, TallyError> {
        let store = &mut self.store;
        let row = store.keys.push(calls.key(handle)).map_err(TallyError::Memory)?;
        store.row_attrs.push(attrs);
        if plan.is_export() {
            store.caveats.push(store.attrs.hidden(attrs).caveats);
        }
        if plan.needs_end_of_input {
            store.totals.start_row(&calls.costs[handle], line, self.stats.has_calls);
            let position = self.calls_before + handle as u64;
            store.first_calls.extend((plan.partitions > 1).then_some(position));
        } else {
            calls.rows.push((handle as u32, 0));
        }
        calls.held_rows += 1;
        Ok(row)
    }

    /// Merges a call whose hidden attributes may differ from those of the row's first call.
    fn merge(&mut self, row: usize, attrs: u32) -> usize {
        let [first, later] =
            [self.store.row_attrs[row], attrs].map(|id| self.store.attrs.hidden(id));
        let mut pairs = first.types.into_iter().zip(later.types);
        self.stats.has_mixed_types |=
            pairs.any(|pair| matches!(pair, (Some(a), Some(b)) if a != b));
        if let Some(caveats) = self.store.caveats.get_mut(row) {
            *caveats |= later.caveats;
        }
        if self.defers_owners {
            self.merged_attrs.insert((row, attrs));
        }
        row
    }

    #[inline(always)]
    fn add_to_row(
        &mut self,
        row: usize,
        calls: &ChunkCalls,
        handle: usize,
        counts: CallCounts,
        plan: &Plan,
    ) -> Result<(), Overflow> {
        if let Some(&cell) = calls.sort_cells.get(handle) {
            self.store.totals.update_sort_cell(row, cell, plan.symbols());
        }
        let cost = &calls.costs[handle];
        if plan.sums_own_times || !calls.members.is_empty() {
            let estimate = calls.estimates.get(handle).copied().flatten();
            let has_time = estimate.is_some() || counts.timed_calls > 0;
            if !self.members.add(row, handle, counts)? && has_time {
                self.store.totals.add_time(row, TimeSums::of(counts, None, estimate)?)?;
            }
            let thin_calls = std::hint::select_unpredictable(cost.is_thin, counts.calls, 0);
            self.stats.thin_calls = self.stats.thin_calls.saturating_add(thin_calls);
        }
        self.store.totals.add(row, cost, counts)
    }
}
