//! Caches leads (the text between records, such as a time stamp and a program name), so that the
//! next opening is found without a search. No opening contains a digit, so any digit may vary.

use std::ops::Range;

use super::count_line_feeds;
use super::stencil::Stencil;
use crate::parse::openings::{Openings, starts_word};
use crate::parse::{LogFormat, leading_count};
use crate::vector::Simd;

const MAX_LEADS: usize = 6;
const MAX_LEAD_BYTES: usize = 256;
/// A lead is learned only once in this many cache misses.
const MISSES_TO_LEARN: usize = if cfg!(any(test, fuzzing)) { 2 } else { 32 };

#[derive(Default)]
pub struct Leads {
    /// Ordered from oldest to newest.
    known: Vec<Lead>,
    misses: usize,
}

struct Lead {
    /// The lead, and enough of the following text to rule out any other opening.
    stencil: Stencil,
    len: usize,
    line_feeds: u64,
    format: &'static LogFormat,
}

impl Leads {
    /// The start and format of the first opening in `range`, and the line feeds before it.
    #[inline(always)]
    pub fn find(
        &self,
        simd: Simd,
        text: &[u8],
        range: Range<usize>,
    ) -> Option<(usize, &'static LogFormat, u64)> {
        for lead in &self.known {
            let start = range.start + lead.len;
            if start < range.end && lead.stencil.matches_short_prefix(simd, &text[range.start..]) {
                return Some((start, lead.format, lead.line_feeds));
            }
        }
        None
    }

    /// Counts a cache miss, and sometimes learns the lead that missed.
    #[inline]
    pub fn offer(
        &mut self,
        text: &[u8],
        lead: Range<usize>,
        format: &'static LogFormat,
        openings: &Openings,
    ) {
        self.misses += 1;
        let is_due = self.misses >= MISSES_TO_LEARN;
        if is_due && lead.len() <= MAX_LEAD_BYTES && is_context_free(text, &lead) {
            self.learn(&text[lead.start..], lead.len(), format, openings);
        }
    }

    #[cold]
    fn learn(&mut self, text: &[u8], len: usize, format: &'static LogFormat, openings: &Openings) {
        let Some(deciding) = text.get(..openings.decided_by(text, len)) else { return };
        let mut stencil = Stencil::new(deciding);
        for at in (0..deciding.len()).filter(|&at| deciding[at].is_ascii_digit()) {
            stencil.allow_digits(at..at + 1);
        }
        if self.known.len() == MAX_LEADS {
            self.known.remove(0);
        }
        self.known.push(Lead { stencil, len, line_feeds: count_line_feeds(&text[..len]), format });
        self.misses = 0;
    }
}

/// Whether a lead can be cached: it ends at the same opening whatever byte precedes it, and it
/// cannot contain a leading count.
pub fn is_context_free(text: &[u8], lead: &Range<usize>) -> bool {
    (text[lead.start] != b'-' || (!lead.is_empty() && starts_word(text, lead.start)))
        && !leading_count::may_be_in(&text[lead.clone()])
}
