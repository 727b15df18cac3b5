//! What a log format must provide, and what its parser returns.

use std::num::NonZeroUsize;

use super::cursor::Cursor;
use super::damage::Damage;
use super::openings::Openings;
use super::slot::Slot;
use super::stats::RecordKind;
use crate::gemm::{Gemm, Source};

/// A longer record is damage. The limit bounds both memory and the time spent on one opening.
pub const MAX_RECORD_BYTES: usize = 64 << 10;

/// One kind of record.
pub struct LogFormat {
    /// Every record starts with one of these, but not everything that does is a record. None holds
    /// a digit.
    pub openings: &'static [&'static str],
    /// Whether an opening counts straight after a letter, digit or dash.
    pub opens_inside_words: bool,
    /// Parses the text from an opening on, and lists the numbers that are free to vary. It must
    /// stop at the next opening of its own format, or within a small bound, to keep the time linear.
    pub parse: fn(&[u8], &mut Vec<Slot>) -> Parsed,
    /// Whether equal calls are equal text, which is then worth remembering.
    pub repeats: bool,
    /// Whether a number before the record is a count of calls.
    pub is_command: bool,
    /// Whether a record may go on after this line, which is given without its end.
    pub continues_on_next_line: fn(&[u8]) -> bool,
}

impl LogFormat {
    pub const REPEATING_LINE: Self = Self {
        openings: &[],
        opens_inside_words: true,
        parse: |text, _| Cursor::new(text).finish(Outcome::Other(RecordKind::TEXT)),
        repeats: true,
        is_command: false,
        continues_on_next_line: |_| false,
    };

    /// A line with addresses or times in it.
    pub const CHANGING_LINE: Self = Self { repeats: false, ..Self::REPEATING_LINE };

    /// Parses the text at an opening. What gave no call may have been cut by a record of another
    /// format, so the search goes on from the first such opening inside it.
    pub fn read(&self, text: &[u8], slots: &mut Vec<Slot>) -> Parsed {
        let mut parsed = (self.parse)(text, slots);
        let len = parsed.len.get();
        let searched = match parsed.outcome {
            Outcome::Call { .. } | Outcome::Calls(..) => return parsed,
            Outcome::Damaged(..) => text,
            // A shortcut may learn this, so nothing after it may take part.
            Outcome::Other(_) => &text[..len],
        };
        let mut from = 1;
        while let Some((start, format)) = Openings::shared().find(searched, from..len) {
            if format.openings != self.openings {
                parsed.len = NonZeroUsize::new(start).unwrap_or(parsed.len);
                break;
            }
            from = start + 1;
        }
        parsed
    }
}

/// What a plain parser made of the text at an opening.
pub struct Parsed {
    pub outcome: Outcome,
    /// The search for the next opening goes on after this many bytes.
    pub len: NonZeroUsize,
    /// Any text that starts with this many of the same bytes is parsed alike. The shortcuts rest
    /// on this promise.
    pub decided_by: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `maybe_cut` names a last value that the end of the input may have cut.
    Call {
        gemm: Gemm,
        kind: RecordKind,
        maybe_cut: Option<&'static str>,
    },
    /// The groups of one call, and why some are missing.
    Calls(Vec<Gemm>, Option<Damage>),
    Damaged(Source, Damage),
    Other(RecordKind),
}

impl Outcome {
    pub fn call(gemm: Gemm) -> Self {
        Self::Call { gemm, kind: RecordKind::logged(gemm.source), maybe_cut: None }
    }

    /// A `suspect` last value is damage if other text touches it, and a doubt if the input ends.
    pub fn call_unless_cut(
        gemm: Gemm,
        suspect: Option<&'static str>,
        cursor: &mut Cursor<'_>,
    ) -> Result<Self, Damage> {
        match suspect {
            Some(field) if cursor.peek(0).is_some() => Err(Damage::ValueMayBeCut(field)),
            maybe_cut => Ok(Self::Call { gemm, kind: RecordKind::logged(gemm.source), maybe_cut }),
        }
    }

    pub fn source(&self) -> Option<Source> {
        match self {
            Self::Call { gemm, .. } => Some(gemm.source),
            Self::Calls(calls, _) => calls.first().map(|gemm| gemm.source),
            Self::Damaged(source, _) => Some(*source),
            Self::Other(_) => None,
        }
    }
}
