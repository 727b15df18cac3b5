//! Finds many calls that are too small to fill the GPU.

use super::{Affected, EqualCalls, Finding, Job};
use crate::gemm::{Dim, Int};
use crate::text::units::{duration, grouped, percent};

/// A call is small if it is this short, and a batch of such calls would save this share of its time.
const MOST_NANOSECONDS: u64 = 30_000;
const LEAST_GAIN: f64 = 0.25;
/// The saving assumes that this many calls become one, so there must be at least as many.
const MERGED_CALLS: i64 = 16;

/// What the calls would save if they were merged, if they are small.
pub(super) fn saving(calls: &EqualCalls, job: &Job<'_>) -> Option<f64> {
    let mut merged = calls.call;
    merged.dims[Dim::Batch] = Int::new(calls.batch().checked_mul(MERGED_CALLS)?)?;
    let gain = job.gain(calls, &merged, MERGED_CALLS as f64)?;
    (calls.estimate.nanoseconds <= MOST_NANOSECONDS && gain >= LEAST_GAIN)
        .then_some(gain * calls.nanoseconds)
}

pub(super) fn finding(job: &Job<'_>) -> Finding {
    let affected = job.affected(|calls| saving(calls, job));
    let affected =
        if affected.count < MERGED_CALLS as f64 { Affected::default() } else { affected };
    let evidence = format!(
        "{} calls are too small to fill the GPU. They take {} of the time, at {} each.",
        grouped(affected.count as u128),
        percent(affected.nanoseconds, job.nanoseconds),
        duration(affected.nanoseconds / affected.count.max(1.0))
    );
    let next_step = "Merge calls that do not wait for each other: torch.bmm for equal sizes, torch._grouped_mm for \
                     experts, or one wider weight for layers that share an input. A larger batch helps too.";
    affected.finding("Batch or group the small calls", evidence, next_step)
}
