//! Partial results: what one shard found, as text, and their merge.
//!
//! A part holds the sums of each distinct record, in order of first appearance. Nothing is chosen
//! or set aside in it, so a tally that is given the parts' rows in shard order ends as it would
//! have after the logs. Users keep these files: the format is described in `docs/clusters.md`, and
//! a change to it needs a new version beside a reader for the old.

mod error;
mod merge;
mod read;
mod row;

use std::path::Component;

pub use error::MergeError;
pub use merge::{Merge, Merged};
pub use row::{PartRow, ROW_COLUMNS};

use crate::input::{Origin, Shard};
use crate::parse::ParseStats;
use crate::text::without_byte_order_mark;

#[cfg(any(test, feature = "internals"))]
pub use row::{read_call, read_sums};

pub const MAGIC: &str = "gemmx-part ";
pub const VERSION: &str = "1";

/// Whether an input that starts so holds partial results.
pub fn starts_part(text: &[u8]) -> bool {
    without_byte_order_mark(text).starts_with(MAGIC.as_bytes())
}

/// Whether this whole file could be what a killed shard left of its first line.
pub fn is_stub(text: &[u8]) -> bool {
    MAGIC.as_bytes().starts_with(text)
}

/// All of a part but its rows.
#[derive(Clone, Debug, Default)]
pub struct PartSummary {
    pub shard: Shard,
    /// Equal for the shards of one list of files.
    pub fingerprint: String,
    pub reads_leading_counts: bool,
    pub bytes: u64,
    pub stats: ParseStats,
    pub warnings: Vec<SavedWarning>,
}

/// A damaged record or a doubtful value, for the merge to tell again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedWarning {
    pub is_damage: bool,
    pub file: String,
    pub byte: u64,
    /// The damage, or the name of the value.
    pub words: String,
}

/// Empty files are left out, since one that another shard is about to write may be among them.
pub fn fingerprint(files: &[(Origin, u64)]) -> String {
    let (mut checksum, mut count, mut bytes) = (flate2::Crc::new(), 0, 0_u128);
    for (origin, size) in files.iter().filter(|&&(_, size)| size > 0) {
        if let Origin::Path(path) = origin {
            for name in path.components().filter(|&name| name != Component::CurDir) {
                checksum.update(name.as_os_str().as_encoded_bytes());
                checksum.update(b"/");
            }
        }
        checksum.update(format!("\0{size}\0").as_bytes());
        (count, bytes) = (count + 1, bytes + u128::from(*size));
    }
    format!("files={count} bytes={bytes} names={:08x}", checksum.sum())
}
