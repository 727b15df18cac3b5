//! How gemmx speaks on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use bstr::ByteSlice;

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
            Notice::Unreadable(origin, cause) => error(format_args!("{}: {cause}", name(origin))),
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
            "stopped at the limit of {limit} distinct rows; raise --max-rows, or use --all, \
             which holds none"
        )),
        Halt::Full(Full::Memory(cause)) => error(format_args!("cannot hold more rows: {cause}")),
        Halt::Write(cause) => {
            let name = output.map_or_else(|| "standard output".into(), path_name);
            error(format_args!("cannot write {name}: {cause}"));
        }
    }
}

/// Writes a line in one piece. If standard error is gone, there is no one left to tell.
pub fn print(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

fn place(place: &Place) -> String {
    format!("{}:{}", name(&place.origin), place.line)
}

pub fn name(origin: &Origin) -> String {
    match origin {
        Origin::StandardInput => "<stdin>".into(),
        Origin::Path(path) => path_name(path),
    }
}

/// A path with any control code in it escaped.
fn path_name(path: &Path) -> String {
    let mut name = String::new();
    for letter in path.as_os_str().as_encoded_bytes().chars() {
        match letter.is_control() {
            true => name.extend(letter.escape_default()),
            false => name.push(letter),
        }
    }
    name
}
