//! Scans a chunk of a log, trying the shortcuts on each record before the plain parser.

use std::ops::Range;
use std::sync::Arc;

use super::doubtful::is_doubtful;
use super::shortcut::{
    CachedParse, Layout, Layouts, Leads, Memo, Repeats, count_line_feeds, prefetch_after,
    read_streak,
};
use super::{
    LogFormat, Outcome, ParseOptions, ParseStats, Parsed, PlainParser, RecordKind, Sink,
    leading_count,
};
use crate::gemm::{Gemm, Symbols, Validity};
use crate::vector::{self, Simd};

/// One thread's log parser. The contents of its caches affect its speed, never its results.
pub struct Scanner {
    options: ParseOptions,
    plain: PlainParser,
    leads: Leads,
    memo: Memo,
    layouts: Layouts,
    repeats: Repeats,
    learns: bool,
}

impl Scanner {
    pub fn new(options: ParseOptions, symbols: Arc<Symbols>) -> Self {
        Self {
            options,
            plain: PlainParser::new(symbols),
            leads: Leads::default(),
            memo: Memo::default(),
            layouts: Layouts::default(),
            repeats: Repeats::default(),
            learns: true,
        }
    }

    /// Gives every record to the plain parser, as a reference for the shortcuts.
    #[cfg(any(test, feature = "internals"))]
    pub fn without_shortcuts(self) -> Self {
        Self { learns: false, ..self }
    }

    /// Reads streaks from the start, as it does once a log has turned out not to repeat itself.
    #[cfg(test)]
    pub fn without_repeats(mut self) -> Self {
        self.repeats = Repeats::bypassed();
        self
    }

    /// Empties the shortcuts.
    pub fn clear_caches(&mut self) {
        self.leads = Leads::default();
        self.memo = Memo::default();
        self.layouts = Layouts::default();
        self.repeats = Repeats::default();
    }

    /// Reads the records that open within `range`. The end of `text` is the end of the input,
    /// unless `range` ends at a cut from [`last_cut`](super::cut::last_cut).
    pub fn scan(&mut self, text: &[u8], range: Range<usize>, sink: &mut impl Sink) -> ParseStats {
        vector::widest(
            #[inline(always)]
            |simd| self.walk(simd, text, range.clone(), sink).0.relative_to(range),
        )
    }

    /// Where the last record that opens within `range` ends, or else where `range` starts.
    pub(super) fn end_of_records(&mut self, text: &[u8], range: Range<usize>) -> usize {
        vector::widest(
            #[inline(always)]
            |simd| self.walk(simd, text, range, &mut Discard(None)).1,
        )
    }

    /// Scans a part of a chunk, and appends its counts and warnings to those of the text before it.
    pub(super) fn scan_after(
        &mut self,
        before: &mut ParseStats,
        text: &[u8],
        range: Range<usize>,
        sink: &mut dyn Sink,
    ) {
        let mut calls = Vec::new();
        let stats = self.scan(text, range, &mut calls);
        calls.iter().for_each(|(call, line)| _ = sink.call(call, before.line_feeds + line));
        before.append(stats);
    }

    /// Also returns the end of the last record.
    #[inline(always)]
    fn walk(
        &mut self,
        simd: Simd,
        text: &[u8],
        range: Range<usize>,
        sink: &mut impl Sink,
    ) -> (ParseStats, usize) {
        self.memo.start_chunk();
        self.repeats.start_chunk();
        let (mut at, mut stats) = (range.start, ParseStats::default());
        loop {
            if self.repeats.is_bypassed() {
                at = self.read_streak::<false>(text, at..range.end, &mut stats, sink);
            } else if self.memo.is_bypassed() || self.memo.is_empty() {
                at = self.read_streak::<true>(text, at..range.end, &mut stats, sink);
            }
            at = self.memo.follow_guesses(text, at..range.end, &mut stats, sink);
            let (start, format, count) = match self.leads.find(simd, text, at..range.end) {
                Some((start, format, line_feeds)) => {
                    stats.line_feeds += line_feeds;
                    (start, format, None)
                }
                None => {
                    let Some((start, format)) = self.plain.find(text, at..range.end) else {
                        break;
                    };
                    stats.line_feeds += count_line_feeds(&text[at..start]);
                    (start, format, self.read_lead(text, at..start, format))
                }
            };
            at = start + self.read_record(simd, text, at..start, format, count, &mut stats, sink);
        }
        // A record runs past the cut only if a mapped file has been truncated since the cut was found.
        stats.line_feeds += count_line_feeds(&text[at.min(range.end)..range.end]);
        (stats, at)
    }

    /// Reads the records whose leads and layouts are known, up to one that is for the memo. Returns their end.
    #[inline(always)]
    fn read_streak<const FINDS_REPEATS: bool>(
        &mut self,
        text: &[u8],
        range: Range<usize>,
        stats: &mut ParseStats,
        sink: &mut impl Sink,
    ) -> usize {
        let uses_memo = FINDS_REPEATS && !self.memo.is_bypassed();
        let (leads, end) = (&self.leads, range.end);
        let (at, records) = read_streak::<FINDS_REPEATS>(
            &self.layouts,
            &mut self.repeats,
            text,
            range.start,
            #[inline(always)]
            move |simd, at| {
                let (start, format, line_feeds) = leads.find(simd, text, at..end)?;
                (!(FINDS_REPEATS && uses_memo && format.text_repeats))
                    .then_some((start, line_feeds))
            },
            stats,
            sink,
        );
        self.memo.pass(records);
        // The record that ended the streak counts too, so that every bypass comes to an end.
        self.repeats.pass(records.saturating_add(1));
        at
    }

    /// Offers a lead that missed the cache to [`Leads`], and returns any leading count in it.
    fn read_lead(
        &mut self,
        text: &[u8],
        lead: Range<usize>,
        format: &'static LogFormat,
    ) -> Option<u64> {
        if self.learns {
            self.leads.offer(text, lead.clone(), format, self.plain.openings);
        }
        let starts_line = matches!(text[..lead.start].last(), None | Some(b'\n' | b'\r'));
        self.options
            .reads_leading_counts
            .then(|| leading_count::before(&text[lead], starts_line))?
    }

    /// Reads the record after `lead` and returns its length. `count` is its leading count.
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn read_record(
        &mut self,
        simd: Simd,
        text: &[u8],
        lead: Range<usize>,
        format: &LogFormat,
        count: Option<u64>,
        stats: &mut ParseStats,
        sink: &mut impl Sink,
    ) -> usize {
        let record = &text[lead.end..];
        prefetch_after(record);
        let mut vacancy = None;
        if format.text_repeats && count.is_none() {
            match self.memo.recall(simd, record, stats, sink) {
                Ok(len) => return len,
                Err(vacant) => vacancy = vacant,
            }
        }
        let (fresh, layout): (_, Option<&Layout>);
        let cached = match self.layouts.find(simd, record) {
            Ok(found) if vacancy.is_none() && count.is_none() => {
                found.serve(simd, Some(&mut self.repeats), record, lead.end, stats, sink);
                return found.cached.len as usize;
            }
            Ok(found) => {
                layout = Some(found);
                &found.cached
            }
            Err(hash) => {
                let parsed = self.parse(text, lead.end, format);
                let (Some(cached), true) = (CachedParse::new(record, &parsed), self.learns) else {
                    return deliver_uncached(parsed, text, lead.end, count, stats, sink);
                };
                self.layouts.learn(hash, record, &self.plain.slots, cached);
                (fresh, layout) = (cached, None);
                &fresh
            }
        };
        let mut call =
            cached.serve(simd, layout.map(|it| &it.numbers), record, lead.end, stats, sink);
        if let Some((_, gemm)) = &mut call {
            apply_count(count, gemm, stats);
        }
        // Each doubtful record must be counted as one, so the memo may not serve it.
        let call = call.map(|(handle, gemm)| (handle, &*gemm));
        if let Some(vacancy) = vacancy
            && call.is_none_or(|(_, gemm)| !gemm.is_doubtful())
        {
            self.memo.remember(vacancy, text, lead, cached, call);
        }
        cached.len as usize
    }

    #[inline(never)]
    fn parse(&mut self, text: &[u8], start: usize, format: &LogFormat) -> Parsed {
        let mut parsed = self.plain.parse(text, start, format);
        if parsed.outcome.source().is_some_and(|source| !self.options.sources.has(source)) {
            if !matches!(parsed.outcome, Outcome::Call { .. }) {
                self.plain.slots.clear();
            }
            parsed.outcome = Outcome::Other(RecordKind::EXCLUDED);
        }
        parsed
    }
}

/// A sink that keeps nothing. It holds only the call that a layout is filling in.
struct Discard(Option<Gemm>);

impl Sink for Discard {
    fn call(&mut self, gemm: &Gemm, _: u64) -> (u32, &mut Gemm) {
        (0, self.0.insert(*gemm))
    }

    fn repeat(&mut self, _: u32, _: u64) {}

    fn clear(&mut self) {}
}

/// Passes on the calls and damage of a record that cannot be cached, and returns its length.
#[inline(never)]
fn deliver_uncached(
    parsed: Parsed,
    text: &[u8],
    start: usize,
    count: Option<u64>,
    stats: &mut ParseStats,
    sink: &mut impl Sink,
) -> usize {
    let source = parsed.outcome.source();
    let mut deliver = |gemm: &Gemm, kind, stats: &mut ParseStats| {
        let (_, gemm) = sink.call(gemm, stats.line_feeds);
        apply_count(count, gemm, stats);
        let is_logged =
            std::mem::replace(&mut gemm.validity, Validity::Sound) == Validity::Unchecked;
        let is_doubtful = is_logged && is_doubtful(gemm, gemm.row_dims(), start, stats);
        stats.record(if is_doubtful { RecordKind::doubtful(gemm.source) } else { kind });
    };
    match parsed.outcome {
        Outcome::Call { gemm, kind, maybe_cut } => {
            stats.maybe_cut = maybe_cut.map(|field| (stats.position(start), field));
            deliver(&gemm, kind, stats);
        }
        Outcome::Calls(groups, damage) => {
            groups.iter().for_each(|gemm| deliver(gemm, RecordKind::logged(gemm.source), stats));
            damage.into_iter().for_each(|damage| stats.record_damage(start, source, damage));
        }
        Outcome::Damaged(_, damage) | Outcome::Lost(damage) => {
            stats.record_damage(start, source, damage)
        }
        Outcome::Notice(notice) => {
            stats.notice(stats.position(start), notice.kind, || notice.message)
        }
        Outcome::Other(kind) => stats.record(kind),
    }
    stats.line_feeds += count_line_feeds(&text[start..][..parsed.len.get()]);
    parsed.len.get()
}

#[inline(always)]
fn apply_count(count: Option<u64>, gemm: &mut Gemm, stats: &mut ParseStats) {
    if let Some(count) = count
        && gemm.count < leading_count::COUNT_LIMIT
    {
        gemm.count *= count;
        stats.record(RecordKind::LEADING_COUNT);
    }
}
