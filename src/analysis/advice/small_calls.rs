//! Finds many calls that are too small to fill the GPU.

use super::gemms::batch;
use super::{Finding, Gemms};
use crate::gemm::{Dim, Int, Symbol};
use crate::tally::EqualCalls;
use crate::text::units::{duration, grouped};

/// A call is small if it is this short, and a batch of such calls would save this share of its time.
const MOST_NANOSECONDS: u64 = 30_000;
const LEAST_GAIN: f64 = 0.25;
/// The saving assumes that this many calls become one, so there must be at least as many.
const MERGED_CALLS: i64 = 16;

/// What the calls would save if they were merged, if they are small.
pub(super) fn saving(calls: &EqualCalls, gemms: &Gemms<'_>) -> Option<f64> {
    if calls.estimate.nanoseconds > MOST_NANOSECONDS {
        return None;
    }
    let mut merged = gemms.call(calls);
    merged.dims[Dim::Batch] = Int::new(batch(&merged).checked_mul(MERGED_CALLS)?)?;
    let gain = gemms.gain(calls, &merged, MERGED_CALLS as f64)?;
    (gain >= LEAST_GAIN).then_some(gain * calls.nanoseconds)
}

pub(super) fn finding(gemms: &Gemms<'_>) -> Finding {
    let savings = gemms.select(|calls| saving(calls, gemms));
    let affected = gemms.sum(savings.iter().copied());
    let evidence = format!(
        "{} calls are too small to fill the GPU. They take {}, at {} each.",
        grouped(affected.count.round() as u128),
        gemms.step.share(affected.nanoseconds),
        duration(affected.nanoseconds / affected.count.max(1.0))
    );
    // For other types and GPUs, PyTorch's grouped product is a loop over the groups.
    let in_bf16 = gemms.sum(
        savings.into_iter().filter(|(calls, _)| gemms.call(calls).types[0] == Some(Symbol::BF16_R)),
    );
    let grouping = match gemms.gpu.architecture() {
        _ if gemms.step.is_of_jax || in_bf16.saving < affected.saving / 2.0 => "",
        94.. if gemms.gpu.is_amd() => {
            "torch.nn.functional.grouped_mm for experts (with ROCM_ALLOW_GROUP_GEMM_CK=1), "
        }
        90..120 if !gemms.gpu.is_amd() => "torch.nn.functional.grouped_mm for experts, ",
        _ => "",
    };
    let batching = if gemms.step.is_of_jax { "jax.vmap" } else { "torch.bmm" };
    let action = format!(
        "Merge calls that do not wait for each other: {batching} for equal sizes, {grouping}or one wider weight for \
         layers that share an input. A larger batch helps too."
    );
    let saving = if affected.count.round() < MERGED_CALLS as f64 { 0.0 } else { affected.saving };
    Finding::new("small-calls", "Batch or group the small calls", saving, evidence, action)
}
