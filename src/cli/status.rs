//! What ends a command early, and how that is put to its user.

use std::io;

use super::{Status, messages};
use crate::gemm::Overflow;
use crate::pipeline::RunError;
use crate::tally::TallyError;

pub enum Failure {
    Error(String),
    /// Its cause has been told.
    Reported,
    /// A command that would wait for someone to type a log shows its help instead.
    Help(String),
    /// Whoever closed the pipe, such as `head`, has all it wanted.
    ClosedPipe,
}

impl Failure {
    pub fn report(self) -> Status {
        match self {
            Self::Error(message) => message.lines().for_each(messages::error),
            Self::Reported => {}
            Self::Help(help) => messages::print(help.trim_end()),
            Self::ClosedPipe => return Status::Done,
        }
        Status::Trouble
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Error(message)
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
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Error(error.to_string()),
        }
    }
}

impl From<Overflow> for Failure {
    fn from(overflow: Overflow) -> Self {
        RunError::TallyError(overflow.into()).into()
    }
}

impl From<RunError> for Failure {
    fn from(halt: RunError) -> Self {
        let remedy = match halt {
            RunError::Write(error) => return error.into(),
            RunError::Threads(_) => "; lower -j",
            RunError::TallyError(TallyError::MaxRows(_)) => {
                "; raise --max-rows, or choose fewer --columns"
            }
            RunError::TallyError(TallyError::Overflow) => "; --where can leave the call out",
            RunError::TallyError(TallyError::Memory(_)) | RunError::Parts(_) => "",
        };
        format!("{halt}{remedy}").into()
    }
}
