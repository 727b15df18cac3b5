//! Walks a chunk from opening to opening, taking the cheapest way to each record.

use std::ops::Range;

use super::openings::Openings;
use super::shortcut::{Known, Layouts, Leads, Memo, count_line_feeds, prefetch_after};
use super::{Findings, Format, Outcome, Parsed, Slot};
use crate::gemm::Gemm;
use crate::vector;

/// Receives a chunk's calls in order.
pub trait Sink {
    /// Takes a call. Returns a handle by which to repeat it within this chunk, and the sink's copy,
    /// so that a layout can write its numbers in place.
    fn call(&mut self, gemm: &Gemm) -> (u32, &mut Gemm);

    fn repeat(&mut self, handle: u32);
}

/// One thread's parser. What it has learned changes its speed, never its results.
pub struct Scanner {
    openings: &'static Openings,
    leads: Leads,
    memo: Memo,
    layouts: Layouts,
    learns: bool,
    slots: Vec<Slot>,
}

impl Default for Scanner {
    fn default() -> Self {
        Self {
            openings: Openings::shared(),
            leads: Leads::default(),
            memo: Memo::default(),
            layouts: Layouts::default(),
            learns: true,
            slots: Vec::new(),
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
        vector::widest(
            #[inline(always)]
            || self.walk(text, range, sink),
        )
    }

    #[inline(always)]
    fn walk(&mut self, text: &[u8], range: Range<usize>, sink: &mut impl Sink) -> Findings {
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
    #[inline(always)]
    fn find(&mut self, text: &[u8], range: Range<usize>) -> Option<(usize, &'static Format, u64)> {
        if let Some(found) = self.leads.find(text, range.clone()) {
            return Some(found);
        }
        let (start, format) = self.openings.find(text, range.clone())?;
        if self.learns {
            self.leads.offer(text, range.start..start, format);
        }
        Some((start, format, count_line_feeds(&text[range.start..start])))
    }

    /// Reads the record that follows `lead`, and returns its length.
    #[inline(always)]
    fn read_record(
        &mut self,
        text: &[u8],
        lead: Range<usize>,
        format: &Format,
        findings: &mut Findings,
        sink: &mut impl Sink,
    ) -> usize {
        let record = &text[lead.end..];
        prefetch_after(record);
        let vacancy = match self.memo.recall(record, findings, sink) {
            Ok(len) => return len,
            Err(vacancy) => vacancy,
        };
        let (parsed_known, layout);
        let known = match self.layouts.find(record) {
            Ok(found) => {
                layout = Some(found);
                &found.known
            }
            Err(outline) => {
                self.slots.clear();
                let parsed = (format.parse)(record, &mut self.slots);
                let Some(known) = Known::new(record, &parsed).filter(|_| self.learns) else {
                    return report(parsed, record, findings, sink);
                };
                self.layouts.learn(outline, record, &self.slots, known);
                (parsed_known, layout) = (known, None);
                &parsed_known
            }
        };
        findings.saw(known.kind);
        findings.line_feeds += u64::from(known.line_feeds);
        let mut call = None;
        if let Some(gemm) = &known.gemm {
            let (handle, gemm) = sink.call(gemm);
            if let Some(layout) = layout {
                layout.read_dims(record, &mut gemm.dims);
            }
            call = Some((handle, &*gemm));
        }
        if let Some(vacancy) = vacancy {
            self.memo.remember(vacancy, text, lead, known, call);
        }
        known.len as usize
    }
}

/// Deals with a record that no shortcut learns, and returns its length.
#[inline(never)]
fn report(parsed: Parsed, text: &[u8], findings: &mut Findings, sink: &mut impl Sink) -> usize {
    match parsed.outcome {
        Outcome::Call { gemm, kind, doubt } => {
            findings.saw(kind);
            findings.doubt = doubt.map(|field| (findings.line_feeds, field));
            sink.call(&gemm);
        }
        Outcome::Damaged(damage) => findings.saw_damage(damage),
        Outcome::Other(kind) => findings.saw(kind),
    }
    findings.line_feeds += count_line_feeds(&text[..parsed.len.get()]);
    parsed.len.get()
}

#[cfg(any(test, feature = "internals"))]
impl Sink for Vec<Gemm> {
    fn call(&mut self, gemm: &Gemm) -> (u32, &mut Gemm) {
        (self.len() as u32, self.push_mut(*gemm))
    }

    fn repeat(&mut self, handle: u32) {
        self.push(self[handle as usize]);
    }
}
