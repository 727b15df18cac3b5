//! The report as one JSON object, for scripts. Its times are microseconds for one step on the mean rank.

use serde_json::{Map, Value, json};

use super::Report;
use crate::analysis::advice::{Claim, Finding};
use crate::analysis::step::TracedStep;
use crate::timeline::Class;

/// The object lists at most this many operators.
const MAX_OPERATORS: usize = 20;

impl Report<'_> {
    pub fn json(&self) -> String {
        let (step, traced) = (&self.step, self.step.traced.as_ref());
        let sized_gemms = self.has_times().then_some(step.sized_gemms);
        let class = |class: Class| {
            let time = match traced {
                Some(traced) => Some(traced.class(class)),
                None if class == Class::Gemm => sized_gemms,
                None => None,
            };
            (class.name().into(), micros(time))
        };
        let operators = traced.into_iter().flat_map(|it| &it.operators).take(MAX_OPERATORS);
        let operators = operators.map(|(name, class, time)| {
            json!({"name": &**name, "class": class.name(), "wall_us": micros(Some(*time))})
        });
        let findings = self.analysis.iter().flat_map(|analysis| &analysis.findings);
        let report = json!({
            "calls": number(self.total.calls as f64, self.total.calls.try_into().ok()),
            "problems": self.total.problems,
            "gpu": self.gpu().map(|gpu| gpu.to_string()),
            "gpus": traced.map(|it| it.gpus),
            "steps": number(step.steps, (step.steps.fract() == 0.0).then_some(step.steps as u64)),
            "step_us": micros(step.nanoseconds),
            "span_us": micros(traced.map(TracedStep::span)),
            "busy_us": micros(traced.map(TracedStep::busy)),
            "idle_us": micros(step.real_idle()),
            "sized_gemm_us": micros(sized_gemms),
            "classes": Map::from_iter(Class::ALL.map(class)),
            "operators": Vec::from_iter(operators),
            "slow_rank": traced.and_then(|it| it.slow_rank.as_ref()).map(|it| it.rank.to_string()),
            "findings": Vec::from_iter(findings.map(finding)),
        });
        format!("{report:#}\n")
    }
}

fn finding(finding: &Finding) -> Value {
    let time_if = |is_known: bool| micros(is_known.then_some(finding.nanoseconds));
    json!({
        "kind": finding.kind,
        "saving_us": time_if(finding.claim == Claim::Saving),
        "at_stake_us": time_if(matches!(finding.claim, Claim::AtStake | Claim::Unseen)),
        "title": finding.title,
        "evidence": finding.evidence,
        "action": finding.action,
        "command": finding.command,
    })
}

fn number(value: f64, whole: Option<u64>) -> Value {
    whole.map_or(value.into(), Value::from)
}

fn micros(nanoseconds: Option<f64>) -> Value {
    nanoseconds.map(|time| time.round() / 1e3).into()
}
