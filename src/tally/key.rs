//! A row's cells packed into bytes. Equal rows have equal keys, and a key unpacks to its row.
//!
//! A key's head is one cache line: the low half of every [`Dim`] and the four [`Name`]s, with 0 for
//! those not shown, so that it packs without a branch per column. What does not fit goes in a tail,
//! which is seldom needed. Keys with equal heads have tails of equal length.

use crate::gemm::{Cell, Column, Content, Dim, Gemm, Int, Name, Word};

pub const HEAD_BYTES: usize = 4 * LANES;
const LANES: usize = Dim::COUNT + Name::COUNT;
/// Set in the last lane if the tail holds the high half of every dim.
const WIDE: u32 = 1 << 31;

pub type Head = [u8; HEAD_BYTES];

#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub head: &'a Head,
    pub tail: &'a [u8],
}

/// How the keys of one choice of columns are packed.
#[derive(Clone)]
pub struct Packing {
    /// All ones for each dim and name that is shown.
    shown_dims: [u64; Dim::COUNT],
    shown_names: [u32; Name::COUNT],
    contents: Vec<Content>,
}

impl Packing {
    pub fn new(columns: &[Column]) -> Self {
        let contents: Vec<_> = columns.iter().map(|column| column.content).collect();
        let (mut shown_dims, mut shown_names) = ([0; Dim::COUNT], [0; Name::COUNT]);
        for content in &contents {
            match *content {
                Content::Dim(dim) => shown_dims[dim as usize] = u64::MAX,
                Content::Name(name) => shown_names[name as usize] = u32::MAX,
            }
        }
        Self { shown_dims, shown_names, contents }
    }

    /// Returns the head of the call's key, and appends its tail to `tails`.
    #[inline(always)]
    pub fn pack(&self, gemm: &Gemm, tails: &mut Vec<u8>) -> Head {
        let dims = gemm.dims.with_stand_ins().0;
        let dims: [u64; Dim::COUNT] =
            std::array::from_fn(|i| dims[i].to_bits() & self.shown_dims[i]);
        let names = gemm.names();
        let mut lanes = [0; LANES];
        for (lane, dim) in lanes.iter_mut().zip(dims) {
            *lane = dim as u32;
        }
        for (i, lane) in lanes[Dim::COUNT..].iter_mut().enumerate() {
            *lane = names[i].map_or(0, Word::id) & self.shown_names[i];
        }
        if dims.iter().fold(0, |any, dim| any | dim) >> 32 != 0 {
            lanes[LANES - 1] |= WIDE;
            tails.extend_from_slice(
                dims.map(|dim| ((dim >> 32) as u32).to_ne_bytes()).as_flattened(),
            );
        }
        let mut head = [0; HEAD_BYTES];
        head.copy_from_slice(lanes.map(u32::to_ne_bytes).as_flattened());
        head
    }

    #[inline(always)]
    pub fn unpack(&self, key: Key<'_>) -> impl Iterator<Item = Cell> {
        let lane = |bytes: &[u8], i: usize| u32::from_ne_bytes(bytes.as_chunks().0[i]);
        let is_wide = lane(key.head, LANES - 1) & WIDE != 0;
        self.contents.iter().map(move |&content| match content {
            Content::Dim(dim) => {
                let high = if is_wide { lane(key.tail, dim as usize) } else { 0 };
                Int::from_bits(u64::from(high) << 32 | u64::from(lane(key.head, dim as usize)))
                    .into()
            }
            Content::Name(name) => {
                Word::from_id(lane(key.head, Dim::COUNT + name as usize) & !WIDE).into()
            }
        })
    }
}
