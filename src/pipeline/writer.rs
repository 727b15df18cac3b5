//! The last ordered stage: hands rows on, and turns a chunk's findings into notices with true
//! line numbers.

use std::io;
use std::sync::Arc;

use super::Halt;
use super::batch::Batch;
use crate::input::Origin;
use crate::parse::{Damage, Findings};
use crate::tally::{Remarks, Table};

/// Where a run's rows and notices go, in input order.
pub trait Destination: Send + 'static {
    /// Takes whole rows, and must not hold them back.
    fn write_rows(&mut self, text: &[u8]) -> io::Result<()>;

    fn notice(&mut self, notice: Notice);
}

#[derive(Debug)]
pub enum Notice {
    /// One of the first few damaged records, or the last.
    Damaged(Place, Damage),
    /// The input ends in this field's value, which was accepted but may be cut.
    Doubtful(Place, &'static str),
    Unreadable(Arc<Origin>, io::Error),
}

#[derive(Debug)]
pub struct Place {
    pub origin: Arc<Origin>,
    /// From 1, counting line feeds, as `grep -n` does.
    pub line: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub bytes: u64,
    pub findings: Findings,
    pub rows: u64,
    pub unreadable: u64,
    pub remarks: Remarks,
}

pub struct Writer<D> {
    destination: D,
    totals: Totals,
    last_damage: Option<Notice>,
    failed: Option<Arc<Origin>>,
}

impl<D: Destination> Writer<D> {
    pub fn new(destination: D) -> Self {
        Self { destination, totals: Totals::default(), last_damage: None, failed: None }
    }

    pub fn write(&mut self, batch: &mut Batch) -> Result<(), Halt> {
        if !batch.text.is_empty() {
            self.destination.write_rows(&batch.text).map_err(Halt::Write)?;
        }
        if let Some(halt) = batch.halt.take() {
            return Err(halt);
        }
        let Some(origin) = batch.origin.take() else { return Ok(()) };
        let place = |line| Place { origin: Arc::clone(&origin), line: batch.first_line + line };

        let damage = batch.findings.damage.drain(..);
        for (earlier, (line, damage)) in (self.totals.findings.damaged..).zip(damage) {
            let notice = Notice::Damaged(place(line), damage);
            if earlier < Findings::FIRST_SHOWN {
                self.destination.notice(notice);
            } else {
                self.last_damage = Some(notice);
            }
        }
        if let Some((line, field)) = batch.findings.doubt {
            self.destination.notice(Notice::Doubtful(place(line), field));
        }
        // Every chunk in flight fails when a mapped file is truncated.
        let is_told = self.failed.as_ref().is_some_and(|failed| Arc::ptr_eq(failed, &origin));
        if let Some(error) = batch.error.take().filter(|_| !is_told) {
            self.totals.unreadable += 1;
            self.failed = Some(Arc::clone(&origin));
            self.destination.notice(Notice::Unreadable(origin, error));
        }
        self.totals.bytes += batch.bytes;
        self.totals.rows += batch.calls.rows().len() as u64;
        self.totals.findings.add_counts(&batch.findings);
        Ok(())
    }

    pub fn finish(mut self, (table, remarks): (Table, Remarks)) -> (D, Table, Totals) {
        if let Some(notice) = self.last_damage {
            self.destination.notice(notice);
        }
        self.totals.rows += table.len() as u64;
        (self.destination, table, Totals { remarks, ..self.totals })
    }
}
