//! What a worker does with each kind of turn.

use std::sync::Arc;

use super::batch::Batch;
use super::reader::Reader;
use super::schedule::{Schedule, Turn};
use super::writer::Writer;
use super::{Destination, Halt, Settings, Totals};
use crate::input::{Buffer, Origin};
use crate::output::Printer;
use crate::parse::Scanner;
use crate::tally::{Table, Tally};

pub type Stages<D> = Schedule<Reader, Counter, Writer<D>, Batch>;

/// The second ordered stage.
pub struct Counter {
    tally: Tally,
    /// The last chunk's input, and the line on which its next chunk starts.
    next: Option<(Arc<Origin>, u64)>,
}

impl Counter {
    pub fn new(tally: Tally) -> Self {
        Self { tally, next: None }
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
            scanner: Scanner::new(settings.rules),
            buffer: Buffer::default(),
            printer: settings.printer.clone(),
        }
    }

    /// Takes turns until the run is over. The worker that ends it returns how it ended.
    pub fn work(mut self) -> Option<Result<(D, Table, Totals), Halt>> {
        loop {
            match self.stages.next_turn()? {
                Turn::Read(reader, number, mut batch) => {
                    self.read(reader, &mut batch);
                    self.stages.queue_for_tally(number, batch);
                }
                Turn::Tally(counter, number, mut batch) => {
                    self.count(counter, &mut batch);
                    batch.render(&mut self.printer, &self.settings.plan);
                    self.stages.queue_for_writer(number, batch);
                }
                Turn::Write(mut writer, mut batch) => {
                    if let Err(halt) = writer.write(&mut batch) {
                        return Some(Err(halt));
                    } else if let Some(end) = batch.table.take() {
                        return Some(Ok(writer.finish(*end)));
                    }
                    self.stages.return_writer(writer, batch);
                }
            }
        }
    }

    /// A log's chunk is scanned after the turn.
    fn read(&mut self, mut reader: Reader, batch: &mut Batch) {
        let Settings { plan, rules, .. } = self.settings;
        let unread = reader.read(&mut self.buffer, batch, self.settings);
        if batch.origin.is_some() && batch.halt.is_none() {
            self.stages.return_reader(reader);
        }
        let read = unread.and_then(|chunk| {
            let Some(chunk) = chunk else { return Ok(true) };
            let read = batch.parse(&chunk, plan, |text, range, sink| {
                Some(self.scanner.scan(text, range, sink))
            });
            // If the text changed under the scanner, what it learned may be false.
            read.inspect_err(|_| self.scanner = Scanner::new(*rules))
        });
        if let Err(error) = read {
            batch.fail(error);
        }
    }

    fn count(&self, mut counter: Counter, batch: &mut Batch) {
        let plan = &self.settings.plan;
        let Some(origin) = batch.origin.clone() else {
            match counter.tally.finish(plan) {
                Ok(end) => batch.table = Some(Box::new(end)),
                Err(full) => batch.halt = Some(Halt::Full(full)),
            }
            return;
        };
        let same_input = counter.next.take().filter(|(last, _)| Arc::ptr_eq(last, &origin));
        batch.first_line = same_input.map_or(1, |(_, line)| line);
        counter.next = Some((origin, batch.first_line + batch.findings.line_feeds));
        batch.locate_findings(self.settings.is_shard);
        match counter.tally.add(&mut batch.calls, batch.first_line, plan) {
            Ok(()) => self.stages.return_tally(counter),
            Err(full) => batch.halt = Some(Halt::Full(full)),
        }
    }
}
