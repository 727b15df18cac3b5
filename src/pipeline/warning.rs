//! What a run has to say of its input on the way.

use std::sync::Arc;
use std::{fmt, io};

use crate::input::Origin;
use crate::parse::Damage;

#[derive(Debug)]
pub enum Warning {
    /// One of the first few damaged records, or the last.
    Damaged(Location, Damage),
    /// The input ends in this field's value, which was accepted but may be cut.
    MayBeCut(Location, String),
    Unreadable(Arc<Origin>, io::Error),
}

#[derive(Debug)]
pub struct Location {
    pub origin: Arc<Origin>,
    pub position: Position,
}

#[derive(Clone, Copy, Debug)]
pub enum Position {
    /// From 1, counting line feeds, as `grep -n` does.
    Line(u64),
    /// From 0.
    Byte(u64),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(place, damage) => write!(f, "{place}: {damage}"),
            Self::MayBeCut(place, field) => write!(
                f,
                "{place}: the input ends in {field} with no newline; its value was kept but may be cut"
            ),
            Self::Unreadable(origin, cause) => write!(f, "{origin}: {cause}"),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Position::Line(line) => write!(f, "{}:{line}", self.origin),
            Position::Byte(byte) => write!(f, "{}: byte {byte}", self.origin),
        }
    }
}
