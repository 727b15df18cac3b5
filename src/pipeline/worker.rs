//! What a worker does with each kind of turn.

use std::sync::Arc;

use super::batch::Batch;
use super::reader::ReadStage;
use super::schedule::{Schedule, Task};
use super::writer::WriteStage;
use super::{Destination, RunError, RunTotals, Settings};
use crate::input::{Buffer, Origin};
use crate::output::Printer;
use crate::parse::Scanner;
use crate::tally::{Partition, RowLimit, Table};

pub type Stages<D> = Schedule<ReadStage, TallyStage, WriteStage<D>, Batch>;

/// One of the ordered stages between the reader and the writer.
pub struct TallyStage {
    partition: Partition,
    /// The last has it.
    row_limit: Option<RowLimit>,
    /// The last chunk's input, and the line on which its next chunk starts.
    next: Option<(Arc<Origin>, u64)>,
}

impl TallyStage {
    pub fn all(partitions: Vec<Partition>, max_rows: u64) -> Vec<Self> {
        let count = partitions.len();
        let new = |(number, partition)| Self {
            partition,
            row_limit: (number == count).then(|| RowLimit::new(max_rows)),
            next: None,
        };
        (1..).zip(partitions).map(new).collect()
    }
}

pub struct Worker<'a, D> {
    stages: &'a Stages<D>,
    settings: &'a Settings,
    scanner: Scanner,
    buffer: Buffer,
    printer: Printer,
}

impl<'a, D: Destination> Worker<'a, D> {
    pub fn new(stages: &'a Stages<D>, settings: &'a Settings) -> Self {
        Self {
            stages,
            settings,
            scanner: Scanner::new(settings.parse_options, Arc::clone(settings.plan.symbols())),
            buffer: Buffer::default(),
            printer: settings.format.printer(&settings.plan.selection),
        }
    }

    /// Takes turns until the run is over. The worker that ends it returns how it ended.
    pub fn work(mut self) -> Option<Result<(D, Table, RunTotals), RunError>> {
        loop {
            match self.stages.next_task()? {
                Task::Read(reader, number, mut batch) => {
                    self.read(reader, &mut batch);
                    self.stages.queue_for_tally(0, number, batch);
                }
                Task::Tally(place, stage, number, mut batch) if stage.row_limit.is_none() => {
                    self.count(place, stage, &mut batch);
                    self.stages.queue_for_tally(place + 1, number, batch);
                }
                Task::Tally(place, stage, number, mut batch) => {
                    self.count(place, stage, &mut batch);
                    batch.render(&mut self.printer, &self.settings.plan);
                    self.stages.queue_for_writer(number, batch);
                }
                Task::Write(mut writer, mut batch) => {
                    if let Err(run_error) = writer.write(&mut batch) {
                        return Some(Err(run_error));
                    } else if let Some(end) = batch.table.take() {
                        return Some(Ok(writer.finish(*end)));
                    }
                    self.stages.return_writer(writer, batch);
                }
            }
        }
    }

    /// A log's chunk is scanned after the turn.
    fn read(&mut self, mut reader: ReadStage, batch: &mut Batch) {
        let Settings { plan, parse_options, .. } = self.settings;
        let unread = reader.read(&mut self.buffer, batch, self.settings);
        if batch.origin.is_some() && batch.run_error.is_none() {
            self.stages.return_reader(reader);
        }
        let read = unread.and_then(|chunk| {
            let Some(chunk) = chunk else { return Ok(true) };
            let read = batch.parse(&chunk, plan, |text, range, sink| {
                Some(self.scanner.scan(text, range, sink))
            });
            // If the text changed under the scanner, what it learned may be false.
            read.inspect_err(|_| {
                self.scanner = Scanner::new(*parse_options, Arc::clone(plan.symbols()))
            })
        });
        if let Err(error) = read {
            batch.fail(error);
        }
    }

    /// A stage that has failed or ended is not given back.
    fn count(&self, place: usize, mut stage: TallyStage, batch: &mut Batch) {
        let plan = &self.settings.plan;
        let Some(origin) = batch.origin.clone() else {
            batch.partitions.push(stage.partition);
            if stage.row_limit.is_some() && batch.run_error.is_none() {
                match Table::new(std::mem::take(&mut batch.partitions), plan) {
                    Ok(end) => batch.table = Some(Box::new(end)),
                    Err(overflow) => batch.run_error = Some(RunError::TallyError(overflow.into())),
                }
            }
            return;
        };
        if place == 0 {
            let same_input = stage.next.take().filter(|(last, _)| Arc::ptr_eq(last, &origin));
            batch.first_line = same_input.map_or(1, |(_, line)| line);
            stage.next = Some((origin, batch.first_line + batch.stats.line_feeds));
            batch.locate_findings(self.settings.is_shard);
        }
        let goes_on = stage.partition.add(&mut batch.calls, batch.first_line, plan);
        match stage.row_limit.as_mut().map(|row_limit| row_limit.check(&mut batch.calls)) {
            Some(Err(error)) => batch.run_error = Some(RunError::TallyError(error)),
            _ if goes_on => self.stages.return_tally(place, stage),
            _ => {}
        }
    }
}
