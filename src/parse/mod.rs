//! Parses bytes into calls and damage reports. It knows nothing of files, threads or output.
//!
//! The [`Detector`] finds the [`InputReader`] for an input. The chunks of a log go to a [`Scanner`], which
//! finds the openings of records, and tries its shortcuts before the plain parser of their format.

mod cursor;
mod cut;
mod damage;
mod doubtful;
mod format;
mod formats;
mod leading_count;
mod notice;
mod openings;
mod outcome;
mod plain;
mod reader;
mod scanner;
mod shortcut;
mod sink;
mod slot;
mod stats;
mod syntax;
#[cfg(test)]
mod tests;

use cursor::Cursor;
pub use cut::{LOOKBEHIND_BYTES, first_cut};
pub use damage::Damage;
use format::LogFormat;
pub use formats::{Detector, FIRST_CUT, PART_MAGIC};
pub use notice::{Notice, NoticeKind};
use outcome::{Outcome, Parsed};
use plain::PlainParser;
pub use reader::{Fed, InputContext, InputKind, InputReader, LogReader, ParseChunk, Scan};
pub use scanner::Scanner;
pub use sink::{ParseOptions, RepeatedCalls, Sink};
use slot::{Real, Role, Slot};
pub use stats::{ChunkPosition, MAX_DAMAGE_SHOWN, ParseStats, RecordKind, SavedKind, SavedWarning};
pub use syntax::value::{data_type, label, scalar, transpose, type_alias, usual_type};

#[cfg(feature = "internals")]
pub use cut::last_cut;
#[cfg(any(test, feature = "internals"))]
pub use cut::log_cut;
