//! A row's cells packed into 32-bit lanes. Equal rows have equal keys, and a key unpacks to its row.
//!
//! A key starts with every [`Dim`], those not shown as 0, which packs without a branch per column.
//! They take a lane each if they all fit; else [`WIDE`] comes first and they take two. The other
//! columns follow. A classic key so fills one cache line, and no key starts another.

use crate::gemm::{Cell, Column, Content, Dim, Gemm, Int, Word};

pub type Lane = [u8; 4];

const WIDE: u32 = u32::MAX;

/// How the keys of one choice of columns are packed.
#[derive(Clone)]
pub struct Packing {
    /// All ones for each dim that is shown.
    shown: [u64; Dim::COUNT],
    words: Vec<fn(&Gemm) -> Option<Word>>,
    places: Vec<Place>,
}

/// Where a column stands in a key.
#[derive(Clone, Copy)]
enum Place {
    Dim(usize),
    Word(usize),
}

impl Packing {
    pub fn new(columns: &[Column]) -> Self {
        let mut packing = Self { shown: [0; Dim::COUNT], words: Vec::new(), places: Vec::new() };
        for column in columns {
            let place = match column.content {
                Content::Dim(dim) => {
                    packing.shown[dim as usize] = u64::MAX;
                    Place::Dim(dim as usize)
                }
                Content::Word(word) => {
                    packing.words.push(word);
                    Place::Word(packing.words.len() - 1)
                }
            };
            packing.places.push(place);
        }
        packing
    }

    /// Appends the call's key to `lanes`.
    #[inline(always)]
    pub fn pack(&self, gemm: &Gemm, lanes: &mut Vec<Lane>) {
        let dims = gemm.dims.with_stand_ins().0;
        let dims: [u64; Dim::COUNT] = std::array::from_fn(|i| dims[i].to_bits() & self.shown[i]);
        if dims.iter().fold(0, |any, dim| any | dim) < u64::from(WIDE) {
            lanes.extend_from_slice(&dims.map(|dim| (dim as u32).to_le_bytes()));
        } else {
            lanes.push(WIDE.to_le_bytes());
            lanes.extend_from_slice(dims.map(u64::to_le_bytes).as_flattened().as_chunks().0);
        }
        lanes.extend(self.words.iter().map(|word| word(gemm).map_or(0, Word::id).to_le_bytes()));
    }

    #[inline(always)]
    pub fn unpack<'a>(&'a self, key: &'a [Lane]) -> impl Iterator<Item = Cell> + 'a {
        let lane = |i: usize| u32::from_le_bytes(key[i]);
        let dims: [u64; Dim::COUNT] = match lane(0) {
            WIDE => std::array::from_fn(|i| {
                u64::from(lane(1 + 2 * i)) | u64::from(lane(2 + 2 * i)) << 32
            }),
            _ => std::array::from_fn(|i| u64::from(lane(i))),
        };
        let words = &key[key.len() - self.words.len()..];
        self.places.iter().map(move |&place| match place {
            Place::Dim(i) => Int::from_bits(dims[i]).into(),
            Place::Word(i) => Word::from_id(u32::from_le_bytes(words[i])).into(),
        })
    }
}
