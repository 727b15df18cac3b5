//! The one way to ask for rows. The command and the Rust library are both thin callers of it.

mod condition;
mod error;
mod names;
#[cfg(test)]
mod tests;

pub use condition::parse_condition;
pub use error::QueryError;
pub use names::{column, columns, source};
