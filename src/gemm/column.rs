//! The columns, each defined once. Help, flags, filters and writers all follow from this table.

use super::{
    AbsentStyle, Attr, Attrs, Cell, Dim, Estimate, FileIndex, Gemm, Gpu, NameField, Overflow,
    Symbols,
};

pub struct Column {
    pub name: &'static str,
    pub about: &'static str,
    pub content: Content,
    pub values: ValueType,
}

/// Where a column's cells come from.
#[derive(Clone, Copy)]
pub enum Content {
    Dim(Dim),
    Name(NameField),
    Attr(Attr),
    /// A value that is computed from the call, and may overflow.
    Cost(fn(&Gemm, &Symbols) -> Result<Cell, Overflow>),
    /// A value from the estimate of the call's time, which needs a GPU.
    Estimate(fn(Estimate) -> Cell),
    File,
    Row(RowValue),
}

/// What the cells of a call depend on, besides the call.
#[derive(Clone, Copy)]
pub struct CallContext<'a> {
    pub file: Option<FileIndex>,
    pub gpu: Option<&'a Gpu>,
    pub symbols: &'a Symbols,
}

/// A value that belongs to a row, and not to each of its calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowValue {
    Line,
    Count,
    TotalFlops,
    Share,
    Time,
    Gflops,
    TotalTime,
    TimeShare,
    Headroom,
}

impl RowValue {
    /// The values that need the time of every call, measured or estimated.
    pub const OF_TOTAL_TIME: [Self; 3] = [Self::TotalTime, Self::TimeShare, Self::Headroom];
    /// The values that show a time of any kind.
    pub const OF_TIME: [Self; 5] =
        [Self::Time, Self::Gflops, Self::TotalTime, Self::TimeShare, Self::Headroom];
}

/// What a column can be compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Numbers,
    Transposes,
    Types,
    Sources,
    Functions,
    Options,
    Files,
    Bounds,
    Kernels,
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
pub static COLUMNS: [Column; 41] = {
    use {Content as C, NameField as Name, ValueType::*};
    [
        column("TransA", "A's transpose: N, T or C", Transposes, C::Name(Name::TransA)),
        column("TransB", "B's transpose", Transposes, C::Name(Name::TransB)),
        column("api_type", "The function, or matmul", Functions, C::Name(Name::Api)),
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
        column("a_type", "A's element type", Types, C::Attr(Attr::Type(0))),
        column("b_type", "B's element type", Types, C::Attr(Attr::Type(1))),
        column("c_type", "C's element type", Types, C::Attr(Attr::Type(2))),
        column("d_type", "D's element type", Types, C::Attr(Attr::Type(3))),
        column("alpha", "The product's factor", Numbers, C::Attr(Attr::Alpha)),
        column("beta", "C's factor", Numbers, C::Attr(Attr::Beta)),
        column("options", "What else changes the work", Options, C::Attr(Attr::Options)),
        column("source", "The kind of record", Sources, C::Attr(Attr::Label)),
        column("flops", "Operations in one call", Numbers, C::Cost(flops)),
        column("bytes", "Memory that one call moves", Numbers, C::Cost(bytes)),
        column("intensity", "flops over bytes", Numbers, C::Cost(intensity)),
        column("align", "Bytes that divide every leading dimension", Numbers, C::Cost(align)),
        column("est_us", "One call's estimated time; needs a GPU", Numbers, C::Estimate(est_us)),
        column("bound", "Its limit: compute, memory or latency", Bounds, C::Estimate(bound)),
        column("kernel", "The GPU kernel that ran it", Kernels, C::Attr(Attr::Kernel)),
        column("file", "The input's name", Files, C::File),
        column("line", "The record's line; needs --all", Numbers, C::Row(RowValue::Line)),
        column("count", "The row's calls", Numbers, C::Row(RowValue::Count)),
        column("total_flops", "Their operations", Numbers, C::Row(RowValue::TotalFlops)),
        column("share", "Their percentage of all operations", Numbers, C::Row(RowValue::Share)),
        column("time_us", "The best time of one call", Numbers, C::Row(RowValue::Time)),
        column("gflops", "That call's rate", Numbers, C::Row(RowValue::Gflops)),
        column("total_us", "The time of all the row's calls", Numbers, C::Row(RowValue::TotalTime)),
        column("time_share", "Their percentage of all the time", Numbers, C::Row(RowValue::TimeShare)),
        column("headroom_us", "total_us less its well-aligned estimate", Numbers, C::Row(RowValue::Headroom)),
    ]
};

fn flops(gemm: &Gemm, symbols: &Symbols) -> Result<Cell, Overflow> {
    gemm.flops(symbols).map(Cell::wide)
}

fn bytes(gemm: &Gemm, symbols: &Symbols) -> Result<Cell, Overflow> {
    Ok(gemm.bytes(symbols)?.map_or(Cell::Empty, Cell::wide))
}

fn intensity(gemm: &Gemm, symbols: &Symbols) -> Result<Cell, Overflow> {
    Ok(Cell::ratio(gemm.flops(symbols)? as f64, gemm.bytes(symbols)?.unwrap_or(0) as f64))
}

fn align(gemm: &Gemm, symbols: &Symbols) -> Result<Cell, Overflow> {
    Ok(gemm.alignment(symbols).map_or(Cell::Empty, |bytes| Cell::wide(bytes.into())))
}

fn est_us(estimate: Estimate) -> Cell {
    Cell::micros(estimate.nanoseconds.into())
}

fn bound(estimate: Estimate) -> Cell {
    Cell::Symbol(estimate.bound.symbol())
}

impl Column {
    pub const PRESETS: [&str; 3] = ["classic", "shape", "full"];

    /// Names may be in any letter case.
    pub fn find(name: &str) -> Option<&'static Self> {
        COLUMNS.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    pub fn preset(name: &str) -> Option<Vec<&'static Self>> {
        match name.to_ascii_lowercase().as_str() {
            "classic" => Some(COLUMNS[..CLASSIC_COLUMNS].iter().collect()),
            "shape" => Some(Self::list("TransA,TransB,M,N,B,K,a_type")),
            "full" => Some(COLUMNS[..FULL_COLUMNS].iter().collect()),
            _ => None,
        }
    }

    /// The columns of the preset called `name`, or else the one column of that name.
    pub fn named(name: &str) -> Option<Vec<&'static Self>> {
        Self::preset(name).or_else(|| Some(vec![Self::find(name)?]))
    }

    /// Expands a hard-coded, comma-separated list of columns and presets. Unknown names panic.
    pub fn list(names: &str) -> Vec<&'static Self> {
        let columns = |name| Self::named(name).expect("only known names are listed");
        names.split(',').flat_map(columns).collect()
    }

    pub fn row_value(&self) -> Option<RowValue> {
        if let Content::Row(value) = self.content { Some(value) } else { None }
    }

    pub fn needs_gpu(&self) -> bool {
        matches!(self.content, Content::Estimate(_) | Content::Row(RowValue::Headroom))
    }

    /// The cell of one call. It is empty for a [`RowValue`].
    #[inline]
    pub fn cell(
        &self,
        gemm: &Gemm,
        absent: AbsentStyle,
        CallContext { file, gpu, symbols }: CallContext<'_>,
    ) -> Result<Cell, Overflow> {
        Ok(match self.content {
            Content::Dim(dim) => gemm.dims.shown(absent)[dim].into(),
            Content::Name(name) => gemm.shown_names(absent)[name as usize].into(),
            Content::Attr(attr) => Attrs::of(gemm).cell(attr),
            Content::Cost(cell) => cell(gemm, symbols)?,
            Content::Estimate(cell) => {
                gpu.and_then(|gpu| gpu.estimate(gemm, symbols)).map_or(Cell::Empty, cell)
            }
            Content::File => file.map_or(Cell::Empty, Cell::File),
            Content::Row(_) => Cell::Empty,
        })
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
