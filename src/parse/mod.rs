//! Bytes in, records or damage out. Nothing here knows of files, threads or output.
//!
//! Each [`LogFormat`] names the strings that its records open with, and has one plain parser. The
//! [`Scanner`] finds the openings, and asks its shortcuts before it asks the parser.

mod cursor;
mod cut;
mod damage;
mod format;
mod formats;
mod leading_count;
mod openings;
mod outcome;
mod plain;
mod scanner;
mod shortcut;
mod slot;
mod stats;
mod syntax;
#[cfg(test)]
mod tests;

pub use cut::{LOOKBEHIND_BYTES, first_cut, last_cut};
pub use damage::Damage;
pub use formats::table::Nature;
pub use formats::{MAGIC, PartRow, PartSummary, ROW_COLUMNS, SavedWarning, VERSION, part};
pub use scanner::{ParseOptions, Scanner, Sink};
pub use stats::{ChunkPosition, ParseStats, RecordKind};
pub use syntax::type_alias;
pub use syntax::value::{data_type, label, scalar, transpose};
