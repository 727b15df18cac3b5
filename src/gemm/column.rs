//! The columns, each defined once. Help, flags, filters and writers all follow from this table.

use super::{Cell, Dim, Dims, Gemm, Int, Overflow, Symbol};

pub struct Column {
    pub name: &'static str,
    pub about: &'static str,
    pub content: Content,
    pub values: ValueType,
}

/// Where a column's cells come from.
#[derive(Clone, Copy)]
pub enum Content {
    /// Taken from [`Dims::shown`].
    Dim(Dim),
    /// Taken from [`Gemm::names`].
    Name(Name),
    /// What follows from neither the dims nor the names.
    Call(fn(&Gemm) -> Cell),
    Work(fn(&Gemm) -> Result<Cell, Overflow>),
    File,
    Row(RowValue),
}

/// The arguments that are words in the `classic` columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    TransA,
    TransB,
    Api,
    ComputeType,
}

/// What belongs to a row rather than to each of its calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowValue {
    Line,
    Count,
    TotalFlops,
    Share,
    Time,
    Gflops,
    TotalTime,
}

/// What a column can be compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Numbers,
    Transposes,
    Types,
    Sources,
    Text,
}

/// How to show what a call does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AbsentStyle {
    /// A batch count or stride of 1, ldc as ldd, and `none` as the compute type.
    AsStandIn,
    /// The same, but with empty strides and compute type.
    AsEmpty,
}

const fn column(
    name: &'static str,
    about: &'static str,
    values: ValueType,
    content: Content,
) -> Column {
    Column { name, about, content, values }
}

const CLASSIC_COLUMNS: usize = 16;
const FULL_COLUMNS: usize = 24;

/// The `classic` columns come first, and then the others of `full`.
#[rustfmt::skip]
pub static COLUMNS: [Column; 35] = {
    use {Content as C, ValueType::*};
    [
        column("TransA", "A's transpose: N, T or C", Transposes, C::Name(Name::TransA)),
        column("TransB", "B's transpose", Transposes, C::Name(Name::TransB)),
        column("api_type", "The function, or matmul", Text, C::Name(Name::Api)),
        column("M", "Rows of D, column-major", Numbers, C::Dim(Dim::M)),
        column("N", "Columns of D", Numbers, C::Dim(Dim::N)),
        column("B", "Batch count", Numbers, C::Dim(Dim::Batch)),
        column("K", "The inner size", Numbers, C::Dim(Dim::K)),
        column("ldd", "D's leading dimension", Numbers, C::Dim(Dim::Ldd)),
        column("ldc", "C's leading dimension", Numbers, C::Dim(Dim::Ldc)),
        column("lda", "A's leading dimension", Numbers, C::Dim(Dim::Lda)),
        column("ldb", "B's leading dimension", Numbers, C::Dim(Dim::Ldb)),
        column("compute_type", "The type of the arithmetic", Types, C::Name(Name::ComputeType)),
        column("strideA", "A's batch stride", Numbers, C::Dim(Dim::StrideA)),
        column("strideB", "B's batch stride", Numbers, C::Dim(Dim::StrideB)),
        column("strideC", "C's batch stride", Numbers, C::Dim(Dim::StrideC)),
        column("strideD", "D's batch stride", Numbers, C::Dim(Dim::StrideD)),
        column("a_type", "A's element type", Types, C::Call(|g| g.types[0].into())),
        column("b_type", "B's element type", Types, C::Call(|g| g.types[1].into())),
        column("c_type", "C's element type", Types, C::Call(|g| g.types[2].into())),
        column("d_type", "D's element type", Types, C::Call(|g| g.types[3].into())),
        column("alpha", "The product's factor", Numbers, C::Call(|g| g.alpha.into())),
        column("beta", "C's factor", Numbers, C::Call(|g| g.beta.into())),
        column("options", "What else changes the work", Text, C::Call(|g| g.options.into())),
        column("source", "The kind of record", Sources, C::Call(|g| Cell::Symbol(g.label))),
        column("flops", "Operations in one call", Numbers, C::Work(|g| g.flops().map(Cell::wide))),
        column("bytes", "Memory that one call moves", Numbers, C::Work(bytes)),
        column("intensity", "flops over bytes", Numbers, C::Work(intensity)),
        column("file", "The input's name", Text, C::File),
        column("line", "The record's line; needs --all", Numbers, C::Row(RowValue::Line)),
        column("count", "The row's calls", Numbers, C::Row(RowValue::Count)),
        column("total_flops", "Their operations", Numbers, C::Row(RowValue::TotalFlops)),
        column("share", "Their percentage of all operations", Numbers, C::Row(RowValue::Share)),
        column("time_us", "The best time of one call", Numbers, C::Row(RowValue::Time)),
        column("gflops", "That call's rate", Numbers, C::Row(RowValue::Gflops)),
        column("total_us", "The time of all the row's calls", Numbers, C::Row(RowValue::TotalTime)),
    ]
};

fn bytes(gemm: &Gemm) -> Result<Cell, Overflow> {
    Ok(gemm.bytes()?.map_or(Cell::Empty, Cell::wide))
}

fn intensity(gemm: &Gemm) -> Result<Cell, Overflow> {
    Ok(Cell::ratio(gemm.flops()? as f64, gemm.bytes()?.unwrap_or(0) as f64))
}

impl Column {
    pub const PRESETS: [&str; 3] = ["classic", "shape", "full"];

    /// The columns of the pandas script that gemmx replaces, in its order.
    pub fn classic() -> Vec<&'static Self> {
        COLUMNS[..CLASSIC_COLUMNS].iter().collect()
    }

    /// Names may be in any letter case.
    pub fn find(name: &str) -> Option<&'static Self> {
        COLUMNS.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub fn preset(name: &str) -> Option<Vec<&'static Self>> {
        match name.to_ascii_lowercase().as_str() {
            "classic" => Some(Self::classic()),
            "shape" => Some(Self::list("TransA,TransB,M,N,B,K,a_type")),
            "full" => Some(COLUMNS[..FULL_COLUMNS].iter().collect()),
            _ => None,
        }
    }

    /// A preset's columns, or the one column.
    pub fn named(name: &str) -> Option<Vec<&'static Self>> {
        Self::preset(name).or_else(|| Some(vec![Self::find(name)?]))
    }

    /// The columns and presets that the program itself names, between commas.
    pub fn list(names: &str) -> Vec<&'static Self> {
        names
            .split(',')
            .flat_map(|name| Self::named(name).expect("only known names are listed"))
            .collect()
    }

    pub fn row_value(&self) -> Option<RowValue> {
        if let Content::Row(value) = self.content { Some(value) } else { None }
    }

    /// The cell of one call, as CSV shows it. A call alone has none for a [`RowValue`].
    pub fn cell(&self, gemm: &Gemm, file: Option<Symbol>) -> Result<Cell, Overflow> {
        Ok(match self.content {
            Content::Dim(dim) => gemm.dims.shown(AbsentStyle::AsStandIn)[dim].into(),
            Content::Name(name) => gemm.names(AbsentStyle::AsStandIn)[name as usize].into(),
            Content::Call(cell) => cell(gemm),
            Content::Work(cell) => cell(gemm)?,
            Content::File => file.into(),
            Content::Row(_) => Cell::Empty,
        })
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Name {
    pub const COUNT: usize = Self::ComputeType as usize + 1;
}

impl Gemm {
    /// The word that the columns show for each [`Name`].
    #[inline(always)]
    pub fn names(&self, absent: AbsentStyle) -> [Option<Symbol>; Name::COUNT] {
        let no_type = if absent == AbsentStyle::AsStandIn { Symbol::NONE } else { Symbol::UNKNOWN };
        [self.trans_a, self.trans_b, self.api, self.compute_type.or(Some(no_type))]
    }
}

impl Dims {
    /// The values that the columns show. Whatever is empty is unknown, so that equal cells are
    /// equal values.
    #[inline(always)]
    pub fn shown(&self, absent: AbsentStyle) -> Self {
        const fn stand_ins(stride: Int) -> [Int; Dim::COUNT] {
            let mut stand_ins = [stride; Dim::COUNT];
            let mut dim = 0;
            while dim < Dim::StrideA as usize {
                stand_ins[dim] = if dim == Dim::Batch as usize { Int::ONE } else { Int::UNKNOWN };
                dim += 1;
            }
            stand_ins
        }
        static STAND_INS: [[Int; Dim::COUNT]; 2] = [stand_ins(Int::ONE), stand_ins(Int::UNKNOWN)];

        let stand_ins = &STAND_INS[usize::from(absent == AbsentStyle::AsEmpty)];
        let mut shown = Self(std::array::from_fn(|i| {
            if self.0[i] == Int::ABSENT { stand_ins[i] } else { self.0[i] }
        }));
        shown[Dim::Ldd] = std::hint::select_unpredictable(
            self[Dim::Ldd] == Int::ABSENT,
            shown[Dim::Ldc],
            shown[Dim::Ldd],
        );
        shown
    }
}
