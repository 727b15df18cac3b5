//! The record of one call.

use std::fmt;

use super::{AbsentStyle, Dim, Dims, Int, OptionKey, Options, Source, SourceDetail, Symbol};

/// One logged GEMM call in column-major BLAS terms, whichever library logged it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gemm {
    /// The function, by the name that rocblas-bench's `-f` gives it.
    pub api: Option<Symbol>,
    pub trans_a: Option<Transpose>,
    pub trans_b: Option<Transpose>,
    pub dims: Dims,
    /// The element types of A, B, C and D.
    pub types: [Option<Symbol>; 4],
    /// The encoding of its FP8 types, which only a few logs give. No column shows it.
    pub fp8: Option<Fp8>,
    /// `None` for a function that takes no compute type.
    pub compute_type: Option<Symbol>,
    pub alpha: Scalar,
    pub beta: Scalar,
    pub options: Options,
    pub source: Source,
    /// What the `source` column shows. For a table's row, it is that row's own `source` cell.
    pub label: Symbol,
    /// The GPU kernel that took most of the call's time.
    pub kernel: Option<Symbol>,
    pub detail: SourceDetail,
    pub validity: Validity,
    /// How many calls the record stands for.
    pub count: u64,
    /// The time of one call.
    pub nanoseconds: Int,
}

/// Whether a call could have run as it was logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Validity {
    /// Hand-written commands, tables and results are always sound: the bench programs raise a
    /// leading dimension that is too small.
    Sound,
    /// A library logged the call. The scanner checks it once it has all its numbers.
    Unchecked,
    /// Its library would refuse it, so it does no work. It may be a blend of two torn records.
    Doubtful,
}

/// How BLAS applies a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transpose {
    /// As it is stored.
    N = 1,
    /// Transposed.
    T,
    /// Transposed and conjugated.
    C,
}

/// The two encodings of 8-bit floats, which most logs give one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fp8 {
    /// The OCP standard's encoding, used by NVIDIA and by AMD from gfx950 on.
    Ocp,
    /// The encoding of AMD's gfx942.
    Fnuz,
}

impl Transpose {
    #[inline(always)]
    pub(crate) fn symbol(self) -> Symbol {
        match self {
            Self::N => Symbol::N,
            Self::T => Symbol::T,
            Self::C => Symbol::C,
        }
    }

    pub(crate) fn from_symbol(symbol: Symbol) -> Option<Self> {
        [Self::N, Self::T, Self::C].into_iter().find(|letter| letter.symbol() == symbol)
    }

    /// The equivalent for a real matrix, which conjugation leaves unchanged.
    pub(crate) fn of_real(self) -> Self {
        if self == Self::C { Self::T } else { self }
    }
}

impl Fp8 {
    /// Splits a type such as `f8_fnuz_r` into `f8_r` and its encoding.
    pub fn split(data_type: Symbol) -> (Symbol, Option<Self>) {
        match data_type {
            Symbol::F8_FNUZ_R => (Symbol::F8_R, Some(Self::Fnuz)),
            Symbol::BF8_FNUZ_R => (Symbol::BF8_R, Some(Self::Fnuz)),
            Symbol::F8_OCP_R => (Symbol::F8_R, Some(Self::Ocp)),
            Symbol::BF8_OCP_R => (Symbol::BF8_R, Some(Self::Ocp)),
            _ => (data_type, None),
        }
    }
}

impl Gemm {
    /// A plain product that a profiler has seen, whose sizes and types are yet to be set.
    pub fn traced(source: Source) -> Self {
        Self {
            api: Some(Symbol::MATMUL),
            trans_a: None,
            trans_b: None,
            dims: Dims::default(),
            types: [None; 4],
            fp8: None,
            compute_type: None,
            alpha: Scalar::new(1.0, 0.0),
            beta: Scalar::new(0.0, 0.0),
            options: Options::default(),
            validity: Validity::Sound,
            source,
            label: Symbol::of_source(source.shown()),
            kernel: None,
            detail: Default::default(),
            count: 1,
            nanoseconds: Int::UNKNOWN,
        }
    }

    /// Takes the types of A, B, C and D. No profiler has the compute type, so that is the frameworks' usual one.
    pub fn set_traced_types(&mut self, types: [Option<Symbol>; 4]) {
        self.compute_type = Some(match types {
            [Some(Symbol::F64_R | Symbol::F64_C), ..] => Symbol::F64_R,
            [Some(Symbol::I8_R), Some(Symbol::I8_R), ..] => Symbol::I32_R,
            _ => Symbol::F32_R,
        });
        let types = types.map(|name| name.map(Fp8::split));
        (self.types, self.fp8) =
            (types.map(|name| Some(name?.0)), types.into_iter().find_map(|name| name?.1));
    }

    /// The same product of the transposed matrices, which turns a row-major call into a column-major one.
    pub fn swap_inputs(&mut self) {
        std::mem::swap(&mut self.trans_a, &mut self.trans_b);
        for (a, b) in [(Dim::M, Dim::N), (Dim::Lda, Dim::Ldb), (Dim::StrideA, Dim::StrideB)] {
            self.dims.0.swap(a as usize, b as usize);
        }
        self.types.swap(0, 1);
        self.options.swap_inputs();
    }

    /// The name fields, indexed by [`NameField`].
    #[inline(always)]
    pub fn names(&self) -> [Option<Symbol>; NameField::COUNT] {
        let [trans_a, trans_b] = [self.trans_a, self.trans_b].map(|it| it.map(Transpose::symbol));
        [trans_a, trans_b, self.api, self.compute_type]
    }

    /// The [names](Gemm::names) as the columns show them.
    #[inline(always)]
    pub fn shown_names(&self, absent: AbsentStyle) -> [Option<Symbol>; NameField::COUNT] {
        let no_type = if absent == AbsentStyle::AsStandIn { Symbol::NONE } else { Symbol::UNKNOWN };
        let [trans_a, trans_b, api, compute_type] = self.names();
        [trans_a, trans_b, api, compute_type.or(Some(no_type))]
    }

    /// The call with the [class](Scalar::class) of each scalar in its place.
    pub fn with_scalar_classes(&self) -> Self {
        Self { alpha: self.alpha.class(), beta: self.beta.class(), ..*self }
    }

    /// Whether it is a call of a batched function, even with a batch of one.
    pub fn has_batch_count(&self) -> bool {
        self.dims[Dim::Batch].get().is_some()
    }

    #[inline(always)]
    pub fn is_grouped(&self) -> bool {
        self.options.has(OptionKey::Groups)
    }

    /// Whether one of its names did not fit in the run's [`Symbols`](super::Symbols).
    pub fn has_lost_name(&self) -> bool {
        let names = [self.api, self.compute_type, Some(self.label)];
        let is_lost = |name| name == Some(Symbol::LOST);
        names.into_iter().chain(self.types).any(is_lost) || self.options.has_lost_name()
    }
}

/// The fields of the `classic` columns that hold names, not numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameField {
    TransA,
    TransB,
    Api,
    ComputeType,
}

impl NameField {
    pub const COUNT: usize = Self::ComputeType as usize + 1;
}

/// Alpha or beta. It holds bit patterns, so that a logged `nan` equals itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    real: u64,
    imaginary: u64,
}

impl Scalar {
    /// The log does not give the value. The bits are a NaN that no parsed text produces.
    pub const UNKNOWN: Self = Self { real: u64::MAX, imaginary: u64::MAX };
    /// The log says only that the value is none of 0, 1 and -1.
    pub const OTHER: Self = Self { real: u64::MAX - 1, ..Self::UNKNOWN };

    /// What [`Scalar::class`] gives for every other value. It equals no value that a log can have.
    const UNLISTED: Self = Self { real: u64::MAX, imaginary: 0 };

    /// Normalises -0 to 0 and every NaN to one bit pattern.
    pub fn new(real: f64, imaginary: f64) -> Self {
        let bits = |part: f64| if part.is_nan() { f64::NAN } else { part + 0.0 }.to_bits();
        Self { real: bits(real), imaginary: bits(imaginary) }
    }

    pub fn is_known(self) -> bool {
        self.imaginary != Self::UNKNOWN.imaginary
    }

    /// The scalar if it is unknown, 0, 1 or -1, and else one stand-in. A library does the same work
    /// for all other values, and a solver may have another in every call.
    #[inline(always)]
    pub fn class(self) -> Self {
        let is_unit = self.real << 1 == 1.0_f64.to_bits() << 1;
        let is_listed = self.imaginary == 0 && (self.real == 0 || is_unit);
        if is_listed || self == Self::UNKNOWN { self } else { Self::UNLISTED }
    }

    pub fn to_bits(self) -> [u64; 2] {
        [self.real, self.imaginary]
    }

    pub fn parts(self) -> (f64, f64) {
        (f64::from_bits(self.real), f64::from_bits(self.imaginary))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (real, imaginary) = self.parts();
        let shown = |part: f64| if part.is_nan() { "nan".into() } else { part.to_string() };
        let sign = if imaginary < 0.0 { '-' } else { '+' };
        match imaginary == 0.0 {
            true => f.write_str(&shown(real)),
            false => write!(f, "{}{sign}{}i", shown(real), shown(imaginary.abs())),
        }
    }
}
