//! Finds thin products, which read a whole weight matrix for a few rows, as text generation does.

use super::{Finding, Job, small_calls};
use crate::gemm::Bound;

/// A product is thin if one of M and N is this many times smaller than both other sizes.
const THINNESS: i64 = 8;

pub(super) fn finding(job: &Job<'_>) -> Finding {
    let affected = job.affected(|calls| {
        let [m, n, k] = calls.sizes();
        let is_thin = m.min(n) <= m.max(n).min(k) / THINNESS && calls.batch() == 1;
        let waits_for_memory = calls.estimate.bound == Bound::Memory;
        let is_small = small_calls::saving(calls, job).is_some();
        (is_thin && waits_for_memory && !is_small).then_some(calls.nanoseconds / 2.0)
    });
    let evidence = format!(
        "Memory is the limit in {}. Each call reads a whole weight matrix for a few rows, so no tuning can help much.",
        job.describe(&affected)
    );
    let next_step = "Put more requests in each batch, or quantise the weights. The saving is for twice the batch, or \
                     for half the bits.";
    affected.finding("Read the weights less often", evidence, next_step)
}
