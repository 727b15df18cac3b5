//! A set of distinct rows, in order of first appearance.

use super::attrs::{AttrsTable, KeyAttrs};
use super::calls::HashedCall;
use super::index::{KeyList, RowIndex, Vacancy};
use super::key::Key;
use super::{CaveatSet, ChunkCalls, Plan, TallyError};
use crate::vector::{self, Simd};

/// A call's bucket is loaded, its row guessed and that row's key loaded this many lookups ahead. Each
/// load has time to miss the cache and the TLB. The key is loaded a little after the guess, since a
/// prefetch that must wait for its address holds up the instructions after it.
const BUCKET_DISTANCE: usize = 64;
const GUESS_DISTANCE: usize = 32;
const KEY_DISTANCE: usize = 26;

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
    /// A ring of the likely rows of the next calls. A wrong guess costs only time.
    guesses: [u32; GUESS_DISTANCE],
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

    /// Whether `row` exists, and has this key and the key attributes of `attrs`.
    #[inline(always)]
    fn has(&self, row: usize, key: Key<'_>, attrs: u32) -> bool {
        let Some(&first) = self.row_attrs.get(row) else { return false };
        self.keys.has(row, key) && self.attrs.have_same_key(first, attrs)
    }

    #[inline(always)]
    fn intern_attrs(&mut self, calls: &ChunkCalls, handle: usize) -> u32 {
        self.attrs.intern(&calls.attrs, calls.info[handle].attrs.index)
    }
}

impl DistinctRows {
    pub fn with_room_for(rows: usize) -> Result<Self, TallyError> {
        let index = RowIndex::with_room_for(rows).map_err(TallyError::Memory)?;
        Ok(Self { store: RowStore::default(), index, guesses: [0; _] })
    }

    /// Returns the guess at the row of `listed[i]`, and starts loading what later lookups will read.
    /// `prefetch` gets the row of one of them, so that the caller can load what it keeps for that row.
    #[inline(always)]
    pub fn look_ahead(
        &mut self,
        simd: Simd,
        calls: &ChunkCalls,
        listed: &[HashedCall],
        i: usize,
        prefetch: impl FnOnce(usize),
    ) -> usize {
        let [guess, sooner, soon] = [0, KEY_DISTANCE / 2, KEY_DISTANCE]
            .map(|ahead| self.guesses[(i + ahead) % GUESS_DISTANCE] as usize);
        self.store.prefetch(soon);
        self.store.keys.tails.prefetch(sooner, soon);
        prefetch(soon);
        if let Some(&HashedCall { hash, .. }) = listed.get(i + BUCKET_DISTANCE) {
            self.index.prefetch(hash);
        }
        if let Some(&HashedCall { handle, hash }) = listed.get(i + GUESS_DISTANCE) {
            self.guesses[i % GUESS_DISTANCE] = self.index.guess_row(simd, hash);
            calls.prefetch(handle as usize);
        }
        guess
    }

    /// The index of a call's attributes in the store, and its row or else the place for a new one.
    /// Trying the `guess` first spares a probe, whose branches are often mispredicted.
    #[inline(always)]
    pub fn find(
        &mut self,
        simd: Simd,
        calls: &ChunkCalls,
        HashedCall { handle, hash }: HashedCall,
        guess: usize,
    ) -> (u32, Result<usize, Vacancy>) {
        let (attrs, key) =
            (self.store.intern_attrs(calls, handle as usize), calls.key(handle as usize));
        let store = &self.store;
        if store.has(guess, key, attrs) {
            return (attrs, Ok(guess));
        }
        let found = self.index.find(
            simd,
            hash,
            #[inline(always)]
            |row| store.has(row, key, attrs),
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
