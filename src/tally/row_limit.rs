//! Enforces `--max-rows` over all partitions together.

use super::{ChunkCalls, Plan, RowIdentity, TallyError};

/// Many entries of a ledger may merge into one row, so a low limit on rows still allows this many.
const LEAST_MAX_ENTRIES: u64 = 1 << 20;

pub struct RowLimit {
    max_rows: u64,
    rows: u64,
    error: fn(u64) -> TallyError,
}

impl RowLimit {
    pub fn new(max_rows: u64, plan: &Plan) -> Self {
        if plan.keeps_ledger && !matches!(plan.selection.identity, RowIdentity::Ledger) {
            Self { max_rows: max_rows.max(LEAST_MAX_ENTRIES), rows: 0, error: TallyError::MaxCalls }
        } else {
            Self { max_rows, rows: 0, error: TallyError::MaxRows }
        }
    }

    /// Runs after all partitions. On an error, keeps the rows that a single thread would print.
    pub fn check(&mut self, calls: &mut ChunkCalls) -> Result<(), TallyError> {
        let remaining = self.max_rows - self.rows;
        let mut failure = calls.failure.take().map(|(handle, error)| {
            calls.rows.retain(|&(row, _)| row < handle);
            error
        });
        if calls.stored_rows > remaining
            && (failure.is_none() || calls.rows.len() as u64 > remaining)
        {
            calls.order_rows();
            calls.rows.truncate(remaining as usize);
            failure = Some((self.error)(self.max_rows));
        }
        self.rows += calls.stored_rows.min(remaining);
        failure.map_or(Ok(()), Err)
    }
}
