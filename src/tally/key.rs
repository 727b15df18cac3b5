//! A row's cells packed into bytes. Equal rows have equal keys, and a key unpacks to its row.
//!
//! A key's head is one cache line: the low half of every [`Dim`] and the four [`Name`]s, with 0 for
//! those not shown, so that it packs without a branch per column. The high halves, where they are
//! needed, and any other columns go in a tail.

use super::owners::Shape;
use crate::gemm::{
    Absent, Big, Cell, Column, Content, Dim, Gemm, Int, Name, Overflow, RowValue, Scalar, Word,
};

pub const HEAD_BYTES: usize = 4 * LANES;
const LANES: usize = Dim::COUNT + Name::COUNT;
/// Set in the last lane if the tail starts with the high half of every dim.
pub const WIDE: u32 = 1 << 31;

pub type Head = [u8; HEAD_BYTES];

#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub head: &'a Head,
    pub tail: &'a [u8],
}

impl Key<'_> {
    #[inline(always)]
    fn is_wide(self) -> bool {
        lane(self.head, LANES - 1) & WIDE != 0
    }

    #[inline(always)]
    pub fn dim_bits(self, dim: usize) -> u64 {
        let high = if self.is_wide() { lane(self.tail, dim) } else { 0 };
        u64::from(high) << 32 | u64::from(lane(self.head, dim))
    }

    #[inline(always)]
    fn dim(self, dim: Dim) -> Int {
        Int::from_bits(self.dim_bits(dim as usize))
    }

    #[inline(always)]
    fn name(self, name: Name) -> Option<Word> {
        Word::from_id(lane(self.head, Dim::COUNT + name as usize) & !WIDE)
    }

    /// Only for a packing that [holds shapes](Packing::holds_shapes).
    #[inline(always)]
    pub fn shape(self, a_type: Option<Word>) -> Shape {
        Shape {
            sizes: Shape::SIZES.map(|dim| self.dim(dim)),
            words: [self.name(Name::TransA), self.name(Name::TransB), a_type],
        }
    }
}

#[inline(always)]
pub fn lane(bytes: &[u8], i: usize) -> u32 {
    u32::from_ne_bytes(bytes.as_chunks().0[i])
}

/// Returns a key's head, and starts its tail if the dims do not fit.
#[inline(always)]
pub fn head_of(dims: [u64; Dim::COUNT], names: [u32; Name::COUNT], tail: &mut Vec<u8>) -> Head {
    let mut lanes = [0; LANES];
    for (lane, dim) in lanes.iter_mut().zip(dims) {
        *lane = dim as u32;
    }
    lanes[Dim::COUNT..].copy_from_slice(&names);
    if dims.iter().fold(0, |any, dim| any | dim) >> 32 != 0 {
        lanes[LANES - 1] |= WIDE;
        tail.extend_from_slice(dims.map(|dim| ((dim >> 32) as u32).to_ne_bytes()).as_flattened());
    }
    let mut head = [0; HEAD_BYTES];
    head.copy_from_slice(lanes.map(u32::to_ne_bytes).as_flattened());
    head
}

/// The tails of a run of keys. They take no room until a key has one.
#[derive(Default)]
pub struct Tails {
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Tails {
    /// Makes the bytes added since the last key the tail of key number `index`.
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

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }
}

/// How the keys of one choice of columns are packed.
#[derive(Clone)]
pub struct Packing {
    /// All ones for each dim and name that is shown.
    shown_dims: [u64; Dim::COUNT],
    shown_names: [u32; Name::COUNT],
    in_tail: Vec<&'static Column>,
    contents: Vec<Content>,
    absent: Absent,
}

impl Packing {
    pub fn new(columns: &[&'static Column], absent: Absent) -> Self {
        let (mut shown_dims, mut shown_names, mut in_tail) =
            ([0; Dim::COUNT], [0; Name::COUNT], Vec::new());
        for &column in columns {
            match column.content {
                Content::Dim(dim) => shown_dims[dim as usize] = u64::MAX,
                Content::Name(name) => shown_names[name as usize] = u32::MAX,
                Content::Call(_) | Content::File => in_tail.push(column),
                Content::Row(_) => {}
            }
        }
        let contents = columns.iter().map(|column| column.content).collect();
        Self { shown_dims, shown_names, in_tail, contents, absent }
    }

    /// Whether a key and A's type make a [`Shape`].
    pub fn holds_shapes(&self) -> bool {
        Shape::SIZES.iter().all(|&dim| self.shown_dims[dim as usize] != 0)
            && [Name::TransA, Name::TransB].iter().all(|&name| self.shown_names[name as usize] != 0)
    }

    /// Returns the head of the call's key, and starts its tail.
    #[inline(always)]
    pub fn pack_head(&self, gemm: &Gemm, tail: &mut Vec<u8>) -> Head {
        let dims = gemm.dims.shown(self.absent).0;
        let dims: [u64; Dim::COUNT] =
            std::array::from_fn(|i| dims[i].to_bits() & self.shown_dims[i]);
        let names = gemm.names(self.absent);
        head_of(
            dims,
            std::array::from_fn(|i| names[i].map_or(0, Word::id) & self.shown_names[i]),
            tail,
        )
    }

    #[inline(always)]
    pub fn finish_tail(
        &self,
        gemm: &Gemm,
        file: Option<Word>,
        tail: &mut Vec<u8>,
    ) -> Result<(), Overflow> {
        for column in &self.in_tail {
            push_cell(column.cell(gemm, file)?, tail);
        }
        Ok(())
    }

    /// Gives the row's cells to `take`, with those that no key holds from `row_cell`. An iterator
    /// would merge the kinds of cell, only for the writer to tell them apart again.
    #[inline(always)]
    pub fn unpack(
        &self,
        key: Key<'_>,
        row_cell: impl Fn(RowValue) -> Cell,
        mut take: impl FnMut(Cell),
    ) {
        let mut rest = &key.tail[if key.is_wide() { 4 * Dim::COUNT } else { 0 }..];
        for &content in &self.contents {
            match content {
                Content::Dim(dim) => take(key.dim(dim).into()),
                Content::Name(name) => take(key.name(name).into()),
                Content::Call(_) | Content::File => {
                    take(take_cell(&mut rest).unwrap_or(Cell::Empty))
                }
                Content::Row(value) => take(row_cell(value)),
            }
        }
    }
}

/// A cell in a tail is a byte for its kind, and then its value.
fn push_cell(cell: Cell, tail: &mut Vec<u8>) {
    let mut push = |kind: u8, value: &[u8]| {
        tail.push(kind);
        tail.extend_from_slice(value);
    };
    match cell {
        Cell::Empty => push(b'e', &[]),
        Cell::Int(int) => push(b'i', &int.to_ne_bytes()),
        Cell::Word(word) => push(b'w', &word.id().to_ne_bytes()),
        Cell::Big(big) => push(b'b', &big.get().to_ne_bytes()),
        Cell::Micros(big) => push(b'm', &big.get().to_ne_bytes()),
        Cell::Scalar(scalar) => {
            push(b's', <[f64; 2]>::from(scalar.parts()).map(f64::to_ne_bytes).as_flattened())
        }
    }
}

fn take_cell(tail: &mut &[u8]) -> Option<Cell> {
    fn take<const N: usize>(tail: &mut &[u8]) -> Option<[u8; N]> {
        tail.split_off(..N)?.try_into().ok()
    }
    Some(match take(tail)? {
        [b'i'] => Cell::Int(i64::from_ne_bytes(take(tail)?)),
        [b'w'] => Word::from_id(u32::from_ne_bytes(take(tail)?)).into(),
        [b'b'] => Cell::Big(Big::new(u128::from_ne_bytes(take(tail)?))),
        [b'm'] => Cell::Micros(Big::new(u128::from_ne_bytes(take(tail)?))),
        [b's'] => Cell::Scalar(Scalar::new(
            f64::from_ne_bytes(take(tail)?),
            f64::from_ne_bytes(take(tail)?),
        )),
        _ => Cell::Empty,
    })
}
