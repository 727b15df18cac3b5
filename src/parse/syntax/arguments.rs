//! The values of one record, set field by field, and the call that they stand for.

use super::value;
use crate::gemm::{Dim, Dims, Fp8, Gemm, Int, OptionKey, Options, Scalar, Source, Symbol};
use crate::parse::damage::Damage;

/// Early versions of rocBLAS print a half-precision 1 as its bit pattern, 0x3C00.
const F16_ONE_AS_BITS: f64 = 15360.0;

/// What a value sets. Matrices are numbered from A to D.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Function,
    Precision,
    Transpose(usize),
    Dim(Dim),
    Type(usize),
    ComputeType,
    CompositeType,
    /// Alpha or beta.
    Scalar(usize),
    Imaginary(usize),
    RowStride(usize),
    ColumnStride(usize),
    /// The choice of kernel, which is logged but is no part of the problem.
    Kernel,
    Option(OptionKey),
    Count,
}

macro_rules! named_fields {
    ($($name:literal $(| $alias:literal)* => $field:expr,)*) => {
        /// The field that the libraries' logs and tables know by this name, and its usual name.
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
    "batch_count" | "batch" | "Batch_Count" | "batchCount" => Field::Dim(Dim::Batch),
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
    "compute_type" | "computeType" => Field::ComputeType,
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

/// Whether a function takes a type for each matrix, and one to compute in.
pub fn is_ex(api: Symbol) -> bool {
    api.as_str().contains("_ex")
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub dims: Dims,
    pub precision: Option<Symbol>,
    pub transposes: [Option<Symbol>; 2],
    pub types: [Option<Symbol>; 4],
    pub fp8: Option<Fp8>,
    pub compute_type: Option<Symbol>,
    composite_type: Option<Symbol>,
    /// The real and imaginary parts of alpha and of beta.
    pub scalars: [(Option<f64>, f64); 2],
    row_strides: [Option<Int>; 4],
    column_strides: [Option<Int>; 4],
    pub options: Options,
    count: Option<u64>,
}

impl Arguments {
    pub fn with_precision(precision: Option<Symbol>) -> Self {
        Self { precision, ..Self::default() }
    }

    /// Stores the value of a field that the log calls `name`.
    pub fn set(&mut self, field: Field, name: &'static str, text: &[u8]) -> Result<(), Damage> {
        let bad = |wanted| Damage::bad_value(name, text, wanted);
        let size = || value::size(text).ok_or_else(|| bad("a 64-bit whole number"));
        let data_type = |text| value::data_type(text).ok_or_else(|| bad("the name of a type"));
        match field {
            Field::Function => {}
            Field::Dim(dim) => self.dims[dim] = size()?,
            Field::RowStride(matrix) => self.row_strides[matrix] = Some(size()?),
            Field::ColumnStride(matrix) => self.column_strides[matrix] = Some(size()?),
            Field::Kernel => _ = size()?,
            Field::Transpose(matrix) => {
                self.transposes[matrix] =
                    Some(value::transpose(text).ok_or_else(|| bad("N, T or C"))?);
            }
            Field::Precision => self.precision = Some(data_type(&text.to_ascii_lowercase())?),
            Field::Type(matrix) => self.types[matrix] = Some(data_type(text)?),
            Field::ComputeType => self.compute_type = Some(data_type(text)?),
            Field::CompositeType => {
                self.composite_type =
                    Some(data_type(text)?).filter(|&name| name != Symbol::INVALID);
            }
            Field::Scalar(which) => {
                let (real, imaginary) = value::complex(text).ok_or_else(|| bad("a number"))?;
                self.scalars[which] = (Some(real), imaginary.unwrap_or(self.scalars[which].1));
            }
            Field::Imaginary(which) => {
                self.scalars[which].1 = value::real(text).ok_or_else(|| bad("a number"))?
            }
            Field::Option(key) => {
                self.options.set(key, text).ok_or_else(|| bad("a known setting"))?
            }
            Field::Count => {
                self.count = Some(value::parsed(text).ok_or_else(|| bad("a number of calls"))?)
            }
        }
        Ok(())
    }

    /// As [`Arguments::set`], for formats that name their fields and give no size twice. Returns
    /// the field, unless the name is unknown.
    pub fn set_named(&mut self, name: &[u8], text: &[u8]) -> Result<Option<Field>, Damage> {
        let Some((field, name)) = field_named(name) else { return Ok(None) };
        if matches!(field, Field::Dim(dim) if self.dims[dim] != Int::ABSENT) {
            return Err(Damage::Repeated(name));
        }
        self.set(field, name, text).map(|()| Some(field))
    }

    /// Fills in what a bench program assumes of a command: no transposes, and this precision.
    pub fn take_defaults(&mut self, precision: Symbol) {
        self.precision.get_or_insert(precision);
        self.transposes = self.transposes.map(|letter| letter.or(Some(Symbol::N)));
    }

    /// Fails unless M, N and K are all there.
    pub fn check_sizes(&self) -> Result<(), Damage> {
        let missing = [(Dim::M, "M"), (Dim::N, "N"), (Dim::K, "K")]
            .into_iter()
            .find(|&(dim, _)| self.dims[dim].get().is_none());
        missing.map_or(Ok(()), |(_, name)| Err(Damage::Missing(name)))
    }

    pub fn has_any_size(&self) -> bool {
        [Dim::M, Dim::N, Dim::K].into_iter().any(|dim| self.dims[dim] != Int::ABSENT)
    }

    /// A logged record often ends with its ldc, which cannot be below M. Nothing can confirm any
    /// other size that comes last.
    pub fn looks_cut(&self, last: Dim) -> bool {
        last != Dim::Ldc || self.dims[Dim::Ldc].get() < self.dims[Dim::M].get()
    }

    /// The call as it stands, with the precision for each type that is not given.
    pub fn gemm(&self, source: Source, api: Symbol) -> Gemm {
        let [alpha, beta] = self.scalars.map(|(real, imaginary)| {
            real.map_or(Scalar::UNKNOWN, |real| Scalar::new(real, imaginary))
        });
        Gemm {
            api: Some(api),
            trans_a: self.transposes[0],
            trans_b: self.transposes[1],
            dims: self.dims,
            types: self.types.map(|name| name.or(self.precision)),
            fp8: self.fp8,
            compute_type: self.composite_type.or(self.compute_type),
            alpha,
            beta,
            options: self.options.word(),
            source,
            label: source.word(),
            count: self.count.unwrap_or(u64::from(!source.is_result())),
            nanoseconds: Int::UNKNOWN,
        }
    }

    /// The call of a rocBLAS function, with that library's logging quirks undone.
    pub fn rocblas_gemm(&self, source: Source, api: Symbol) -> Gemm {
        let mut gemm = self.gemm(source, api);
        let is_ex = is_ex(api);
        if is_ex {
            gemm.compute_type = gemm.compute_type.or(self.precision).or(Some(Symbol::UNKNOWN));
        } else {
            gemm.types = [gemm.types[0]; 4];
        }
        if (if is_ex { gemm.compute_type } else { gemm.types[0] }) == Some(Symbol::F16_R) {
            for scalar in [&mut gemm.alpha, &mut gemm.beta] {
                if *scalar == Scalar::new(F16_ONE_AS_BITS, 0.0) {
                    *scalar = Scalar::new(1.0, 0.0);
                }
            }
        }
        match api {
            // Some versions swap the names of these two, so the type decides.
            Symbol::GEMM_BATCHED_EX | Symbol::GEMM_BATCHED_EX3 => {
                // The trace and the profile have it in the place of the compute type.
                let is_ex3 = self.composite_type.is_some()
                    || gemm.compute_type.is_some_and(Symbol::is_composite_type);
                gemm.api =
                    Some(if is_ex3 { Symbol::GEMM_BATCHED_EX3 } else { Symbol::GEMM_BATCHED_EX });
            }
            Symbol::GEMM_EXT2 => self.undo_element_strides(&mut gemm),
            _ => {}
        }
        gemm
    }

    /// `gemm_ext2` has a row and a column stride where others have a transpose and an ld.
    fn undo_element_strides(&self, gemm: &mut Gemm) {
        let is_unit = |stride: Int| stride.get() == Some(1);
        for (matrix, ld) in Dim::LDS.into_iter().enumerate() {
            let strides = [self.row_strides[matrix], self.column_strides[matrix]];
            if strides == [None; 2] {
                // rocblas-bench itself has no stride options, and takes the usual ones.
                continue;
            }
            let transpose;
            (transpose, gemm.dims[ld]) = match strides.map(|int| int.unwrap_or(Int::UNKNOWN)) {
                [row, column] if is_unit(row) => (Some(Symbol::N), column),
                [row, column] if is_unit(column) => (Some(Symbol::T), row),
                _ => (None, Int::UNKNOWN),
            };
            match ld {
                Dim::Lda => gemm.trans_a = transpose,
                Dim::Ldb => gemm.trans_b = transpose,
                _ => {}
            }
        }
    }
}
