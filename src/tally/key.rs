//! A row's cells packed into bytes. Equal rows have equal keys, and a key unpacks to its row.
//!
//! A key's head is one cache line: the low half of every [`Dim`] and the four [`Name`]s, with 0 for
//! those not shown, so that it packs without a branch per column. The high halves, where they are
//! needed, and figures of work go in a tail. The other columns are its [look](super::attrs).

use super::owners::Shape;
use crate::gemm::{
    AbsentStyle, Cell, Column, Content, Dim, Gemm, Int, Name, Overflow, RowValue, Scalar, Symbol,
    Wide,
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
    fn name(self, name: Name) -> Option<Symbol> {
        Symbol::from_id(lane(self.head, Dim::COUNT + name as usize) & !WIDE)
    }

    /// Only for a packing that [holds shapes](Packing::holds_shapes).
    #[inline(always)]
    pub fn shape(self, a_type: Option<Symbol>) -> Shape {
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

/// What a key takes from a call.
pub trait Pack {
    fn dims(&self, call: &Gemm) -> [u64; Dim::COUNT];
    fn names(&self, call: &Gemm) -> [u32; Name::COUNT];
    fn attrs_id(&self, call: &Gemm, file: Option<Symbol>) -> Vec<u8>;

    fn has_figures(&self) -> bool {
        false
    }

    fn figures(&self, _call: &Gemm, _tail: &mut Vec<u8>) -> Result<(), Overflow> {
        Ok(())
    }
}

#[inline(always)]
pub fn head(dims: &[u64; Dim::COUNT], names: [u32; Name::COUNT]) -> Head {
    let lanes: [u32; LANES] =
        std::array::from_fn(
            |i| if i < Dim::COUNT { dims[i] as u32 } else { names[i - Dim::COUNT] },
        );
    let mut head = [0; HEAD_BYTES];
    head.copy_from_slice(lanes.map(u32::to_ne_bytes).as_flattened());
    head
}

#[inline(always)]
pub fn high_halves(dims: &[u64; Dim::COUNT]) -> u64 {
    dims.iter().fold(0, |any, dim| any | dim) >> 32
}

/// Starts the key's tail, if its dims do not fit in its head.
#[inline]
pub fn widen(head: &mut Head, dims: &[u64; Dim::COUNT], tail: &mut Vec<u8>) {
    if high_halves(dims) != 0 {
        head.as_chunks_mut().0[LANES - 1] = (lane(head, LANES - 1) | WIDE).to_ne_bytes();
        tail.extend_from_slice(dims.map(|dim| ((dim >> 32) as u32).to_ne_bytes()).as_flattened());
    }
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
    in_attrs: Vec<&'static Column>,
    contents: Vec<Content>,
    absent: AbsentStyle,
}

impl Packing {
    pub fn new(columns: &[&'static Column], absent: AbsentStyle) -> Self {
        let (mut shown_dims, mut shown_names, mut in_tail, mut in_attrs) =
            ([0; Dim::COUNT], [0; Name::COUNT], Vec::new(), Vec::new());
        for &column in columns {
            match column.content {
                Content::Dim(dim) => shown_dims[dim as usize] = u64::MAX,
                Content::Name(name) => shown_names[name as usize] = u32::MAX,
                Content::Work(_) => in_tail.push(column),
                Content::Call(_) | Content::File => in_attrs.push(column),
                Content::Row(_) => {}
            }
        }
        let contents = columns.iter().map(|column| column.content).collect();
        Self { shown_dims, shown_names, in_tail, in_attrs, contents, absent }
    }

    pub fn holds_sizes(&self) -> bool {
        [Dim::M, Dim::N, Dim::K].iter().all(|&dim| self.shown_dims[dim as usize] != 0)
    }

    /// Whether a key and A's type make a [`Shape`].
    pub fn holds_shapes(&self) -> bool {
        self.holds_sizes()
            && self.shown_dims[Dim::Batch as usize] != 0
            && [Name::TransA, Name::TransB].iter().all(|&name| self.shown_names[name as usize] != 0)
    }

    /// Gives the row's cells to `take`, with those that no key holds from `row_cell`. An iterator
    /// would merge the kinds of cell, only for the writer to tell them apart again.
    #[inline(always)]
    pub fn unpack(
        &self,
        key: Key<'_>,
        mut attrs_id: &[u8],
        row_cell: impl Fn(RowValue) -> Cell,
        mut take: impl FnMut(Cell),
    ) {
        let is_wide = key.is_wide();
        let mut rest = &key.tail[if is_wide { 4 * Dim::COUNT } else { 0 }..];
        for &content in &self.contents {
            match content {
                Content::Dim(dim) if !is_wide => {
                    take(Cell::Int(lane(key.head, dim as usize).into()))
                }
                Content::Dim(dim) => take(key.dim(dim).into()),
                Content::Name(name) => take(key.name(name).into()),
                Content::Work(_) => take(take_cell(&mut rest).unwrap_or(Cell::Empty)),
                Content::Call(_) | Content::File => {
                    take(take_cell(&mut attrs_id).unwrap_or(Cell::Empty))
                }
                Content::Row(value) => take(row_cell(value)),
            }
        }
    }
}

impl Pack for Packing {
    #[inline(always)]
    fn dims(&self, call: &Gemm) -> [u64; Dim::COUNT] {
        let dims = call.dims.shown(self.absent).0;
        std::array::from_fn(|i| dims[i].to_bits() & self.shown_dims[i])
    }

    #[inline(always)]
    fn names(&self, call: &Gemm) -> [u32; Name::COUNT] {
        let names = call.names(self.absent);
        std::array::from_fn(|i| names[i].map_or(0, Symbol::id) & self.shown_names[i])
    }

    fn attrs_id(&self, call: &Gemm, file: Option<Symbol>) -> Vec<u8> {
        let mut attrs_id = Vec::new();
        let cells = self.in_attrs.iter().flat_map(|column| column.cell(call, file));
        cells.for_each(|cell| push_cell(cell, &mut attrs_id));
        attrs_id
    }

    fn has_figures(&self) -> bool {
        !self.in_tail.is_empty()
    }

    fn figures(&self, call: &Gemm, tail: &mut Vec<u8>) -> Result<(), Overflow> {
        self.in_tail
            .iter()
            .try_for_each(|column| column.cell(call, None).map(|cell| push_cell(cell, tail)))
    }
}

/// A packed cell is a byte for its kind, and then its value.
fn push_cell(cell: Cell, tail: &mut Vec<u8>) {
    let mut push = |kind: u8, value: &[u8]| {
        tail.push(kind);
        tail.extend_from_slice(value);
    };
    match cell {
        Cell::Empty => push(b'e', &[]),
        Cell::Int(int) => push(b'i', &int.to_ne_bytes()),
        Cell::Symbol(word) => push(b'w', &word.id().to_ne_bytes()),
        Cell::Wide(wide) => push(b'b', &wide.get().to_ne_bytes()),
        Cell::Micros(wide) => push(b'm', &wide.get().to_ne_bytes()),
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
        [b'w'] => Symbol::from_id(u32::from_ne_bytes(take(tail)?)).into(),
        [b'b'] => Cell::Wide(Wide::new(u128::from_ne_bytes(take(tail)?))),
        [b'm'] => Cell::Micros(Wide::new(u128::from_ne_bytes(take(tail)?))),
        [b's'] => Cell::Scalar(Scalar::new(
            f64::from_ne_bytes(take(tail)?),
            f64::from_ne_bytes(take(tail)?),
        )),
        _ => Cell::Empty,
    })
}
