//! How a call's matrices are stored, and whether their leading dimensions can hold them.

use super::{Dim, Dims, Gemm, Int, Transpose, Validity};

impl Gemm {
    #[inline(always)]
    pub fn is_doubtful(&self) -> bool {
        self.validity == Validity::Doubtful
    }

    /// The dims that hold the rows of A and B as they are stored. Without a transpose, nothing is
    /// known of a matrix's rows, and its own leading dimension stands for them.
    pub fn row_dims(&self) -> [Dim; 2] {
        let rows = |transpose, plain, transposed, ld| match transpose {
            Some(Transpose::N) => plain,
            Some(_) => transposed,
            None => ld,
        };
        [rows(self.trans_a, Dim::M, Dim::K, Dim::Lda), rows(self.trans_b, Dim::K, Dim::N, Dim::Ldb)]
    }
}

impl Dims {
    /// The rows of A, B, C and D as they are stored, which is the least leading dimension of each.
    #[inline(always)]
    pub fn stored_rows(&self, [of_a, of_b]: [Dim; 2]) -> [Int; 4] {
        [self[of_a], self[of_b], self[Dim::M], self[Dim::M]]
    }

    /// A quicker test than [`Self::short_leading_dimensions`]. It also holds if some rows are unknown.
    #[inline(always)]
    pub fn may_have_short_leading_dimension(&self, row_dims: [Dim; 2]) -> bool {
        // This keeps the order of all values, and puts `ABSENT` and `UNKNOWN` above them.
        let rank = |size: Int| (size.to_bits() as i64).wrapping_sub(2);
        let rows = self.stored_rows(row_dims);
        (0..4).any(|matrix| rank(self[Dim::LDS[matrix]]) < rank(rows[matrix]))
    }

    /// For each of A, B, C and D, whether its leading dimension is known to be too small.
    #[inline(always)]
    pub fn short_leading_dimensions(&self, row_dims: [Dim; 2]) -> [bool; 4] {
        let rows = self.stored_rows(row_dims);
        std::array::from_fn(|matrix| self[Dim::LDS[matrix]].is_below(rows[matrix]))
    }
}
