//! The last ordered stage: hands rows on, and of the notices the few that are told.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::batch::Batch;
use super::{Halt, Notice, Place, Position};
use crate::input::Origin;
use crate::parse::Findings;
use crate::part::Remark;
use crate::tally::{Remarks, Table};

/// Where a run's rows and notices go, in input order.
pub trait Destination: Send + 'static {
    /// Takes whole rows, and must not hold them back. A query that waits gives none.
    fn write_rows(&mut self, _text: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn notice(&mut self, notice: Notice);
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub bytes: u64,
    pub findings: Findings,
    pub rows: u64,
    pub unreadable: u64,
    pub remarks: Remarks,
    /// The notices of a shard, for its part to keep.
    pub told: Vec<Remark>,
    /// The time spent in each ordered stage. The longest bounds what more cores can gain.
    pub ordered: Vec<Duration>,
}

pub struct Writer<D> {
    destination: D,
    totals: Totals,
    damage_seen: u64,
    last_damage: Option<Notice>,
    failed: Option<Arc<Origin>>,
}

impl<D: Destination> Writer<D> {
    pub fn new(destination: D) -> Self {
        Self {
            destination,
            totals: Totals::default(),
            damage_seen: 0,
            last_damage: None,
            failed: None,
        }
    }

    pub fn write(&mut self, batch: &mut Batch) -> Result<(), Halt> {
        if !batch.text.is_empty() {
            self.destination.write_rows(&batch.text).map_err(Halt::Write)?;
        }
        if let Some(halt) = batch.halt.take() {
            return Err(halt);
        }
        let Some(origin) = batch.origin.take() else { return Ok(()) };
        for notice in batch.notices.drain(..) {
            self.damage_seen += u64::from(matches!(notice, Notice::Damaged(..)));
            match notice {
                Notice::Damaged(..) if self.damage_seen > Findings::FIRST_SHOWN => {
                    self.last_damage = Some(notice)
                }
                _ => self.tell(notice),
            }
        }
        // Every chunk in flight fails when a mapped file is truncated.
        let is_told = self.failed.as_ref().is_some_and(|failed| Arc::ptr_eq(failed, &origin));
        if let Some(error) = batch.error.take().filter(|_| !is_told) {
            self.totals.unreadable += 1;
            self.failed = Some(Arc::clone(&origin));
            self.destination.notice(Notice::Unreadable(origin, error));
        }
        self.totals.bytes = self.totals.bytes.saturating_add(batch.bytes);
        self.totals.rows += batch.calls.rows().len() as u64;
        self.totals.findings.add_counts(&batch.findings);
        Ok(())
    }

    fn tell(&mut self, notice: Notice) {
        let remark = |place: &Place, is_damage, words| match place.position {
            Position::Byte(byte) => {
                Some(Remark { is_damage, file: place.origin.to_string(), byte, words })
            }
            Position::Line(_) => None,
        };
        self.totals.told.extend(match &notice {
            Notice::Damaged(place, damage) => remark(place, true, damage.to_string()),
            Notice::Doubtful(place, field) => remark(place, false, field.clone()),
            Notice::Unreadable(..) => None,
        });
        self.destination.notice(notice);
    }

    pub fn finish(mut self, (table, remarks): (Table, Remarks)) -> (D, Table, Totals) {
        if let Some(notice) = self.last_damage.take() {
            self.tell(notice);
        }
        self.totals.rows += table.len() as u64;
        (self.destination, table, Totals { remarks, ..self.totals })
    }
}
