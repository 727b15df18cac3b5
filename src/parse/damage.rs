//! What can be wrong with a record, in words that are safe to show on a terminal.

use std::fmt;

use super::format::MAX_RECORD_BYTES;

/// Why a record gives no row. Fields are named as their log names them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Damage {
    Missing(&'static str),
    Repeated(&'static str),
    NoValue(&'static str),
    BadValue {
        field: &'static str,
        value: Excerpt,
        wanted: &'static str,
    },
    UnknownFunction(Excerpt),
    HiddenSizes,
    HiddenGroups,
    Suite,
    SurplusCells,
    TooLong,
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

/// The start of a piece of log text, shown with its control codes escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt(Box<str>);

impl Excerpt {
    pub fn new(text: &[u8]) -> Self {
        const SHOWN_BYTES: usize = 40;
        let (shown, rest) = text.split_at(text.len().min(SHOWN_BYTES));
        let more = if rest.is_empty() { "" } else { "..." };
        Self(format!("\"{}{more}\"", shown.escape_ascii()).into())
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
