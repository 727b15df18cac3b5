//! A set of distinct rows, in order of first appearance.

use super::attrs::{AttrsTable, KeyAttrs};
use super::index::{KeyList, RowIndex, Vacancy};
use super::{CaveatSet, ChunkCalls, Plan, TallyError};
use crate::vector;

/// Well over the distance of a prefetch, since a partition gets only some of the handles.
const LIKELY_ROWS: usize = 512;

/// The rows of a set. Each list has an item for each row, or none if the plan does not need it.
#[derive(Default)]
pub struct RowStore {
    pub keys: KeyList,
    pub attrs: AttrsTable,
    /// The index in `attrs` of each row's first call.
    pub row_attrs: Vec<u32>,
    pub caveats: Vec<CaveatSet>,
    /// Each row's line number, with `--all`.
    pub lines: Vec<u64>,
    /// Whether some row holds calls of different types.
    pub has_mixed_types: bool,
}

/// A row of one of several stores.
#[derive(Clone, Copy)]
pub struct RowRef {
    pub store: u32,
    pub row: u32,
}

pub struct DistinctRows {
    pub store: RowStore,
    index: RowIndex,
    /// The rows that were prefetched, by their calls' handles. Trying one first spares a probe, whose
    /// length is often mispredicted. Its key is compared, so a stale row does no harm.
    likely_rows: [u32; LIKELY_ROWS],
}

impl RowStore {
    pub fn len(&self) -> usize {
        self.row_attrs.len()
    }

    #[inline(always)]
    pub fn key_attrs(&self, row: usize) -> &KeyAttrs {
        self.attrs.key(self.row_attrs[row])
    }

    #[inline(always)]
    pub fn line(&self, row: usize) -> u64 {
        self.lines.get(row).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        self.keys.prefetch(row);
        vector::prefetch(&self.row_attrs, row);
    }

    /// Appends the row of a call without looking for an equal one, and returns its index.
    #[inline(always)]
    pub fn push(
        &mut self,
        calls: &ChunkCalls,
        handle: usize,
        plan: &Plan,
    ) -> Result<usize, TallyError> {
        let attrs = self.intern_attrs(calls, handle);
        self.row_attrs.push(attrs);
        if plan.is_export() {
            self.caveats.push(self.attrs.hidden(attrs).caveats);
        }
        self.keys.push(calls.key(handle)).map_err(TallyError::Memory)
    }

    /// Merges a call whose hidden attributes differ from those of the row's first call.
    pub fn merge(&mut self, row: usize, attrs: u32) {
        let [first, later] = [self.row_attrs[row], attrs].map(|id| self.attrs.hidden(id));
        let mut pairs = first.types.into_iter().zip(later.types);
        self.has_mixed_types |= pairs.any(|pair| matches!(pair, (Some(a), Some(b)) if a != b));
        if let Some(caveats) = self.caveats.get_mut(row) {
            *caveats |= later.caveats;
        }
    }

    #[inline(always)]
    fn intern_attrs(&mut self, calls: &ChunkCalls, handle: usize) -> u32 {
        self.attrs.intern(&calls.attrs, calls.info[handle].attrs.index)
    }
}

impl DistinctRows {
    pub fn with_room_for(rows: usize) -> Result<Self, TallyError> {
        let index = RowIndex::with_room_for(rows).map_err(TallyError::Memory)?;
        Ok(Self { store: RowStore::default(), index, likely_rows: [0; _] })
    }

    /// Starts loading what the lookups of the calls after `handles[i]` will read. Returns the likely
    /// row of one of them, so that the caller can load what it keeps for that row.
    #[inline(always)]
    pub fn prefetch_after(
        &mut self,
        calls: &ChunkCalls,
        handles: &[(u32, u32)],
        i: usize,
    ) -> Option<usize> {
        /// About the number of lookups that a miss of the cache and the TLB lasts.
        const DISTANCE: usize = 32;
        let &(handle, hash) = handles.get(i + DISTANCE)?;
        if let Some(&(_, later_hash)) = handles.get(i + 2 * DISTANCE) {
            self.index.prefetch(later_hash);
        }
        calls.prefetch(handle as usize);
        let row = self.index.likely_row(hash);
        self.store.prefetch(row);
        self.likely_rows[handle as usize % LIKELY_ROWS] = row as u32;
        Some(row)
    }

    /// The index of a call's attributes in the store, and its row or else the place for a new one.
    #[inline(always)]
    pub fn find(
        &mut self,
        calls: &ChunkCalls,
        handle: usize,
        hash: u32,
    ) -> (u32, Result<usize, Vacancy>) {
        let (attrs, key) = (self.store.intern_attrs(calls, handle), calls.key(handle));
        let (store, likely) = (&self.store, self.likely_rows[handle % LIKELY_ROWS] as usize);
        if store.row_attrs.get(likely) == Some(&attrs) && store.keys.has(likely, key) {
            return (attrs, Ok(likely));
        }
        let found = self.index.find(
            hash,
            #[inline(always)]
            |row| {
                store.keys.has(row, key) && store.attrs.have_same_key(store.row_attrs[row], attrs)
            },
        );
        (attrs, found)
    }

    #[inline(always)]
    pub fn insert(
        &mut self,
        vacancy: Vacancy,
        calls: &ChunkCalls,
        handle: usize,
        plan: &Plan,
    ) -> Result<usize, TallyError> {
        let row = self.store.push(calls, handle, plan)?;
        self.index.insert(vacancy, row).map_err(TallyError::Memory)?;
        Ok(row)
    }
}
