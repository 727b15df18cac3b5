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
use crate::tally::{self, Bin, Gate, Table};

pub type Stages<D> = Schedule<Reader, Counter, Writer<D>, Batch>;

/// One of the ordered stages between the reader and the writer.
pub struct Counter {
    bin: Bin,
    /// The last has it.
    gate: Option<Gate>,
    /// The last chunk's input, and the line on which its next chunk starts.
    next: Option<(Arc<Origin>, u64)>,
}

impl Counter {
    pub fn all(bins: Vec<Bin>, max_rows: u64) -> Vec<Self> {
        let count = bins.len();
        let new = |(number, bin)| Self {
            bin,
            gate: (number == count).then(|| Gate::new(max_rows)),
            next: None,
        };
        (1..).zip(bins).map(new).collect()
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
                    self.stages.queue_for_tally(0, number, batch);
                }
                Turn::Tally(place, counter, number, mut batch) if counter.gate.is_none() => {
                    self.count(place, counter, &mut batch);
                    self.stages.queue_for_tally(place + 1, number, batch);
                }
                Turn::Tally(place, counter, number, mut batch) => {
                    self.count(place, counter, &mut batch);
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

    /// A stage that has failed or ended is not given back.
    fn count(&self, place: usize, mut counter: Counter, batch: &mut Batch) {
        let plan = &self.settings.plan;
        let Some(origin) = batch.origin.clone() else {
            batch.bins.push(counter.bin);
            if counter.gate.is_some() && batch.halt.is_none() {
                match tally::finish(std::mem::take(&mut batch.bins), plan) {
                    Ok(end) => batch.table = Some(Box::new(end)),
                    Err(overflow) => batch.halt = Some(Halt::Full(overflow.into())),
                }
            }
            return;
        };
        if place == 0 {
            let same_input = counter.next.take().filter(|(last, _)| Arc::ptr_eq(last, &origin));
            batch.first_line = same_input.map_or(1, |(_, line)| line);
            counter.next = Some((origin, batch.first_line + batch.findings.line_feeds));
            batch.locate_findings(self.settings.is_shard);
        }
        let goes_on = counter.bin.add(&mut batch.calls, batch.first_line, plan);
        match counter.gate.as_mut().map(|gate| gate.pass(&mut batch.calls)) {
            Some(Err(full)) => batch.halt = Some(Halt::Full(full)),
            _ if goes_on => self.stages.return_tally(place, counter),
            _ => {}
        }
    }
}
