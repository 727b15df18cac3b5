//! Tables of distinct [`Attrs`], so that a call or a row needs only an index into one.

use ahash::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::CaveatSet;
use crate::gemm::{Attrs, FileIndex, Gemm, Source, Symbol};

/// The attributes that are part of a row's key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyAttrs {
    pub attrs: Attrs,
    pub file: Option<FileIndex>,
    /// Whether the key can be unpacked to a [`Gemm`], for an export or a part.
    pub is_whole_call: bool,
}

/// The attributes that are tracked whatever the columns. Calls of one row may differ in them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct HiddenAttrs {
    pub source: Source,
    pub types: [Option<Symbol>; 4],
    pub caveats: CaveatSet,
}

impl HiddenAttrs {
    pub fn of(call: &Gemm, caveats: CaveatSet) -> Self {
        Self { source: call.source, types: call.types, caveats }
    }
}

const CACHE_SLOTS: usize = 64;

pub struct ChunkAttrs {
    /// Maps each distinct pair to the hash of its `KeyAttrs`.
    entries: IndexMap<(KeyAttrs, HiddenAttrs), u32, RandomState>,
    /// A direct-mapped cache from [`Attrs::words`] to an index in `entries`.
    cache: Box<[([u64; Attrs::WORDS], u32); CACHE_SLOTS]>,
    last: usize,
}

impl Default for ChunkAttrs {
    fn default() -> Self {
        Self { entries: IndexMap::default(), cache: Box::new([Default::default(); _]), last: 0 }
    }
}

impl ChunkAttrs {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.cache.fill(Default::default());
    }

    /// Returns the index of a call's attributes. `key` is called only on a cache miss.
    #[inline(always)]
    pub fn intern_call(
        &mut self,
        call: &Gemm,
        key: impl FnOnce() -> KeyAttrs,
        hasher: &RandomState,
    ) -> u32 {
        let words @ [types, alpha, _, beta, _, p, q, r, _, t, rest, _] = Attrs::of(call).words();
        let options = p ^ q << 3 ^ r << 6 ^ t >> 12;
        let mixed = types ^ alpha >> 9 ^ beta >> 20 ^ (options ^ rest << 5).rotate_left(9);
        let slot =
            (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_SLOTS.ilog2())) as usize;
        // `==` on this many bytes would compile to a call of `memcmp`.
        if self.cache[slot].0.iter().zip(words).fold(0, |any, (a, b)| any | (a ^ b)) != 0 {
            let index = self.intern(key(), HiddenAttrs::of(call, CaveatSet::NONE), hasher);
            self.cache[slot] = (Attrs::of(call).words(), index);
        }
        self.cache[slot].1
    }

    #[inline(never)]
    pub fn intern(&mut self, key: KeyAttrs, hidden: HiddenAttrs, hasher: &RandomState) -> u32 {
        // An export interns every call, and neighbouring calls often have the same attributes.
        if self.entries.get_index(self.last).is_none_or(|(last, _)| *last != (key, hidden)) {
            let entry = self.entries.entry((key, hidden));
            self.last = entry.index();
            entry.or_insert_with(|| hasher.hash_one(key) as u32);
        }
        self.last as u32
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &(KeyAttrs, HiddenAttrs) {
        self.entries.get_index(index as usize).expect("only `intern` gives indexes").0
    }

    #[inline(always)]
    pub fn key_hash(&self, index: u32) -> u32 {
        self.entries[index as usize]
    }
}

/// The attributes of one partition's rows.
#[derive(Default)]
pub struct AttrsTable {
    /// Each distinct pair of hidden attributes and index into `keys`.
    entries: IndexSet<(HiddenAttrs, usize), RandomState>,
    keys: IndexSet<KeyAttrs, RandomState>,
    /// Maps the current chunk's indexes to indexes into `entries`. Filled on first use.
    from_chunk: Vec<Option<u32>>,
}

impl AttrsTable {
    pub fn start_chunk(&mut self, chunk: &ChunkAttrs) {
        self.from_chunk.clear();
        self.from_chunk.resize(chunk.entries.len(), None);
    }

    /// Translates an index into `chunk` to an index into this table.
    #[inline(always)]
    pub fn intern(&mut self, chunk: &ChunkAttrs, index: u32) -> u32 {
        self.from_chunk[index as usize].unwrap_or_else(|| self.insert(chunk, index))
    }

    #[inline(never)]
    fn insert(&mut self, chunk: &ChunkAttrs, index: u32) -> u32 {
        let &(key, hidden) = chunk.get(index);
        let (table_index, _) = self.entries.insert_full((hidden, self.keys.insert_full(key).0));
        *self.from_chunk[index as usize].insert(table_index as u32)
    }

    #[inline(always)]
    pub fn have_same_key(&self, a: u32, b: u32) -> bool {
        a == b || self.entries[a as usize].1 == self.entries[b as usize].1
    }

    pub fn hidden(&self, index: u32) -> HiddenAttrs {
        self.entries[index as usize].0
    }

    pub fn key(&self, index: u32) -> &KeyAttrs {
        &self.keys[self.entries[index as usize].1]
    }
}
