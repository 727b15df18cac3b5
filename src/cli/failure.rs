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
    fn from(_: Overflow) -> Self {
        "a number of FLOPs, bytes or nanoseconds does not fit in 128 bits; --where can leave the \
         call out"
            .into()
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Threads(cause) => format!("cannot start the workers ({cause}); lower -j").into(),
            Halt::Full(Full::MaxRows(limit)) => format!(
                "stopped at the limit of {limit} rows; raise --max-rows, or choose fewer --columns"
            )
            .into(),
            Halt::Full(Full::Memory(cause)) => format!("cannot hold more rows: {cause}").into(),
            Halt::Full(Full::Overflow) => Overflow.into(),
            Halt::Parts(faults) => {
                /// A thousand parts can share one fault.
                const SHOWN: usize = 20;
                let mut lines: Vec<_> = faults.iter().map(ToString::to_string).collect();
                if let hidden @ 2.. = lines.len().saturating_sub(SHOWN) {
                    lines.splice(SHOWN - 1..lines.len() - 1, [format!("{hidden} more faults")]);
                }
                lines.join("\n").into()
            }
            Halt::Write(error) => error.into(),
        }
    }
}
