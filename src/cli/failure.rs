//! What ends a command early, and how that is put to its user.

use std::io;

use super::{Status, messages};
use crate::gemm::Overflow;
use crate::pipeline::Halt;
use crate::tally::Full;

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
        Halt::Full(overflow.into()).into()
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        let remedy = match halt {
            Halt::Write(error) => return error.into(),
            Halt::Threads(_) => "; lower -j",
            Halt::Full(Full::MaxRows(_)) => "; raise --max-rows, or choose fewer --columns",
            Halt::Full(Full::Overflow) => "; --where can leave the call out",
            Halt::Full(Full::Memory(_)) | Halt::Parts(_) => "",
        };
        format!("{halt}{remedy}").into()
    }
}
