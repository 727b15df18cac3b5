//! The notes, warnings and errors that a run reports besides its rows.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use crate::input::Origin;
use crate::parse::NoticeKind;
use crate::pipeline::{Destination, Location, Position, Warning};

/// Something about the input that its rows do not show, such as a damaged record.
///
/// It displays as the command would print it. Those words are for people, and may change.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    kind: DiagnosticKind,
    pub(crate) level: Level,
    origin: Option<Arc<Origin>>,
    position: Option<Position>,
    reason: String,
}

/// What a [`Diagnostic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// A record was torn or malformed, and gave no row. Only the first few and the last are listed.
    Damaged,
    /// An input ends in a value that was kept, but may have lost digits.
    MayBeCut,
    /// A file in a directory was not read, for instance because it is gemmx's own output.
    Skipped,
    /// Anything else, such as a total of the damage. Later releases may give it a kind of its own.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Note,
    Warning,
    /// An input could not be read, so the rows are incomplete.
    Error(io::ErrorKind),
}

impl Diagnostic {
    pub(crate) fn new(level: Level, reason: impl Into<String>) -> Self {
        let kind = DiagnosticKind::Other;
        Self { kind, level, origin: None, position: None, reason: reason.into() }
    }

    /// `more` is the number of other files that were skipped for the same reason.
    pub(crate) fn skipped(origin: &Origin, more: usize, reason: &str) -> Self {
        let others = if more > 0 { format!(" and {more} more") } else { String::new() };
        let note = Self::new(Level::Note, format!("skipped {origin}{others}: {reason}"));
        Self { kind: DiagnosticKind::Skipped, origin: Some(origin.clone().into()), ..note }
    }

    /// The category of the diagnostic.
    pub fn kind(&self) -> DiagnosticKind {
        self.kind
    }

    /// The file that the diagnostic is about, or the name of the reader.
    pub fn path(&self) -> Option<&Path> {
        self.origin.as_deref()?.path()
    }

    /// The line that the diagnostic is about, counted from 1. Partial results keep no lines.
    pub fn line(&self) -> Option<u64> {
        if let Position::Line(line) = self.position? { Some(line) } else { None }
    }

    /// The message, without the file and line before it.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl From<Warning> for Diagnostic {
    fn from(warning: Warning) -> Self {
        let level = match &warning {
            Warning::Noticed(_, notice) => match notice.kind {
                NoticeKind::DoubtfulCall
                | NoticeKind::FoldedByRay
                | NoticeKind::UnknownDeviceWork
                | NoticeKind::OpaqueOperator
                | NoticeKind::ExpertsMiss => Level::Warning,
                NoticeKind::UnreadColumns | NoticeKind::MayBeRowMajor => Level::Note,
                NoticeKind::MisplacedPart => Level::Error(io::ErrorKind::InvalidData),
            },
            _ => Level::Warning,
        };
        let (kind, Location { origin, position }, reason) = match warning {
            Warning::Damaged(at, damage) => (DiagnosticKind::Damaged, at, damage.to_string()),
            Warning::MayBeCut(at, field) => {
                let reason = format!(
                    "the input ends in {field} with no newline; its value was kept but may be cut"
                );
                (DiagnosticKind::MayBeCut, at, reason)
            }
            Warning::Noticed(at, notice) => (DiagnosticKind::Other, at, notice.message),
            Warning::Skipped(origin, reason) => return Self::skipped(&origin, 0, reason),
            Warning::Unreadable(origin, cause) => {
                let error = Self::new(Level::Error(cause.kind()), cause.to_string());
                return Self { origin: Some(origin), ..error };
            }
        };
        Self { kind, level, origin: Some(origin), position: Some(position), reason }
    }
}

impl Destination for Vec<Diagnostic> {
    fn warn(&mut self, warning: Warning) {
        self.push(warning.into());
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = if self.kind == DiagnosticKind::Skipped { None } else { self.origin.as_ref() };
        match (origin, self.position) {
            (Some(origin), Some(Position::Line(line))) => write!(f, "{origin}:{line}: "),
            (Some(origin), Some(Position::Byte(byte))) => write!(f, "{origin}: byte {byte}: "),
            (Some(origin), None) => write!(f, "{origin}: "),
            (None, _) => Ok(()),
        }?;
        f.write_str(&self.reason)
    }
}
