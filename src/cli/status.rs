//! How a command ends: its exit status, and the message if it fails.

use std::io;

use super::messages;
use crate::gemm::Overflow;
use crate::pipeline::RunError;
use crate::query::QueryError;
use crate::tally::TallyError;

/// The exit status. Statuses are combined with `max`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    CheckFailed = 1,
    /// Bad usage, an I/O error, or a limit that stopped the run.
    Error = 2,
}

pub type Outcome = Result<Status, Failure>;

/// Why a command ends early.
pub enum Failure {
    Error(String),
    /// The error has been printed already.
    Reported,
    /// The only input is a terminal, so the command shows its help instead of waiting.
    NoInput,
    /// The reader of the output, such as `head`, has closed the pipe. This is not an error, so the
    /// status is that of the checks so far.
    ClosedPipe(Status),
}

impl Failure {
    pub fn report(self, help: impl FnOnce() -> String) -> Status {
        match self {
            Self::Error(message) => message.lines().for_each(messages::error),
            Self::Reported => {}
            Self::NoInput => messages::print(help().trim_end()),
            Self::ClosedPipe(status) => return status,
        }
        Status::Error
    }
}

impl Status {
    /// Passes on the result of a write. If the pipe was closed, the command ends with at least this status.
    pub fn keep_if_pipe_closes<T>(
        self,
        written: Result<T, impl Into<Failure>>,
    ) -> Result<T, Failure> {
        written.map_err(|error| match error.into() {
            Failure::ClosedPipe(status) => Failure::ClosedPipe(status.max(self)),
            failure => failure,
        })
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::Error(message.into())
    }
}

/// The error must name its file already, as those of [`Output`](super::output::Output) do.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let is_closed = error.kind() == io::ErrorKind::BrokenPipe;
        if is_closed { Self::ClosedPipe(Status::Success) } else { Self::Error(error.to_string()) }
    }
}

impl From<QueryError> for Failure {
    fn from(error: QueryError) -> Self {
        let remedy = match error {
            QueryError::Run(RunError::Write(error)) => return error.into(),
            QueryError::Run(RunError::Threads(_)) => "; raise ulimit -u or ulimit -v",
            QueryError::Run(RunError::Tally(TallyError::MaxRows(_))) => {
                "; raise --max-rows, or choose fewer --columns"
            }
            QueryError::Run(RunError::Tally(TallyError::MaxCalls(_))) => "; raise --max-rows",
            QueryError::Run(RunError::Tally(TallyError::Overflow(_))) => {
                "; --where can leave the call out"
            }
            _ => "",
        };
        Self::Error(format!("{error}{remedy}"))
    }
}

impl From<Overflow> for Failure {
    fn from(overflow: Overflow) -> Self {
        QueryError::Run(RunError::Tally(overflow.into())).into()
    }
}
