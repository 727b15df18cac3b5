//! What to change: the findings that could save a job the most time, each with its evidence.
//!
//! Each kind has a file, which holds its model and all its words.

mod attention;
mod communication;
mod finding;
mod fusion;
mod gemms;
mod layout;
mod optimizer;
mod padding;
mod small_calls;
mod tf32;
mod tuning;
mod unsized_time;
mod waiting;
mod weights;

pub use finding::{Claim, Finding, LEAST_SHARE};
pub use gemms::Gemms;

use super::step::Step;
use crate::gemm::Maker;
use crate::timeline::TraceSummary;

/// The findings that matter, in the order in which to act on them. `inputs` are the words of a shell
/// command that name the run's inputs, for the commands that findings suggest.
pub fn findings(
    step: &Step,
    traces: &TraceSummary,
    gemms: Option<Gemms<'_>>,
    inputs: &str,
) -> Vec<Finding> {
    let mut findings = unsized_time::findings(step, traces);
    if let Some(traced) = &step.traced {
        let is_amd = traces.devices.maker() == Some(Maker::Amd);
        // The time of a lost kernel looks idle.
        if (traces.lost_kernels as f64) < LEAST_SHARE * traced.kernels {
            findings.extend(waiting::findings(step, traced));
        }
        findings.extend([attention::finding(step, traced), communication::finding(step, traced)]);
        // XLA fuses kernels and chooses layouts by itself.
        if !step.is_of_jax {
            findings.extend([
                fusion::finding(step, traced),
                optimizer::finding(step, traced),
                layout::finding(step, traced, is_amd),
            ]);
        }
    }
    findings.retain(|finding| finding.nanoseconds >= step.least());
    if let Some(mut gemms) = gemms {
        // Fused attention does away with these products, so they need no other advice.
        if findings.iter().any(|finding| finding.kind == attention::KIND) {
            gemms.leave_out(&traces.breakdown.attention_sizes);
        }
        findings.extend(padding::findings(&gemms));
        findings.push(weights::finding(&gemms));
        if gemms.has_peaks {
            findings.extend([
                tf32::finding(&gemms),
                small_calls::finding(&gemms),
                tuning::finding(&gemms, inputs),
            ]);
        }
    }
    findings.retain(|finding| finding.nanoseconds >= step.least());
    let place = |it: &Finding| (!it.bounds_step, it.claim == Claim::Unseen);
    findings.sort_by(|a, b| place(a).cmp(&place(b)).then(b.nanoseconds.total_cmp(&a.nanoseconds)));
    if let [Finding { bounds_step: true, .. }, later @ ..] = &mut findings[..] {
        for finding in later.iter_mut().filter(|it| it.claim != Claim::Unseen) {
            finding.evidence +=
                " This pays only after the first change, since the host bounds the step.";
        }
    }
    findings
}
