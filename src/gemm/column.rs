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
    /// Taken from [`Gemm::names`].
    Name(Name),
}

/// The arguments of a call that are words.
#[derive(Clone, Copy)]
pub enum Name {
    TransA,
    TransB,
    Api,
    ComputeType,
}

impl Name {
    pub const COUNT: usize = Self::ComputeType as usize + 1;
}

impl Gemm {
    /// The word that the columns show for each [`Name`], with `none` for an absent compute type.
    #[inline(always)]
    pub fn names(&self) -> [Option<Word>; Name::COUNT] {
        [self.trans_a, self.trans_b, Some(self.api), self.compute_type.or(Some(Word::NONE))]
    }
}

impl Column {
    /// The columns of the pandas script that gemmx replaces, in its order.
    pub const CLASSIC: &[Self] = &[
        Self::word("TransA", Name::TransA),
        Self::word("TransB", Name::TransB),
        Self::word("api_type", Name::Api),
        Self::dim("M", Dim::M),
        Self::dim("N", Dim::N),
        Self::dim("B", Dim::Batch),
        Self::dim("K", Dim::K),
        Self::dim("ldd", Dim::Ldd),
        Self::dim("ldc", Dim::Ldc),
        Self::dim("lda", Dim::Lda),
        Self::dim("ldb", Dim::Ldb),
        Self::word("compute_type", Name::ComputeType),
        Self::dim("strideA", Dim::StrideA),
        Self::dim("strideB", Dim::StrideB),
        Self::dim("strideC", Dim::StrideC),
        Self::dim("strideD", Dim::StrideD),
    ];

    const fn dim(name: &'static str, dim: Dim) -> Self {
        Self { name, content: Content::Dim(dim) }
    }

    const fn word(name: &'static str, word: Name) -> Self {
        Self { name, content: Content::Name(word) }
    }
}

impl Dims {
    /// The values that the columns show: for what a call does not have, a batch count or stride of
    /// 1, and ldc as ldd.
    #[inline(always)]
    pub fn with_stand_ins(&self) -> Self {
        // Whatever shows as empty becomes unknown, so that equal cells are equal values.
        let mut stand_ins = Self([Int::UNKNOWN; Dim::COUNT]);
        for dim in [Dim::Batch, Dim::StrideA, Dim::StrideB, Dim::StrideC, Dim::StrideD] {
            stand_ins[dim] = Int::ONE;
        }
        if self[Dim::Ldc] != Int::ABSENT {
            stand_ins[Dim::Ldd] = self[Dim::Ldc];
        }
        Self(std::array::from_fn(
            |i| if self.0[i] == Int::ABSENT { stand_ins.0[i] } else { self.0[i] },
        ))
    }
}
