//! Tables of distinct [`Attrs`], so that a call or a row needs only an index into one.

use ahash::RandomState;
use indexmap::IndexSet;

use super::CaveatSet;
use crate::gemm::{Attrs, FileIndex, Gemm, Source, Sources, Symbol, Transpose};

/// The attributes that are part of a row's key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyAttrs {
    pub attrs: Attrs,
    pub file: Option<FileIndex>,
    /// Whether an export cannot take the call.
    pub is_left_out: bool,
}

/// The attributes that are tracked whatever the columns. Calls of one row may differ in them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct HiddenAttrs {
    pub source: Source,
    pub types: [Option<Symbol>; 4],
    pub is_grouped: bool,
    /// Only an export tracks these two: its key may have other transposes than the logged call.
    pub transposes: [Option<Transpose>; 2],
    pub caveats: CaveatSet,
}

impl HiddenAttrs {
    pub fn of(call: &Gemm) -> Self {
        Self {
            source: call.source,
            types: call.types,
            is_grouped: call.is_grouped(),
            transposes: [None; 2],
            caveats: CaveatSet::NONE,
        }
    }

    /// What [`HiddenAttrs::of`] gives, as two integers that are never both 0.
    #[inline(always)]
    pub fn words(call: &Gemm) -> [u64; 2] {
        let [a, b, c, d] = call.types.map(|name| u64::from(name.map_or(0, Symbol::id)));
        [
            a | b << 16 | c << 32 | d << 48,
            (1 + call.source as u64) | u64::from(call.is_grouped()) << 8,
        ]
    }
}

const CACHE_SLOTS: usize = 128;
/// The most words that tell attributes apart: those of a fitted call, and the hidden ones.
pub const MAX_WORDS: usize = Attrs::WORDS + 3;

pub struct ChunkAttrs {
    entries: IndexSet<(KeyAttrs, HiddenAttrs), RandomState>,
    /// A direct-mapped cache in front of `entries`.
    cache: Box<[CacheSlot; CACHE_SLOTS]>,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct CacheSlot {
    id: AttrsId,
    words: [u64; MAX_WORDS],
}

/// An entry of [`ChunkAttrs`].
#[derive(Clone, Copy, Default)]
pub struct AttrsId {
    pub index: u32,
    /// The hash of its [`KeyAttrs`].
    pub key_hash: u32,
}

impl Default for ChunkAttrs {
    fn default() -> Self {
        Self { entries: IndexSet::default(), cache: Box::new([CacheSlot::default(); _]) }
    }
}

impl ChunkAttrs {
    pub fn clear(&mut self) {
        if !self.entries.is_empty() {
            self.entries.clear();
            self.cache.fill(CacheSlot::default());
        }
    }

    /// Finds or adds an entry. `words` are its key in the cache, so they must tell apart all that
    /// `attrs` can give in this chunk, and never be all 0. `attrs` is called only on a cache miss.
    #[inline(always)]
    pub fn intern<const N: usize>(
        &mut self,
        words: [u64; N],
        attrs: impl FnOnce() -> (KeyAttrs, HiddenAttrs),
        hasher: &RandomState,
    ) -> AttrsId {
        let mixed = (0..N).fold(0_u64, |mixed, i| mixed ^ words[i].rotate_left(11 * i as u32));
        let slot = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_SLOTS.ilog2());
        let slot = &mut self.cache[slot as usize];
        // `==` on this many bytes would compile to a call of `memcmp`.
        if slot.words.iter().zip(words).fold(0, |any, (a, b)| any | (a ^ b)) != 0 {
            slot.words[..N].copy_from_slice(&words);
            slot.id = Self::insert(&mut self.entries, attrs(), hasher);
        }
        slot.id
    }

    #[inline(never)]
    fn insert(
        entries: &mut IndexSet<(KeyAttrs, HiddenAttrs), RandomState>,
        attrs: (KeyAttrs, HiddenAttrs),
        hasher: &RandomState,
    ) -> AttrsId {
        AttrsId {
            index: entries.insert_full(attrs).0 as u32,
            key_hash: hasher.hash_one(attrs.0) as u32,
        }
    }

    pub fn sources(&self) -> Sources {
        self.entries.iter().map(|(_, hidden)| hidden.source).collect()
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &(KeyAttrs, HiddenAttrs) {
        &self.entries[index as usize]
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
