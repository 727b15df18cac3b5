//! Questions about a file that only reading it can answer.

use std::sync::Arc;

use super::RecordReader;
use super::reader::read_stage;
use super::role::FileRole;
use crate::input::{Buffer, Origin};
use crate::parse::{InputKind, ParseStats};

impl FileRole {
    /// Settles [`FileRole::Unknown`] by reading up to the first record. An unreadable file stays unknown.
    pub fn of_whole_file(origin: &Origin) -> Self {
        match has_chunk(origin, |stats| stats.records() > 0 || stats.traces.count > 0) {
            Some(true) => Self::Log,
            Some(false) => Self::NoRecords,
            None => Self::Unknown,
        }
    }
}

pub fn can_be_split(origin: &Origin) -> bool {
    let mut stage = read_stage(vec![origin.clone().into()], 16 << 10, Arc::default());
    let mut buffer = Buffer::default();
    while matches!(stage.read(&mut buffer, &mut Vec::new()), Ok(Some(_)))
        && stage.router.kind().is_none()
    {}
    stage.router.kind().is_none_or(|kind| kind == InputKind::Log)
}

/// Whether a file holds any record, even a damaged one. An unreadable file is assumed to.
pub fn holds_records(origin: &Origin) -> bool {
    has_chunk(origin, |stats| !stats.is_only_text()).unwrap_or(true)
}

/// `None` if the file cannot be read as far as such a chunk.
fn has_chunk(origin: &Origin, is_wanted: impl Fn(&ParseStats) -> bool) -> Option<bool> {
    let mut reader = RecordReader::new(vec![origin.clone().into()], Arc::default());
    while let Some(chunk) = reader.next_chunk().ok()? {
        if is_wanted(&chunk.stats) {
            return Some(true);
        }
    }
    Some(false)
}
