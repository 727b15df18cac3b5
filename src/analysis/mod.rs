//! Analyses of a finished table of rows: the report with its advice, and the diff.

mod advice;
pub mod diff;
pub mod report;
