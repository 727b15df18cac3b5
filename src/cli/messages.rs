//! How gemmx speaks on standard error.

use std::fmt::Display;
use std::io::{self, Write};

use crate::pipeline::{Notice, Place, Position};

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

/// Writes a line in one piece. If standard error is gone, there is no one left to tell.
pub fn print(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A number with its noun, such as `1 call` or `2 calls`.
pub fn counted(count: impl Into<u128>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn place(place: &Place) -> String {
    match place.position {
        Position::Line(line) => format!("{}:{line}", place.origin),
        Position::Byte(byte) => format!("{}: byte {byte}", place.origin),
    }
}
