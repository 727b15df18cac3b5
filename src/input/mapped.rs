//! Maps a file one window at a time. A window is unmapped with its chunk, so resident memory does
//! not grow with the file.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};

use super::raw::{self, RawInput};
use super::{Chunk, FindCut, Stream, Text, bus_error};

/// A window's cut is sought first in a copy of so much of its end. That spares the ordered stage a
/// page fault.
const TAIL_BYTES: usize = 2048;

pub struct Mapped {
    raw: RawInput,
    window_bytes: u64,
    /// The last byte of the chunk before.
    behind: Option<u8>,
}

impl Mapped {
    pub fn new(raw: RawInput, window_bytes: usize) -> Self {
        Self { raw, window_bytes: window_bytes as u64, behind: None }
    }

    /// Gives nothing once less than a window remains, or if mapping fails. Reading takes over from
    /// there, and reports any fault.
    pub fn next_chunk(&mut self, find_cut: FindCut) -> Option<Chunk<'static>> {
        let start = usize::from(self.behind.is_some());
        let offset = self.raw.position() - start as u64;
        let mut searched = start;
        // Windows end on round offsets, where the kernel's large pages and page tables do.
        let mut end = self.raw.position().next_multiple_of(self.window_bytes);
        loop {
            end += self.window_bytes;
            if end > self.raw.size()? {
                return None;
            }
            let mut tail = [0; TAIL_BYTES];
            let tail_start = end.saturating_sub(TAIL_BYTES as u64).max(self.raw.position());
            let tail = &mut tail[..(end - tail_start) as usize];
            self.raw.file.read_exact_at(tail, tail_start).ok()?;
            let window = Window::map(&self.raw.file, offset..end)?;
            let cut_in = |text: &[u8], start, from| {
                find_cut(text, start, from).map(|cut| (cut, text[cut - 1]))
            };
            let in_tail =
                memchr::memchr(b'\n', tail).and_then(|end| cut_in(tail, end + 1, end + 1));
            let cut = match in_tail {
                Some((cut, behind)) => Some(((tail_start - offset) as usize + cut, behind)),
                None => window.read(|text| cut_in(text, start, searched)).ok()?,
            };
            if let Some((cut, behind)) = cut {
                self.raw.seek(offset + cut as u64).ok()?;
                self.behind = Some(behind);
                return Some(Chunk { text: Text::Mapped(window), range: start..cut });
            }
            searched = (end - offset) as usize;
        }
    }

    pub fn into_stream(self) -> Stream {
        Stream::new(Box::new(self.raw), self.behind)
    }
}

pub struct Window {
    map: Mmap,
    file: Arc<File>,
    end: u64,
}

impl Window {
    fn map(file: &Arc<File>, range: Range<u64>) -> Option<Self> {
        let len =
            usize::try_from(range.end - range.start).ok().filter(|_| bus_error::is_handled())?;
        // SAFETY: sound as long as no other process overwrites the mapped bytes. Appending leaves
        // them alone, and `read`, the only way to them, survives a truncation and drops its result.
        // A write in place would change bytes behind a `&[u8]` undetected: the manual says to use
        // `--no-mmap` for such a file, and the Rust library never maps.
        let map = unsafe { MmapOptions::new().offset(range.start).len(len).map(&**file) }.ok()?;
        Some(Self { map, file: Arc::clone(file), end: range.end })
    }

    /// Fails if the text did not stay whole while `read` had it.
    pub fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        let result = bus_error::guarded(&self.map, read);
        // A cut within the last page turns the rest of it to zeros, without a signal.
        if self.file.metadata()?.len() < self.end {
            return Err(raw::truncated());
        }
        result.ok_or_else(|| io::Error::other("the file was truncated, or its device failed"))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn truncating_a_mapped_file_is_an_error() {
        const LEN: u64 = 1 << 20;
        for (cut_to, grows_back) in [(0, false), (LEN - 1, false), (1000, true)] {
            let mut file = Arc::new(tempfile::tempfile().unwrap());
            file.write_all(&[1; LEN as usize]).unwrap();
            let window = Window::map(&file, 7..LEN).unwrap();
            let sum = |text: &[u8]| text.iter().map(|&byte| u64::from(byte)).sum::<u64>();
            assert_eq!(window.read(sum).unwrap(), LEN - 7);

            let error = window.read(|text| {
                file.set_len(cut_to).unwrap();
                assert!(sum(text) < LEN - 7);
                file.set_len(if grows_back { LEN } else { cut_to }).unwrap();
            });
            assert!(error.unwrap_err().to_string().contains("truncated"));
        }
    }
}
