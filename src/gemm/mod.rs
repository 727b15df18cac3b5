//! The vocabulary that every stage shares: the record of one call, and its columns.

mod column;
mod word;

use std::ops::{Index, IndexMut};

pub use column::{Cell, Column, Content, Name};
pub use word::Word;

/// One logged GEMM call in column-major BLAS terms, whichever library logged it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemm {
    /// The function, by the name that rocblas-bench's `-f` gives it.
    pub api: Word,
    pub trans_a: Option<Word>,
    pub trans_b: Option<Word>,
    pub dims: Dims,
    /// The element types of A, B, C and D.
    pub types: [Option<Word>; 4],
    pub compute_type: Option<Word>,
    pub alpha: Scalar,
    pub beta: Scalar,
    /// rocBLAS's bit mask of `rocblas_gemm_flags`.
    pub flags: u32,
}

/// The whole-number arguments of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dim {
    M,
    N,
    K,
    Batch,
    Lda,
    Ldb,
    Ldc,
    Ldd,
    StrideA,
    StrideB,
    StrideC,
    StrideD,
}

impl Dim {
    pub const COUNT: usize = Self::StrideD as usize + 1;
}

/// A value for every [`Dim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims(pub [Int; Dim::COUNT]);

impl Dims {
    pub const ABSENT: Self = Self([Int::ABSENT; Dim::COUNT]);
}

impl Index<Dim> for Dims {
    type Output = Int;

    fn index(&self, dim: Dim) -> &Int {
        &self.0[dim as usize]
    }
}

impl IndexMut<Dim> for Dims {
    fn index_mut(&mut self, dim: Dim) -> &mut Int {
        &mut self.0[dim as usize]
    }
}

/// A 64-bit argument, or the reason why there is none, in half the room of an `Option<i64>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int(i64);

impl Int {
    /// The call has no such argument.
    pub const ABSENT: Self = Self(i64::MIN);
    /// The call has this argument, but its log does not say what it was.
    pub const UNKNOWN: Self = Self(i64::MIN + 1);

    pub const ONE: Self = Self(1);

    /// Fails for the two lowest values, which mark the absent and the unknown.
    pub fn new(value: i64) -> Option<Self> {
        (value > Self::UNKNOWN.0).then_some(Self(value))
    }

    pub fn get(self) -> Option<i64> {
        (self.0 > Self::UNKNOWN.0).then_some(self.0)
    }

    pub fn to_bits(self) -> u64 {
        self.0 as u64
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits as i64)
    }
}

/// Alpha or beta. It holds bit patterns, so that a logged `nan` equals itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    real: u64,
    imaginary: u64,
}

impl Scalar {
    /// A NaN whose payload no parsed text has.
    pub const UNKNOWN: Self = Self { real: u64::MAX, imaginary: u64::MAX };

    pub fn new(real: f64, imaginary: f64) -> Self {
        Self { real: real.to_bits(), imaginary: imaginary.to_bits() }
    }
}
