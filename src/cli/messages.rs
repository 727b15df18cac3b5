//! Notes, warnings and errors on standard error.

use std::fmt::Display;
use std::io;

use crate::blocking;

use crate::query::{Diagnostic, Level};

#[derive(Clone, Copy)]
pub struct Messages {
    pub quiet: bool,
}

impl Messages {
    pub fn report(self, diagnostic: &Diagnostic) {
        match diagnostic.level {
            Level::Note => self.note(diagnostic),
            Level::Warning => self.warn(diagnostic),
            Level::Error(_) => error(diagnostic),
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

/// Writes a line in a single call. A failure is ignored, since there is nowhere to report it.
pub fn print(line: impl Display) {
    _ = blocking::write_all(io::stderr(), format!("{line}\n").as_bytes());
}
