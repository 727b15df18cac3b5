//! Skips the members of a tar archive that a directory would skip.
//!
//! An archive is read once, and its log may come last. So a table, a part, an export or a merged trace
//! is held back until the archive has ended.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, Cursor, Read, Seek};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

use super::role::{FileRole, is_in_capture_folder};
use crate::input::{ByteSource, Input, MemberFilter, Origin, SkippedMember};

/// How much of a member is searched for a record, and how much that is held back stays in memory.
const MEMORY_BYTES: usize = 16 << 20;

/// Gives an input the filter that it needs if it turns out to be a tar archive.
pub fn filtered(input: Input, is_for_sizes: bool) -> Input {
    let spool = Spool(Arc::new(Mutex::new(SpooledTempFile::new(MEMORY_BYTES))));
    let archive = (!is_for_sizes).then(|| input.origin.clone());
    let members = HeldMembers { archive, roles: BTreeSet::new(), held: VecDeque::new(), spool };
    Input { member_filter: Some(Box::new(members)), ..input }
}

struct HeldMembers {
    /// `None` if its captures are to be read like its other members.
    archive: Option<Origin>,
    /// The roles of the members so far.
    roles: BTreeSet<FileRole>,
    /// Each member that is held back, with where its text lies in the spool.
    held: VecDeque<(Origin, FileRole, [u64; 2])>,
    spool: Spool,
}

#[derive(Clone)]
struct Spool(Arc<Mutex<SpooledTempFile>>);

impl MemberFilter for HeldMembers {
    fn admit(&mut self, origin: &Origin, mut text: ByteSource) -> io::Result<Option<ByteSource>> {
        if self.archive.as_ref().is_some_and(|archive| is_in_capture_folder(origin, archive)) {
            let reason = "it is a capture, which must be read first; name the archive in --sizes-from too, or unpack it";
            return Err(io::Error::other(SkippedMember(reason)));
        }
        // Once there is a log, it no longer matters whether other text is one.
        let max_bytes = if self.has_job() { 64 << 10 } else { MEMORY_BYTES as u64 };
        let (role, head) = FileRole::read(origin, &mut text, max_bytes)?;
        let role = if role == FileRole::Unknown { FileRole::Log } else { role };
        self.roles.insert(role);
        let mut text = Cursor::new(head).chain(text);
        let is_decided = if matches!(role, FileRole::MergedTrace | FileRole::RepeatedProfile) {
            self.roles.contains(&FileRole::Trace)
        } else {
            self.has_job()
        };
        if is_decided {
            return self.unless_skipped(role, Box::new(text)).map(Some);
        }
        let mut spool = self.spool.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = spool.stream_position()?;
        let copied = io::copy(&mut text, &mut *spool);
        self.held.push_back((origin.clone(), role, [start, spool.stream_position()?]));
        copied.map(|_| None)
    }

    fn next_held(&mut self) -> Option<(Origin, io::Result<ByteSource>)> {
        let (origin, role, [start, end]) = self.held.pop_front()?;
        let mut spool = self.spool.0.lock().unwrap_or_else(PoisonError::into_inner);
        let text = Box::new(self.spool.clone().take(end - start));
        Some((
            origin,
            spool.seek(io::SeekFrom::Start(start)).and_then(|_| self.unless_skipped(role, text)),
        ))
    }
}

impl HeldMembers {
    fn has_job(&self) -> bool {
        self.roles.first().is_some_and(|role| role.is_from_job())
    }

    fn unless_skipped(&self, role: FileRole, text: ByteSource) -> io::Result<ByteSource> {
        let reason = role.reason_to_skip(&self.roles);
        reason.map_or(Ok(text), |reason| Err(io::Error::other(SkippedMember(reason))))
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).read(buffer)
    }
}
