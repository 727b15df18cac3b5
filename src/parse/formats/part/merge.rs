//! Adds up parts in whatever order they come, and checks that they are one whole run.

use std::cmp::Reverse;
use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::IndexMap;

use super::error::{MergeError, PartError};
use super::read::{PartLine, PartReader};
use super::{PartRow, PartSummary, SavedWarning, row};
use crate::gemm::Symbols;
use crate::input::Shard;
use crate::parse::{ParseOptions, ParseStats};
use crate::text::without_byte_order_mark;

pub struct Merge {
    parse_options: ParseOptions,
    /// Each distinct record, with the shard and the line on which it first appears.
    rows: IndexMap<Box<str>, ((u64, u64), PartRow), RandomState>,
    symbols: Arc<Symbols>,
    whole: Vec<(String, PartSummary)>,
    errors: Vec<MergeError>,
    /// The shards of broken parts, which need not be called missing too.
    broken: Vec<Shard>,
    file: String,
    line: u64,
    state: State,
}

enum State {
    BetweenParts,
    InPart(Box<PartReader>),
    /// The rest of this input is passed over.
    Failed,
}

/// The whole run, as if it had been one shard.
pub struct Merged {
    pub rows: Vec<PartRow>,
    pub bytes: u64,
    pub stats: ParseStats,
    pub warnings: Vec<SavedWarning>,
}

impl Merge {
    pub fn new(parse_options: ParseOptions, symbols: Arc<Symbols>) -> Self {
        let (rows, whole, errors, broken, file) = Default::default();
        Self {
            parse_options,
            rows,
            symbols,
            whole,
            errors,
            broken,
            file,
            line: 0,
            state: State::BetweenParts,
        }
    }

    /// An input may hold any number of parts.
    pub fn start_input(&mut self, file: String) {
        self.end_input();
        (self.file, self.line, self.state) = (file, 0, State::BetweenParts);
    }

    /// Takes the input's next whole lines, or its last bytes.
    pub fn read(&mut self, text: &[u8]) {
        for line in bstr::ByteSlice::lines_with_terminator(text) {
            if matches!(self.state, State::Failed) {
                return;
            }
            self.line += 1;
            let line = line.strip_suffix(b"\n").ok_or(PartError::Cut);
            if let Err(cause) = line.and_then(|line| self.read_line(line.trim_ascii_end())) {
                self.fail(cause);
            }
        }
    }

    fn read_line(&mut self, line: &[u8]) -> Result<(), PartError> {
        let State::InPart(reader) = &mut self.state else {
            if !line.is_empty() {
                self.state =
                    State::InPart(Box::new(PartReader::new(without_byte_order_mark(line))?));
            }
            return Ok(());
        };
        match reader.read(line, self.parse_options.sources)? {
            PartLine::Summary => {}
            PartLine::Row(row) => {
                let position = (reader.summary.shard.index, self.line);
                self.add_row(row, position).ok_or(PartError::BadLine)?;
            }
            PartLine::End => {
                self.whole.push((self.file.clone(), std::mem::take(&mut reader.summary)));
                self.state = State::BetweenParts;
            }
        }
        Ok(())
    }

    fn add_row(&mut self, row: &str, position: (u64, u64)) -> Option<()> {
        let (counts, time, text) = row::read_sums(row)?;
        let index = self.rows.get_index_of(text).or_else(|| {
            let row =
                PartRow { call: row::read_call(text, &self.symbols)?, counts: Default::default() };
            Some(self.rows.insert_full(text.into(), (position, row)).0)
        })?;
        let (first, PartRow { call, counts: total }) = &mut self.rows[index];
        *first = position.min(*first);
        if time.get().is_some_and(|time| call.nanoseconds.get().is_none_or(|best| time < best)) {
            call.nanoseconds = time;
        }
        total.add(counts).ok()
    }

    fn end_input(&mut self) {
        if matches!(self.state, State::InPart(_)) {
            self.fail(PartError::Cut);
        }
    }

    fn fail(&mut self, cause: PartError) {
        if let State::InPart(reader) = std::mem::replace(&mut self.state, State::Failed) {
            self.broken.extend(reader.shard);
        }
        self.errors.push(MergeError::Broken { file: self.file.clone(), line: self.line, cause });
    }

    /// `empty` names an input that held nothing.
    pub fn finish(mut self, empty: Option<String>) -> Result<Merged, Vec<MergeError>> {
        self.end_input();
        self.set_foreign_parts_aside();
        self.whole.sort_by_key(|(_, summary)| summary.shard.index);
        self.check_shards(empty);
        if !self.errors.is_empty() {
            return Err(self.errors);
        }
        self.rows.retain(|_, (_, row)| self.parse_options.sources.has(row.call.source));
        self.rows.sort_by_cached_key(|_, &(first, _)| first);
        let rows = self.rows.into_values().map(|(_, row)| row).collect();
        let mut merged =
            Merged { rows, bytes: 0, stats: ParseStats::default(), warnings: Vec::new() };
        for (_, summary) in self.whole {
            merged.bytes = merged.bytes.saturating_add(summary.bytes);
            merged.stats.add_counts(&summary.stats);
            // `--from` may have left out all the damage.
            let is_told = |remark: &SavedWarning| !remark.is_damage || summary.stats.damaged > 0;
            merged.warnings.extend(summary.warnings.into_iter().filter(is_told));
        }
        Ok(merged)
    }

    /// The run that has the most parts is taken for the one that was meant.
    fn set_foreign_parts_aside(&mut self) {
        let describe = |summary: &PartSummary| {
            let flag = if summary.reads_leading_counts { "" } else { " --no-leading-counts" };
            format!("shards={} {}{flag}", summary.shard.count, summary.fingerprint)
        };
        let mut runs = AHashMap::new();
        for (place, (file, summary)) in self.whole.iter().enumerate() {
            runs.entry(describe(summary)).or_insert_with(|| (0, Reverse(place), file.clone())).0 +=
                1;
        }
        let Some((run, (.., usual))) = runs.into_iter().max_by(|(_, a), (_, b)| a.cmp(b)) else {
            return;
        };
        for (file, summary) in self.whole.extract_if(.., |(_, summary)| describe(summary) != run) {
            self.errors.push(MergeError::Foreign([
                (file, describe(&summary)),
                (usual.clone(), run.clone()),
            ]));
        }
    }

    fn check_shards(&mut self, empty: Option<String>) {
        let Some((file, first)) = self.whole.first() else { return };
        if first.reads_leading_counts && !self.parse_options.reads_leading_counts {
            let what = "--no-leading-counts, which its shard was not given,";
            self.errors.push(MergeError::NeedsLogs(file.clone(), what));
        }
        for [(a, earlier), (b, later)] in self.whole.array_windows() {
            if earlier.shard == later.shard {
                self.errors.push(MergeError::Repeated {
                    shard: later.shard,
                    files: [a.clone(), b.clone()],
                });
            }
        }
        let count = first.shard.count;
        let seen = self.whole.iter().map(|(_, summary)| &summary.shard).chain(&self.broken);
        let mut seen: Vec<_> =
            seen.filter(|shard| shard.count == count).map(|shard| shard.index).collect();
        seen.sort_unstable();
        let starts = [0].into_iter().chain(seen.iter().map(|index| index + 1));
        let gaps = starts.zip(seen.iter().chain([&count])).map(|(start, &end)| start..end);
        let gaps: Vec<_> = gaps.filter(|gap| !gap.is_empty()).collect();
        if !gaps.is_empty() {
            self.errors.push(MergeError::Missing(gaps, count, empty));
        }
    }
}
