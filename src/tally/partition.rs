//! The rows of some of the sizes. Calls that share a row, an owner or a result share their sizes,
//! so bins never need each other, and can work on different chunks at once.

use ahash::AHashSet;

use super::attrs::{AttrsTable, HiddenAttrs};
use super::calls::CallInfo;
use super::join::TimingJoin;
use super::owners::Owners;
use super::set::KeySet;
use super::totals::RowTotals;
use super::{CallCounts, CaveatSet, ChunkCalls, Plan, RowIdentity, TallyError, TallyStats};
use crate::gemm::{Cell, Overflow};
use crate::vector;

/// It must see the chunks in input order.
pub struct Partition {
    number: usize,
    store: RowStore,
    join: Option<TimingJoin>,
    /// The looks of each row besides its first, until `owners` has been told of all shapes.
    merged_attrs: AHashSet<(usize, u32)>,
    owners: Owners,
    /// While each library has one source, the rows tell the shapes, and `owners` is left empty.
    knows_shapes: bool,
    /// How many calls, for any bin, came before the current chunk.
    calls_before: u64,
    pub(super) stats: TallyStats,
}

/// A bin's rows.
pub struct RowStore {
    pub keys: KeySet,
    pub attrs: AttrsTable,
    /// For each row, the look of its first call.
    pub row_attrs: Vec<u32>,
    /// Empty unless rows wait for the end.
    pub totals: RowTotals,
    /// For each row that waits, the number of its first call, if other bins have rows too.
    pub first_calls: Vec<u64>,
    /// For each row, if calls are fitted.
    pub caveats: Vec<CaveatSet>,
}

impl Partition {
    pub fn all(plan: &Plan) -> Result<Vec<Self>, TallyError> {
        let new = |number| {
            let (attrs, row_attrs, totals, first_calls, caveats) = Default::default();
            let keys = KeySet::new().map_err(TallyError::Memory)?;
            Ok(Self {
                number,
                store: RowStore { keys, attrs, row_attrs, totals, first_calls, caveats },
                join: plan.timings().map(|_| TimingJoin::default()),
                merged_attrs: AHashSet::new(),
                owners: Owners::default(),
                knows_shapes: plan.lists_shapes || !plan.needs_owners,
                calls_before: 0,
                stats: TallyStats::default(),
            })
        };
        (0..plan.partitions).map(new).collect()
    }

    /// Takes its calls of a chunk that starts on `first_line`, and marks the rows that can be
    /// printed now. It says whether it can go on; the chunk keeps any failure.
    pub fn add(&mut self, calls: &mut ChunkCalls, first_line: u64, plan: &Plan) -> bool {
        let own = calls.by_partition.get_mut(self.number).map(std::mem::take).unwrap_or_default();
        self.store.attrs.start_chunk(&calls.attrs);
        if let Some(join) = &mut self.join {
            join.start_chunk(&calls.timeable, own.iter().map(|&(handle, _)| handle as usize));
        }
        let outcome = match plan.query.all_records {
            true => {
                self.add_every_record(calls, first_line, plan).map_err(|error| (u32::MAX, error))
            }
            false => vector::widest(
                #[inline(always)]
                || self.add_distinct(&own, calls, plan),
            ),
        };
        self.calls_before += calls.info.len() as u64;
        if let Some(place) = calls.by_partition.get_mut(self.number) {
            *place = own;
        }
        let Err(failure) = outcome else { return true };
        calls.failure =
            calls.failure.take().into_iter().chain([failure]).min_by_key(|&(handle, _)| handle);
        false
    }

    /// Adds this bin's remarks to those of all, which must already tell whether any has calls.
    pub(super) fn finish(
        mut self,
        all: &mut TallyStats,
        plan: &Plan,
    ) -> Result<RowStore, Overflow> {
        if !all.has_calls && !matches!(plan.query.identity, RowIdentity::Record) {
            self.store.totals.count_each_once();
        }
        if let Some((join, timings)) = self.join.zip(plan.timings()) {
            join.finish(timings, &mut self.store.totals, &mut all.matches)?;
        }
        all.merged_types |= self.stats.merged_types;
        let own = self.stats.set_aside.into_iter().chain(self.stats.caveat_rows);
        for (total, count) in all.set_aside.iter_mut().chain(&mut all.caveat_rows).zip(own) {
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
        own: &[(u32, u32)],
        calls: &mut ChunkCalls,
        plan: &Plan,
    ) -> Result<(), (u32, TallyError)> {
        /// How many lookups it takes for a load from memory to arrive.
        const AHEAD: usize = 12;
        for (place, &(handle, hash)) in own.iter().enumerate() {
            if let Some(&(_, later)) = own.get(place + 2 * AHEAD) {
                self.store.keys.prefetch_slot(later);
                let likely_row = self.store.keys.prefetch_key(own[place + AHEAD].1);
                vector::prefetch(&self.store.row_attrs, likely_row);
                if plan.needs_end_of_input {
                    self.store.totals.prefetch(likely_row);
                }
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
        let CallInfo { attrs_id, is_kept } = calls.info[handle];
        if is_kept != Ok(true) {
            // It may still own its shape.
            return Ok(self.keeps(calls, handle, plan).map(|_| ())?);
        }
        let attrs_id = self.store.attrs.adopt(&calls.attrs, attrs_id);
        let RowStore { keys, attrs, row_attrs, .. } = &self.store;
        let row = match keys
            .find(hash, calls.key(handle), |row| attrs.are_alike(row_attrs[row], attrs_id))
        {
            // A call like its row's first has that call's shape and owner.
            Ok(row) if !plan.lists_shapes && row_attrs[row] == attrs_id => row,
            _ if !self.keeps(calls, handle, plan)? => return Ok(()),
            Ok(row) => self.merge(row, attrs_id),
            Err(vacancy) => {
                self.store.keys.insert(vacancy, calls.key(handle)).map_err(TallyError::Memory)?;
                self.start_row(calls, handle, attrs_id, None, plan)
            }
        };
        if plan.needs_end_of_input {
            self.add_to_row(row, calls, handle, calls.counts(handle)?)?;
        }
        Ok(())
    }

    fn add_every_record(
        &mut self,
        calls: &mut ChunkCalls,
        first_line: u64,
        plan: &Plan,
    ) -> Result<(), TallyError> {
        let admitted: Vec<_> =
            (0..calls.info.len()).map(|handle| self.keeps(calls, handle, plan)).collect();
        for place in 0..calls.in_order.len() {
            let (handle, line) = calls.in_order[place];
            let (handle, line) = (handle as usize, first_line + u64::from(line));
            if !admitted[handle]? {
                continue;
            } else if plan.needs_end_of_input {
                self.store.keys.push(calls.key(handle)).map_err(TallyError::Memory)?;
                let attrs_id = self.store.attrs.adopt(&calls.attrs, calls.info[handle].attrs_id);
                let row = self.start_row(calls, handle, attrs_id, Some(line), plan);
                self.add_to_row(row, calls, handle, calls.costs[handle].times(1)?)?;
            } else if plan
                .row_conditions
                .iter()
                .all(|condition| condition.holds_for(Cell::wide(line.into())))
            {
                calls.rows.push((handle as u32, line));
                if plan.is_export() {
                    calls.hidden(handle).caveats.count_into(&mut self.stats.caveat_rows);
                }
            }
        }
        Ok(())
    }

    /// Whether a call owns its shape and meets the conditions on calls, which are tested second.
    #[inline(always)]
    fn keeps(&mut self, calls: &ChunkCalls, handle: usize, plan: &Plan) -> Result<bool, Overflow> {
        let HiddenAttrs { source, types, .. } = calls.hidden(handle);
        self.stats.has_calls |= !source.is_result();
        if plan.needs_owners && (self.knows_shapes || !self.owners.is_alone(source)) {
            if !self.knows_shapes {
                self.learn_shapes();
            }
            let listed = calls.shapes.get(handle).copied();
            if !self
                .owners
                .claim(source, listed.unwrap_or_else(|| calls.key(handle).shape(types[0])))
            {
                let set_aside = &mut self.stats.set_aside[source as usize];
                *set_aside = set_aside.saturating_add(calls.records(handle));
                return Ok(false);
            }
        }
        calls.info[handle].is_kept
    }

    #[cold]
    fn learn_shapes(&mut self) {
        let firsts = self.store.row_attrs.iter().copied().enumerate();
        for (row, attrs_id) in firsts.chain(std::mem::take(&mut self.merged_attrs)) {
            let HiddenAttrs { source, types, .. } = self.store.attrs.hidden(attrs_id);
            self.owners.claim(source, self.store.keys.get(row).shape(types[0]));
        }
        self.knows_shapes = true;
    }

    /// For the key that has just been stored.
    #[inline(always)]
    fn start_row(
        &mut self,
        calls: &mut ChunkCalls,
        handle: usize,
        attrs_id: u32,
        line: Option<u64>,
        plan: &Plan,
    ) -> usize {
        let store = &mut self.store;
        store.row_attrs.push(attrs_id);
        if plan.is_export() {
            store.caveats.push(store.attrs.hidden(attrs_id).caveats);
        }
        if plan.needs_end_of_input {
            store.totals.start_row(&calls.costs[handle], line, self.stats.has_calls);
            store
                .first_calls
                .extend((plan.partitions > 1).then_some(self.calls_before + handle as u64));
        } else {
            calls.rows.push((handle as u32, 0));
        }
        calls.held_rows += 1;
        store.row_attrs.len() - 1
    }

    fn merge(&mut self, row: usize, attrs_id: u32) -> usize {
        let [first, later] =
            [self.store.row_attrs[row], attrs_id].map(|attrs_id| self.store.attrs.hidden(attrs_id));
        let mut pairs = first.types.into_iter().zip(later.types);
        self.stats.merged_types |= pairs.any(|pair| matches!(pair, (Some(a), Some(b)) if a != b));
        if let Some(caveats) = self.store.caveats.get_mut(row) {
            *caveats |= later.caveats;
        }
        if !self.knows_shapes {
            self.merged_attrs.insert((row, attrs_id));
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
    ) -> Result<(), Overflow> {
        if let Some(&cell) = calls.ranks.get(handle) {
            self.store.totals.offer_rank(row, cell);
        }
        if let Some(join) = &mut self.join {
            join.add(row, handle);
        }
        self.store.totals.add(row, &calls.costs[handle], counts)
    }
}
