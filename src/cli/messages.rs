//! How gemmx speaks on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::input::Origin;
use crate::pipeline::{Halt, Notice, Place};
use crate::tally::Full;

#[derive(Clone, Copy)]
pub struct Messages {
    pub quiet: bool,
}

impl Messages {
    pub fn notice(self, notice: &Notice) {
        match notice {
            Notice::Damaged(at, damage) => self.warn(format_args!("{}: {damage}", place(at))),
            Notice::Doubtful(at, field) => self.warn(format_args!(
                "{}: the input ends in {field} with no newline; its value was kept but may be cut",
                place(at)
            )),
            Notice::Unreadable(origin, cause) => error(format_args!("{origin}: {cause}")),
        }
    }

    pub fn warn(self, message: impl Display) {
        if !self.quiet {
            print(format_args!("gemmx: warning: {message}"));
        }
    }

    pub fn note(self, message: impl Display) {
        if !self.quiet {
            print(format_args!("gemmx: note: {message}"));
        }
    }
}

pub fn error(message: impl Display) {
    print(format_args!("gemmx: error: {message}"));
}

pub fn halted(halt: &Halt, output: Option<&Path>) {
    match halt {
        Halt::Threads(cause) => error(format_args!("cannot start the workers ({cause}); lower -j")),
        Halt::Full(Full::MaxRows(limit)) => error(format_args!(
            "stopped at the limit of {limit} rows; raise --max-rows, or choose fewer --columns"
        )),
        Halt::Full(Full::Memory(cause)) => error(format_args!("cannot hold more rows: {cause}")),
        Halt::Full(Full::Overflow) => {
            error(
                "a number of FLOPs, bytes or nanoseconds does not fit in 128 bits; --where can leave the call out",
            );
        }
        Halt::Write(cause) => {
            let name = output.map_or_else(
                || "standard output".into(),
                |path| Origin::Path(path.into()).to_string(),
            );
            error(format_args!("cannot write {name}: {cause}"));
        }
    }
}

/// Writes a line in one piece. If standard error is gone, there is no one left to tell.
pub fn print(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

fn place(place: &Place) -> String {
    format!("{}:{}", place.origin, place.line)
}
