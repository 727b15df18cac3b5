//! Starts the workers, and defines the loop that each runs.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

use rayon::ThreadPool;

use super::batch::{Batch, BatchSink};
use super::read_ahead::ReadAhead;
use super::run_reader::RunReader;
use super::schedule::{Schedule, Task};
use super::stage_times::SerialWork;
use super::writer::WriteStage;
use super::{Destination, Locator, ReadStage, Router, RunError, RunOptions, RunTotals};
use crate::input::{Buffer, Input, Inputs};
use crate::output::{OutputFormat, Printer};
use crate::parse::{ParseStats, Scanner};
use crate::tally::{Partition, Plan, RowLimit, Selection, Tally};

/// The ordered stages after reading: one for each partition of the tally, and then the writer.
enum Stage<D> {
    Tally(Box<TallyStage>),
    Write(Box<WriteStage<D>>),
}

struct TallyStage {
    partition: Partition,
    /// Only the first stage works out line numbers.
    locator: Option<Locator>,
    /// Only the last stage enforces `--max-rows`, since it sees what all partitions have added.
    row_limit: Option<RowLimit>,
}

struct Shared<D> {
    schedule: Schedule<Box<RunReader>, Stage<D>, Box<Batch>>,
    read_ahead: Option<Arc<ReadAhead>>,
    plan: Plan,
    format: Option<OutputFormat>,
    options: RunOptions,
}

struct Worker<'a, D> {
    shared: &'a Shared<D>,
    scanner: Scanner,
    buffer: Buffer,
    printer: Option<Printer>,
}

type Finished<D> = Result<(D, Tally, RunTotals), RunError>;

/// Reads every input on all threads of `pool`. Rows that are known before the end go to
/// `destination` in `format`, and all else comes back in the tally.
pub fn run<D: Destination>(
    inputs: Vec<Input>,
    selection: Selection,
    format: Option<OutputFormat>,
    options: RunOptions,
    pool: &ThreadPool,
    destination: D,
) -> Finished<D> {
    let (threads, workers) = (options.thread_count(), pool.current_num_threads());
    let plan = Plan::for_reading(selection, options.parse.sources, threads);
    let read_ahead = ReadAhead::new(&inputs, &plan.selection, &options, workers).map(Arc::new);
    let chunking = options.chunking(threads, read_ahead.is_some());
    let inputs = Inputs::new(inputs, chunking, options.bytes_read.clone());
    let router = Router::new(options.parse, Arc::clone(plan.symbols()), options.needs_logs_for)
        .with_lenders(&options.lenders);
    let reader = RunReader::new(ReadStage::new(inputs, router), read_ahead.clone());
    let partitions = Partition::all(&plan)?;
    let count = partitions.len();
    let tallies = (1..).zip(partitions).map(|(number, partition)| {
        let locator = (number == 1).then(|| Locator::new(options.locates_by_byte));
        let row_limit = (number == count).then(|| RowLimit::new(options.max_rows(), &plan));
        Stage::Tally(TallyStage { partition, locator, row_limit }.into())
    });
    let stages = tallies.chain([Stage::Write(WriteStage::new(destination).into())]).collect();
    let batches = (0..2 * workers + 2).map(|_| Box::default()).collect();
    let schedule = Schedule::new(reader.into(), stages, batches, workers);
    let shared = Arc::new(Shared { schedule, read_ahead, plan, format, options });

    let ((sender, receiver), for_workers) = (mpsc::channel(), Arc::clone(&shared));
    pool.spawn_broadcast(move |_| {
        let end = panic::catch_unwind(AssertUnwindSafe(|| Worker::new(&for_workers).work()));
        end.transpose().into_iter().for_each(|end| _ = sender.send(end));
        for_workers.schedule.leave();
    });
    let end = receiver.recv().expect("workers leave only after one of them has ended the run");
    shared.schedule.stop();
    end.unwrap_or_else(|cause| panic::resume_unwind(cause))
}

impl<'a, D: Destination> Worker<'a, D> {
    fn new(shared: &'a Shared<D>) -> Self {
        let scanner = Scanner::new(shared.options.parse, Arc::clone(shared.plan.symbols()));
        let printer = shared.format.map(|format| format.printer(&shared.plan.selection));
        Self { shared, scanner, buffer: Buffer::default(), printer }
    }

    /// Runs tasks until the run is over. Only the worker that ends it returns its result.
    fn work(mut self) -> Option<Finished<D>> {
        let Shared { schedule, read_ahead, plan, options, .. } = self.shared;
        let times = &options.stage_times;
        loop {
            let spare_work = || {
                read_ahead.as_ref().is_some_and(|it| it.step(&mut self.scanner, &mut self.buffer))
            };
            match schedule.next_task(spare_work)? {
                Task::Read(reader, number, mut batch) => {
                    self.read(reader, &mut batch);
                    schedule.enqueue(0, number, batch);
                }
                Task::Stage(index, Stage::Tally(mut stage), number, mut batch) => {
                    let is_last = stage.row_limit.is_some();
                    if batch.origin.is_none() {
                        batch.partitions.push(stage.partition);
                    } else if times
                        .time(SerialWork::Partition(index), || stage.add(&mut batch, plan))
                    {
                        schedule.return_stage(index, Stage::Tally(stage));
                    }
                    if is_last && let Some(printer) = &mut self.printer {
                        batch.render(printer, plan);
                    }
                    schedule.enqueue(index + 1, number, batch);
                }
                Task::Stage(index, Stage::Write(mut writer), _, mut batch) => {
                    if let Err(error) = times.time(SerialWork::Write, || writer.write(&mut batch)) {
                        return Some(Err(error));
                    } else if !batch.partitions.is_empty() {
                        let (destination, totals) = writer.finish();
                        return Some(Ok((destination, Tally::new(batch.partitions, plan), totals)));
                    } else if options.is_cancelled.load(Relaxed) {
                        return Some(Err(RunError::Cancelled));
                    }
                    schedule.recycle(index, Stage::Write(writer), batch);
                }
            }
        }
    }

    /// Fills a batch. The reader is returned before the scan, so that scans run in parallel.
    fn read(&mut self, mut reader: Box<RunReader>, batch: &mut Batch) {
        let Shared { schedule, plan, options, .. } = self.shared;
        batch.calls.clear();
        let mut sink = BatchSink(&mut batch.calls, plan);
        let item =
            options.stage_times.time(SerialWork::Read, || reader.read(&mut self.buffer, &mut sink));
        schedule.return_reader(matches!(item, Ok(Some(_))).then_some(reader));
        let Ok(Some(item)) = item else {
            (batch.origin, batch.run_error) = (None, item.err().map(RunError::Parts));
            return;
        };
        (batch.origin, batch.start) = (Some(Arc::clone(&item.origin)), item.start);
        batch.stats = item.parse(&mut self.scanner, &mut sink).unwrap_or_else(|error| {
            batch.calls.clear();
            batch.read_error = Some(error);
            ParseStats::default()
        });
        batch.calls.pack(plan);
    }
}

impl TallyStage {
    /// Returns false if the stage has failed, and must take no more batches.
    fn add(&mut self, batch: &mut Batch, plan: &Plan) -> bool {
        if let Some((locator, origin)) = self.locator.as_mut().zip(batch.origin.as_ref()) {
            (batch.first_line, batch.warnings) =
                locator.locate(origin, batch.start, &mut batch.stats);
        }
        let is_ok = self.partition.add(&mut batch.calls, batch.first_line, plan);
        let error = self.row_limit.as_mut().and_then(|limit| limit.check(&mut batch.calls).err());
        batch.run_error = error.map(RunError::from);
        is_ok && batch.run_error.is_none()
    }
}
