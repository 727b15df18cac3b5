//! An output file that is replaced atomically.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

/// Linux's limit on the length of a chain of symbolic links.
const MAX_LINKS: usize = 40;

pub struct OutputFile {
    /// Output goes to an unnamed draft file, so even a killed process leaves nothing behind.
    file: File,
    /// The path that the draft replaces. `None` for a device or FIFO, which is written directly.
    target: Option<PathBuf>,
}

impl OutputFile {
    /// Fails at once if the file or its directory cannot be written.
    pub fn create(path: &Path) -> io::Result<Self> {
        match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self { file, target: None }),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut target = std::path::absolute(path)?;
        // The last link may lead to a file that does not exist yet.
        for _ in 0..MAX_LINKS {
            let Ok(link) = fs::read_link(&target) else { break };
            target = directory_of(&target).join(link);
        }
        let directory = directory_of(&target);
        fs::metadata(directory)?;
        Ok(Self { file: tempfile::tempfile_in(directory)?, target: Some(target) })
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// Replaces the target with the draft, unless their contents are equal. A signal that ends the
    /// process meanwhile can leave a temporary file behind, so the caller should defer signals.
    pub fn finish(self) -> io::Result<()> {
        let Self { file: mut draft, target: Some(target) } = self else { return Ok(()) };
        if File::open(&target).is_ok_and(|old| have_same_content(&old, &draft).unwrap_or(false)) {
            return Ok(());
        }
        // A new file gets the usual mode, less the umask. A copy of an old one starts out private.
        let old = fs::metadata(&target).ok();
        let mode = Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 });
        let mut named = tempfile::Builder::new()
            .prefix(".gemmx-")
            .permissions(mode)
            .tempfile_in(directory_of(&target))?;
        draft.rewind()?;
        io::copy(&mut draft, named.as_file_mut())?;
        if let Some(old) = old {
            // Only root may change the owner, but other users can often preserve the group.
            _ = fchown(&named, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&named, None, Some(old.gid())));
            named.as_file().set_permissions(old.permissions())?;
        }
        // Network file systems may report a full disk only on sync.
        named.as_file().sync_all()?;
        named.persist(target)?;
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn have_same_content(old: &File, mut new: &File) -> io::Result<bool> {
    const BLOCK_BYTES: usize = 128 << 10;
    if old.metadata()?.len() != new.metadata()?.len() {
        return Ok(false);
    }
    new.rewind()?;
    let (mut old, mut block) = (BufReader::with_capacity(BLOCK_BYTES, old), vec![0; BLOCK_BYTES]);
    while let expected @ [_, ..] = old.fill_buf()? {
        let len = expected.len();
        new.read_exact(&mut block[..len])?;
        if block[..len] != *expected {
            return Ok(false);
        }
        old.consume(len);
    }
    Ok(true)
}
