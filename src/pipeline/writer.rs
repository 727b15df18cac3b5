//! The last ordered stage. It passes rows and a limited number of warnings to the destination.

use std::io;
use std::sync::Arc;

use super::batch::Batch;
use super::{RunError, Warning};
use crate::input::{Origin, SkippedMember};
use crate::parse::{MAX_DAMAGE_SHOWN, NoticeKind, ParseStats};

/// Where a run's rows and warnings go, in input order.
pub trait Destination: Send + 'static {
    /// Writes whole rows. Must not buffer them, so that a live log shows its rows at once.
    fn write_rows(&mut self, _text: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn warn(&mut self, warning: Warning);
}

#[derive(Debug, Default)]
pub struct RunTotals {
    pub stats: ParseStats,
    pub rows: u64,
    pub has_unreadable_input: bool,
}

pub struct WriteStage<D> {
    destination: D,
    totals: RunTotals,
    damage_seen: usize,
    last_damage: Option<Warning>,
    last_unreadable: Option<Arc<Origin>>,
    noticed: Vec<NoticeKind>,
}

impl<D: Destination> WriteStage<D> {
    pub fn new(destination: D) -> Self {
        Self {
            destination,
            totals: RunTotals::default(),
            damage_seen: 0,
            last_damage: None,
            last_unreadable: None,
            noticed: Vec::new(),
        }
    }

    pub fn write(&mut self, batch: &mut Batch) -> Result<(), RunError> {
        let written =
            if batch.text.is_empty() { Ok(()) } else { self.destination.write_rows(&batch.text) };
        // The damage among rows that could not be written still fails a check.
        if batch.run_error.is_none() {
            self.report(batch);
        }
        written.map_err(RunError::Write)?;
        batch.run_error.take().map_or(Ok(()), Err)
    }

    fn report(&mut self, batch: &mut Batch) {
        let Some(origin) = batch.origin.take() else { return };
        for warning in batch.warnings.drain(..) {
            self.damage_seen += usize::from(matches!(warning, Warning::Damaged(..)));
            match warning {
                Warning::Damaged(..) if self.damage_seen > MAX_DAMAGE_SHOWN => {
                    self.last_damage = Some(warning)
                }
                Warning::Noticed(_, ref notice) if self.noticed.contains(&notice.kind) => {}
                Warning::Noticed(_, ref notice) => {
                    self.totals.has_unreadable_input |= notice.kind == NoticeKind::MisplacedPart;
                    self.noticed.push(notice.kind);
                    self.warn(warning);
                }
                _ => self.warn(warning),
            }
        }
        // When a mapped file is truncated, every chunk in flight fails. One message is enough.
        let is_reported = self.last_unreadable.as_ref().is_some_and(|it| Arc::ptr_eq(it, &origin));
        let error = batch.read_error.take();
        if let Some(reason) = error.as_ref().and_then(SkippedMember::reason_in) {
            self.warn(Warning::Skipped(origin, reason));
        } else if let Some(error) = error
            && !is_reported
        {
            (self.totals.has_unreadable_input, self.last_unreadable) = (true, Some(origin.clone()));
            self.warn(Warning::Unreadable(origin, error));
        }
        self.totals.rows += batch.calls.rows().len() as u64;
        self.totals.stats.add_counts(&batch.stats);
    }

    fn warn(&mut self, warning: Warning) {
        self.totals.stats.saved.extend(warning.saved());
        self.destination.warn(warning);
    }

    pub fn finish(mut self) -> (D, RunTotals) {
        self.last_damage.take().into_iter().for_each(|warning| self.warn(warning));
        (self.destination, self.totals)
    }
}
