//! The vocabulary that every stage shares: the record of one call, and its columns.

mod cell;
mod column;
mod options;
mod source;
mod symbol;
mod work;

use std::ops::{Index, IndexMut};

pub use cell::{Cell, Wide};
pub use column::{AbsentStyle, COLUMNS, Column, Content, Name, RowValue, ValueType};
pub use options::{OptionKey, Options};
pub use source::{Library, Source, Sources};
pub use symbol::Symbol;
pub use work::Overflow;

/// One logged GEMM call in column-major BLAS terms, whichever library logged it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gemm {
    /// The function, by the name that rocblas-bench's `-f` gives it.
    pub api: Option<Symbol>,
    pub trans_a: Option<Symbol>,
    pub trans_b: Option<Symbol>,
    pub dims: Dims,
    /// The element types of A, B, C and D.
    pub types: [Option<Symbol>; 4],
    /// The flavour of its FP8 types, for the few logs that tell. No column shows it.
    pub fp8: Option<Fp8>,
    /// Absent for a function that has none.
    pub compute_type: Option<Symbol>,
    pub alpha: Scalar,
    pub beta: Scalar,
    /// What else changes the work, as sorted `name=value` words.
    pub options: Option<Symbol>,
    pub source: Source,
    /// The source's name, unless a table has kept that of an earlier one.
    pub label: Symbol,
    /// How many calls the record stands for.
    pub count: u64,
    /// The time of one call.
    pub nanoseconds: Int,
}

/// The two encodings of 8-bit floats, which most logs give one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Fp8 {
    /// The standard's: NVIDIA GPUs, and AMD's from gfx950 on
    Ocp,
    /// AMD's gfx942
    Fnuz,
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
    pub const LDS: [Self; 4] = [Self::Lda, Self::Ldb, Self::Ldc, Self::Ldd];
    pub const STRIDES: [Self; 4] = [Self::StrideA, Self::StrideB, Self::StrideC, Self::StrideD];
}

/// A value for every [`Dim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dims(pub [Int; Dim::COUNT]);

impl Default for Dims {
    fn default() -> Self {
        Self([Int::ABSENT; Dim::COUNT])
    }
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    real: u64,
    imaginary: u64,
}

impl Scalar {
    /// A NaN whose payload no parsed text has.
    pub const UNKNOWN: Self = Self { real: u64::MAX, imaginary: u64::MAX };
    /// Unknown, but none of 0, 1 and -1.
    pub const OTHER: Self = Self { real: u64::MAX - 1, ..Self::UNKNOWN };

    /// Zero and NaN lose their signs.
    pub fn new(real: f64, imaginary: f64) -> Self {
        let bits = |part: f64| if part.is_nan() { f64::NAN } else { part + 0.0 }.to_bits();
        Self { real: bits(real), imaginary: bits(imaginary) }
    }

    pub fn is_known(self) -> bool {
        self.imaginary != Self::UNKNOWN.imaginary
    }

    pub fn to_bits(self) -> u128 {
        u128::from(self.imaginary) << 64 | u128::from(self.real)
    }

    pub fn from_bits(bits: u128) -> Self {
        Self { real: bits as u64, imaginary: (bits >> 64) as u64 }
    }

    pub fn parts(self) -> (f64, f64) {
        (f64::from_bits(self.real), f64::from_bits(self.imaginary))
    }
}
