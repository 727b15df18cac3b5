//! One open file or pipe, before any decoding. A growing file is read up to a line end, and a
//! shrinking file is an error.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Origin;
use crate::blocking;

pub type ByteSource = Box<dyn Read + Send>;

pub struct RawInput {
    pub file: Arc<File>,
    position: u64,
    /// The size of a regular file when it was opened.
    size: Option<u64>,
    /// Whether to stop at `size` even if the file is longer.
    is_confined: bool,
    is_mid_line: bool,
    bytes_read: BytesRead,
}

/// The bytes read from all inputs so far, shared with the thread that reports progress.
#[derive(Clone, Default)]
pub struct BytesRead(Arc<AtomicU64>);

impl BytesRead {
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl RawInput {
    pub fn open(origin: &Origin, bytes_read: BytesRead) -> io::Result<Self> {
        let mut file = match origin {
            // A duplicate descriptor bypasses std's buffer, and shares the original's offset.
            Origin::StandardInput => io::stdin().as_fd().try_clone_to_owned()?.into(),
            Origin::Path(path) => File::open(path)?,
        };
        let metadata = file.metadata()?;
        let offset = if metadata.is_file() { file.stream_position().ok() } else { None };
        if offset.is_none() {
            enlarge_pipe(&file);
        }
        let (position, size) = (offset.unwrap_or(0), offset.map(|_| metadata.len()));
        let file = Arc::new(file);
        Ok(Self { file, position, size, is_confined: false, is_mid_line: false, bytes_read })
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Restricts reading to `span` of a regular file.
    pub fn confine(&mut self, span: Range<u64>) -> io::Result<()> {
        (self.position, self.size, self.is_confined) = (span.start, Some(span.end), true);
        self.seek(span.start)
    }

    pub fn seek(&mut self, position: u64) -> io::Result<()> {
        (&*self.file).seek(SeekFrom::Start(position))?;
        self.is_mid_line = false;
        self.moved_to(position);
        Ok(())
    }

    fn moved_to(&mut self, position: u64) {
        self.bytes_read.0.fetch_add(position.wrapping_sub(self.position), Ordering::Relaxed);
        self.position = position;
    }

    fn read_file(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = blocking::read(&self.file, buffer)?;
        if let Some(&last) = buffer[..len].last() {
            self.is_mid_line = last != b'\n';
        }
        self.moved_to(self.position + len as u64);
        Ok(len)
    }

    /// Reads on to the end of the current line, in a file that has grown since it was opened.
    fn finish_line(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_mid_line {
            return Ok(0);
        }
        let (start, len) = (self.position, self.read_file(buffer)?);
        let Some(end) = memchr::memchr(b'\n', &buffer[..len]) else { return Ok(len) };
        self.seek(start + end as u64 + 1)?;
        Ok(end + 1)
    }
}

impl Read for RawInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(size) = self.size else { return self.read_file(buffer) };
        if self.position < size {
            let wanted = (size - self.position).min(buffer.len() as u64) as usize;
            if let len @ 1.. = self.read_file(&mut buffer[..wanted])? {
                return Ok(len);
            }
        }
        match self.file.metadata()?.len() {
            len if len < size => Err(truncated()),
            _ if self.is_confined => Ok(0),
            len if len > size => self.finish_line(buffer),
            // Files under /proc, and some network ones, hold more than their size says.
            _ => self.read_file(buffer),
        }
    }
}

pub fn truncated() -> io::Error {
    io::Error::other("the file was truncated while it was being read")
}

/// Enlarges a pipe's buffer, so that its writer does not block every 64 KiB. Errors are ignored:
/// they cost only speed, and are expected for anything but a pipe.
fn enlarge_pipe(_file: &File) {
    #[cfg(all(target_os = "linux", not(feature = "portable")))]
    {
        /// The most that Linux grants by default.
        const PIPE_BYTES: usize = 1 << 20;
        if rustix::pipe::fcntl_getpipe_size(_file).is_ok_and(|size| size < PIPE_BYTES) {
            _ = rustix::pipe::fcntl_setpipe_size(_file, PIPE_BYTES);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read_after(text: &str, change: impl FnOnce(&File)) -> io::Result<String> {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        let raw = RawInput::open(&Origin::Path(file.path().into()), BytesRead::default()).unwrap();
        change(file.as_file());
        io::read_to_string(raw)
    }

    #[test]
    fn a_growing_file_ends_with_the_line_that_it_had_reached() {
        let append = |mut file: &File| file.write_all(b"cd\nef\n").unwrap();
        assert_eq!(read_after("a\nb", append).unwrap(), "a\nbcd\n");
        assert_eq!(read_after("a\n", append).unwrap(), "a\n");
    }

    #[test]
    fn a_shrinking_file_is_an_error() {
        let error = read_after("a\nb\n", |file| file.set_len(2).unwrap()).unwrap_err();
        assert_eq!(error.to_string(), truncated().to_string());
    }
}
