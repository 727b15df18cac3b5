//! Sums parts in any order, and checks that together they make one complete run.

use std::cmp::Reverse;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use ahash::RandomState;
use bstr::ByteSlice;
use indexmap::IndexMap;

use super::error::PartError;
use super::read::{PartLine, PartReader};
use super::row::{self, PartRow};
use super::{MergeError, PartSummary, ROW_MAJOR_MARK};
use crate::gemm::{CallCounts, Sources, Symbols};
use crate::input::Shard;
use crate::parse::{
    Fed, InputKind, InputReader, NoticeKind, ParseOptions, ParseStats, RecordKind, SavedKind, Sink,
};
use crate::text::without_byte_order_mark;

/// How many merged rows one call of [`Merge::next_rows`] passes to the sink.
const ROWS_PER_BATCH: usize = 4096;

#[derive(Default)]
pub struct Merge {
    /// The sources whose records are passed on.
    sources: Sources,
    symbols: Arc<Symbols>,
    /// The first input that held a part, the first that held other text, and the first empty one.
    first_part: Option<String>,
    first_other: Option<String>,
    first_empty: Option<String>,
    /// Each distinct call, keyed by its text, with the shard and line of its first appearance.
    rows: IndexMap<Box<str>, ((u64, u64), PartRow), RandomState>,
    /// Each valid part, with the name of its input.
    parts: Vec<(String, PartSummary)>,
    /// The shards of broken parts, which need not be reported as missing too.
    broken: Vec<Shard>,
    errors: Vec<MergeError>,
    /// The name of the current input, and the number of the last line read from it.
    file: String,
    line: u64,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    BetweenParts,
    InPart(Box<PartReader>),
    /// The rest of the current input is skipped.
    Failed,
    /// All parts have been checked, and these rows have yet to be passed to the sink.
    Merged(std::vec::IntoIter<PartRow>),
}

/// An input may hold any number of parts.
impl InputReader for Merge {
    fn kind(&self) -> Option<InputKind> {
        Some(InputKind::Part)
    }

    fn feed(&mut self, text: &[u8], range: Range<usize>, _: &mut dyn Sink) -> Fed {
        for line in text[range].lines_with_terminator() {
            if matches!(self.state, State::Failed) {
                break;
            }
            self.line += 1;
            let line = line.strip_suffix(b"\n").ok_or(PartError::Cut);
            if let Err(cause) = line.and_then(|line| self.read_line(line.trim_ascii_end())) {
                self.fail(cause);
            }
        }
        Fed::Parsed(Box::default())
    }

    fn next_batch(&mut self, has_ended: bool, _: &mut dyn Sink) -> Option<io::Result<ParseStats>> {
        if has_ended && matches!(self.state, State::InPart(_)) {
            self.fail(PartError::Cut);
        }
        None
    }
}

impl Merge {
    pub fn new(sources: Sources, symbols: Arc<Symbols>) -> Self {
        Self { sources, symbols, ..Self::default() }
    }

    /// Must be called for every input of the run, since parts cannot be mixed with other input.
    pub fn start_input(
        &mut self,
        name: &str,
        is_part: bool,
        is_empty: bool,
    ) -> Result<(), MergeError> {
        (self.file, self.line, self.state) = (name.into(), 0, State::BetweenParts);
        let first = match (is_part, is_empty) {
            (true, _) => &mut self.first_part,
            (_, true) => &mut self.first_empty,
            _ => &mut self.first_other,
        };
        first.get_or_insert_with(|| name.into());
        let mixed =
            self.first_part.clone().and_then(|part| Some((part, self.first_other.clone()?)));
        mixed.map_or(Ok(()), |(part, other)| Err(MergeError::Mixed { part, other }))
    }

    /// Fails if the run asks for a way of reading that the shards were not given.
    pub fn check_options(&self, options: ParseOptions) -> Result<(), MergeError> {
        let Some((file, part)) = self.parts.first() else { return Ok(()) };
        let needs_logs = |what| Err(MergeError::NeedsLogs(file.clone(), what));
        if part.reads_leading_counts && !options.reads_leading_counts {
            return needs_logs("--no-leading-counts, which its shard was not given,");
        } else if options.is_row_major && !part.fingerprint.ends_with(ROW_MAJOR_MARK) {
            return needs_logs("--row-major, which its shard was not given,");
        }
        Ok(())
    }

    /// Call repeatedly after the last input, until it returns `None`. The first call checks all
    /// parts and returns their summed stats; each later call passes a batch of rows to `sink`.
    pub fn next_rows(
        &mut self,
        sink: &mut dyn Sink,
    ) -> Result<Option<ParseStats>, Vec<MergeError>> {
        let State::Merged(rows) = &mut self.state else {
            return self.first_part.take().map(|_| self.merge()).transpose();
        };
        let stats = (rows.len() > 0).then(ParseStats::default);
        rows.take(ROWS_PER_BATCH).for_each(|row| sink.summed_call(&row.call, row.counts, 0));
        Ok(stats)
    }

    fn read_line(&mut self, line: &[u8]) -> Result<(), PartError> {
        let State::InPart(reader) = &mut self.state else {
            if !line.is_empty() {
                self.state = State::InPart(PartReader::new(without_byte_order_mark(line))?.into());
            }
            return Ok(());
        };
        match reader.read(line, self.sources)? {
            PartLine::Summary => {}
            PartLine::Row(row) => {
                let position = (reader.summary.shard.index, self.line);
                self.add_row(row, position)?;
            }
            PartLine::End => {
                self.parts.push((self.file.clone(), std::mem::take(&mut reader.summary)));
                self.state = State::BetweenParts;
            }
        }
        Ok(())
    }

    fn add_row(&mut self, row: &str, position: (u64, u64)) -> Result<(), PartError> {
        let (counts, time, text) = row::read_sums(row).ok_or(PartError::BadLine)?;
        let index = match self.rows.get_index_of(text) {
            Some(index) => index,
            None => {
                let call = row::read_call(text, &self.symbols).ok_or(PartError::BadLine)?;
                if call.has_lost_name() {
                    return Err(PartError::TooManyNames);
                }
                let row = PartRow { call, counts: CallCounts::default() };
                self.rows.insert_full(text.into(), (position, row)).0
            }
        };
        let (first, PartRow { call, counts: total }) = &mut self.rows[index];
        *first = position.min(*first);
        if time.get().is_some_and(|time| call.nanoseconds.get().is_none_or(|best| time < best)) {
            call.nanoseconds = time;
        }
        total.add(counts).map_err(|_| PartError::BadLine)
    }

    fn fail(&mut self, cause: PartError) {
        if let State::InPart(reader) = std::mem::replace(&mut self.state, State::Failed) {
            self.broken.extend(reader.has_shard.then_some(reader.summary.shard));
        }
        self.errors.push(MergeError::Broken { file: self.file.clone(), line: self.line, cause });
    }

    fn merge(&mut self) -> Result<ParseStats, Vec<MergeError>> {
        self.reject_foreign_parts();
        self.parts.sort_by_key(|(_, summary)| summary.shard.index);
        self.check_shards();
        if !self.errors.is_empty() {
            return Err(std::mem::take(&mut self.errors));
        }
        let mut rows: Vec<_> = std::mem::take(&mut self.rows).into_values().collect();
        rows.retain(|(_, row)| self.sources.has(row.call.source));
        rows.sort_by_cached_key(|&(first, _)| first);
        let mut all = ParseStats::default();
        rows.iter().filter_map(|(_, row)| row.call.detail.chip()).for_each(|it| all.add_chip(it));
        self.state =
            State::Merged(Vec::from_iter(rows.into_iter().map(|(_, row)| row)).into_iter());
        for (_, PartSummary { stats, .. }) in self.parts.drain(..) {
            all.add_counts(&stats);
            // `--from` may have left out all of a part's damage, or of its doubtful calls.
            let (damaged, doubtful) = (stats.damaged(), stats.count_all(RecordKind::doubtful));
            all.saved.extend(stats.saved.into_iter().filter(|warning| match warning.kind {
                SavedKind::Damage => damaged > 0,
                SavedKind::Notice(NoticeKind::DoubtfulCall) => doubtful > 0,
                _ => true,
            }));
        }
        Ok(all)
    }

    /// Rejects every part that is not from the run with the most parts.
    fn reject_foreign_parts(&mut self) {
        let run_of = |summary: &PartSummary| {
            let mark = if summary.reads_leading_counts { "" } else { " leading-counts=false" };
            format!("shards={} {}{mark}", summary.shard.count, summary.fingerprint)
        };
        let mut runs = IndexMap::new();
        for (file, summary) in &self.parts {
            runs.entry(run_of(summary)).or_insert_with(|| (file.clone(), 0)).1 += 1;
        }
        let Some((run, (majority, _))) = runs.into_iter().min_by_key(|(_, (_, n))| Reverse(*n))
        else {
            return;
        };
        for (file, summary) in self.parts.extract_if(.., |(_, summary)| run_of(summary) != run) {
            let error = MergeError::Foreign(file, run_of(&summary), majority.clone(), run.clone());
            self.errors.push(error);
        }
    }

    fn check_shards(&mut self) {
        let Some((_, first)) = self.parts.first() else { return };
        for [(a, earlier), (b, later)] in self.parts.array_windows() {
            if earlier.shard == later.shard {
                self.errors.push(MergeError::Repeated(later.shard, a.clone(), b.clone()));
            }
        }
        let count = first.shard.count;
        let seen = self.parts.iter().map(|(_, summary)| &summary.shard).chain(&self.broken);
        let mut seen: Vec<_> = seen.filter(|it| it.count == count).map(|it| it.index).collect();
        seen.sort_unstable();
        let starts = [0].into_iter().chain(seen.iter().map(|index| index + 1));
        let gaps = starts.zip(seen.iter().chain([&count])).map(|(start, &end)| start..end);
        let gaps: Vec<_> = gaps.filter(|gap| !gap.is_empty()).collect();
        if !gaps.is_empty() {
            self.errors.push(MergeError::Missing { gaps, count, empty: self.first_empty.take() });
        }
    }
}
