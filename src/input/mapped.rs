//! Maps a file one window at a time. A window is unmapped with its chunk, so resident memory does
//! not grow with the file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;

use memmap2::{Mmap, MmapOptions};

use super::{Chunk, FindCut, Stream, Text};

pub type Window = Mmap;

pub struct Mapped {
    file: File,
    unread: Range<u64>,
    window_bytes: u64,
    /// The last byte of the chunk before.
    behind: Option<u8>,
}

impl Mapped {
    pub fn new(file: File, unread: Range<u64>, window_bytes: usize) -> Self {
        Self { file, unread, window_bytes: window_bytes as u64, behind: None }
    }

    /// Gives nothing once less than a window remains, or if the file cannot be mapped.
    pub fn next_chunk(&mut self, find_cut: FindCut) -> Option<Chunk<'static>> {
        let start = usize::from(self.behind.is_some());
        let offset = self.unread.start - start as u64;
        let mut searched = start;
        // Windows end on round offsets, where the kernel's large pages and page tables do.
        let mut end = self.unread.start.next_multiple_of(self.window_bytes);
        loop {
            end += self.window_bytes;
            if end > self.unread.end {
                return None;
            }
            let window = self.map(offset..end)?;
            if let Some(cut) = find_cut(&window, start, searched) {
                self.unread.start = offset + cut as u64;
                self.behind = Some(window[cut - 1]);
                return Some(Chunk { text: Text::Mapped(window), range: start..cut });
            }
            searched = window.len();
        }
    }

    pub fn into_stream(mut self) -> io::Result<Stream> {
        self.file.seek(SeekFrom::Start(self.unread.start))?;
        Ok(Stream::new(Box::new(self.file), self.behind))
    }

    fn map(&self, range: Range<u64>) -> Option<Window> {
        let len = usize::try_from(range.end - range.start).ok()?;
        // SAFETY: the map is read-only, and a log is only ever appended to, which leaves the
        // mapped bytes as they are. No reader here trusts a byte to stay the same for its bounds.
        unsafe { MmapOptions::new().offset(range.start).len(len).map(&self.file) }.ok()
    }
}
