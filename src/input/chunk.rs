//! A chunk: a range of one input that ends between two records.

use std::hint::black_box;
use std::io;
use std::ops::Range;

use super::window::Window;

/// Returns the last position at which a chunk may end. The arguments are the text, the start of the
/// chunk in it, how much of the text earlier calls have searched, and whether its writer has paused.
pub type FindCut = fn(&[u8], usize, usize, bool) -> Option<usize>;

#[derive(Clone, Copy)]
pub struct Chunking {
    /// How much of a file is mapped at a time, if files are mapped at all.
    pub window_bytes: Option<usize>,
    /// The size of one `read` call.
    pub read_bytes: usize,
    /// The same for the text of a compressed file.
    pub archive_read_bytes: usize,
}

/// A worker's memory for the chunks that are read, not mapped.
#[derive(Default)]
pub struct Buffer(pub(super) Vec<u8>);

/// A text, and the range of it that is the chunk. The surrounding text is context for the parsers.
pub enum Chunk<'a> {
    Mapped(Window, Range<usize>),
    Read(&'a [u8], Range<usize>),
}

impl Chunk<'_> {
    /// Calls `read` with the text and the range. Fails if a mapped file was truncated meanwhile, in
    /// which case nothing that `read` saw can be trusted.
    pub fn read<T>(&self, read: impl FnOnce(&[u8], Range<usize>) -> T) -> io::Result<T> {
        match self {
            Self::Mapped(window, range) => window.read(|text| read(text, range.clone())),
            Self::Read(text, range) => Ok(read(text, range.clone())),
        }
    }

    /// Like [`Self::read`], but faster if `scan` goes through the whole text. A processor drops the
    /// prefetch of a page that has not faulted yet, so all pages are made to fault first.
    pub fn scan<T>(&self, scan: impl FnOnce(&[u8], Range<usize>) -> T) -> io::Result<T> {
        /// How much of a mapped file Linux makes present at one fault.
        const FAULT_AROUND_BYTES: usize = 64 << 10;
        self.read(|text, range| {
            text.iter().step_by(FAULT_AROUND_BYTES).for_each(|&byte| _ = black_box(byte));
            scan(text, range)
        })
    }
}
