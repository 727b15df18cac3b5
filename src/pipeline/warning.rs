//! Warnings about the input, and their locations.

use std::io;
use std::sync::Arc;

use crate::input::Origin;
use crate::parse::{ChunkPosition, Damage, Notice, ParseStats, SavedKind, SavedWarning};

#[derive(Debug)]
pub enum Warning {
    Damaged(Location, Damage),
    /// The input ends in this field's value, which was accepted but may have lost digits.
    MayBeCut(Location, String),
    Noticed(Location, Notice),
    /// A member of a tar archive was not read, for this reason.
    Skipped(Arc<Origin>, &'static str),
    Unreadable(Arc<Origin>, io::Error),
}

#[derive(Debug)]
pub struct Location {
    pub origin: Arc<Origin>,
    pub position: Position,
}

#[derive(Clone, Copy, Debug)]
pub enum Position {
    /// Counted from 1 by line feeds, as `grep -n` does.
    Line(u64),
    /// Counted from 0. A shard starts in the middle of a file, and so knows no line numbers.
    Byte(u64),
}

/// Turns positions within chunks into positions within inputs. It must see every chunk in order.
pub struct Locator {
    by_byte: bool,
    /// Where the next chunk starts.
    line: u64,
    byte: u64,
}

impl Locator {
    pub fn new(by_byte: bool) -> Self {
        Self { by_byte, line: 1, byte: 0 }
    }

    /// Takes the warnings out of a chunk's `stats`, and returns them with the chunk's first line.
    /// `start` is the input's byte offset in its file, if this is its first chunk.
    pub fn locate(
        &mut self,
        origin: &Arc<Origin>,
        start: Option<u64>,
        stats: &mut ParseStats,
    ) -> (u64, Vec<Warning>) {
        let (line, byte) = start.map_or((self.line, self.byte), |byte| (1, byte));
        (self.line, self.byte) = (line + stats.line_feeds, byte.saturating_add(stats.bytes));
        let locate = |at: ChunkPosition| {
            let position = match self.by_byte {
                true => Position::Byte(byte + at.byte),
                false => Position::Line(line + at.line),
            };
            Location { origin: Arc::clone(origin), position }
        };
        let damaged =
            stats.damage.drain(..).map(|(at, damage)| (at, Warning::Damaged(locate(at), damage)));
        let cut = stats
            .maybe_cut
            .take()
            .map(|(at, field)| (at, Warning::MayBeCut(locate(at), field.into())));
        let mut warnings: Vec<_> = damaged.chain(cut).collect();
        for (at, notice) in stats.notices.drain(..) {
            let earlier = warnings.partition_point(|(other, _)| other.byte <= at.byte);
            warnings.insert(earlier, (at, Warning::Noticed(locate(at), notice)));
        }
        let warnings = warnings.into_iter().map(|(_, warning)| warning);
        (line, warnings.chain(stats.saved.drain(..).map(Warning::from)).collect())
    }
}

impl Warning {
    /// Converts the warning for storage in a part. Only warnings located by byte are stored.
    pub fn saved(&self) -> Option<SavedWarning> {
        let (location, kind, text) = match self {
            Self::Damaged(location, damage) => (location, SavedKind::Damage, damage.to_string()),
            Self::MayBeCut(location, field) => (location, SavedKind::MayBeCut, field.clone()),
            Self::Noticed(location, it) => {
                (location, SavedKind::Notice(it.kind), it.message.clone())
            }
            Self::Skipped(..) | Self::Unreadable(..) => return None,
        };
        let Position::Byte(byte) = location.position else { return None };
        Some(SavedWarning { kind, file: location.origin.to_string(), byte, text })
    }
}

impl From<SavedWarning> for Warning {
    fn from(SavedWarning { kind, file, byte, text }: SavedWarning) -> Self {
        let at =
            Location { origin: Origin::Path(file.into()).into(), position: Position::Byte(byte) };
        match kind {
            SavedKind::Damage => Self::Damaged(at, Damage::Verbatim(text)),
            SavedKind::MayBeCut => Self::MayBeCut(at, text),
            SavedKind::Notice(kind) => Self::Noticed(at, kind.saying(text)),
        }
    }
}
