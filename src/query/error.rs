//! Why a request gives no rows.

use std::io;
use std::sync::Arc;

use crate::input::Origin;
use crate::pipeline::RunError;

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("no {what} is named '{name}'; did you mean '{nearest}'? --help lists them all")]
    UnknownName { what: &'static str, name: String, nearest: &'static str },
    /// A malformed value, or choices that do not go together.
    #[error("{0}")]
    Invalid(String),
    /// An input that the request cannot do without. Otherwise an unreadable one is a diagnostic.
    #[error("{0}: {1}")]
    Unreadable(Arc<Origin>, io::Error),
    #[error(transparent)]
    Run(#[from] RunError),
}
