//! Turns records into rows: deduplicates, filters, sums and ranks the calls.
//!
//! A worker turns one chunk's records into [`ChunkCalls`]. Each [`Partition`] then takes the calls
//! whose sizes hash to it, in input order, and [`RowLimit`] enforces `--max-rows`. Rows that need
//! the end of the input stay in the partitions, which are finally merged into one [`Table`].

mod attrs;
mod calls;
mod caveats;
mod condition;
mod key;
mod members;
mod owners;
mod packing;
mod partition;
mod plan;
mod row;
mod row_limit;
mod selection;
mod set;
mod stats;
mod sums;
mod table;
mod times;
mod timings;
mod totals;

pub use calls::ChunkCalls;
pub use caveats::CaveatSet;
pub use condition::{Condition, UnmatchedCells};
pub use members::Member;
pub use partition::Partition;
pub use plan::Plan;
pub use row::TallyRow;
pub use row_limit::RowLimit;
pub use selection::{FittedCall, Percentage, Ranking, RowIdentity, Selection};
#[cfg(test)]
pub use stats::TallyStats;
pub use stats::{TallyError, TimingMatches};
pub use sums::TimedCall;
pub use table::Table;
pub use times::TimeSums;
pub use timings::Timings;
