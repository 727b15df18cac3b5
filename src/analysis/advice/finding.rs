//! One finding, and the words for its time.

use crate::analysis::step::Step;
use crate::text::units::{duration, percent};

/// A finding is left out if its time is less than this share of the step.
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
    pub(super) fn new(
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
    pub(super) fn share(&self, nanoseconds: f64) -> String {
        let (whole, name) = self.whole();
        format!("{} of {name}", percent(nanoseconds, whole))
    }

    /// Words such as `3.00 ms, 12.0% of the step`.
    pub(super) fn describe(&self, nanoseconds: f64) -> String {
        format!("{}, {}", duration(nanoseconds), self.share(nanoseconds))
    }

    /// The least time that a finding is about.
    pub(super) fn least(&self) -> f64 {
        (LEAST_SHARE * self.whole().0).max(f64::MIN_POSITIVE)
    }
}
