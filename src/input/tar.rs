//! Reads the members of a tar archive one after another, from any stream.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Origin;
use super::archive::ArchiveDamage;
use super::decode::ByteSource;

const BLOCK_BYTES: u64 = 512;
const MARK: &[u8] = b"ustar";
/// The first header has [`MARK`] just before this offset.
pub const MARK_END: usize = 262;
/// The most bytes of names and attributes before one member, which are held in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;

pub fn is_tar(head: &[u8]) -> bool {
    head.get(..MARK_END).is_some_and(|header| header.ends_with(MARK) && header.contains(&0))
}

pub struct Tar {
    pub origin: Origin,
    stream: Arc<Mutex<TarStream>>,
    /// The zeros that fill the current member's last block.
    padding: u64,
}

/// The archive's bytes, which it lends to one member at a time.
struct TarStream {
    source: ByteSource,
    /// How much of the current member has not been read.
    left: u64,
    /// Whether a member's reader has met an error, and so has reported it.
    has_failed: bool,
}

struct MemberReader(Arc<Mutex<TarStream>>);

impl Tar {
    pub fn new(origin: Origin, source: ByteSource) -> Self {
        let stream = Arc::new(Mutex::new(TarStream { source, left: 0, has_failed: false }));
        Self { origin, stream, padding: 0 }
    }

    /// The name and the bytes of the next file. Whatever is unread of the last one is skipped.
    pub fn next_member(&mut self) -> io::Result<Option<(Origin, io::Result<ByteSource>)>> {
        let mut stream = lock(&self.stream);
        while !stream.has_failed {
            stream.left = stream.left.saturating_add(self.padding);
            io::copy(&mut *stream, &mut io::sink())?;
            // The crate's iterator borrows its reader, so a new one reads each member's headers.
            let mut headers = ::tar::Archive::new(stream.source.by_ref().take(MAX_HEADER_BYTES));
            headers.set_ignore_zeros(true);
            let Some(entry) = headers.entries()?.next().transpose()? else { break };
            let kind = entry.header().entry_type();
            let size =
                if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
            let origin = self.member_named(&entry.path()?);
            (stream.left, self.padding) = (size, size.wrapping_neg() % BLOCK_BYTES);
            if kind.is_hard_link() {
                return Ok(Some((origin, Err(ArchiveDamage::HardLink.into()))));
            } else if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                return Ok(Some((origin, Ok(Box::new(MemberReader(Arc::clone(&self.stream)))))));
            }
        }
        Ok(None)
    }

    /// The member's path, as if the archive were a directory.
    fn member_named(&self, name: &Path) -> Origin {
        let mut path =
            self.origin.path().map_or_else(|| self.origin.to_string().into(), OsString::from);
        path.push("/");
        path.push(name.strip_prefix(".").or(name.strip_prefix("/")).unwrap_or(name));
        Origin::Path(path.into())
    }
}

impl Read for TarStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.source.by_ref().take(self.left).read(buffer)?;
        if len == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(ArchiveDamage::CutShort("tar").into());
        }
        self.left -= len as u64;
        Ok(len)
    }
}

impl Read for MemberReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stream = lock(&self.0);
        let read = stream.read(buffer);
        stream.has_failed |= read.as_ref().is_err_and(|it| it.kind() != io::ErrorKind::Interrupted);
        read
    }
}

fn lock(stream: &Mutex<TarStream>) -> MutexGuard<'_, TarStream> {
    stream.lock().unwrap_or_else(PoisonError::into_inner)
}
