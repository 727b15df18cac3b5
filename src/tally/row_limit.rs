//! Enforces `--max-rows` over all partitions together.

use super::{ChunkCalls, TallyError};

pub struct RowLimit {
    max_rows: u64,
    rows: u64,
}

impl RowLimit {
    pub fn new(max_rows: u64) -> Self {
        Self { max_rows, rows: 0 }
    }

    /// Runs after all partitions. On an error, keeps the rows that a single thread would print.
    pub fn check(&mut self, calls: &mut ChunkCalls) -> Result<(), TallyError> {
        let remaining = self.max_rows - self.rows;
        let mut failure = calls.failure.take().map(|(handle, error)| {
            calls.rows.retain(|&(row, _)| row < handle);
            error
        });
        if calls.held_rows > remaining && (failure.is_none() || calls.rows.len() as u64 > remaining)
        {
            calls.order_rows();
            calls.rows.truncate(remaining as usize);
            failure = Some(TallyError::MaxRows(self.max_rows));
        }
        // Members take more memory than rows, and one row may have any number of them.
        if calls.held_members > self.max_rows {
            failure.get_or_insert(TallyError::MaxRows(self.max_rows));
        }
        self.rows += calls.held_rows.min(remaining);
        failure.map_or(Ok(()), Err)
    }
}
