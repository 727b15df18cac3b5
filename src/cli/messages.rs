//! Everything that gemmx says on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use bstr::ByteSlice;

use crate::input::Origin;
use crate::parse::{Findings, Kind};
use crate::pipeline::{Notice, Place, Totals};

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

    /// What can only be said once all input has been read.
    pub fn summary(self, totals: &Totals) {
        let damaged = totals.findings.damaged;
        if damaged > 0 {
            let shown = match damaged > Findings::FIRST_SHOWN + 1 {
                true => format!(" (the first {} and the last are shown)", Findings::FIRST_SHOWN),
                false => String::new(),
            };
            self.warn(format_args!("skipped {}{shown}", counted(damaged, "damaged record")));
        }
        let hand_written = totals.findings.count(Kind::HandWritten);
        if hand_written > 0 {
            self.note(format_args!(
                "read {}: a missing transpose is N and a missing type f32_r, as in rocblas-bench; \
                 no other default was filled in",
                counted(hand_written, "hand-written command")
            ));
        }
    }

    fn warn(self, message: impl Display) {
        if !self.quiet {
            print(format_args!("gemmx: warning: {message}"));
        }
    }

    fn note(self, message: impl Display) {
        if !self.quiet {
            print(format_args!("gemmx: note: {message}"));
        }
    }
}

pub fn error(message: impl Display) {
    print(format_args!("gemmx: error: {message}"));
}

pub fn stats(totals: &Totals, elapsed: Duration) {
    let seconds = elapsed.as_secs_f64();
    print(format_args!(
        "bytes: {}\nrecords: {records}\n  rocblas-bench: {records}\ndamaged: {}\nrows: {}\n\
         seconds: {seconds:.3}\nrate: {:.1} MB/s",
        totals.bytes,
        totals.findings.damaged,
        totals.rows,
        totals.bytes as f64 / 1e6 / seconds,
        records = totals.findings.records(),
    ));
}

/// Writes a line in one piece. If standard error is gone, there is no one left to tell.
pub fn print(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn place(place: &Place) -> String {
    format!("{}:{}", name(&place.origin), place.line)
}

/// An input's name, with any control code in it escaped.
fn name(origin: &Origin) -> String {
    let Origin::Path(path) = origin else { return "<stdin>".into() };
    let mut name = String::new();
    for letter in path.as_os_str().as_encoded_bytes().chars() {
        match letter.is_control() {
            true => name.extend(letter.escape_default()),
            false => name.push(letter),
        }
    }
    name
}
