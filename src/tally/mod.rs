//! Turns records into rows: deduplicates, filters, sums and ranks the calls.
//!
//! A worker turns one chunk's records into [`ChunkCalls`]. Each [`Partition`] then takes the calls
//! whose sizes hash to it, in input order, and [`RowLimit`] enforces `--max-rows`.
//!
//! Without totals, the partitions find the rows at once. With totals, they keep a [`Ledger`] of the
//! distinct calls instead, since a later input may repeat or time any of them. After reading,
//! `counting` decides which calls count and `times` gives them their time. Only then are they grouped
//! into the rows of a [`Table`], so that no total depends on the columns.

mod attrs;
mod calls;
mod caveats;
mod condition;
mod counting;
mod distinct;
mod grouping;
mod index;
mod key;
mod ledger;
mod matching;
mod owners;
mod packing;
mod partition;
mod plan;
mod row;
mod row_limit;
mod selection;
mod settlement;
mod shape;
mod sparse;
mod stats;
mod sums;
mod table;
mod time_sums;
mod times;
mod timings;

pub use calls::ChunkCalls;
pub use caveats::CaveatSet;
pub use condition::Condition;
pub use grouping::EqualCalls;
pub use ledger::{Entry, Ledger};
pub use partition::{Partition, Tally};
pub use plan::Plan;
pub use row::TallyRow;
pub use row_limit::RowLimit;
pub use selection::{ByTime, FittedCall, Percentage, Ranking, RowIdentity, Selection};
pub use shape::Shape;
#[cfg(test)]
pub use stats::TallyStats;
pub use stats::{TallyError, TimingMatches};
pub use sums::{FastestCall, RowSums};
pub use table::Table;
pub use time_sums::{TimeKind, TimeSums};
pub use timings::Timings;
