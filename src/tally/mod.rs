//! Records in, rows out: which calls are the same problem, which count, and in what order.
//!
//! Workers turn a chunk into [`Calls`]. Each [`Bin`] then takes those whose sizes are its own, in
//! input order, and the [`Gate`] lets the new rows through. At the end the bins make a [`Table`].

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

pub use calls::Calls;
pub use caveats::Marks;
pub use join::Matches;
pub use partition::Bin;
pub use plan::{Condition, Identity, Plan, Portion, Query, Ranking};
pub use row::Row;
pub use row_limit::Gate;
pub use sums::{Amount, Timed};
pub use table::{Table, rows_to_cover};
pub use timings::Timings;

use crate::gemm::{Overflow, Source};

/// What a tally did that its rows do not show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Remarks {
    /// Whether any record was a call, and not a result.
    pub has_calls: bool,
    pub matches: Matches,
    /// For each source, the records of calls that another source had logged first.
    pub set_aside: [u64; Source::ALL.len()],
    /// Whether some row holds calls of different types.
    pub merged_types: bool,
    /// For each mark, the rows that bear it, of those that were kept.
    pub marked_rows: [u64; Marks::COUNT],
}

/// Why a tally cannot go on.
#[derive(Debug)]
pub enum Full {
    MaxRows(u64),
    Memory(io::Error),
    Overflow,
}

impl From<Overflow> for Full {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}

/// Gives the rows that have waited for the end of the input.
pub fn finish(bins: Vec<Bin>, plan: &Plan) -> Result<(Table, Remarks), Overflow> {
    let has_calls = bins.iter().any(|bin| bin.remarks.has_calls);
    let mut remarks = Remarks { has_calls, ..Remarks::default() };
    let shelves = bins.into_iter().map(|bin| bin.finish(&mut remarks, plan));
    let table = Table::new(shelves.collect::<Result<_, _>>()?, plan)?;
    table.marks().for_each(|marks| marks.count_into(&mut remarks.marked_rows));
    Ok((table, remarks))
}
