//! What a worker does with each kind of turn.

use std::sync::Arc;

use super::batch::Batch;
use super::schedule::{Schedule, Turn};
use super::writer::Writer;
use super::{Destination, Halt, Settings, Totals};
use crate::gemm::Word;
use crate::input::{Buffer, Inputs, Origin};
use crate::output::Printer;
use crate::parse::{Nature, Scanner};
use crate::tally::{Table, Tally};

pub type Stages<D> = Schedule<Reader, Counter, Writer<D>, Batch>;

/// The first ordered stage.
pub struct Reader {
    inputs: Inputs,
    /// The input being read, its name, and whether it is a table.
    current: Option<(Arc<Origin>, Option<Word>, Nature)>,
}

impl Reader {
    pub fn new(inputs: Inputs) -> Self {
        Self { inputs, current: None }
    }
}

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

    /// A table is read within the turn, and a log after it.
    fn read(&mut self, mut reader: Reader, batch: &mut Batch) {
        let Settings { plan, rules, .. } = self.settings;
        let Some(piece) = reader.inputs.next_piece(&mut self.buffer) else {
            return batch.reset(None, None);
        };
        reader.current.take_if(|(origin, ..)| !Arc::ptr_eq(origin, &piece.origin));
        let (_, file, nature) = reader.current.get_or_insert_with(|| {
            (Arc::clone(&piece.origin), Word::of_text(&piece.origin.to_string()), Nature::default())
        });
        batch.reset(Some(piece.origin), *file);
        let unread = piece.content.and_then(|chunk| {
            let is_read = !matches!(nature, Nature::Log)
                && batch.parse(&chunk, plan, |text, range, sink| {
                    nature.read(text, range, *rules, sink)
                })?;
            Ok((!is_read).then_some(chunk))
        });
        self.stages.return_reader(reader);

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
        match counter.tally.add(&mut batch.calls, batch.first_line, plan) {
            Ok(()) => self.stages.return_tally(counter),
            Err(full) => batch.halt = Some(Halt::Full(full)),
        }
    }
}
