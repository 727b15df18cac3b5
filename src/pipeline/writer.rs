//! The last ordered stage: hands rows on, and of the notices the few that are told.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::batch::Batch;
use super::{Location, Position, RunError, Warning};
use crate::input::Origin;
use crate::parse::ParseStats;
use crate::parse::part::SavedWarning;
use crate::tally::{Table, TallyStats};

/// Where a run's rows and notices go, in input order.
pub trait Destination: Send + 'static {
    /// Takes whole rows, and must not hold them back. A query that waits gives none.
    fn write_rows(&mut self, _text: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn warning(&mut self, warning: Warning);
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunTotals {
    pub bytes: u64,
    pub stats: ParseStats,
    pub rows: u64,
    pub unreadable: u64,
    pub tally_stats: TallyStats,
    /// The notices of a shard, for its part to keep.
    pub saved_warnings: Vec<SavedWarning>,
    /// The time spent in each ordered stage. The longest bounds what more cores can gain.
    pub ordered: Vec<Duration>,
}

pub struct WriteStage<D> {
    destination: D,
    totals: RunTotals,
    damage_seen: u64,
    last_damage: Option<Warning>,
    failed: Option<Arc<Origin>>,
}

impl<D: Destination> WriteStage<D> {
    pub fn new(destination: D) -> Self {
        Self {
            destination,
            totals: RunTotals::default(),
            damage_seen: 0,
            last_damage: None,
            failed: None,
        }
    }

    pub fn write(&mut self, batch: &mut Batch) -> Result<(), RunError> {
        if !batch.text.is_empty() {
            self.destination.write_rows(&batch.text).map_err(RunError::Write)?;
        }
        if let Some(run_error) = batch.run_error.take() {
            return Err(run_error);
        }
        let Some(origin) = batch.origin.take() else { return Ok(()) };
        for warning in batch.warnings.drain(..) {
            self.damage_seen += u64::from(matches!(warning, Warning::Damaged(..)));
            match warning {
                Warning::Damaged(..) if self.damage_seen > ParseStats::FIRST_SHOWN => {
                    self.last_damage = Some(warning)
                }
                _ => self.tell(warning),
            }
        }
        // Every chunk in flight fails when a mapped file is truncated.
        let is_told = self.failed.as_ref().is_some_and(|failed| Arc::ptr_eq(failed, &origin));
        if let Some(error) = batch.error.take().filter(|_| !is_told) {
            self.totals.unreadable += 1;
            self.failed = Some(Arc::clone(&origin));
            self.destination.warning(Warning::Unreadable(origin, error));
        }
        self.totals.bytes = self.totals.bytes.saturating_add(batch.bytes);
        self.totals.rows += batch.calls.rows().len() as u64;
        self.totals.stats.add_counts(&batch.stats);
        Ok(())
    }

    fn tell(&mut self, warning: Warning) {
        let remark = |place: &Location, is_damage, words| match place.position {
            Position::Byte(byte) => {
                Some(SavedWarning { is_damage, file: place.origin.to_string(), byte, words })
            }
            Position::Line(_) => None,
        };
        self.totals.saved_warnings.extend(match &warning {
            Warning::Damaged(place, damage) => remark(place, true, damage.to_string()),
            Warning::MayBeCut(place, field) => remark(place, false, field.clone()),
            Warning::Unreadable(..) => None,
        });
        self.destination.warning(warning);
    }

    pub fn finish(mut self, table: Table) -> (D, Table, RunTotals) {
        let tally_stats = table.stats.clone();
        if let Some(warning) = self.last_damage.take() {
            self.tell(warning);
        }
        self.totals.rows += table.len() as u64;
        (self.destination, table, RunTotals { tally_stats, ..self.totals })
    }
}
