//! The integer arguments of a call: sizes, leading dimensions and strides.

use std::ops::{Index, IndexMut};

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

/// How to show an argument that a call does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AbsentStyle {
    /// As CSV does: 1 for a batch count or a stride, ldc for ldd, and `none` for the compute type.
    AsStandIn,
    /// As JSON does: like `AsStandIn`, but strides and the compute type are empty.
    AsEmpty,
}

/// What the columns show for each absent dim. It treats all dims alike, so that it suits vectors.
#[derive(Clone, Copy)]
pub struct StandIns {
    values: [u64; Dim::COUNT],
    /// All ones for ldd, whose stand-in is the call's own ldc.
    ldc_masks: [u64; Dim::COUNT],
}

impl StandIns {
    #[inline(always)]
    pub fn new(absent: AbsentStyle) -> Self {
        let [one, empty] = [Int::ONE, Int::UNKNOWN].map(Int::to_bits);
        let stride = if absent == AbsentStyle::AsStandIn { one } else { empty };
        Self {
            values: [
                empty, empty, empty, one, empty, empty, empty, 0, stride, stride, stride, stride,
            ],
            ldc_masks: std::array::from_fn(|i| if i == Dim::Ldd as usize { u64::MAX } else { 0 }),
        }
    }

    /// The values that the columns show. Every empty cell becomes [`Int::UNKNOWN`], so that equal
    /// cells have equal bits.
    #[inline(always)]
    pub fn shown(&self, dims: &Dims) -> Dims {
        let ldc = dims[Dim::Ldc].0.max(Int::UNKNOWN.0) as u64;
        Dims(std::array::from_fn(|i| {
            let stand_in = Int::from_bits(self.values[i] | ldc & self.ldc_masks[i]);
            std::hint::select_unpredictable(dims.0[i] == Int::ABSENT, stand_in, dims.0[i])
        }))
    }
}

impl Dims {
    /// See [`StandIns::shown`].
    #[inline(always)]
    pub fn shown(&self, absent: AbsentStyle) -> Self {
        StandIns::new(absent).shown(self)
    }
}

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

/// A 64-bit argument, `ABSENT` or `UNKNOWN`, in half the size of an `Option<i64>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int(i64);

impl Int {
    /// The call has no such argument.
    pub const ABSENT: Self = Self(i64::MIN);
    /// The call has this argument, but its log does not say what it was.
    pub const UNKNOWN: Self = Self(i64::MIN + 1);

    pub const ONE: Self = Self(1);

    /// Fails for the two lowest values, which stand for `ABSENT` and `UNKNOWN`.
    pub fn new(value: i64) -> Option<Self> {
        (value > Self::UNKNOWN.0).then_some(Self(value))
    }

    pub fn get(self) -> Option<i64> {
        (self.0 > Self::UNKNOWN.0).then_some(self.0)
    }

    /// False if either has no value.
    #[inline(always)]
    pub fn is_below(self, other: Self) -> bool {
        self.0 < other.0 && self.0 > Self::UNKNOWN.0
    }

    pub fn to_bits(self) -> u64 {
        self.0 as u64
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits as i64)
    }
}
