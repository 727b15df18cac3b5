//! What can be wrong with a record, in words that are safe to show on a terminal.

use std::fmt;

use crate::gemm::{MAX_NAME_BYTES, MAX_NAMES};
use crate::text::excerpt;

/// A longer record is damage. The limit bounds both memory and the time spent on one opening.
pub const MAX_RECORD_BYTES: usize = 64 << 10;

/// Why a record gives no row. Fields are named as their log names them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Damage {
    Missing(&'static str),
    Repeated(&'static str),
    NoValue(&'static str),
    BadValue {
        field: &'static str,
        value: String,
        wanted: &'static str,
    },
    UnknownFunction(String),
    HiddenSizes,
    HiddenGroups,
    Suite,
    SurplusCells,
    TooLong,
    TooManyNames,
    CutShort {
        by: CutCause,
        before: &'static str,
    },
    /// The record's last value touches the text after it, and may have lost digits.
    ValueMayBeCut(&'static str),
    /// In the words of the input itself: a cut archive, or a partial result.
    Verbatim(String),
}

/// What cut a record short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CutCause {
    OtherText,
    CarriageReturn,
    EndOfInput,
    EndOfLine,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(field) => write!(f, "{field} is missing"),
            Self::Repeated(field) => write!(f, "{field} is repeated, as if two records were mixed"),
            Self::NoValue(field) => write!(f, "{field} has no value"),
            Self::BadValue { field, value, wanted } => {
                write!(f, "{field} takes {wanted}, not {value}")
            }
            Self::UnknownFunction(name) => write!(f, "{name} is no GEMM function that gemmx knows"),
            Self::Verbatim(reason) => f.write_str(reason),
            Self::HiddenSizes => f.write_str("a grouped call does not log its sizes"),
            Self::HiddenGroups => {
                f.write_str("a grouped call does not log the sizes of all its groups")
            }
            Self::Suite => {
                f.write_str("lists, ranges and anchors make this a benchmark suite, not a log")
            }
            Self::SurplusCells => f.write_str("the row has more cells than its header"),
            Self::TooLong => write!(f, "the record is longer than {} KiB", MAX_RECORD_BYTES >> 10),
            Self::TooManyNames => write!(
                f,
                "the input has passed the limit of {MAX_NAMES} unknown names, or {} MiB of them",
                MAX_NAME_BYTES >> 20
            ),
            Self::CutShort { by, before } => {
                let cutter = match by {
                    CutCause::OtherText => "another record or other text",
                    CutCause::CarriageReturn => "a carriage return",
                    CutCause::EndOfInput => "the end of the input, with no newline,",
                    CutCause::EndOfLine => "the end of the line",
                };
                write!(f, "{cutter} cuts the record short of {before}")
            }
            Self::ValueMayBeCut(field) => {
                write!(f, "{field} runs into the text after it and may have lost digits")
            }
        }
    }
}

/// How much of a bad value a message shows.
const EXCERPT_BYTES: usize = 40;

impl Damage {
    /// A `field` whose value is `text`, where it should be what `wanted` describes.
    pub fn bad_value(field: &'static str, text: &[u8], wanted: &'static str) -> Self {
        Self::BadValue { field, value: excerpt(text, EXCERPT_BYTES), wanted }
    }

    pub fn unknown_function(name: &[u8]) -> Self {
        Self::UnknownFunction(excerpt(name, EXCERPT_BYTES))
    }
}
