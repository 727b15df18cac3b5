//! The fields of a call, by the names that the libraries' logs and tables give them.

use crate::gemm::{Dim, OptionKey};
use crate::text::ascii;

/// The part of a call that a logged value sets. Matrices A to D have the indices 0 to 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Function,
    Precision,
    Transpose(usize),
    Dim(Dim),
    Type(usize),
    ComputeType,
    CompositeType,
    /// Alpha (0) or beta (1).
    Scalar(usize),
    Imaginary(usize),
    RowStride(usize),
    ColumnStride(usize),
    /// The algorithm or solution index, which is validated but not stored.
    Kernel,
    Option(OptionKey),
    /// hipBLASLt's choice between a strided batch (0) and an array of pointers (1).
    BatchMode,
    Count,
}

macro_rules! named_fields {
    ($($name:literal $(| $alias:literal)* => $field:expr,)*) => {
        /// Looks up a field by any of its names, and returns it with its canonical name.
        pub fn field_named(name: &[u8]) -> Option<(Field, &'static str)> {
            match name {
                $($name $(| $alias)* => Some(($field, const { ascii($name) })),)*
                _ => None,
            }
        }
    };
}

named_fields! {
    b"M" | b"m" | b"sizem" => Field::Dim(Dim::M),
    b"N" | b"n" | b"sizen" => Field::Dim(Dim::N),
    b"K" | b"k" | b"sizek" => Field::Dim(Dim::K),
    b"batch_count" | b"batch" | b"Batch_Count" | b"batchCount" | b"batchSize" => Field::Dim(Dim::Batch),
    b"batch_mode" => Field::BatchMode,
    b"lda" => Field::Dim(Dim::Lda),
    b"ldb" => Field::Dim(Dim::Ldb),
    b"ldc" => Field::Dim(Dim::Ldc),
    b"ldd" => Field::Dim(Dim::Ldd),
    b"stride_a" | b"strideA" => Field::Dim(Dim::StrideA),
    b"stride_b" | b"strideB" => Field::Dim(Dim::StrideB),
    b"stride_c" | b"strideC" => Field::Dim(Dim::StrideC),
    b"stride_d" | b"strideD" => Field::Dim(Dim::StrideD),
    b"transA" | b"transa" => Field::Transpose(0),
    b"transB" | b"transb" => Field::Transpose(1),
    b"precision" | b"r" => Field::Precision,
    b"a_type" | b"Atype" => Field::Type(0),
    b"b_type" | b"Btype" => Field::Type(1),
    b"c_type" | b"Ctype" => Field::Type(2),
    b"d_type" => Field::Type(3),
    b"compute_type" | b"computeType" | b"computeTypeX" => Field::ComputeType,
    b"composite_compute_type" => Field::CompositeType,
    b"alpha" => Field::Scalar(0),
    b"beta" => Field::Scalar(1),
    b"alphai" => Field::Imaginary(0),
    b"betai" => Field::Imaginary(1),
    b"row_stride_a" => Field::RowStride(0),
    b"row_stride_b" => Field::RowStride(1),
    b"row_stride_c" => Field::RowStride(2),
    b"row_stride_d" => Field::RowStride(3),
    b"col_stride_a" => Field::ColumnStride(0),
    b"col_stride_b" => Field::ColumnStride(1),
    b"col_stride_c" => Field::ColumnStride(2),
    b"col_stride_d" => Field::ColumnStride(3),
    b"solution_index" => Field::Kernel,
    b"flags" => Field::Option(OptionKey::Flags),
    b"activation_type" => Field::Option(OptionKey::Activation),
    b"scaleAlpha_vector" => Field::Option(OptionKey::AlphaVector),
    b"use_e" => Field::Option(OptionKey::Aux),
    b"bias_vector" => Field::Option(OptionKey::Bias),
    b"bias_source" => Field::Option(OptionKey::BiasSource),
    b"bias_type" => Field::Option(OptionKey::BiasType),
    b"gradient" => Field::Option(OptionKey::Gradient),
    b"scaleA" => Field::Option(OptionKey::ScaleA),
    b"scaleB" => Field::Option(OptionKey::ScaleB),
    b"scaleC" => Field::Option(OptionKey::ScaleC),
    b"scaleD" => Field::Option(OptionKey::ScaleD),
    b"swizzleA" | b"swizzle_a" => Field::Option(OptionKey::SwizzleA),
    b"swizzleB" | b"swizzle_b" => Field::Option(OptionKey::SwizzleB),
    b"call_count" => Field::Count,
}
