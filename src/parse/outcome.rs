//! What a format's parser returns.

use std::num::NonZeroUsize;
use std::slice;

use super::{Damage, Notice, RecordKind};
use crate::gemm::{Gemm, Source};

pub struct Parsed {
    pub outcome: Outcome,
    /// The search for the next opening resumes after this many bytes.
    pub len: NonZeroUsize,
    /// Any text with the same prefix of this length parses the same; the shortcuts rely on that.
    /// `None` if the parser hit the end of the text, or read the text before the opening.
    pub decided_by: Option<usize>,
    pub has_hit_end: bool,
}

/// What the text at an opening turned out to be.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `maybe_cut` names the call's last value, if the end of the input may have shortened it.
    Call {
        gemm: Gemm,
        kind: RecordKind,
        maybe_cut: Option<&'static str>,
    },
    /// One call for each group of a grouped GEMM, and the damage if some groups are missing.
    Calls(Vec<Gemm>, Option<Damage>),
    Damaged(Source, Damage),
    /// Text that is unreadable or missing, and may have held records of any source.
    Lost(Damage),
    Notice(Notice),
    /// Anything that is not a GEMM record.
    Other(RecordKind),
}

impl Outcome {
    pub const TEXT: Self = Self::Other(RecordKind::TEXT);
    pub const OTHER_CALL: Self = Self::Other(RecordKind::OTHER_CALL);

    pub fn call(gemm: Gemm) -> Self {
        Self::Call { gemm, kind: RecordKind::logged(gemm.source), maybe_cut: None }
    }

    pub fn calls(&self) -> &[Gemm] {
        match self {
            Self::Call { gemm, .. } => slice::from_ref(gemm),
            Self::Calls(calls, _) => calls,
            _ => &[],
        }
    }

    pub fn source(&self) -> Option<Source> {
        let Self::Damaged(source, _) = *self else { return Some(self.calls().first()?.source) };
        Some(source)
    }
}
