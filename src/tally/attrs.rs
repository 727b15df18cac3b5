//! All of a call but its sizes and names. A log has few such *looks* however many problems it has,
//! so each is packed once, and a call or a row holds only its number.

use ahash::AHashMap;

use super::{CaveatSet, Plan};
use crate::gemm::{Gemm, Source, Symbol};

const RECENT_ATTRS: usize = 64;

/// What may differ between the calls of one row without showing.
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

/// The fields that make a look, as they are in a call.
pub type Fields = [u64; 8];

#[inline(always)]
pub fn fields(call: &Gemm) -> Fields {
    let pair = |words: [Option<Symbol>; 2]| {
        let [low, high] = words.map(|word| u64::from(word.map_or(0, Symbol::id)));
        high << 32 | low
    };
    let [a, b, c, d] = call.types;
    let origin = call.source as u64 | call.fp8.map_or(2, |flavour| flavour as u64) << 8;
    let [alpha, beta] = [call.alpha.to_bits(), call.beta.to_bits()];
    let halves = |bits: u128| (bits as u64, (bits >> 64) as u64);
    let ((p, q), (r, s)) = (halves(alpha), halves(beta));
    [pair([a, b]), pair([c, d]), p, q, r, s, pair([call.options, Some(call.label)]), origin]
}

pub struct ChunkAttrsEntry {
    fields: Fields,
    pub hidden: HiddenAttrs,
    /// Its part of a key, and the hash of that.
    pub packed: Box<[u8]>,
    pub hash: u32,
}

/// The looks of one chunk.
pub struct ChunkAttrs {
    pub list: Vec<ChunkAttrsEntry>,
    numbers: AHashMap<(Fields, HiddenAttrs), u32>,
    /// Guesses, which may be stale.
    recent: [u32; RECENT_ATTRS],
}

impl Default for ChunkAttrs {
    fn default() -> Self {
        Self { list: Vec::new(), numbers: AHashMap::new(), recent: [0; RECENT_ATTRS] }
    }
}

impl ChunkAttrs {
    pub fn clear(&mut self) {
        self.list.clear();
        self.numbers.clear();
    }

    /// The number of a call's look. `pack` gives the key's part of a new one.
    #[inline(always)]
    pub fn number_of(&mut self, call: &Gemm, pack: impl FnOnce() -> Vec<u8>, plan: &Plan) -> u32 {
        let fields = fields(call);
        let [a, c, alpha, _, beta, _, options, _] = fields;
        let mixed = (a ^ c << 6 ^ options << 12 ^ alpha >> 9 ^ beta >> 20)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = (mixed >> (64 - RECENT_ATTRS.ilog2())) as usize;
        // Spelt out, since `==` on this many bytes would be a call.
        let is_it = |attrs_id: &ChunkAttrsEntry| {
            attrs_id.fields.iter().zip(fields).fold(0, |any, (a, b)| any | (a ^ b)) == 0
        };
        if !self.list.get(self.recent[place] as usize).is_some_and(is_it) {
            self.recent[place] =
                self.number_as(call, HiddenAttrs::of(call, CaveatSet::NONE), pack, plan);
        }
        self.recent[place]
    }

    /// The same for a call that stands for another, whose variant this is.
    #[inline(never)]
    pub fn number_as(
        &mut self,
        call: &Gemm,
        hidden: HiddenAttrs,
        pack: impl FnOnce() -> Vec<u8>,
        plan: &Plan,
    ) -> u32 {
        *self.numbers.entry((fields(call), hidden)).or_insert_with_key(|&(fields, _)| {
            let packed = pack().into_boxed_slice();
            let hash = plan.hasher.hash_one(&packed) as u32;
            self.list.push(ChunkAttrsEntry { fields, hidden, packed, hash });
            self.list.len() as u32 - 1
        })
    }
}

/// The looks of a tally's rows.
#[derive(Default)]
pub struct AttrsTable {
    /// Each with the number of its packed part.
    list: Vec<(HiddenAttrs, usize)>,
    numbers: AHashMap<(HiddenAttrs, usize), u32>,
    packed: Vec<Box<[u8]>>,
    packed_numbers: AHashMap<Box<[u8]>, usize>,
    /// The number here of each of the current chunk's looks, once it has been needed.
    of_chunk: Vec<Option<u32>>,
}

impl AttrsTable {
    pub fn start_chunk(&mut self, chunk: &ChunkAttrs) {
        self.of_chunk.clear();
        self.of_chunk.resize(chunk.list.len(), None);
    }

    #[inline(always)]
    pub fn adopt(&mut self, chunk: &ChunkAttrs, number: u32) -> u32 {
        let number = number as usize;
        self.of_chunk[number].unwrap_or_else(|| self.learn(&chunk.list[number], number))
    }

    #[inline(never)]
    fn learn(&mut self, attrs_id: &ChunkAttrsEntry, number_in_chunk: usize) -> u32 {
        let packed = *self.packed_numbers.entry(attrs_id.packed.clone()).or_insert_with(|| {
            self.packed.push(attrs_id.packed.clone());
            self.packed.len() - 1
        });
        let number =
            *self.numbers.entry((attrs_id.hidden, packed)).or_insert_with_key(|&attrs_id| {
                self.list.push(attrs_id);
                self.list.len() as u32 - 1
            });
        *self.of_chunk[number_in_chunk].insert(number)
    }

    /// Whether two looks give the same key.
    #[inline(always)]
    pub fn are_alike(&self, a: u32, b: u32) -> bool {
        a == b || self.list[a as usize].1 == self.list[b as usize].1
    }

    pub fn hidden(&self, number: u32) -> HiddenAttrs {
        self.list[number as usize].0
    }

    pub fn packed(&self, number: u32) -> &[u8] {
        &self.packed[self.list[number as usize].1]
    }
}
