//! Bytes in, records or damage out. Nothing here knows of files, threads or output.
//!
//! Each [`Format`] names the strings that its records open with, and has one plain parser. The
//! [`Scanner`] finds the openings, and asks its shortcuts before it asks the parser.

mod arguments;
mod command;
mod cublas;
mod cursor;
mod cut;
mod damage;
mod findings;
mod hipblaslt_bench;
mod leading_count;
mod lt_trace;
mod mkl;
mod openings;
mod options;
mod positional;
mod profile;
mod results;
mod rocblas_bench;
mod rocblas_trace;
mod scanner;
mod shortcut;
mod slot;
#[cfg(test)]
mod source_tests;
mod table;
#[cfg(test)]
mod tests;
mod tunableop;
mod value;

use std::num::NonZeroUsize;

use cursor::Cursor;
pub use cut::{LOOKBEHIND_BYTES, first_cut, last_cut};
pub use damage::Damage;
pub use findings::{Findings, Kind, Spot};
use openings::Openings;
pub use scanner::{Rules, Scanner, Sink};
use slot::{Role, Slot};
pub use table::Nature;
pub use value::{complex, data_type, label, transpose};

use crate::gemm::{Gemm, Source};

/// Every format that is recognised record by record. Tables are known by their header instead.
const FORMATS: &[Format] = &[
    rocblas_bench::FORMAT,
    rocblas_trace::FORMAT,
    hipblaslt_bench::FORMAT,
    profile::FORMAT,
    results::FORMAT,
    lt_trace::FORMAT,
    cublas::FORMAT,
    mkl::FORMAT,
    tunableop::FORMAT,
];

/// A longer record is damage. The limit bounds both memory and the time spent on one opening.
const MAX_RECORD_BYTES: usize = 64 << 10;

/// One kind of record.
struct Format {
    /// Every record starts with one of these, but not everything that does is a record. None holds
    /// a digit.
    openings: &'static [&'static str],
    /// Whether an opening counts straight after a letter, digit or dash.
    opens_inside_words: bool,
    /// Parses the text from an opening on, and lists the numbers that are free to vary. It must
    /// stop at the next opening of its own format, or within a small bound, to keep the time linear.
    parse: fn(&[u8], &mut Vec<Slot>) -> Parsed,
    /// Whether equal calls are equal text, which is then worth remembering.
    repeats: bool,
    /// Whether a number before the record is a count of calls.
    is_command: bool,
    /// Whether a record may go on after this line, which is given without its end.
    goes_on_after: fn(&[u8]) -> bool,
}

impl Format {
    const REPEATING_LINE: Self = Self {
        openings: &[],
        opens_inside_words: true,
        parse: |text, _| Cursor::new(text).finish(Outcome::Other(Kind::TEXT)),
        repeats: true,
        is_command: false,
        goes_on_after: |_| false,
    };

    /// A line with addresses or times in it.
    const CHANGING_LINE: Self = Self { repeats: false, ..Self::REPEATING_LINE };

    /// Parses the text at an opening. What gave no call may have been cut by a record of another
    /// format, so the search goes on from the first such opening inside it.
    fn read(&self, text: &[u8], slots: &mut Vec<Slot>) -> Parsed {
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
    /// The groups of one call, and why some are missing.
    Calls(Vec<Gemm>, Option<Damage>),
    Damaged(Source, Damage),
    Other(Kind),
}

impl Outcome {
    fn call(gemm: Gemm) -> Self {
        Self::Call { gemm, kind: Kind::logged(gemm.source), doubt: None }
    }

    /// A `suspect` last value is damage if other text touches it, and a doubt if the input ends.
    fn unless_cut(
        gemm: Gemm,
        suspect: Option<&'static str>,
        cursor: &mut Cursor<'_>,
    ) -> Result<Self, Damage> {
        match suspect {
            Some(field) if cursor.peek(0).is_some() => Err(Damage::ValueMayBeCut(field)),
            doubt => Ok(Self::Call { gemm, kind: Kind::logged(gemm.source), doubt }),
        }
    }

    fn source(&self) -> Option<Source> {
        match self {
            Self::Call { gemm, .. } => Some(gemm.source),
            Self::Calls(calls, _) => calls.first().map(|gemm| gemm.source),
            Self::Damaged(source, _) => Some(*source),
            Self::Other(_) => None,
        }
    }
}
