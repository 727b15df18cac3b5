//! Cuts chunks from any reader, passing on whole lines as soon as they arrive.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use super::ByteSource;
use super::chunk::FindCut;
use super::{Buffer, Chunk};
use crate::blocking;

/// Reads land on a page boundary. On AMD Zen the kernel's copy runs at half speed when the
/// destination is a few bytes past the source's alignment, as a fresh `Vec` is.
const READ_ALIGNMENT: usize = 4096;

/// Some records are passed on only once the next line is seen not to belong to them. The lines of
/// one record arrive together, so a pipe that is silent for this long shows the same.
const PAUSE: Duration = Duration::from_millis(200);

pub struct Stream {
    source: ByteSource,
    /// The pipe from which `source` reads plain text, if it does.
    pub pipe: Option<Arc<File>>,
    /// The last byte of the previous chunk, if any, and then from `start` the text after the cut.
    carried: Vec<u8>,
    start: usize,
    state: State,
}

enum State {
    Open,
    /// The error is held back until the text before it has been returned.
    Failed(io::Error),
    Ended,
}

impl Stream {
    pub fn new(source: ByteSource, previous_byte: Option<u8>) -> Self {
        let carried = Vec::from_iter(previous_byte);
        Self { source, pipe: None, start: carried.len(), carried, state: State::Open }
    }

    pub fn has_more(&self) -> bool {
        !matches!(self.state, State::Ended)
    }

    pub fn next_chunk<'a>(
        &mut self,
        read_bytes: usize,
        find_cut: FindCut,
        Buffer(buffer): &'a mut Buffer,
    ) -> io::Result<Chunk<'a>> {
        if let State::Failed(error) = std::mem::replace(&mut self.state, State::Open) {
            return Err(error);
        }
        let needed = self.carried.len() + READ_ALIGNMENT + read_bytes;
        if buffer.len() < needed {
            *buffer = vec![0; needed + READ_ALIGNMENT];
        }
        let first = buffer[self.carried.len()..].as_ptr().addr().wrapping_neg() % READ_ALIGNMENT;
        let mut end = first + self.carried.len();
        buffer[first..end].copy_from_slice(&self.carried);
        let cut = loop {
            if buffer.len() < end + read_bytes {
                buffer.resize(end + read_bytes, 0);
            }
            let searched = end - first;
            if let Some(cut) = self.cut_at_pause(&buffer[first..end], find_cut) {
                break cut;
            }
            let Some(len) = self.read(&mut buffer[end..end + read_bytes]) else {
                break searched;
            };
            end += len;
            if let Some(cut) = find_cut(&buffer[first..end], self.start, searched, false) {
                break cut;
            }
        };
        let text = &buffer[first..end];
        let range = self.start..cut;
        self.start = cut.min(1);
        self.carried.clear();
        self.carried.extend_from_slice(&text[cut - self.start..]);
        Ok(Chunk::Read(text, range))
    }

    fn cut_at_pause(&self, text: &[u8], find_cut: FindCut) -> Option<usize> {
        let pipe = self.pipe.as_ref()?;
        let is_paused = text[self.start..].ends_with(b"\n") && blocking::is_silent_for(pipe, PAUSE);
        if is_paused { find_cut(text, self.start, text.len() - 1, true) } else { None }
    }

    /// Returns `None` at the end of the input or on an error, and records which in `state`.
    fn read(&mut self, buffer: &mut [u8]) -> Option<usize> {
        self.state = loop {
            match self.source.read(buffer) {
                Ok(0) => break State::Ended,
                Ok(len) => return Some(len),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => break State::Failed(error),
            }
        };
        None
    }
}
