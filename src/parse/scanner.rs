//! Walks a chunk from opening to opening, taking the cheapest way to each record.

use std::ops::Range;

use super::openings::Openings;
use super::shortcut::{Known, Layouts, Lead, Memo, count_line_feeds};
use super::{Findings, Format, Outcome, Slot};
use crate::gemm::Gemm;

/// Receives a chunk's calls in order.
pub trait Sink {
    /// Takes a call, and returns a handle by which to repeat it within this chunk.
    fn call(&mut self, gemm: &Gemm) -> u32;

    fn repeat(&mut self, handle: u32);
}

/// One thread's parser. What it has learned changes its speed, never its results.
pub struct Scanner {
    openings: &'static Openings,
    lead: Lead,
    memo: Memo,
    layouts: Layouts,
    learns: bool,
    slots: Vec<Slot>,
    /// The last record that was not remembered.
    known: Known,
}

impl Default for Scanner {
    fn default() -> Self {
        Self {
            openings: Openings::shared(),
            lead: Lead::default(),
            memo: Memo::default(),
            layouts: Layouts::default(),
            learns: true,
            slots: Vec::new(),
            known: Known::NOTHING,
        }
    }
}

impl Scanner {
    /// A scanner that gives every record to the plain parser: the shortcuts' reference.
    #[cfg(any(test, feature = "internals"))]
    pub fn plain() -> Self {
        Self { learns: false, ..Self::default() }
    }

    /// Reads the records that open within `range`. The end of `text` is the end of the input,
    /// unless `range` ends at a cut from [`last_cut`](super::last_cut).
    pub fn scan(&mut self, text: &[u8], range: Range<usize>, sink: &mut impl Sink) -> Findings {
        let mut findings = Findings::default();
        self.memo.start_chunk();
        let mut at = range.start;
        loop {
            at = self.memo.follow_guesses(text, at..range.end, &mut findings, sink);
            let Some((start, format, line_feeds)) = self.find(text, at..range.end) else { break };
            findings.line_feeds += line_feeds;
            at = start + self.read_record(text, at..start, format, &mut findings, sink);
        }
        findings.line_feeds += count_line_feeds(&text[at..range.end]);
        findings
    }

    /// The start and format of the first opening in `range`, and the line feeds before it.
    #[inline]
    fn find(&mut self, text: &[u8], range: Range<usize>) -> Option<(usize, &'static Format, u64)> {
        self.lead.find(text, range.clone()).or_else(|| {
            let (start, format) = self.openings.find(text, range.clone())?;
            if self.learns {
                self.lead.offer(text, range.start..start, format);
            }
            Some((start, format, count_line_feeds(&text[range.start..start])))
        })
    }

    /// Reads the record that follows `lead`, and returns its length.
    #[inline]
    fn read_record(
        &mut self,
        text: &[u8],
        lead: Range<usize>,
        format: &Format,
        findings: &mut Findings,
        sink: &mut impl Sink,
    ) -> usize {
        let record = &text[lead.end..];
        let vacancy = match self.memo.recall(record, findings, sink) {
            Ok(len) => return len,
            Err(vacancy) => vacancy,
        };
        if self.layouts.read(record, &mut self.known).is_none()
            && let Err(len) = self.parse(record, format, findings, sink)
        {
            return len;
        }
        let known = &self.known;
        findings.saw(known.kind);
        findings.line_feeds += u64::from(known.line_feeds);
        let handle = known.gemm.as_ref().map(|gemm| sink.call(gemm));
        if let Some(vacancy) = vacancy {
            self.memo.remember(vacancy, text, lead, known, handle);
        }
        known.len as usize
    }

    /// Runs the plain parser, into `self.known`. A record that no shortcut may learn is dealt with
    /// here instead, and its length returned.
    #[inline(never)]
    fn parse(
        &mut self,
        text: &[u8],
        format: &Format,
        findings: &mut Findings,
        sink: &mut impl Sink,
    ) -> Result<(), usize> {
        self.slots.clear();
        let parsed = (format.parse)(text, &mut self.slots);
        if let Some(known) = Known::new(text, &parsed).filter(|_| self.learns) {
            self.layouts.learn(text, &self.slots, &known);
            self.known = known;
            return Ok(());
        }
        match parsed.outcome {
            Outcome::Call { gemm, kind, doubt } => {
                findings.saw(kind);
                findings.doubt = doubt.map(|field| (findings.line_feeds, field));
                sink.call(&gemm);
            }
            Outcome::Damaged(damage) => findings.saw_damage(damage),
            Outcome::Other(kind) => findings.saw(kind),
        }
        findings.line_feeds += count_line_feeds(&text[..parsed.len]);
        Err(parsed.len)
    }
}

#[cfg(any(test, feature = "internals"))]
impl Sink for Vec<Gemm> {
    fn call(&mut self, gemm: &Gemm) -> u32 {
        self.push(*gemm);
        self.len() as u32 - 1
    }

    fn repeat(&mut self, handle: u32) {
        self.push(self[handle as usize]);
    }
}
