//! The one way to ask for rows. The command and the Rust library are both thin callers of it.
//!
//! [`list`] turns names into inputs, a [`Request`] says which rows to make of them, and its
//! [`Response`] holds those rows. Nothing here prints: each message is a [`Diagnostic`].

mod condition;
mod diagnostic;
mod error;
mod listing;
mod members;
mod names;
mod probe;
mod reader;
mod request;
mod response;
mod role;
#[cfg(test)]
mod tests;
mod time_notes;
mod trace_notes;
mod unsized_causes;

pub use condition::parse_condition;
pub use diagnostic::{Diagnostic, DiagnosticKind, Level};
pub use error::QueryError;
pub use listing::{Listing, find_input, list, list_with_lenders};
pub use names::{column, columns, distinct_columns, sources};
pub use reader::RecordReader;
pub use request::Request;
pub use response::{HOW_TO_LOG, Response};
