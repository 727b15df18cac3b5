//! One partition of the tally, chosen by a hash of (M, N, K).
//!
//! Calls that share a row or an owner also share those sizes. So partitions are independent, and can
//! work on different chunks at once.

use ahash::AHashSet;

use super::calls::HashedCall;
use super::distinct::{DistinctRows, RowRef, RowStore};
use super::ledger::RecordSums;
use super::owners::Owners;
use super::stats::TallyStats;
use super::{ChunkCalls, Ledger, Plan, TallyError};
use crate::gemm::{Cell, Overflow, Sources};
use crate::vector::{self, Simd};

/// A partition must see the chunks in input order.
pub struct Partition {
    number: usize,
    /// The rows to print, or else the entries of the ledger.
    rows: DistinctRows,
    sums: RecordSums,
    /// The position in the input of each held row's first call, if there are several partitions.
    first_calls: Vec<u64>,
    /// How many calls, of all partitions, came before the current chunk.
    calls_before: u64,
    sources: Sources,
    owners: Owners,
    /// While no two sources that overlap have appeared, `owners` is left empty. It is filled from the
    /// rows and `merged_attrs` when the second of them does.
    defers_owners: bool,
    /// Pairs of a row and the attributes of a later call of it, kept while `defers_owners` is set.
    merged_attrs: AHashSet<(usize, u32)>,
    stats: TallyStats,
}

/// All that the partitions hold at the end of the input.
pub struct Tally {
    /// If the plan keeps no ledger, this has only the stores and the order of the rows that were held.
    pub(super) held: Ledger,
    pub(super) stats: TallyStats,
}

impl Tally {
    pub fn new(partitions: Vec<Partition>, plan: &Plan) -> Self {
        let (mut held, mut stats) = (Ledger::default(), TallyStats::default());
        let mut first_calls = Vec::new();
        for (store, mut partition) in (0..).zip(partitions) {
            let rows = partition.rows.store;
            if plan.holds_rows {
                held.order.extend((0..rows.len() as u32).map(|row| RowRef { store, row }));
            } else {
                rows.caveats.iter().for_each(|it| it.count_into(&mut partition.stats.caveat_rows));
            }
            stats.add(&TallyStats { has_mixed_types: rows.has_mixed_types, ..partition.stats });
            held.sources = held.sources | partition.sources;
            held.stores.push(rows);
            held.sums.push(partition.sums);
            first_calls.push(partition.first_calls);
        }
        if plan.partitions > 1 {
            held.order.sort_by_key(|at| first_calls[at.store as usize][at.row as usize]);
        }
        Self { held, stats }
    }

    /// The plan must be one that keeps a ledger.
    pub fn into_ledger(self) -> Ledger {
        self.held
    }
}

impl Partition {
    pub fn all(plan: &Plan) -> Result<Vec<Self>, TallyError> {
        let new = |number| {
            Ok(Self {
                number,
                rows: DistinctRows::with_room_for(0)?,
                sums: RecordSums::default(),
                first_calls: Vec::new(),
                calls_before: 0,
                sources: Sources::default(),
                owners: Owners::default(),
                defers_owners: plan.needs_owners && plan.stores_every_shape,
                merged_attrs: AHashSet::new(),
                stats: TallyStats::default(),
            })
        };
        (0..plan.partitions).map(new).collect()
    }

    /// Tallies this partition's calls of a chunk that starts on `first_line`, and appends printable
    /// rows to `calls.rows`. On an error, sets `calls.failure` and returns false.
    pub fn add(&mut self, calls: &mut ChunkCalls, first_line: u64, plan: &Plan) -> bool {
        let Some(listed) = calls.by_partition.get_mut(self.number).map(std::mem::take) else {
            return true;
        };
        self.sources = self.sources | calls.attrs.sources();
        self.rows.store.attrs.start_chunk(&calls.attrs);
        let outcome = if plan.selection.all_records {
            self.add_every_record(calls, first_line, plan).map_err(|error| (u32::MAX, error))
        } else {
            vector::widest(
                #[inline(always)]
                |simd| self.add_distinct(simd, &listed, calls, plan),
            )
        };
        self.calls_before += calls.info.len() as u64;
        calls.by_partition[self.number] = listed;
        let Err(failure) = outcome else { return true };
        calls.failure =
            calls.failure.take().into_iter().chain([failure]).min_by_key(|&(handle, _)| handle);
        false
    }

    #[inline(always)]
    fn add_distinct(
        &mut self,
        simd: Simd,
        listed: &[HashedCall],
        calls: &mut ChunkCalls,
        plan: &Plan,
    ) -> Result<(), (u32, TallyError)> {
        for (i, &call) in listed.iter().enumerate() {
            let guess = self.rows.look_ahead(simd, calls, listed, i, |row| self.sums.prefetch(row));
            self.add_call(simd, calls, call, guess, plan).map_err(|error| (call.handle, error))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn add_call(
        &mut self,
        simd: Simd,
        calls: &mut ChunkCalls,
        call: HashedCall,
        guess: usize,
        plan: &Plan,
    ) -> Result<(), TallyError> {
        let handle = call.handle as usize;
        if calls.info[handle].is_kept != Ok(true) {
            // A call that a condition drops still claims its shape.
            return Ok(self.is_kept(calls, handle, plan).map(drop)?);
        }
        let (attrs, found) = self.rows.find(simd, calls, call, guess);
        let row = match found {
            // The same key and attributes mean the same shape and source as the row's first call.
            Ok(row)
                if (plan.keys_give_shapes || !plan.needs_owners)
                    && self.rows.store.row_attrs[row] == attrs =>
            {
                row
            }
            _ if !self.is_kept(calls, handle, plan)? => return Ok(()),
            Ok(row) => {
                self.rows.store.merge(row, attrs);
                if self.defers_owners {
                    self.merged_attrs.insert((row, attrs));
                }
                row
            }
            Err(vacancy) => {
                let row = self.rows.insert(vacancy, calls, handle, plan)?;
                self.start_row(calls, handle, plan);
                row
            }
        };
        if plan.keeps_ledger {
            self.sums.add(row, calls.counts(handle)?, calls.amounts[handle].nanoseconds)?;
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
            let mut line_conditions = plan.line_conditions.iter();
            if !kept[handle]? || !line_conditions.all(|it| it.holds_for(Cell::wide(line.into()))) {
                continue;
            } else if !plan.holds_rows {
                calls.rows.push((handle as u32, line));
                if plan.is_export() {
                    calls.hidden(handle).caveats.count_into(&mut self.stats.caveat_rows);
                }
                continue;
            }
            let row = self.rows.store.push(calls, handle, plan)?;
            self.rows.store.lines.push(line);
            self.start_row(calls, handle, plan);
            if plan.keeps_ledger {
                self.sums.add(
                    row,
                    calls.counts_of(handle, 1)?,
                    calls.amounts[handle].nanoseconds,
                )?;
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
                self.stats.add_set_aside(source, calls.records(handle));
                return Ok(false);
            }
        }
        calls.info[handle].is_kept
    }

    #[cold]
    fn claim_stored_shapes(&mut self, plan: &Plan) {
        let RowStore { keys, attrs, row_attrs, .. } = &self.rows.store;
        let firsts = row_attrs.iter().copied().enumerate();
        for (row, index) in firsts.chain(std::mem::take(&mut self.merged_attrs)) {
            let hidden = attrs.hidden(index);
            self.owners.claim(hidden.source, plan.shape(keys.get(row), hidden));
        }
        self.defers_owners = false;
    }

    /// Notes the row that was just stored, and passes it on unless it is held.
    #[inline(always)]
    fn start_row(&mut self, calls: &mut ChunkCalls, handle: usize, plan: &Plan) {
        calls.stored_rows += 1;
        if !plan.holds_rows {
            return calls.rows.push((handle as u32, 0));
        }
        if plan.keeps_ledger {
            self.sums.start_entry();
        }
        if plan.partitions > 1 {
            self.first_calls.push(self.calls_before + handle as u64);
        }
    }
}
