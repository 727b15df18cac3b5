//! How a call's matrices are stored, and whether their leading dimensions can hold them.

use std::hint::select_unpredictable;

use super::{Dim, Gemm, Int, Transpose};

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

impl Gemm {
    #[inline(always)]
    pub fn is_doubtful(&self) -> bool {
        self.validity == Validity::Doubtful
    }

    /// The rows of A, B, C and D as they are stored, which is the least leading dimension of each.
    #[inline(always)]
    pub fn stored_rows(&self) -> [Int; 4] {
        let [m, n, k] = [self.dims[Dim::M], self.dims[Dim::N], self.dims[Dim::K]];
        let rows = |transpose: Option<Transpose>, plain, transposed| {
            let rows = select_unpredictable(transpose == Some(Transpose::N), plain, transposed);
            select_unpredictable(transpose.is_some(), rows, Int::UNKNOWN)
        };
        [rows(self.trans_a, m, k), rows(self.trans_b, k, n), m, m]
    }

    /// For each of A, B, C and D, whether its leading dimension is known to be too small.
    #[inline(always)]
    pub fn short_leading_dimensions(&self) -> [bool; 4] {
        let rows = self.stored_rows();
        std::array::from_fn(|matrix| self.dims[Dim::LDS[matrix]].is_below(rows[matrix]))
    }
}
