//! Undoes the quirks that all of rocBLAS's logs share.

use crate::gemm::{Dim, Gemm, Int, Scalar, Source, Symbol, Transpose};
use crate::parse::syntax::{Arguments, is_ex};

/// Early versions of rocBLAS print a half-precision 1 as its bit pattern, 0x3C00.
const F16_ONE_AS_BITS: f64 = 15360.0;

/// Sets alpha or beta to `actual` where its value is `logged`.
pub fn replace_scalar(gemm: &mut Gemm, logged: f64, actual: Scalar) {
    for scalar in [&mut gemm.alpha, &mut gemm.beta] {
        if *scalar == Scalar::new(logged, 0.0) {
            *scalar = actual;
        }
    }
}

impl Arguments<'_> {
    /// Like [`Arguments::gemm`], but corrects for rocBLAS's logging quirks.
    pub fn rocblas_gemm(&self, source: Source, api: Symbol) -> Gemm {
        let mut gemm = self.gemm(source, api);
        let is_ex = is_ex(api);
        if is_ex {
            gemm.compute_type = gemm.compute_type.or(self.precision).or(Some(Symbol::UNKNOWN));
        } else {
            gemm.types = [gemm.types[0]; 4];
        }
        if (if is_ex { gemm.compute_type } else { gemm.types[0] }) == Some(Symbol::F16_R) {
            replace_scalar(&mut gemm, F16_ONE_AS_BITS, Scalar::new(1.0, 0.0));
        }
        match api {
            // Some versions swap the names of these two functions, so the compute type decides.
            Symbol::GEMM_BATCHED_EX | Symbol::GEMM_BATCHED_EX3 => {
                // The trace and the profile log the composite type as `compute_type`.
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

    /// Converts `gemm_ext2`'s row and column strides into transposes and leading dimensions.
    fn undo_element_strides(&self, gemm: &mut Gemm) {
        let is_unit = |stride: Int| stride.get() == Some(1);
        for (matrix, ld) in Dim::LDS.into_iter().enumerate() {
            let strides = [self.row_strides[matrix], self.column_strides[matrix]];
            if strides == [None; 2] {
                // A hand-written command has `--lda` etc., as rocblas-bench has no such strides.
                continue;
            }
            let transpose;
            (transpose, gemm.dims[ld]) = match strides.map(|int| int.unwrap_or(Int::UNKNOWN)) {
                [row, column] if is_unit(row) => (Some(Transpose::N), column),
                [row, column] if is_unit(column) => (Some(Transpose::T), row),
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
