//! Finds thin products, which read a whole weight matrix for a few rows, as text generation does.

use super::gemms::{batch, sizes};
use super::{Finding, Gemms, small_calls};
use crate::gemm::Bound;

/// A product is thin if one of M and N is this many times smaller than both other sizes.
const THINNESS: i64 = 8;

pub(super) fn finding(gemms: &Gemms<'_>) -> Finding {
    let affected = gemms.affected(|calls| {
        let call = (calls.estimate.bound == Bound::Memory).then(|| gemms.call(calls))?;
        let [m, n, k] = sizes(&call);
        let is_thin = m.min(n) <= m.max(n).min(k) / THINNESS && batch(&call) == 1;
        (is_thin && small_calls::saving(calls, gemms).is_none()).then_some(calls.nanoseconds / 2.0)
    });
    let evidence = format!(
        "Memory is the limit in {}. Each call reads a whole weight matrix for a few rows, so no tuning can help much.",
        gemms.describe(&affected)
    );
    let action = "Put more requests in each batch, or quantise the weights. The saving is for twice the batch, or \
                     for half the bits.";
    Finding::new("weights", "Read the weights less often", affected.saving, evidence, action)
}
