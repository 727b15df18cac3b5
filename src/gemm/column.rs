//! The columns of the output, each defined once: its name, and how a call fills it.

use super::{Dim, Dims, Gemm, Int, Word};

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

#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub content: Content,
}

#[derive(Clone, Copy)]
pub enum Content {
    /// Taken from [`Dims::with_stand_ins`].
    Dim(Dim),
    Word(fn(&Gemm) -> Option<Word>),
}

impl Column {
    /// The columns of the pandas script that gemmx replaces, in its order.
    pub const CLASSIC: &[Self] = &[
        Self::word("TransA", |gemm| gemm.trans_a),
        Self::word("TransB", |gemm| gemm.trans_b),
        Self::word("api_type", |gemm| Some(gemm.api)),
        Self::dim("M", Dim::M),
        Self::dim("N", Dim::N),
        Self::dim("B", Dim::Batch),
        Self::dim("K", Dim::K),
        Self::dim("ldd", Dim::Ldd),
        Self::dim("ldc", Dim::Ldc),
        Self::dim("lda", Dim::Lda),
        Self::dim("ldb", Dim::Ldb),
        Self::word("compute_type", |gemm| gemm.compute_type.or(Some(Word::NONE))),
        Self::dim("strideA", Dim::StrideA),
        Self::dim("strideB", Dim::StrideB),
        Self::dim("strideC", Dim::StrideC),
        Self::dim("strideD", Dim::StrideD),
    ];

    const fn dim(name: &'static str, dim: Dim) -> Self {
        Self { name, content: Content::Dim(dim) }
    }

    const fn word(name: &'static str, word: fn(&Gemm) -> Option<Word>) -> Self {
        Self { name, content: Content::Word(word) }
    }
}

impl Dims {
    /// The values that the columns show: for what a call does not have, a batch count or stride of
    /// 1, and ldc as ldd.
    #[inline(always)]
    pub fn with_stand_ins(&self) -> Self {
        let mut stand_ins = Self::ABSENT;
        for dim in [Dim::Batch, Dim::StrideA, Dim::StrideB, Dim::StrideC, Dim::StrideD] {
            stand_ins[dim] = Int::ONE;
        }
        stand_ins[Dim::Ldd] = self[Dim::Ldc];
        // Absent and unknown values both show as empty, and so must be equal.
        let shown = self.or(&stand_ins);
        Self(shown.0.map(|int| if int == Int::UNKNOWN { Int::ABSENT } else { int }))
    }
}
