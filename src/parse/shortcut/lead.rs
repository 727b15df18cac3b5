//! Remembers the text that stood before the last record, which is usually a program's name, so
//! that the next opening is found without a search.

use std::ops::Range;

use super::count_line_feeds;
use super::literal::{LITERAL_BYTES, Literal};
use crate::parse::Format;
use crate::parse::openings::{Openings, starts_word};

/// Of the leads that differ from the remembered one, this is how often one takes its place.
const MISSES_TO_RELEARN: u32 = if cfg!(test) { 2 } else { 32 };

#[derive(Default)]
pub struct Lead {
    known: Option<KnownLead>,
    misses: u32,
}

struct KnownLead {
    /// The lead, and as much after it as it takes to rule out any other opening.
    text: Literal,
    len: usize,
    line_feeds: u64,
    format: &'static Format,
}

impl Lead {
    /// The start and format of the first opening in `range`, and the line feeds before it.
    #[inline(always)]
    pub fn find(&self, text: &[u8], range: Range<usize>) -> Option<(usize, &'static Format, u64)> {
        let known = self.known.as_ref()?;
        let window = text[range.start..].first_chunk::<LITERAL_BYTES>()?;
        let start = range.start + known.len;
        (start < range.end && known.text.opens(window)).then_some((
            start,
            known.format,
            known.line_feeds,
        ))
    }

    /// Offers the lead of an opening that had to be searched for.
    #[inline]
    pub fn offer(&mut self, text: &[u8], lead: Range<usize>, format: &'static Format) {
        self.misses += 1;
        if self.misses < MISSES_TO_RELEARN || lead.is_empty() || !starts_word(text, lead.start) {
            return;
        }
        let deciding = text.get(lead.start..lead.end + Openings::shared().longest());
        if let Some(deciding) = deciding.filter(|text| text.len() <= LITERAL_BYTES) {
            let (len, line_feeds) = (lead.len(), count_line_feeds(&text[lead]));
            self.known = Some(KnownLead { text: Literal::new(deciding), len, line_feeds, format });
            self.misses = 0;
        }
    }
}
