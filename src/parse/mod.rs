//! Bytes in, records or damage out. Nothing here knows of files, threads or output.
//!
//! Each [`Format`] names the strings that its records open with, and has one plain parser. The
//! [`Scanner`] finds the openings, and asks its shortcuts before it asks the parser.

mod command;
mod cut;
mod damage;
mod findings;
mod openings;
mod rocblas_bench;
mod scanner;
mod shortcut;
#[cfg(test)]
mod tests;
mod unread;
mod value;

use std::num::NonZeroUsize;
use std::ops::Range;

pub use cut::last_cut;
pub use damage::Damage;
pub use findings::{Findings, Kind};
pub use scanner::{Scanner, Sink};

use crate::gemm::{Dim, Gemm};

/// Every format that gemmx knows.
const FORMATS: &[Format] = &[rocblas_bench::FORMAT, unread::FORMAT];

/// A longer record is damage. The limit bounds both memory and the time spent on one opening.
const MAX_RECORD_BYTES: usize = 64 << 10;

/// One kind of record.
struct Format {
    /// Every record starts with one of these, but not everything that does is a record. None holds
    /// a digit.
    openings: &'static [&'static str],
    /// Whether an opening counts straight after a letter, digit or dash.
    opens_inside_words: bool,
    /// Parses the text from an opening on, and lists the numbers that are free to vary.
    parse: fn(&[u8], &mut Vec<Slot>) -> Parsed,
}

/// What a plain parser made of the text at an opening.
struct Parsed {
    outcome: Outcome,
    /// The search for the next opening goes on after this many bytes.
    len: NonZeroUsize,
    /// Any text that starts with this many of the same bytes is parsed alike. The shortcuts rest
    /// on this promise.
    decided_by: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
enum Outcome {
    /// `doubt` names a last value that the end of the input may have cut.
    Call {
        gemm: Gemm,
        kind: Kind,
        doubt: Option<&'static str>,
    },
    Damaged(Damage),
    Other(Kind),
}

/// A number in a record whose digits could be any others without changing anything but `dim`.
struct Slot {
    span: Range<usize>,
    dim: Option<Dim>,
}
