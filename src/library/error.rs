//! The library's errors, and its summary of damaged records.

use std::io;
use std::path::{Path, PathBuf};

use crate::pipeline::RunError;
use crate::query::{Diagnostic, DiagnosticKind, Level, QueryError};
use crate::tally::TallyError;

/// Why there are no rows, or no cell. Its message is the command's, and may change.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no column, preset, source or GPU of that name, or a row does not have that column.
    UnknownName,
    /// A condition or a percentage is malformed, or some choices do not go together.
    InvalidQuery,
    /// An input could not be read, or the system had no threads or memory to give.
    Io(io::ErrorKind),
    /// Partial results are damaged or incomplete, or cannot answer the query.
    Parts,
    /// There are more rows than [`Query::max_rows`](super::Query::max_rows) allows.
    TooManyRows,
    /// A number of operations, bytes or nanoseconds does not fit in 128 bits.
    Overflow,
    /// The flag given to [`Query::cancel_on`](super::Query::cancel_on) was set.
    Cancelled,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, path: None, message: message.to_string() }
    }

    /// Not a `From` impl, which would make `QueryError` part of the public interface.
    pub(super) fn of(error: QueryError) -> Self {
        let (kind, path) = match &error {
            QueryError::UnknownName { .. } => (ErrorKind::UnknownName, None),
            QueryError::Invalid(_) | QueryError::Run(RunError::Tally(TallyError::NoGpu(_))) => {
                (ErrorKind::InvalidQuery, None)
            }
            QueryError::Unreadable(origin, cause) => (ErrorKind::Io(cause.kind()), origin.path()),
            QueryError::Run(RunError::Parts(_)) => (ErrorKind::Parts, None),
            QueryError::Run(RunError::Tally(TallyError::MaxRows(_) | TallyError::MaxCalls(_))) => {
                (ErrorKind::TooManyRows, None)
            }
            QueryError::Run(RunError::Tally(TallyError::Overflow(_))) => {
                (ErrorKind::Overflow, None)
            }
            QueryError::Run(RunError::Cancelled) => (ErrorKind::Cancelled, None),
            QueryError::Run(_) => (ErrorKind::Io(io::ErrorKind::Other), None),
        };
        Self { path: path.map(PathBuf::from), ..Self::new(kind, &error) }
    }

    /// Fails if a diagnostic says that an input could not be read.
    pub(super) fn check(diagnostic: &Diagnostic) -> Result<(), Self> {
        let Level::Error(kind) = diagnostic.level else { return Ok(()) };
        Err(Self {
            path: diagnostic.path().map(PathBuf::from),
            ..Self::new(ErrorKind::Io(kind), diagnostic)
        })
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The input that could not be read.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

/// The records that gave no call, because they were torn or malformed.
#[derive(Clone, Debug, Default)]
pub struct Damage {
    pub(super) count: u64,
    records: Vec<Diagnostic>,
}

impl Damage {
    /// Keeps a diagnostic if it is about one record.
    pub(super) fn add(&mut self, diagnostic: &Diagnostic) {
        if matches!(diagnostic.kind(), DiagnosticKind::Damaged | DiagnosticKind::MayBeCut) {
            self.records.push(diagnostic.clone());
        }
    }

    /// The number of damaged records.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The file, line and reason of a few damaged records, and of any kept value that may be cut.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.records
    }
}
