//! Adds up parts in whatever order they come, and checks that they are one whole run.

use std::cmp::Reverse;

use ahash::AHashMap;

use super::error::{Fault, Flaw};
use super::read::{PartReader, Step};
use super::{Entry, Remark, Summary, row, without_byte_order_mark};
use crate::input::Shard;
use crate::parse::{Findings, Rules};

pub struct Merge {
    rules: Rules,
    /// Each distinct record, with the shard and the line on which it first appears.
    entries: Vec<((u64, u64), Entry)>,
    places: AHashMap<Box<str>, usize>,
    whole: Vec<(String, Summary)>,
    faults: Vec<Fault>,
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
    pub entries: Vec<Entry>,
    pub bytes: u64,
    pub findings: Findings,
    pub remarks: Vec<Remark>,
}

impl Merge {
    pub fn new(rules: Rules) -> Self {
        let (entries, places, whole, faults, broken, file) = Default::default();
        Self {
            rules,
            entries,
            places,
            whole,
            faults,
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
            let line = line.strip_suffix(b"\n").ok_or(Flaw::Cut);
            if let Err(flaw) = line.and_then(|line| self.read_line(line.trim_ascii_end())) {
                self.fail(flaw);
            }
        }
    }

    fn read_line(&mut self, line: &[u8]) -> Result<(), Flaw> {
        let State::InPart(reader) = &mut self.state else {
            if !line.is_empty() {
                self.state =
                    State::InPart(Box::new(PartReader::new(without_byte_order_mark(line))?));
            }
            return Ok(());
        };
        match reader.read(line, self.rules.sources)? {
            Step::Summary => {}
            Step::Row(row) => {
                let position = (reader.summary.shard.index, self.line);
                self.add_row(row, position).ok_or(Flaw::BadLine)?;
            }
            Step::End => {
                self.whole.push((self.file.clone(), std::mem::take(&mut reader.summary)));
                self.state = State::BetweenParts;
            }
        }
        Ok(())
    }

    fn add_row(&mut self, row: &str, position: (u64, u64)) -> Option<()> {
        let (amount, time, text) = row::read_sums(row)?;
        let place = match self.places.get(text) {
            Some(&place) => place,
            None => {
                let entry = Entry { call: row::read_call(text)?, amount: Default::default() };
                self.entries.push((position, entry));
                *self.places.entry(text.into()).or_insert(self.entries.len() - 1)
            }
        };
        let (first, Entry { call, amount: total }) = &mut self.entries[place];
        *first = position.min(*first);
        if time.get().is_some_and(|time| call.nanoseconds.get().is_none_or(|best| time < best)) {
            call.nanoseconds = time;
        }
        total.add(amount).ok()
    }

    fn end_input(&mut self) {
        if matches!(self.state, State::InPart(_)) {
            self.fail(Flaw::Cut);
        }
    }

    fn fail(&mut self, flaw: Flaw) {
        if let State::InPart(reader) = std::mem::replace(&mut self.state, State::Failed) {
            self.broken.extend(reader.shard);
        }
        self.faults.push(Fault::Broken { file: self.file.clone(), line: self.line, flaw });
    }

    /// `empty` names an input that held nothing.
    pub fn finish(mut self, empty: Option<String>) -> Result<Merged, Vec<Fault>> {
        self.end_input();
        self.set_foreign_parts_aside();
        self.whole.sort_by_key(|(_, summary)| summary.shard.index);
        self.check_shards(empty);
        if !self.faults.is_empty() {
            return Err(self.faults);
        }
        self.entries.retain(|(_, entry)| self.rules.sources.has(entry.call.source));
        self.entries.sort_by_cached_key(|&(first, _)| first);
        let entries = self.entries.into_iter().map(|(_, entry)| entry).collect();
        let mut merged =
            Merged { entries, bytes: 0, findings: Findings::default(), remarks: Vec::new() };
        for (_, summary) in self.whole {
            merged.bytes = merged.bytes.saturating_add(summary.bytes);
            merged.findings.add_counts(&summary.findings);
            // `--from` may have left out all the damage.
            let is_told = |remark: &Remark| !remark.is_damage || summary.findings.damaged > 0;
            merged.remarks.extend(summary.remarks.into_iter().filter(is_told));
        }
        Ok(merged)
    }

    /// The run that has the most parts is taken for the one that was meant.
    fn set_foreign_parts_aside(&mut self) {
        let describe = |summary: &Summary| {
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
            self.faults
                .push(Fault::Foreign([(file, describe(&summary)), (usual.clone(), run.clone())]));
        }
    }

    fn check_shards(&mut self, empty: Option<String>) {
        let Some((file, first)) = self.whole.first() else { return };
        if first.reads_leading_counts && !self.rules.reads_leading_counts {
            let what = "--no-leading-counts, which its shard was not given,";
            self.faults.push(Fault::NeedsLogs(file.clone(), what));
        }
        for [(a, earlier), (b, later)] in self.whole.array_windows() {
            if earlier.shard == later.shard {
                self.faults
                    .push(Fault::Repeated { shard: later.shard, files: [a.clone(), b.clone()] });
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
            self.faults.push(Fault::Missing(gaps, count, empty));
        }
    }
}
