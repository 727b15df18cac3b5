//! What is worked out from finished rows: the report and the diff.

pub mod diff;
pub mod report;
pub mod units;
