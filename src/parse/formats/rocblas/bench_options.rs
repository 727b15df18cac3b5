//! The options and GEMM functions of rocblas-bench, in every version.

use crate::gemm::{Dim, OptionKey, Symbol};
use crate::parse::syntax::Field;
use crate::text::ascii;

macro_rules! options {
    ($($option:ident $name:literal $(| $alias:literal)* => $field:expr,)*) => {
        /// An option that the log writes. The variants are in log order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opt { $($option,)* }

        const ALL: &[Opt] = &[$(Opt::$option,)*];

        impl Opt {
            pub fn find(name: &[u8]) -> Option<Self> {
                match name {
                    $($name $(| $alias)* => Some(Self::$option),)*
                    _ => None,
                }
            }

            /// The option at this place in the log's order.
            pub fn at(place: usize) -> Option<Self> {
                ALL.get(place).copied()
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$option => const { ascii($name) },)* }
            }

            pub fn field(self) -> Field {
                match self { $(Self::$option => $field,)* }
            }
        }
    };
}

options! {
    Function b"-f" | b"--function" => Field::Function,
    Precision b"-r" | b"--precision" => Field::Precision,
    TransA b"--transposeA" => Field::Transpose(0),
    TransB b"--transposeB" => Field::Transpose(1),
    M b"-m" | b"--sizem" => Field::Dim(Dim::M),
    N b"-n" | b"--sizen" => Field::Dim(Dim::N),
    K b"-k" | b"--sizek" => Field::Dim(Dim::K),
    Alpha b"--alpha" => Field::Scalar(0),
    AlphaImaginary b"--alphai" => Field::Imaginary(0),
    TypeA b"--a_type" => Field::Type(0),
    Lda b"--lda" => Field::Dim(Dim::Lda),
    StrideA b"--stride_a" | b"--bsa" => Field::Dim(Dim::StrideA),
    RowStrideA b"--row_stride_a" => Field::RowStride(0),
    ColumnStrideA b"--col_stride_a" => Field::ColumnStride(0),
    TypeB b"--b_type" => Field::Type(1),
    Ldb b"--ldb" => Field::Dim(Dim::Ldb),
    StrideB b"--stride_b" | b"--bsb" => Field::Dim(Dim::StrideB),
    RowStrideB b"--row_stride_b" => Field::RowStride(1),
    ColumnStrideB b"--col_stride_b" => Field::ColumnStride(1),
    Beta b"--beta" => Field::Scalar(1),
    BetaImaginary b"--betai" => Field::Imaginary(1),
    TypeC b"--c_type" => Field::Type(2),
    Ldc b"--ldc" => Field::Dim(Dim::Ldc),
    StrideC b"--stride_c" | b"--bsc" => Field::Dim(Dim::StrideC),
    RowStrideC b"--row_stride_c" => Field::RowStride(2),
    ColumnStrideC b"--col_stride_c" => Field::ColumnStride(2),
    TypeD b"--d_type" => Field::Type(3),
    Ldd b"--ldd" => Field::Dim(Dim::Ldd),
    StrideD b"--stride_d" => Field::Dim(Dim::StrideD),
    RowStrideD b"--row_stride_d" => Field::RowStride(3),
    ColumnStrideD b"--col_stride_d" => Field::ColumnStride(3),
    Batch b"--batch_count" | b"--batch" => Field::Dim(Dim::Batch),
    ComputeType b"--compute_type" => Field::ComputeType,
    CompositeType b"--composite_compute_type" => Field::CompositeType,
    Algo b"--algo" => Field::Kernel,
    SolutionIndex b"--solution_index" => Field::Kernel,
    Flags b"--flags" => Field::Option(OptionKey::Flags),
}

/// Whether `name` is a prefix of a logged long option, as at the end of a truncated line.
pub fn is_cut_option(name: &[u8]) -> bool {
    name.starts_with(b"--") && ALL.iter().any(|opt| opt.name().as_bytes().starts_with(name))
}

/// Whether `name` takes no value. Any other option that is not an [`Opt`] may have one.
pub fn is_switch(name: &[u8]) -> bool {
    matches!(
        name,
        b"--atomics_allowed"
            | b"--atomics_not_allowed"
            | b"--any_stride"
            | b"--outofplace"
            | b"--c_noalias_d"
            | b"--fortran"
            | b"--HMM"
            | b"--log_function_name"
            | b"--log_datatype"
            | b"-z"
    )
}

/// A set of options.
#[derive(Clone, Copy, Default)]
pub struct Opts(u64);

impl Opts {
    pub const SIZES: Self = Self::of(&[Opt::M, Opt::N, Opt::K]);
    /// The options that a command can leave out without leaving its sizes or types in doubt.
    pub const INCIDENTAL: Self =
        Self::of(&[Opt::Alpha, Opt::Beta, Opt::Algo, Opt::SolutionIndex, Opt::Flags]);

    /// The options that a person gives or leaves out together.
    pub const GROUPS: [u64; 2] = [
        Self::of(&[Opt::Lda, Opt::Ldb, Opt::Ldc, Opt::Ldd]).0,
        Self::of(&[Opt::TypeA, Opt::TypeB, Opt::TypeC, Opt::TypeD]).0,
    ];

    pub fn to_bits(self) -> u64 {
        self.0
    }

    const fn of(opts: &[Opt]) -> Self {
        match opts {
            [] => Self(0),
            [opt, rest @ ..] => Self::of(rest).with(*opt),
        }
    }

    pub const fn with(self, opt: Opt) -> Self {
        Self(self.0 | 1 << opt as u32)
    }

    const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, opt: Opt) -> bool {
        self.0 & 1 << opt as u32 != 0
    }

    pub fn has_any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn first(self) -> Option<Opt> {
        Opt::at(self.0.trailing_zeros() as usize)
    }
}

/// A GEMM function, and the options that rocBLAS always logs for it.
#[derive(Clone, Copy)]
pub struct RocblasFunction {
    pub api: Symbol,
    pub logged: Opts,
}

impl RocblasFunction {
    pub fn find(name: &[u8]) -> Option<Self> {
        use Opt::*;
        const COMMON: Opts = Opts::SIZES.with(Alpha).with(Beta);
        const LAYOUT: Opts = Opts::of(&[TransA, TransB, Lda, Ldb, Ldc]);
        const TYPED: Opts =
            Opts::of(&[TypeA, TypeB, TypeC, TypeD, ComputeType, Algo, SolutionIndex, Flags]);
        const PLAIN: Opts = COMMON.and(LAYOUT).with(Precision);
        const EX: Opts = COMMON.and(LAYOUT).and(TYPED).with(Ldd);
        const STRIDED: Opts = Opts::of(&[StrideA, StrideB, StrideC, Batch]);
        const STRIDED_EX: Opts = EX.and(STRIDED).with(StrideD);
        const EXT2: Opts = COMMON
            .and(TYPED)
            .and(Opts::of(&[RowStrideA, RowStrideB, RowStrideC, RowStrideD]))
            .and(Opts::of(&[ColumnStrideA, ColumnStrideB, ColumnStrideC, ColumnStrideD]));

        let (api, logged) = match name {
            b"gemm" => (Symbol::GEMM, PLAIN),
            b"gemm_batched" => (Symbol::GEMM_BATCHED, PLAIN.with(Batch)),
            b"gemm_strided_batched" => (Symbol::GEMM_STRIDED_BATCHED, PLAIN.and(STRIDED)),
            b"gemm_ex" => (Symbol::GEMM_EX, EX),
            b"gemm_batched_ex" => (Symbol::GEMM_BATCHED_EX, EX.with(Batch)),
            b"gemm_strided_batched_ex" => (Symbol::GEMM_STRIDED_BATCHED_EX, STRIDED_EX),
            b"gemm_ex3" => (Symbol::GEMM_EX3, EX),
            b"gemm_batched_ex3" => (Symbol::GEMM_BATCHED_EX3, EX.with(Batch)),
            b"gemm_strided_batched_ex3" => (Symbol::GEMM_STRIDED_BATCHED_EX3, STRIDED_EX),
            b"gemm_ext2" => (Symbol::GEMM_EXT2, EXT2),
            _ => return None,
        };
        Some(Self { api, logged })
    }
}
