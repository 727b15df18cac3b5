//! The key of a row. Equal rows have equal keys, and a key can be unpacked to its row.
//!
//! A key's head is one cache line of 32-bit lanes: the low half of every [`Dim`], and then the four
//! names. Few keys have a tail, which holds the high halves of large dims and any cost cells. The
//! rest of a key is its [attributes](super::attrs), which many rows share.

use std::hint::select_unpredictable;

use ahash::RandomState;

use crate::gemm::{Dim, Int, NameField, Symbol};
use crate::vector::{self, Simd};

pub const HEAD_BYTES: usize = 4 * LANES;
const LANES: usize = Dim::COUNT + NameField::COUNT;
/// Set in the last lane if the tail starts with the high half of every dim.
const WIDE: u32 = 1 << 31;
/// In how many ways a dim can lack a value: [`Int::ABSENT`] and [`Int::UNKNOWN`].
const NO_VALUES: u64 = 2;

pub type Head = [u8; HEAD_BYTES];

/// A head that lies within one cache line.
#[derive(Clone)]
#[repr(align(64))]
pub struct AlignedHead(pub Head);

/// Hashes keys. The workers hash the keys that the partitions look up, so a run has one.
#[derive(Clone)]
pub struct KeyHasher {
    pub random: RandomState,
    /// Random numbers to add to the pairs of lanes.
    offsets: AlignedHead,
}

impl Default for KeyHasher {
    fn default() -> Self {
        let random = RandomState::new();
        let offsets = AlignedHead(std::array::from_fn(|byte| random.hash_one(byte) as u8));
        Self { offsets, random }
    }
}

impl KeyHasher {
    /// A head's hash is NH, the sum of the products of pairs of lanes, which suits vectors. Its two
    /// halves are then mixed, since sizes that form a progression would give sums that do too.
    #[inline(always)]
    pub fn hash(&self, simd: Simd, head: &Head) -> u32 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let [even, odd] = simd.pair_products(head, &self.offsets.0);
        let product = u128::from(even) * u128::from(odd);
        ((product as u64 ^ (product >> 64) as u64).wrapping_mul(ODD) >> 32) as u32
    }

    /// What a key's tail adds to the hash of its head.
    #[inline(always)]
    pub fn hash_tail(&self, tail: &[u8]) -> u32 {
        if tail.is_empty() { 0 } else { self.random.hash_one(tail) as u32 }
    }
}

#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub head: &'a Head,
    pub tail: &'a [u8],
}

impl<'a> Key<'a> {
    #[inline(always)]
    fn is_wide(self) -> bool {
        lane(self.head, LANES - 1) & WIDE != 0
    }

    #[inline(always)]
    pub fn dim(self, dim: usize) -> Int {
        let high = if self.is_wide() { lane(self.tail, dim) } else { 0 };
        unpack_dim(u64::from(high) << 32 | u64::from(lane(self.head, dim)))
    }

    /// A quicker [`Self::dim`], for the usual dim that has a value and needs no tail.
    #[inline(always)]
    pub fn small_dim(self, dim: usize) -> Option<u32> {
        lane(self.head, dim).checked_sub(NO_VALUES as u32).filter(|_| !self.is_wide())
    }

    #[inline(always)]
    pub fn name(self, name: usize) -> Option<Symbol> {
        Symbol::from_id(lane(self.head, Dim::COUNT + name) & !WIDE)
    }

    /// The packed cost cells, which follow any high halves in the tail.
    #[inline(always)]
    pub fn costs(self) -> &'a [u8] {
        &self.tail[if self.is_wide() { 4 * Dim::COUNT } else { 0 }..]
    }
}

#[inline(always)]
pub fn lane(bytes: &[u8], i: usize) -> u32 {
    u32::from_ne_bytes(bytes.as_chunks().0[i])
}

/// A dim as a key holds it. [`Int::ABSENT`] and [`Int::UNKNOWN`] become 0 and 1, which need no tail,
/// and the numbers from 0 on move up to make room.
#[inline(always)]
pub fn pack_dim(dim: Int) -> u64 {
    let bits = dim.to_bits();
    let negative = select_unpredictable(dim.get().is_some(), bits, bits % NO_VALUES);
    select_unpredictable(bits.cast_signed() < 0, negative, bits.wrapping_add(NO_VALUES))
}

#[inline(always)]
fn unpack_dim(packed: u64) -> Int {
    let number = packed.wrapping_sub(NO_VALUES);
    let negative = Int::ABSENT.to_bits() | packed;
    Int::from_bits(select_unpredictable(number.cast_signed() < 0, negative, number))
}

#[inline(always)]
pub fn pack_head(dims: &[u64; Dim::COUNT], names: [u32; NameField::COUNT]) -> Head {
    let lane = |i: usize| if i < Dim::COUNT { dims[i] as u32 } else { names[i - Dim::COUNT] };
    let mut head = [0; HEAD_BYTES];
    head.copy_from_slice(
        std::array::from_fn::<_, LANES, _>(lane).map(u32::to_ne_bytes).as_flattened(),
    );
    head
}

#[inline(always)]
pub fn high_halves(dims: &[u64; Dim::COUNT]) -> u64 {
    dims.iter().fold(0, |any, dim| any | dim) >> 32
}

/// Appends the high halves of the dims to the key's tail, unless they are all 0.
#[inline]
pub fn widen(head: &mut Head, dims: &[u64; Dim::COUNT], tail: &mut Vec<u8>) {
    if high_halves(dims) != 0 {
        head.as_chunks_mut().0[LANES - 1] = (lane(head, LANES - 1) | WIDE).to_ne_bytes();
        tail.extend_from_slice(dims.map(|dim| ((dim >> 32) as u32).to_ne_bytes()).as_flattened());
    }
}

/// The tails of a list of keys. They take no memory until some key has one.
#[derive(Default)]
pub struct Tails {
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Tails {
    /// Ends the tail of key `index`, which is the bytes appended since the previous tail.
    #[inline(always)]
    pub fn close(&mut self, index: usize) {
        let start = self.ends.last().copied().unwrap_or(0);
        if self.bytes.len() > start {
            self.ends.resize(index, start);
            self.ends.push(self.bytes.len());
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends.get(index) else { return &[] };
        &self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    /// Starts loading where the tail of key `later` is, and the tail of key `sooner`, which was `later`
    /// in an earlier call. It does nothing if few keys have a tail.
    #[inline(always)]
    pub fn prefetch(&self, sooner: usize, later: usize) {
        const MIN_TAIL_BYTES: usize = 16;
        if self.bytes.len() > MIN_TAIL_BYTES * self.ends.len() {
            vector::prefetch(&self.ends, later);
            let start = self.ends.get(sooner.wrapping_sub(1)).copied().unwrap_or(0);
            vector::prefetch(&self.bytes, start);
            vector::prefetch(&self.bytes, start + 2 * MIN_TAIL_BYTES);
        }
    }

    /// Whether any key from `index` on has a tail.
    #[inline(always)]
    pub fn has_any_from(&self, index: usize) -> bool {
        self.ends.len() > index
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }
}

#[test]
fn every_dim_comes_back_from_its_key_and_only_a_large_one_needs_a_tail() {
    let numbers =
        [0, 1, (1 << 32) - 3, (1 << 32) - 2, 1 << 32, -1, -2, i64::MAX - 1, i64::MAX, i64::MIN + 2];
    let values = numbers.map(|it| Int::new(it).unwrap()).into_iter();
    for value in values.chain([Int::ABSENT, Int::UNKNOWN]) {
        let (dims, mut tail) = ([pack_dim(value); _], Vec::new());
        let mut head = pack_head(&dims, [0; _]);
        widen(&mut head, &dims, &mut tail);
        let key = Key { head: &head, tail: &tail };
        let small =
            value.get().and_then(|it| u32::try_from(it).ok()).filter(|&it| it < u32::MAX - 1);
        assert!((0..Dim::COUNT).all(|dim| key.dim(dim) == value && key.small_dim(dim) == small));
        assert_eq!(tail.is_empty(), small.is_some() || value.get().is_none(), "{value:?}");
    }
}
