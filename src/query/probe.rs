//! Reads the start of a file before a run: to distinguish a log from an earlier run's output, and
//! to see whether shards may divide it.

use std::sync::Arc;

use super::RecordReader;
use super::reader::read_stage;
use crate::input::{Buffer, Origin};
use crate::parse::{InputKind, Router};

/// More than the longest header that gemmx writes.
const HEAD_BYTES: usize = 1024;

/// What a file in a directory seems to hold. Data is read in preference to parts, and parts in
/// preference to gemmx's own tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    Data,
    /// Data that is read after the rest.
    Trace,
    Part,
    /// An empty file, or one too short to tell from a part. It is never skipped.
    Stub,
    OwnTable,
}

impl FileRole {
    pub fn is_data(self) -> bool {
        matches!(self, Self::Data | Self::Trace)
    }
}

pub fn role_of(origin: &Origin) -> FileRole {
    let router = probe(origin, |_| false);
    match router.kind() {
        Some(InputKind::Part) => FileRole::Part,
        Some(InputKind::Trace) => FileRole::Trace,
        Some(InputKind::Stub) => FileRole::Stub,
        _ if router.is_own_output() => FileRole::OwnTable,
        _ => FileRole::Data,
    }
}

pub fn can_be_split(origin: &Origin) -> bool {
    probe(origin, |router| router.kind().is_none()).kind().is_none_or(InputKind::can_be_split)
}

/// Routes a file's first chunk, and further ones for as long as `wants_more`.
fn probe(origin: &Origin, wants_more: impl Fn(&Router) -> bool) -> Router {
    let mut stage = read_stage(vec![origin.clone().into()], HEAD_BYTES, Arc::default());
    let mut buffer = Buffer::default();
    while matches!(stage.read(&mut buffer, &mut Vec::new()), Ok(Some(_)))
        && wants_more(&stage.router)
    {}
    stage.router
}

/// Whether a file holds any record, even a damaged one. An unreadable file is assumed to.
pub fn holds_records(origin: &Origin) -> bool {
    let mut reader = RecordReader::new(vec![origin.clone().into()], Arc::default());
    let mut chunks = std::iter::from_fn(|| reader.next_chunk().transpose());
    chunks.any(|chunk| !chunk.is_ok_and(|chunk| chunk.stats.is_only_text()))
}
