//! What to change: the findings that could save a job the most time, each with its evidence.
//!
//! Each kind has a file, which holds its model and all its words.

mod attention;
mod communication;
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

pub use gemms::Gemms;

use super::step::Step;
use crate::gemm::Maker;
use crate::text::units::{duration, percent};
use crate::timeline::TraceSummary;

/// A finding is left out unless it is about this share of the step.
pub const LEAST_SHARE: f64 = 0.02;

pub struct Finding {
    /// Users' scripts read it, so it must never change.
    pub kind: &'static str,
    /// What to do, in a few words.
    pub title: String,
    pub evidence: String,
    pub action: String,
    /// A shell command that the action introduces.
    pub command: Option<String>,
    /// For one step on the mean rank.
    pub nanoseconds: f64,
    pub claim: Claim,
    /// Whether no other change pays before this one.
    pub bounds_step: bool,
}

/// What a finding's time is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// An estimate of what this change alone would save.
    Saving,
    /// All the time in question, of which an unknown part could be saved.
    AtStake,
    /// Idle time that the profiler may have made longer, so that no figure is given.
    Unsure,
    /// Time that the report could say more of.
    Unseen,
}

impl Finding {
    fn new(
        kind: &'static str,
        title: impl Into<String>,
        saving: f64,
        evidence: String,
        action: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            title: title.into(),
            evidence,
            action: action.into(),
            command: None,
            nanoseconds: saving,
            claim: Claim::Saving,
            bounds_step: false,
        }
    }

    /// What it is worth, in words that follow its title.
    pub fn worth(&self, step: &Step) -> String {
        let (time, share) = (duration(self.nanoseconds), step.share(self.nanoseconds));
        match self.claim {
            Claim::Saving => format!("saves an estimated {time} ({share})"),
            Claim::AtStake => format!("{time} at stake ({share})"),
            Claim::Unsure => "--step-ms would tell the saving".into(),
            Claim::Unseen => format!("{time} unseen"),
        }
    }
}

impl Step {
    /// Words such as `12.0% of the step`.
    fn share(&self, nanoseconds: f64) -> String {
        let (whole, name) = self.whole();
        format!("{} of {name}", percent(nanoseconds, whole))
    }

    /// Words such as `3.00 ms, 12.0% of the step`.
    fn describe(&self, nanoseconds: f64) -> String {
        format!("{}, {}", duration(nanoseconds), self.share(nanoseconds))
    }

    /// The least time that a finding is about.
    fn least(&self) -> f64 {
        (LEAST_SHARE * self.whole().0).max(f64::MIN_POSITIVE)
    }
}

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
        findings.extend([
            attention::finding(step, traced),
            fusion::finding(step, traced),
            optimizer::finding(step, traced),
            layout::finding(step, traced, is_amd),
            communication::finding(step, traced),
        ]);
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
