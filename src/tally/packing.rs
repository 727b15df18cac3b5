//! Packs a call into a key and back, either by its selected columns or as a whole.

use super::attrs::{HiddenAttrs, KeyAttrs};
use super::key::{Key, pack_dim};
use super::shape::Shape;
use crate::gemm::{
    AbsentStyle, Attr, Attrs, Cell, Column, Content, Dim, Dims, FileIndex, Gemm, Int, NameField,
    RowValue, Scalar, StandIns, Symbol, Transpose,
};

/// The dims and the names in a key.
pub type HeadFields = ([u64; Dim::COUNT], [u32; NameField::COUNT]);

/// Selects the fields of a call that go into its key.
pub trait Pack {
    /// Gives a function from a call to its fields. That owns its tables, so that a loop can keep
    /// them in registers.
    fn head_fields(&self) -> impl Fn(&Gemm) -> HeadFields;
    fn attrs(&self, call: &Gemm, file: Option<FileIndex>) -> KeyAttrs;

    /// Which attributes go into the key.
    fn kept_attrs(&self) -> KeptAttrs {
        KeptAttrs::All
    }

    /// The columns whose cells go in the key's tail.
    fn cost_columns(&self) -> &[&'static Column] {
        &[]
    }
}

/// Calls that differ only in other attributes can share the work of packing them.
#[derive(Clone, Copy)]
pub enum KeptAttrs {
    OnlyTypes,
    NoScalars,
    All,
}

/// Packs the cells of one choice of columns.
#[derive(Clone)]
pub struct Packing {
    /// All ones for each dim and name that is shown, so that packing needs no branch per column.
    dim_masks: [u64; Dim::COUNT],
    name_masks: [u32; NameField::COUNT],
    shown_attrs: Vec<Attr>,
    kept_attrs: KeptAttrs,
    shows_file: bool,
    cost_columns: Vec<&'static Column>,
    contents: Vec<Content>,
    absent: AbsentStyle,
    stand_ins: StandIns,
    /// Whether the keys hold M, N and K.
    pub holds_sizes: bool,
    /// Whether the keys hold M, N, K, the batch count and the transposes.
    pub holds_shapes: bool,
}

/// A cost cell in a tail is a tag byte, and then its value.
const COST_BYTES: usize = 1 + size_of::<u128>();

impl Packing {
    pub fn new(columns: &[&'static Column], absent: AbsentStyle) -> Self {
        let shows = |names| Column::list(names).iter().all(|column| columns.contains(column));
        let (mut dim_masks, mut name_masks) = ([0; Dim::COUNT], [0; NameField::COUNT]);
        let (mut shown_attrs, mut cost_columns) = (Vec::new(), Vec::new());
        for &column in columns {
            match column.content {
                Content::Dim(dim) => dim_masks[dim as usize] = u64::MAX,
                Content::Name(name) => name_masks[name as usize] = u32::MAX,
                Content::Attr(attr) => shown_attrs.push(attr),
                Content::Cost(_) | Content::Estimate(_) => cost_columns.push(column),
                Content::File | Content::Row(_) => {}
            }
        }
        let kept_attrs = match &shown_attrs {
            attrs if attrs.iter().all(|attr| matches!(attr, Attr::Type(_))) => KeptAttrs::OnlyTypes,
            attrs if attrs.iter().any(|attr| matches!(attr, Attr::Alpha | Attr::Beta)) => {
                KeptAttrs::All
            }
            _ => KeptAttrs::NoScalars,
        };
        Self {
            dim_masks,
            name_masks,
            shown_attrs,
            kept_attrs,
            shows_file: shows("file"),
            cost_columns,
            contents: columns.iter().map(|column| column.content).collect(),
            absent,
            stand_ins: StandIns::new(absent),
            holds_sizes: shows("M,N,K"),
            holds_shapes: shows("M,N,K,B,TransA,TransB"),
        }
    }

    /// The shape of a key's calls, if the keys hold shapes.
    #[inline(always)]
    pub fn shape(&self, key: Key<'_>, a_type: Option<Symbol>, is_grouped: bool) -> Shape {
        Shape {
            sizes: Shape::SIZES.map(|dim| key.dim(dim as usize)),
            transposes: [NameField::TransA, NameField::TransB].map(|it| key.name(it as usize)),
            a_type,
            is_grouped,
        }
    }

    /// Passes each of a row's cells to `emit`; `row_cell` supplies those that are not in the key. A
    /// callback is inlined into each arm, whereas an iterator's consumer would match a second time.
    #[inline(always)]
    pub fn unpack(
        &self,
        key: Key<'_>,
        attrs: &KeyAttrs,
        row_cell: impl Fn(RowValue) -> Cell,
        mut emit: impl FnMut(Cell),
    ) {
        let mut costs = key.costs().as_chunks().0.iter();
        for &content in &self.contents {
            match content {
                Content::Dim(dim) if let Some(small) = key.small_dim(dim as usize) => {
                    emit(Cell::Int(small.into()))
                }
                Content::Dim(dim) => emit(key.dim(dim as usize).into()),
                Content::Name(name) => emit(key.name(name as usize).into()),
                Content::Attr(attr) => emit(attrs.attrs.cell(attr)),
                Content::Cost(_) | Content::Estimate(_) => {
                    emit(costs.next().map_or(Cell::Empty, unpack_cost))
                }
                Content::File => emit(attrs.file.map_or(Cell::Empty, Cell::File)),
                Content::Row(value) => emit(row_cell(value)),
            }
        }
    }
}

impl Pack for Packing {
    #[inline(always)]
    fn head_fields(&self) -> impl Fn(&Gemm) -> HeadFields {
        let Self { dim_masks, name_masks, absent, stand_ins, .. } = *self;
        #[inline(always)]
        move |call| {
            let (dims, names) = (stand_ins.shown(&call.dims).0, call.shown_names(absent));
            (
                std::array::from_fn(|i| pack_dim(dims[i]) & dim_masks[i]),
                std::array::from_fn(|i| names[i].map_or(0, Symbol::id) & name_masks[i]),
            )
        }
    }

    fn attrs(&self, call: &Gemm, file: Option<FileIndex>) -> KeyAttrs {
        let attrs = Attrs::of(call).only(&self.shown_attrs);
        KeyAttrs { attrs, file: if self.shows_file { file } else { None }, is_left_out: false }
    }

    fn kept_attrs(&self) -> KeptAttrs {
        self.kept_attrs
    }

    fn cost_columns(&self) -> &[&'static Column] {
        &self.cost_columns
    }
}

/// Appends a cost cell, which is an integer, a real number, a time, a name or empty.
pub fn pack_cost(cell: Cell, tail: &mut Vec<u8>) {
    let (tag, value) = match cell {
        Cell::Wide(wide) => (b'i', wide.get()),
        Cell::Scalar(ratio) => (b'r', ratio.parts().0.to_bits().into()),
        Cell::Micros(time) => (b't', time.get()),
        Cell::Symbol(name) => (b'n', name.id().into()),
        _ => (b'e', 0),
    };
    tail.push(tag);
    tail.extend_from_slice(&value.to_ne_bytes());
}

fn unpack_cost(&[tag, value @ ..]: &[u8; COST_BYTES]) -> Cell {
    match (tag, u128::from_ne_bytes(value)) {
        (b'i', integer) => Cell::wide(integer),
        (b'r', bits) => Scalar::new(f64::from_bits(bits as u64), 0.0).into(),
        (b't', nanoseconds) => Cell::micros(nanoseconds),
        (b'n', id) => Symbol::from_id(id as u32).into(),
        _ => Cell::Empty,
    }
}

/// Packs every field but the count and the time, so that exports and the ledger can rebuild the call.
pub struct WholeCall;

impl Pack for WholeCall {
    #[inline(always)]
    fn head_fields(&self) -> impl Fn(&Gemm) -> HeadFields {
        #[inline(always)]
        |call| {
            let dims = std::array::from_fn(|i| pack_dim(call.dims.0[i]));
            (dims, call.names().map(|name| name.map_or(0, Symbol::id)))
        }
    }

    fn attrs(&self, call: &Gemm, file: Option<FileIndex>) -> KeyAttrs {
        KeyAttrs { attrs: Attrs::of(call), file, is_left_out: false }
    }
}

impl WholeCall {
    /// The shape of a logged call, from the key of its fitted call. No target changes the sizes.
    pub fn shape(key: Key<'_>, hidden: HiddenAttrs) -> Shape {
        let size = |dim: Dim| match key.dim(dim as usize) {
            Int::ABSENT if dim == Dim::Batch => Int::ONE,
            size => size,
        };
        Shape {
            sizes: Shape::SIZES.map(size),
            transposes: hidden.transposes.map(|it| it.map(Transpose::symbol)),
            a_type: hidden.types[0],
            is_grouped: hidden.is_grouped,
        }
    }

    #[inline(always)]
    pub fn unpack(key: Key<'_>, attrs: &KeyAttrs) -> Gemm {
        let dims = Dims(std::array::from_fn(|i| key.dim(i)));
        attrs.attrs.to_call(dims, std::array::from_fn(|i| key.name(i)))
    }
}
