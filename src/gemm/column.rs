//! The columns of the output, each defined once: its name, and how a call fills it.

use super::{Dim, Gemm, Int, Word};

/// What one column holds for one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Empty,
    Int(i64),
    Word(Word),
}

impl From<Int> for Cell {
    fn from(int: Int) -> Self {
        int.get().map_or(Self::Empty, Self::Int)
    }
}

impl From<Option<Word>> for Cell {
    fn from(word: Option<Word>) -> Self {
        word.map_or(Self::Empty, Self::Word)
    }
}

macro_rules! columns {
    ($gemm:ident; $($column:ident $name:literal => $cell:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Column { $($column,)* }

        impl Column {
            pub fn name(self) -> &'static str {
                match self { $(Self::$column => $name,)* }
            }

            #[inline(always)]
            pub fn cell(self, $gemm: &Gemm) -> Cell {
                match self { $(Self::$column => $cell.into(),)* }
            }
        }
    };
}

columns! { gemm;
    TransA "TransA" => gemm.trans_a,
    TransB "TransB" => gemm.trans_b,
    ApiType "api_type" => Some(gemm.api),
    M "M" => gemm.dims[Dim::M],
    N "N" => gemm.dims[Dim::N],
    B "B" => or_stand_in(gemm.dims[Dim::Batch], Cell::Int(1)),
    K "K" => gemm.dims[Dim::K],
    Ldd "ldd" => or_stand_in(gemm.dims[Dim::Ldd], gemm.dims[Dim::Ldc].into()),
    Ldc "ldc" => gemm.dims[Dim::Ldc],
    Lda "lda" => gemm.dims[Dim::Lda],
    Ldb "ldb" => gemm.dims[Dim::Ldb],
    ComputeType "compute_type" => gemm.compute_type.or(Some(Word::NONE)),
    StrideA "strideA" => or_stand_in(gemm.dims[Dim::StrideA], Cell::Int(1)),
    StrideB "strideB" => or_stand_in(gemm.dims[Dim::StrideB], Cell::Int(1)),
    StrideC "strideC" => or_stand_in(gemm.dims[Dim::StrideC], Cell::Int(1)),
    StrideD "strideD" => or_stand_in(gemm.dims[Dim::StrideD], Cell::Int(1)),
}

#[inline(always)]
fn or_stand_in(int: Int, stand_in: Cell) -> Cell {
    if int == Int::ABSENT { stand_in } else { int.into() }
}

impl Column {
    /// The columns of the pandas script that gemmx replaces, in its order.
    pub const CLASSIC: &[Self] = &[
        Self::TransA,
        Self::TransB,
        Self::ApiType,
        Self::M,
        Self::N,
        Self::B,
        Self::K,
        Self::Ldd,
        Self::Ldc,
        Self::Lda,
        Self::Ldb,
        Self::ComputeType,
        Self::StrideA,
        Self::StrideB,
        Self::StrideC,
        Self::StrideD,
    ];
}
