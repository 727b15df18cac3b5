//! Finds GEMM time that a trace gives no size, and that no other finding can therefore judge.

use super::{Claim, Finding};
use crate::analysis::step::Step;
use crate::text::counted;
use crate::text::units::{grouped, percent};
use crate::timeline::{Class, KernelTime, TraceSummary};

pub(super) fn findings(step: &Step, traces: &TraceSummary) -> Vec<Finding> {
    let (scale, all) = match &step.traced {
        Some(traced) => (traced.gemm_scale, traced.class(Class::Gemm)),
        None => {
            (1.0 / step.steps, step.sized_gemms + traces.unsized_nanoseconds() as f64 / step.steps)
        }
    };
    let findings = traces.unsized_kernels().map(|(cause, KernelTime { kernels, nanoseconds })| {
        let time = nanoseconds as f64 * scale;
        let evidence = format!(
            "The tables below leave out {}, with {} of all GEMM time, because {}.",
            counted(grouped(kernels), "GEMM kernel"),
            percent(time, all),
            cause.reason()
        );
        let action = format!("For more on them, {}.", cause.remedy());
        let finding =
            Finding::new("unsized", "Record the time that has no size", time, evidence, action);
        Finding { claim: Claim::Unseen, ..finding }
    });
    findings.collect()
}
