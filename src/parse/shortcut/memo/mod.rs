//! The memo: a cache of the exact text of recent records, and of the order in which they came.
//!
//! A job repeats its calls in the same order, so the next record is guessed by replaying history,
//! and one comparison checks the guess. After a wrong guess the record is looked up by the hash of
//! its line, and the replay resumes from its last occurrence. Guesses that lead back to where they
//! began have found a loop, which is then read a [`period`] at a time.

mod period;

use std::ops::Range;

use hashbrown::HashTable;

use super::leads::is_context_free;
use super::{CachedParse, LineHasher, count_line_feeds, prefetch_far_after};
use crate::gemm::Gemm;
use crate::parse::{ParseStats, RecordKind, Sink};
use crate::vector::{Folding, Simd};

const MAX_ENTRIES: usize = if cfg!(any(test, fuzzing)) { 24 } else { 4096 };
const MAX_TEXT_BYTES: usize = 512 * MAX_ENTRIES;
/// The longest lead that is stored with its record.
const MAX_LEAD_BYTES: usize = 96;
/// How many records bypass the memo after it has filled up with too few hits.
const BYPASS_RECORDS: u32 = 256 * MAX_ENTRIES as u32;

/// The longest run of records that can be replayed.
const HISTORY_LEN: usize = 1 << 16;
/// How many records with one hash are compared. It keeps the time linear.
const MAX_CANDIDATES: usize = 8;

/// An index into [`Memo::entries`]. Stale ids in the history are harmless: guesses are checked.
type Id = u16;

pub struct Memo {
    entries: Vec<MemoEntry>,
    /// Stored apart from the entries, since each is needed only once per chunk.
    gemms: Vec<Option<Gemm>>,
    text: Vec<u8>,
    by_line: HashTable<(u64, Id)>,
    hasher: LineHasher,
    history: Box<[Id; HISTORY_LEN]>,
    /// Indices into `history`: where the next record is written, and where its guess is read.
    write_index: u16,
    guess_index: u16,
    /// The handles and lines of the calls in a period. It is a field only to keep its allocation.
    period_calls: Vec<(u32, u64)>,
    chunk: u64,
    hits: usize,
    bypass: u32,
}

struct MemoEntry {
    /// Whether the lead is stored. A stored lead may be empty.
    has_lead: bool,
    /// Offsets into [`Memo::text`] of the lead, the record, and the end of its deciding bytes.
    lead_start: u32,
    start: u32,
    end: u32,
    len: u32,
    lead_line_feeds: u32,
    line_feeds: u32,
    kind: RecordKind,
    /// The sink's handle for the call. It is valid only in chunk `handle_chunk`.
    handle: Option<u32>,
    handle_chunk: u64,
    /// The index in the history of this entry's last occurrence.
    last_seen: u16,
}

impl MemoEntry {
    #[inline(always)]
    fn lead_len(&self) -> usize {
        (self.start - self.lead_start) as usize
    }
}

/// The line hash of a record that missed the memo, under which `remember` stores it.
pub struct MemoVacancy(u64);

impl Default for Memo {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            gemms: Vec::new(),
            text: Vec::new(),
            by_line: HashTable::new(),
            hasher: LineHasher::default(),
            history: Box::new([Id::MAX; HISTORY_LEN]),
            write_index: 0,
            guess_index: 0,
            period_calls: Vec::new(),
            chunk: 0,
            hits: 0,
            bypass: 0,
        }
    }
}

impl Memo {
    pub fn start_chunk(&mut self) {
        self.chunk += 1;
    }

    /// Whether the text has lately repeated itself too seldom to look for it.
    #[inline(always)]
    pub fn is_bypassed(&self) -> bool {
        self.bypass > 0
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Counts records that were read without the memo.
    #[inline(always)]
    pub fn pass(&mut self, records: u32) {
        self.bypass = self.bypass.saturating_sub(records);
    }

    /// Reads records for as long as each guess matches, lead included, so that no opening has to be
    /// searched for. Returns the offset at which it stopped.
    #[inline(always)]
    pub fn follow_guesses(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        stats: &mut ParseStats,
        sink: &mut impl Sink,
    ) -> usize {
        // The second guess is checked here too, so that a log whose guesses hit only one at a time,
        // as between the lines of a trace, pays for no call.
        match self.follow_guess(text, range.clone(), stats, sink) {
            Some(end) if self.right_guess(text, end..range.end).is_some() => {
                self.follow_loops(text, range, end, stats, sink)
            }
            end => end.unwrap_or(range.start),
        }
    }

    /// Reads the lead and record at the start of `range`, if they are the guess, and returns their end.
    #[inline(always)]
    fn follow_guess(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        stats: &mut ParseStats,
        sink: &mut impl Sink,
    ) -> Option<usize> {
        let entry = self.right_guess(text, range.clone())?;
        prefetch_far_after(&text[range.start..]);
        stats.line_feeds += u64::from(entry.lead_line_feeds);
        Some(range.start + entry.lead_len() + self.replay(self.guess(), stats, sink))
    }

    /// The guess, if `range` starts with its lead and record.
    #[inline(always)]
    fn right_guess(&self, text: &[u8], range: Range<usize>) -> Option<&MemoEntry> {
        self.entries.get(usize::from(self.guess())).filter(|entry| {
            let expected = &self.text[entry.lead_start as usize..entry.end as usize];
            entry.has_lead
                && range.start + entry.lead_len() < range.end
                && text[range.start..].starts_with(expected)
        })
    }

    /// Reads the record at the start of `text`, if it is in the memo, and returns its length.
    #[inline(always)]
    pub fn recall(
        &mut self,
        simd: Simd,
        text: &[u8],
        stats: &mut ParseStats,
        sink: &mut impl Sink,
    ) -> Result<usize, Option<MemoVacancy>> {
        if self.bypass > 0 {
            self.bypass -= 1;
            return Err(None);
        }
        if self.matches_prefix(text, self.guess()) {
            return Ok(self.replay(self.guess(), stats, sink));
        }
        let (hash, _) = self.hasher.hash(simd, text, Folding::None);
        let mut candidates = self.by_line.iter_hash(hash).take(MAX_CANDIDATES);
        let found = candidates.find(|&&(other, id)| other == hash && self.matches_prefix(text, id));
        let &(_, id) = found.ok_or(Some(MemoVacancy(hash)))?;
        self.guess_index = self.entries[usize::from(id)].last_seen;
        Ok(self.replay(id, stats, sink))
    }

    /// Stores the record that follows `lead` in `text`. `call` is the sink's handle and copy.
    pub fn remember(
        &mut self,
        MemoVacancy(hash): MemoVacancy,
        text: &[u8],
        mut lead: Range<usize>,
        cached: &CachedParse,
        call: Option<(u32, &Gemm)>,
    ) {
        if self.entries.len() == MAX_ENTRIES || self.text.len() > MAX_TEXT_BYTES {
            return self.clear();
        }
        let has_lead = lead.len() <= MAX_LEAD_BYTES && is_context_free(text, &lead);
        if !has_lead {
            lead.start = lead.end;
        }
        let id = self.entries.len() as Id;
        let lead_start = self.text.len() as u32;
        self.text.extend_from_slice(&text[lead.start..lead.end + cached.decided_by as usize]);
        self.entries.push(MemoEntry {
            has_lead,
            lead_start,
            start: lead_start + lead.len() as u32,
            end: self.text.len() as u32,
            len: cached.len,
            lead_line_feeds: count_line_feeds(&text[lead]) as u32,
            line_feeds: cached.line_feeds,
            kind: cached.kind,
            handle: call.map(|(handle, _)| handle),
            handle_chunk: self.chunk,
            last_seen: self.write_index,
        });
        self.gemms.push(call.map(|(_, gemm)| *gemm));
        self.by_line.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        self.record_in_history(id);
    }

    fn clear(&mut self) {
        if self.hits < 2 * self.entries.len() {
            self.bypass = BYPASS_RECORDS;
        }
        self.entries.clear();
        self.gemms.clear();
        self.text.clear();
        self.by_line.clear();
        self.hits = 0;
    }

    #[inline(always)]
    fn matches_prefix(&self, text: &[u8], id: Id) -> bool {
        let expected = |entry: &MemoEntry| &self.text[entry.start as usize..entry.end as usize];
        self.entries.get(usize::from(id)).is_some_and(|entry| text.starts_with(expected(entry)))
    }

    #[inline(always)]
    fn guess(&self) -> Id {
        self.history[usize::from(self.guess_index)]
    }

    #[inline(always)]
    fn record_in_history(&mut self, id: Id) {
        self.history[usize::from(self.write_index)] = id;
        self.write_index = self.write_index.wrapping_add(1);
        self.guess_index = self.guess_index.wrapping_add(1);
    }

    #[inline(always)]
    fn replay(&mut self, id: Id, stats: &mut ParseStats, sink: &mut impl Sink) -> usize {
        let entry = &mut self.entries[usize::from(id)];
        stats.record(entry.kind);
        let line = stats.line_feeds;
        stats.line_feeds += u64::from(entry.line_feeds);
        if entry.handle_chunk != self.chunk {
            entry.handle_chunk = self.chunk;
            entry.handle = self.gemms[usize::from(id)].as_ref().map(|gemm| sink.call(gemm, line).0);
        } else if let Some(handle) = entry.handle {
            sink.repeat(handle, line);
        }
        self.hits += 1;
        entry.last_seen = self.write_index;
        let len = entry.len as usize;
        self.record_in_history(id);
        len
    }
}
