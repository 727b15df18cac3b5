//! The values of one rocblas-bench command, and the call that they stand for.

use super::options::{Field, Function, Opt};
use crate::gemm::{Dim, Dims, Gemm, Int, Scalar, Word};
use crate::parse::value;

/// Early versions print a half-precision 1 as its bit pattern, 0x3C00.
const F16_ONE_AS_BITS: f64 = 15360.0;

pub struct Arguments {
    pub dims: Dims,
    precision: Option<Word>,
    transposes: [Option<Word>; 2],
    types: [Option<Word>; 4],
    compute_type: Option<Word>,
    composite_type: Option<Word>,
    scalar_parts: [Option<f64>; 4],
    row_strides: [Option<Int>; 4],
    column_strides: [Option<Int>; 4],
    flags: u32,
}

impl Arguments {
    pub const NONE: Self = Self {
        dims: Dims::ABSENT,
        precision: None,
        transposes: [None; 2],
        types: [None; 4],
        compute_type: None,
        composite_type: None,
        scalar_parts: [None; 4],
        row_strides: [None; 4],
        column_strides: [None; 4],
        flags: 0,
    };

    /// Stores a value, or says what the field takes instead.
    pub fn set(&mut self, field: Field, text: &[u8]) -> Result<(), &'static str> {
        let size = || value::size(text).ok_or("a 64-bit whole number");
        let data_type = |text| value::data_type(text).ok_or("the name of a type");
        match field {
            Field::Function => {}
            Field::Dim(dim) => self.dims[dim] = size()?,
            Field::RowStride(matrix) => self.row_strides[matrix] = Some(size()?),
            Field::ColumnStride(matrix) => self.column_strides[matrix] = Some(size()?),
            Field::Kernel => _ = size()?,
            Field::Transpose(matrix) => {
                self.transposes[matrix] = Some(value::transpose(text).ok_or("N, T or C")?);
            }
            Field::Precision => self.precision = Some(data_type(&text.to_ascii_lowercase())?),
            Field::Type(matrix) => self.types[matrix] = Some(data_type(text)?),
            Field::ComputeType => self.compute_type = Some(data_type(text)?),
            Field::CompositeType => {
                self.composite_type = Some(data_type(text)?).filter(|&name| name != Word::INVALID);
            }
            Field::ScalarPart(part) => {
                self.scalar_parts[part] = Some(value::real(text).ok_or("a number")?);
            }
            Field::Flags => {
                let mask = value::integer(text).and_then(|mask| mask.try_into().ok());
                self.flags = mask.ok_or("a 32-bit mask")?;
            }
        }
        Ok(())
    }

    /// The call, with rocBLAS's logging quirks undone and rocblas-bench's default transposes and
    /// types in the place of missing ones.
    pub fn into_gemm(self, function: Function) -> Gemm {
        let precision = self.precision.unwrap_or(Word::F32_R);
        let is_ex = function.logged.has(Opt::ComputeType);
        let mut types = self.types.map(|name| name.or(Some(precision)));
        if !is_ex {
            types = [types[0]; 4];
        }
        let compute_type = self.composite_type.or(self.compute_type).or(is_ex.then_some(precision));
        let scalar_type = if is_ex { compute_type } else { types[0] };
        let [alpha, alpha_imaginary, beta, beta_imaginary] = self.scalar_parts;
        let [trans_a, trans_b] = self.transposes.map(|letter| letter.or(Some(Word::N)));
        let mut gemm = Gemm {
            api: self.true_api(function.api),
            trans_a,
            trans_b,
            dims: self.dims,
            types,
            compute_type,
            alpha: scalar(alpha, alpha_imaginary, scalar_type),
            beta: scalar(beta, beta_imaginary, scalar_type),
            flags: self.flags,
        };
        if gemm.api == Word::GEMM_EXT2 {
            self.undo_element_strides(&mut gemm);
        }
        gemm
    }

    /// Some versions swap the names of the two batched functions, so the type option decides.
    fn true_api(&self, logged: Word) -> Word {
        match logged {
            Word::GEMM_BATCHED_EX | Word::GEMM_BATCHED_EX3 => match self.composite_type {
                Some(_) => Word::GEMM_BATCHED_EX3,
                None => Word::GEMM_BATCHED_EX,
            },
            _ => logged,
        }
    }

    /// `gemm_ext2` has a row and a column stride where others have a transpose and an ld.
    fn undo_element_strides(&self, gemm: &mut Gemm) {
        let is_unit = |stride: Int| stride.get() == Some(1);
        for (matrix, ld) in [Dim::Lda, Dim::Ldb, Dim::Ldc, Dim::Ldd].into_iter().enumerate() {
            let strides = [self.row_strides[matrix], self.column_strides[matrix]];
            if strides == [None; 2] {
                // rocblas-bench itself has no stride options, and takes the usual ones.
                continue;
            }
            let transpose;
            (transpose, gemm.dims[ld]) = match strides.map(|int| int.unwrap_or(Int::UNKNOWN)) {
                [row, column] if is_unit(row) => (Some(Word::N), column),
                [row, column] if is_unit(column) => (Some(Word::T), row),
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

fn scalar(real: Option<f64>, imaginary: Option<f64>, data_type: Option<Word>) -> Scalar {
    let Some(real) = real else { return Scalar::UNKNOWN };
    let is_f16_one = real == F16_ONE_AS_BITS && data_type == Some(Word::F16_R);
    Scalar::new(if is_f16_one { 1.0 } else { real }, imaginary.unwrap_or(0.0))
}
