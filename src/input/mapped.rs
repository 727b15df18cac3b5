//! Maps a file one window at a time. A window is unmapped with its chunk, so resident memory does
//! not grow with the file.

use std::os::unix::fs::FileExt;

use super::Chunk;
use super::chunk::FindCut;
use super::raw::RawInput;
use super::stream::Stream;
use super::window::Window;

/// The cut is first sought in a copy of this many bytes at the window's end, which avoids a page
/// fault in the serial read stage.
const TAIL_BYTES: usize = 4096;

pub struct Mapped {
    raw: RawInput,
    window_bytes: u64,
    /// The last byte of the previous chunk.
    previous_byte: Option<u8>,
}

impl Mapped {
    pub fn new(raw: RawInput, window_bytes: usize) -> Self {
        Self { raw, window_bytes: window_bytes as u64, previous_byte: None }
    }

    /// Returns `None` once less than a window remains, or on any error. The caller then streams the
    /// rest, which reports any I/O error.
    pub fn next_chunk(&mut self, find_cut: FindCut, max_bytes: usize) -> Option<Chunk<'static>> {
        let window_bytes = self.window_bytes.min(max_bytes as u64);
        let start = usize::from(self.previous_byte.is_some());
        let offset = self.raw.position() - start as u64;
        let mut searched = start;
        // Windows end on multiples of their size, to align with huge pages and page tables.
        let mut end = self.raw.position().next_multiple_of(window_bytes);
        loop {
            end += window_bytes;
            if end > self.raw.size()? {
                return None;
            }
            let mut tail = [0; TAIL_BYTES];
            let tail_start = end.saturating_sub(TAIL_BYTES as u64).max(self.raw.position());
            let tail = &mut tail[..(end - tail_start) as usize];
            self.raw.file.read_exact_at(tail, tail_start).ok()?;
            let window = Window::map(&self.raw.file, offset..end)?;
            let cut_in = |text: &[u8], start, from| {
                find_cut(text, start, from, false).map(|cut| (cut, text[cut - 1]))
            };
            let in_tail =
                memchr::memchr(b'\n', tail).and_then(|end| cut_in(tail, end + 1, end + 1));
            // The lines before a cut may belong to its record, so the tail must hold enough of them.
            let cut = match in_tail.filter(|&(cut, _)| cut > TAIL_BYTES / 2) {
                Some((cut, previous_byte)) => {
                    Some(((tail_start - offset) as usize + cut, previous_byte))
                }
                None => window.read(|text| cut_in(text, start, searched)).ok()?,
            };
            if let Some((cut, previous_byte)) = cut {
                self.raw.seek(offset + cut as u64).ok()?;
                self.previous_byte = Some(previous_byte);
                return Some(Chunk::Mapped(window, start..cut));
            }
            searched = (end - offset) as usize;
        }
    }

    pub fn into_stream(self) -> Stream {
        Stream::new(Box::new(self.raw), self.previous_byte)
    }
}
