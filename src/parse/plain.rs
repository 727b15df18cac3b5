//! The plain parser: finds the next opening, and runs its format's parser with no shortcut.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use super::formats::{FORMATS, no_break};
use super::openings::Openings;
use super::{Cursor, Damage, LogFormat, Outcome, Parsed, Slot};
use crate::gemm::Symbols;

pub struct PlainParser {
    pub openings: &'static Openings,
    symbols: Arc<Symbols>,
    /// The slots of the last record parsed.
    pub slots: Vec<Slot>,
}

/// A parser for finding record boundaries only. It interns names in a throwaway table.
impl Default for PlainParser {
    fn default() -> Self {
        Self::new(Arc::default())
    }
}

impl PlainParser {
    pub fn new(symbols: Arc<Symbols>) -> Self {
        static OPENINGS: LazyLock<Openings> = LazyLock::new(|| {
            Openings::new(FORMATS.iter().map(|format| (format.openings, format.opens_inside_words)))
        });
        Self { openings: &OPENINGS, symbols, slots: Vec::new() }
    }

    /// The first opening that starts within `range`, and its format.
    #[inline]
    pub fn find(&self, text: &[u8], range: Range<usize>) -> Option<(usize, &'static LogFormat)> {
        self.openings.find(text, range).map(|(start, opening)| (start, &FORMATS[opening.format]))
    }

    /// Parses the text at an opening. Text that gives no call may have been cut by a record of
    /// another format, so its length is trimmed to the first such opening inside it.
    pub fn parse(&mut self, text: &[u8], start: usize, format: &LogFormat) -> Parsed {
        self.slots.clear();
        let cursor = || Cursor::new(text, start, self.openings, &self.symbols);
        let mut parsed = (format.parse)(cursor(), &mut self.slots);
        let text = &text[start..];
        if no_break::may_be_cause(&parsed, text) {
            match no_break::damage(cursor()) {
                Some(damage) => return damage,
                // The whole line has been read for this, so no shortcut may keep the result.
                None => parsed.decided_by = None,
            }
        }
        if let Some(call) = parsed.outcome.calls().iter().find(|call| call.has_lost_name()) {
            parsed.outcome = Outcome::Damaged(call.source, Damage::TooManyNames);
        }
        let len = parsed.len.get();
        let searched = match parsed.outcome {
            Outcome::Call { .. } | Outcome::Calls(..) => return parsed,
            Outcome::Damaged(..) => text,
            // A shortcut may cache this outcome, so it must not depend on any later text.
            Outcome::Other(_) | Outcome::Lost(_) | Outcome::Notice(_) => &text[..len],
        };
        let mut from = 1;
        while let Some((start, other)) = self.find(searched, from..len) {
            if other.openings != format.openings {
                parsed.len = NonZeroUsize::new(start).unwrap_or(parsed.len);
                break;
            }
            from = start + 1;
        }
        parsed
    }

    /// Parses at each opening within `range`, and yields the offset with the result.
    pub fn parse_all(
        mut self,
        text: &[u8],
        mut range: Range<usize>,
    ) -> impl Iterator<Item = (usize, Parsed)> {
        std::iter::from_fn(move || {
            let (start, format) = self.find(text, range.clone())?;
            let parsed = self.parse(text, start, format);
            range.start = start + parsed.len.get();
            Some((start, parsed))
        })
    }
}
