//! Remembers the text of recent records, and which record followed which.
//!
//! A job repeats its calls in the same order, so the next record is usually the one that came next
//! last time, and one comparison proves it. Failing that, the line's hash finds it.

use std::ops::Range;

use ahash::RandomState;
use hashbrown::HashTable;

use super::leads::is_portable;
use super::{Known, MAX_KNOWN_BYTES, count_line_feeds, prefetch_after};
use crate::gemm::Gemm;
use crate::parse::{Findings, Kind, Sink};

const MAX_ENTRIES: usize = if cfg!(test) { 24 } else { 4096 };
const MAX_TEXT_BYTES: usize = 512 * MAX_ENTRIES;
/// The longest text before a record, such as a program's name, that is remembered with it.
const MAX_LEAD_BYTES: usize = 96;
/// How many records pass a memo by, once it has filled up without paying for itself.
const REST_RECORDS: u32 = 64 * MAX_ENTRIES as u32;

const NONE: u32 = u32::MAX;

pub struct Memo {
    entries: Vec<Entry>,
    /// Kept apart from the entries, since each is needed only once a chunk.
    gemms: Vec<Option<Gemm>>,
    text: Vec<u8>,
    by_line: HashTable<(u64, u32)>,
    hasher: RandomState,
    /// The entry of the last record, and the guess at the next.
    last: u32,
    guess: u32,
    chunk: u64,
    hits: usize,
    rest: u32,
}

struct Entry {
    /// The lead, the record and what else decided it stand together in [`Memo::text`].
    lead_start: u32,
    start: u32,
    end: u32,
    len: u32,
    lead_line_feeds: u32,
    line_feeds: u32,
    kind: Kind,
    /// The sink's handle for the call, which holds for one chunk.
    handle: Option<u32>,
    handle_chunk: u64,
    follower: u32,
}

/// The place for a record that was not remembered: its line's hash.
pub struct Vacancy(u64);

impl Default for Memo {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            gemms: Vec::new(),
            text: Vec::new(),
            by_line: HashTable::new(),
            hasher: RandomState::new(),
            last: NONE,
            guess: NONE,
            chunk: 0,
            hits: 0,
            rest: 0,
        }
    }
}

impl Memo {
    pub fn start_chunk(&mut self) {
        self.chunk += 1;
        (self.last, self.guess) = (NONE, NONE);
    }

    /// Reads on for as long as each guess holds together with its lead, so that no opening has to
    /// be searched for. Returns where it stopped.
    #[inline(always)]
    pub fn follow_guesses(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        findings: &mut Findings,
        sink: &mut impl Sink,
    ) -> usize {
        let mut at = range.start;
        while let Some(entry) = self.entries.get(self.guess as usize) {
            let lead = (entry.start - entry.lead_start) as usize;
            let expected = &self.text[entry.lead_start as usize..entry.end as usize];
            if lead == 0 || at + lead >= range.end || !text[at..].starts_with(expected) {
                break;
            }
            prefetch_after(&text[at..]);
            findings.line_feeds += u64::from(entry.lead_line_feeds);
            at += lead + self.replay(self.guess, findings, sink);
        }
        at
    }

    /// Reads the record that `text` opens with, if it is remembered, and returns its length.
    #[inline(always)]
    pub fn recall(
        &mut self,
        text: &[u8],
        findings: &mut Findings,
        sink: &mut impl Sink,
    ) -> Result<usize, Option<Vacancy>> {
        if self.rest > 0 {
            self.rest -= 1;
            return Err(None);
        }
        if self.guess != NONE && self.opens(text, self.guess) {
            return Ok(self.replay(self.guess, findings, sink));
        }
        let head = &text[..text.len().min(MAX_KNOWN_BYTES)];
        let line_len = memchr::memchr2(b'\n', b'\r', head).ok_or(None)?;
        let hash = self.hasher.hash_one(&head[..line_len]);
        let found = self.by_line.find(hash, |&(other, id)| other == hash && self.opens(text, id));
        let &(_, id) = found.ok_or(Some(Vacancy(hash)))?;
        self.follow_last_with(id);
        Ok(self.replay(id, findings, sink))
    }

    /// Remembers the record that follows `lead` in `text`, and its call as the sink has it.
    pub fn remember(
        &mut self,
        Vacancy(hash): Vacancy,
        text: &[u8],
        mut lead: Range<usize>,
        known: &Known,
        call: Option<(u32, &Gemm)>,
    ) {
        if self.entries.len() == MAX_ENTRIES || self.text.len() > MAX_TEXT_BYTES {
            return self.start_over();
        }
        if lead.len() > MAX_LEAD_BYTES || !is_portable(text, &lead) {
            lead.start = lead.end;
        }
        let id = self.entries.len() as u32;
        let lead_start = self.text.len() as u32;
        self.text.extend_from_slice(&text[lead.start..lead.end + known.decided_by as usize]);
        self.entries.push(Entry {
            lead_start,
            start: lead_start + lead.len() as u32,
            end: self.text.len() as u32,
            len: known.len,
            lead_line_feeds: count_line_feeds(&text[lead]) as u32,
            line_feeds: known.line_feeds,
            kind: known.kind,
            handle: call.map(|(handle, _)| handle),
            handle_chunk: self.chunk,
            follower: NONE,
        });
        self.gemms.push(call.map(|(_, gemm)| *gemm));
        self.by_line.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        self.follow_last_with(id);
        (self.last, self.guess) = (id, NONE);
    }

    fn start_over(&mut self) {
        if self.hits < 2 * self.entries.len() {
            self.rest = REST_RECORDS;
        }
        self.entries.clear();
        self.gemms.clear();
        self.text.clear();
        self.by_line.clear();
        (self.last, self.guess, self.hits) = (NONE, NONE, 0);
    }

    #[inline]
    fn opens(&self, text: &[u8], id: u32) -> bool {
        let entry = &self.entries[id as usize];
        text.starts_with(&self.text[entry.start as usize..entry.end as usize])
    }

    fn follow_last_with(&mut self, id: u32) {
        if let Some(last) = self.entries.get_mut(self.last as usize) {
            last.follower = id;
        }
    }

    #[inline(always)]
    fn replay(&mut self, id: u32, findings: &mut Findings, sink: &mut impl Sink) -> usize {
        let entry = &mut self.entries[id as usize];
        findings.saw(entry.kind);
        findings.line_feeds += u64::from(entry.line_feeds);
        if entry.handle_chunk != self.chunk {
            entry.handle_chunk = self.chunk;
            entry.handle = self.gemms[id as usize].as_ref().map(|gemm| sink.call(gemm).0);
        } else if let Some(handle) = entry.handle {
            sink.repeat(handle);
        }
        self.hits += 1;
        (self.last, self.guess) = (id, entry.follower);
        entry.len as usize
    }
}
