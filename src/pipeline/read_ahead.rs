//! Lets idle workers read the next inputs where one input keeps only one core busy: compressed files,
//! with their decoder, and traces, with their join. Both are called archives here.
//!
//! Decoded text would soon fill any buffer, so an archive is tallied on its own, as a shard would do
//! it. When its turn comes, its distinct records enter the run in their order, and the read stage
//! goes on from where the workers have got to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::batch::BatchSink;
use super::stage_times::SerialWork;
use super::{ReadStage, Router, RunOptions};
use crate::input::{self, Buffer, Chunking, Input, Inputs, Origin};
use crate::parse::{InputKind, ParseStats, Scanner, Sink};
use crate::tally::{ChunkCalls, Entry, Ledger, Partition, Plan, Selection, Tally};

/// Each archive that is open holds a decoder, which may take a hundred megabytes.
const MAX_ARCHIVES: usize = 16;
/// The distinct records that all archives together may hold before their turn.
const MAX_ROWS: u64 = if cfg!(test) { 40 } else { 256 << 10 };
/// A smaller archive is decoded in less time than it takes to set up its tally.
const MIN_ARCHIVE_BYTES: u64 = if cfg!(test) { 1 } else { 16 << 10 };
const ROWS_PER_BATCH: usize = 4096;

pub struct ReadAhead {
    /// One for each input of the run.
    inputs: Vec<Mutex<State>>,
    /// The index of the next input that the read stage will open.
    next: AtomicUsize,
    /// How many inputs from `next` on may be read.
    window: usize,
    plan: Plan,
    options: RunOptions,
    chunking: Chunking,
}

#[derive(Default)]
enum State {
    Unopened(Origin),
    Open(Box<OpenArchive>),
    /// It is left to the read stage, which also reports any error in it.
    #[default]
    Passed,
}

struct OpenArchive {
    origin: Arc<Origin>,
    /// Whether it is compressed, or has turned out to be a trace.
    is_worth_reading: bool,
    stage: ReadStage,
    /// The one partition, which is set up only once the archive is worth reading.
    partitions: Vec<Partition>,
    calls: ChunkCalls,
    stats: ParseStats,
    rows: u64,
    has_ended: bool,
}

/// An archive whose turn has come.
pub struct TalliedArchive {
    pub origin: Arc<Origin>,
    /// The counts and warnings of the text so far.
    pub stats: ParseStats,
    /// It reads the rest.
    pub stage: ReadStage,
    ledger: Ledger,
    next_row: usize,
}

impl ReadAhead {
    /// `None` if the run needs each record's line, or has no worker or input to spare.
    pub fn new(
        inputs: &[Input],
        selection: &Selection,
        options: &RunOptions,
        workers: usize,
    ) -> Option<Self> {
        let state = |(index, input): (usize, &Input)| {
            let is_whole_file = input.is_file() && input.span.is_none() && input.reader.is_none();
            let is_candidate = index > 0 && is_whole_file && input.size >= Some(MIN_ARCHIVE_BYTES);
            Mutex::new(if is_candidate {
                State::Unopened(input.origin.clone())
            } else {
                State::Passed
            })
        };
        let records = Selection { symbols: Arc::clone(&selection.symbols), ..Selection::records() };
        (workers > 1 && inputs.len() > 1 && !selection.all_records).then(|| Self {
            inputs: inputs.iter().enumerate().map(state).collect(),
            next: AtomicUsize::new(0),
            window: workers.min(MAX_ARCHIVES),
            plan: Plan::for_reading(records, options.parse.sources, 1),
            options: options.clone(),
            chunking: options.chunking(workers, true),
        })
    }

    /// Reads one chunk of the first archive that has room. Returns false if there is none.
    pub fn step(&self, scanner: &mut Scanner, buffer: &mut Buffer) -> bool {
        let upcoming =
            self.inputs.iter().enumerate().skip(self.next.load(Relaxed)).take(self.window);
        for (index, mut state) in
            upcoming.filter_map(|(index, it)| Some((index, it.try_lock().ok()?)))
        {
            if let State::Unopened(origin) = &*state {
                *state = State::Open(self.open(origin).into());
            }
            if let State::Open(archive) = &mut *state
                && !archive.has_ended
                && archive.rows < MAX_ROWS / self.window as u64
            {
                let read_chunk = || archive.read_chunk(scanner, buffer, &self.plan);
                if self.options.stage_times.time(SerialWork::ReadAhead(index), read_chunk).is_none()
                {
                    *state = State::Passed;
                }
                return true;
            }
        }
        false
    }

    /// Ends the reading ahead of the inputs up to `index`, and returns what there is of that one.
    pub fn take(&self, index: usize) -> Option<TalliedArchive> {
        let due = self.inputs.get(self.next.swap(index + 1, Relaxed)..=index)?;
        let take = |state: &Mutex<State>| {
            std::mem::take(&mut *state.lock().unwrap_or_else(PoisonError::into_inner))
        };
        let State::Open(archive) = due.iter().map(take).reduce(|_, later| later)? else {
            return None;
        };
        let OpenArchive { origin, stage, partitions, stats, .. } = *archive;
        let ledger = Tally::new(partitions, &self.plan).into_ledger();
        Some(TalliedArchive { origin, stats, stage, ledger, next_row: 0 })
    }

    fn open(&self, origin: &Origin) -> OpenArchive {
        let inputs = Inputs::new(
            vec![origin.clone().into()],
            self.chunking,
            self.options.bytes_read.clone(),
        );
        OpenArchive {
            origin: Arc::new(origin.clone()),
            is_worth_reading: input::is_compressed(origin),
            stage: ReadStage::new(
                inputs,
                Router::new(self.options.parse, Arc::clone(self.plan.symbols()), None)
                    .with_lenders(&self.options.lenders),
            ),
            partitions: Vec::new(),
            calls: ChunkCalls::default(),
            stats: ParseStats::default(),
            rows: 0,
            has_ended: false,
        }
    }
}

impl OpenArchive {
    /// `None` on any error, and for a tar archive or a part, which depend on the other inputs.
    fn read_chunk(
        &mut self,
        scanner: &mut Scanner,
        buffer: &mut Buffer,
        plan: &Plan,
    ) -> Option<()> {
        self.calls.clear();
        let mut sink = BatchSink(&mut self.calls, plan);
        let Some(item) = self.stage.read(buffer, &mut sink).ok()? else {
            self.has_ended = true;
            return (self.stats.bytes > 0).then_some(());
        };
        let kind = self.stage.router.kind();
        self.is_worth_reading |= kind == Some(InputKind::Trace);
        if item.origin != self.origin || kind == Some(InputKind::Part) || !self.is_worth_reading {
            return None;
        }
        self.stats.append(item.parse(scanner, &mut sink).ok()?);
        self.calls.pack(plan);
        if self.partitions.is_empty() {
            self.partitions = Partition::all(plan).ok()?;
        }
        self.partitions[0].add(&mut self.calls, 0, plan).then_some(())?;
        self.rows += self.calls.stored_rows;
        Some(())
    }
}

impl TalliedArchive {
    /// Passes on the next batch of its distinct records. Returns false once there are no more.
    pub fn next_rows(&mut self, sink: &mut dyn Sink) -> bool {
        let rows = self.next_row..self.ledger.len().min(self.next_row + ROWS_PER_BATCH);
        self.next_row = rows.end;
        for Entry { call, counts, .. } in rows.clone().map(|index| self.ledger.entry(index)) {
            sink.summed_call(&call, counts, 0);
        }
        !rows.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::*;

    fn archives(logs: &[Vec<u8>]) -> tempfile::TempDir {
        let directory = tempfile::tempdir().unwrap();
        for (rank, log) in logs.iter().enumerate() {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            let archive = gzip.write_all(log).and_then(|()| gzip.finish()).unwrap();
            // One is cut short, as by a job that was killed.
            let len = archive.len() - if rank == 2 { 9 } else { 0 };
            std::fs::write(directory.path().join(format!("{rank}.gz")), &archive[..len]).unwrap();
        }
        directory
    }

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn reading_ahead_changes_nothing(logs in prop::collection::vec(noisy_log(), 2..6)) {
            let directory = archives(&logs);
            for columns in ["classic", "full,file,count,time_us,total_us"] {
                let run = |threads| request(columns).in_chunks(512, threads).on_listing(listing([directory.path()]));
                prop_assert_eq!(run(3), run(1));
            }
        }
    }

    #[test]
    fn an_archive_is_read_ahead_until_it_has_its_share_of_rows() {
        let log = |problems: usize| {
            (0..400)
                .map(|i| format!("-f gemm -m {} -n 2 -k 3\n", i % problems))
                .collect::<String>()
                .into_bytes()
        };
        let directory = archives(&[log(1), log(3), log(400)]);
        let (request, inputs) =
            (request("M").in_chunks(100, 2), listing([directory.path()]).inputs);
        let ahead = ReadAhead::new(&inputs, &request.selection, &request.options, 2).unwrap();
        assert!(ahead.take(0).is_none());
        while ahead.step(&mut scanner(), &mut Buffer::default()) {}
        let [few, many] = [1, 2].map(|index| ahead.take(index).unwrap());
        assert_eq!((few.stats.records(), few.ledger.len()), (400, 3));
        assert!((20..30).contains(&many.stats.records()));
    }
}
