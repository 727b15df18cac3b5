//! Partial results, or *parts*: what one shard found, as text, and their merge.
//!
//! A part holds the counts of each distinct record, in order of first appearance. Nothing is filtered
//! or set aside in it, so a tally that gets the parts' rows in shard order ends as it would have
//! after the logs. Users keep these files: `docs/clusters.md` describes the format, and any change
//! to it needs a new version beside a reader for the old one.

mod error;
mod merge;
mod read;
mod row;

pub use error::MergeError;
pub use merge::Merge;
pub use read::{MAGIC, PartSummary, VERSION, is_stub, starts_part};
pub use row::{PartRow, ROW_COLUMNS};

#[cfg(any(test, feature = "internals"))]
pub use row::{read_call, read_sums};
