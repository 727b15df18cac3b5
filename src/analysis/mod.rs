//! Analyses of a finished table of rows: the report and the diff.

pub mod diff;
pub mod report;
