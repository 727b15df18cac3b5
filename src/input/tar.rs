//! Reads the members of a tar archive one after another, from any stream.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::ByteSource;
use super::Origin;
use super::archive::ArchiveDamage;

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
    /// Whether a block of zeros has marked the archive's end. Another archive may follow it.
    has_ended: bool,
    /// Every path in the archive so far, and the name and target of each symbolic link among them.
    paths: BTreeSet<PathBuf>,
    links: VecDeque<(Origin, PathBuf)>,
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
        let (paths, links) = (BTreeSet::new(), VecDeque::new());
        Self { origin, stream, padding: 0, has_ended: false, paths, links }
    }

    /// The name and the bytes of the next file. Whatever is unread of the last one is skipped.
    pub fn next_member(&mut self) -> io::Result<Option<(Origin, io::Result<ByteSource>)>> {
        let shared = Arc::clone(&self.stream);
        let mut stream = lock(&shared);
        while !stream.has_failed {
            stream.left = stream.left.saturating_add(std::mem::take(&mut self.padding));
            io::copy(&mut *stream, &mut io::sink())?;
            let Some(header) = self.next_header(&mut stream.source)? else {
                return Ok(self.next_link_to_outside());
            };
            // The crate's iterator borrows its reader, so a new one reads each member's headers.
            let rest = stream.source.by_ref().take(MAX_HEADER_BYTES);
            let mut headers = ::tar::Archive::new(header.as_slice().chain(rest));
            let Some(entry) = headers.entries()?.next().transpose()? else { continue };
            let (kind, path) = (entry.header().entry_type(), normalised(&entry.path()?));
            let size =
                if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
            let origin = self.member_named(&entry.path()?);
            if kind.is_symlink() {
                let target = path.with_file_name(&*entry.link_name()?.unwrap_or_default());
                self.links.push_back((origin.clone(), normalised(&target)));
            }
            self.paths.insert(path);
            (stream.left, self.padding) = (size, size.wrapping_neg() % BLOCK_BYTES);
            if kind.is_hard_link() {
                return Ok(Some((origin, Err(ArchiveDamage::HardLink.into()))));
            } else if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                return Ok(Some((origin, Ok(Box::new(MemberReader(Arc::clone(&self.stream)))))));
            }
        }
        Ok(None)
    }

    /// The first block of the next member. `None` if the archive has ended as it should.
    fn next_header(&mut self, source: &mut ByteSource) -> io::Result<Option<Vec<u8>>> {
        loop {
            let mut block = Vec::new();
            let is_whole = source.take(BLOCK_BYTES).read_to_end(&mut block)? as u64 == BLOCK_BYTES;
            let is_blank = block.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace());
            match (is_whole, self.has_ended) {
                (true, _) if is_blank => self.has_ended = true,
                (false, true) if is_blank => return Ok(None),
                (_, true) if !is_tar(&block) => {
                    return Err(ArchiveDamage::TrailingData("tar").into());
                }
                (false, _) => return Err(ArchiveDamage::CutShort("tar").into()),
                (true, _) => {
                    self.has_ended = false;
                    return Ok(Some(block));
                }
            }
        }
    }

    /// A link to another member needs no warning, since that member is read under its own name.
    fn next_link_to_outside(&mut self) -> Option<(Origin, io::Result<ByteSource>)> {
        let mut links = std::iter::from_fn(|| self.links.pop_front());
        let is_inside = |target: &PathBuf| {
            let mut later = self.paths.range::<PathBuf, _>(target..);
            later.next().is_some_and(|path| path.starts_with(target))
        };
        let (link, target) = links.find(|(_, target)| !is_inside(target))?;
        Some((link, Err(ArchiveDamage::LinkToOutside(Origin::Path(target).to_string()).into())))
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

/// A path without `.`, and without any `..` that follows a name.
fn normalised(path: &Path) -> PathBuf {
    let mut normalised = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalised.file_name().is_some() => _ = normalised.pop(),
            _ => normalised.push(component),
        }
    }
    normalised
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
