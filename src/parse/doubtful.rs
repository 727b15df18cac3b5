//! Finds the logged calls that their library would refuse.

use super::{NoticeKind, ParseStats};
use crate::gemm::{Dim, Gemm, Int, Validity};

/// Checks the logged call whose record is at `start`, and marks it if it is doubtful.
#[inline(always)]
pub fn is_doubtful(
    gemm: &mut Gemm,
    row_dims: [Dim; 2],
    start: usize,
    stats: &mut ParseStats,
) -> bool {
    gemm.dims.may_have_short_leading_dimension(row_dims) && mark_doubtful(gemm, start, stats)
}

/// Makes the exact check. An empty call passes, since it does no work whatever its leading dimensions.
#[cold]
fn mark_doubtful(gemm: &mut Gemm, start: usize, stats: &mut ParseStats) -> bool {
    let short = gemm
        .dims
        .short_leading_dimensions(gemm.row_dims())
        .into_iter()
        .position(|is_short| is_short);
    let Some(matrix) = short.filter(|_| gemm.positive_sizes().is_some()) else { return false };
    (gemm.validity, gemm.nanoseconds) = (Validity::Doubtful, Int::UNKNOWN);
    stats.notice(stats.position(start), NoticeKind::DoubtfulCall, || {
        let [ld, rows] =
            [gemm.dims[Dim::LDS[matrix]], gemm.dims.stored_rows(gemm.row_dims())[matrix]]
                .map(|size| size.get().unwrap_or_default());
        let name = ["lda", "ldb", "ldc", "ldd"][matrix];
        format!(
            "the call is doubtful: {name} is {ld}, which is too small for its matrix of {rows} rows"
        )
    });
    true
}
