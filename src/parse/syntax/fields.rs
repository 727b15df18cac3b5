//! The fields of a call, by the names that the libraries' logs and tables give them.

use crate::gemm::{Dim, OptionKey};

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
            match str::from_utf8(name).ok()? {
                $($name $(| $alias)* => Some(($field, $name)),)*
                _ => None,
            }
        }
    };
}

named_fields! {
    "M" | "m" | "sizem" => Field::Dim(Dim::M),
    "N" | "n" | "sizen" => Field::Dim(Dim::N),
    "K" | "k" | "sizek" => Field::Dim(Dim::K),
    "batch_count" | "batch" | "Batch_Count" | "batchCount" | "batchSize" => Field::Dim(Dim::Batch),
    "batch_mode" => Field::BatchMode,
    "lda" => Field::Dim(Dim::Lda),
    "ldb" => Field::Dim(Dim::Ldb),
    "ldc" => Field::Dim(Dim::Ldc),
    "ldd" => Field::Dim(Dim::Ldd),
    "stride_a" | "strideA" => Field::Dim(Dim::StrideA),
    "stride_b" | "strideB" => Field::Dim(Dim::StrideB),
    "stride_c" | "strideC" => Field::Dim(Dim::StrideC),
    "stride_d" | "strideD" => Field::Dim(Dim::StrideD),
    "transA" | "transa" => Field::Transpose(0),
    "transB" | "transb" => Field::Transpose(1),
    "precision" | "r" => Field::Precision,
    "a_type" | "Atype" => Field::Type(0),
    "b_type" | "Btype" => Field::Type(1),
    "c_type" | "Ctype" => Field::Type(2),
    "d_type" => Field::Type(3),
    "compute_type" | "computeType" | "computeTypeX" => Field::ComputeType,
    "composite_compute_type" => Field::CompositeType,
    "alpha" => Field::Scalar(0),
    "beta" => Field::Scalar(1),
    "alphai" => Field::Imaginary(0),
    "betai" => Field::Imaginary(1),
    "row_stride_a" => Field::RowStride(0),
    "row_stride_b" => Field::RowStride(1),
    "row_stride_c" => Field::RowStride(2),
    "row_stride_d" => Field::RowStride(3),
    "col_stride_a" => Field::ColumnStride(0),
    "col_stride_b" => Field::ColumnStride(1),
    "col_stride_c" => Field::ColumnStride(2),
    "col_stride_d" => Field::ColumnStride(3),
    "solution_index" => Field::Kernel,
    "flags" => Field::Option(OptionKey::Flags),
    "activation_type" => Field::Option(OptionKey::Activation),
    "scaleAlpha_vector" => Field::Option(OptionKey::AlphaVector),
    "use_e" => Field::Option(OptionKey::Aux),
    "bias_vector" => Field::Option(OptionKey::Bias),
    "bias_source" => Field::Option(OptionKey::BiasSource),
    "bias_type" => Field::Option(OptionKey::BiasType),
    "gradient" => Field::Option(OptionKey::Gradient),
    "scaleA" => Field::Option(OptionKey::ScaleA),
    "scaleB" => Field::Option(OptionKey::ScaleB),
    "scaleC" => Field::Option(OptionKey::ScaleC),
    "scaleD" => Field::Option(OptionKey::ScaleD),
    "swizzleA" | "swizzle_a" => Field::Option(OptionKey::SwizzleA),
    "swizzleB" | "swizzle_b" => Field::Option(OptionKey::SwizzleB),
    "call_count" => Field::Count,
}
