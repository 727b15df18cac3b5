//! Records in, rows out: which calls are the same problem, which count, and in what order.
//!
//! Workers turn a chunk into [`ChunkCalls`]. Each [`Partition`] then takes those whose sizes are its own, in
//! input order, and the [`RowLimit`] lets the new rows through. At the end the bins make a [`Table`].

mod attrs;
mod calls;
mod caveats;
mod join;
mod key;
mod owners;
mod partition;
mod plan;
mod row;
mod row_limit;
mod set;
mod sums;
mod table;
mod timings;
mod totals;
mod whole;

use std::io;

pub use calls::ChunkCalls;
pub use caveats::CaveatSet;
pub use join::TimingMatches;
pub use partition::Partition;
pub use plan::{Condition, Percentage, Plan, Query, Ranking, RowIdentity};
pub use row::TallyRow;
pub use row_limit::RowLimit;
pub use sums::{CallCounts, TimedCall};
pub use table::{Table, rows_to_cover};
pub use timings::Timings;

use crate::gemm::{Overflow, Source};

/// What a tally did that its rows do not show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TallyStats {
    /// Whether any record was a call, and not a result.
    pub has_calls: bool,
    pub matches: TimingMatches,
    /// For each source, the records of calls that another source had logged first.
    pub set_aside: [u64; Source::ALL.len()],
    /// Whether some row holds calls of different types.
    pub merged_types: bool,
    /// For each mark, the rows that bear it, of those that were kept.
    pub caveat_rows: [u64; CaveatSet::COUNT],
}

/// Why a tally cannot go on.
#[derive(Debug)]
pub enum TallyError {
    MaxRows(u64),
    Memory(io::Error),
    Overflow,
}

impl From<Overflow> for TallyError {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}

/// Gives the rows that have waited for the end of the input.
pub fn finish(partitions: Vec<Partition>, plan: &Plan) -> Result<(Table, TallyStats), Overflow> {
    let has_calls = partitions.iter().any(|partition| partition.stats.has_calls);
    let mut stats = TallyStats { has_calls, ..TallyStats::default() };
    let stores = partitions.into_iter().map(|partition| partition.finish(&mut stats, plan));
    let table = Table::new(stores.collect::<Result<_, _>>()?, plan)?;
    table.caveats().for_each(|caveats| caveats.count_into(&mut stats.caveat_rows));
    Ok((table, stats))
}
