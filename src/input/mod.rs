//! Files and pipes in, chunks of text out. Nothing here knows what a GEMM is.

mod archive;
mod bus_error;
mod decode;
mod mapped;
mod raw;
mod shard;
mod stream;
#[cfg(test)]
mod tests;
mod walk;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

pub use archive::CutArchive;
use decode::ByteSource;
use mapped::{Mapped, Window};
pub use raw::BytesRead;
use raw::RawInput;
pub use shard::{Shard, SplitRules};
use stream::Stream;
pub use walk::{FileId, FoundFile, expand, stream_metadata};

use crate::text::{Notation, escaped};

/// Where a log comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    StandardInput,
    Path(PathBuf),
}

/// As a name on the command line.
impl From<&Path> for Origin {
    fn from(name: &Path) -> Self {
        if name.as_os_str() == "-" { Self::StandardInput } else { Self::Path(name.into()) }
    }
}

/// Control codes are escaped, so that the name is safe on a terminal.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Path(path) = self else { return f.write_str("<stdin>") };
        f.write_str(&escaped(path.as_os_str().as_encoded_bytes(), Notation::FileName))
    }
}

/// A log, or a stretch of one that is plain text and starts and ends between records.
#[derive(Clone, Debug)]
pub struct Input {
    pub origin: Origin,
    pub span: Option<Range<u64>>,
}

impl From<Origin> for Input {
    fn from(origin: Origin) -> Self {
        Self { origin, span: None }
    }
}

/// Opens one input as a stream of text, for a reader that needs no chunks.
pub fn open(origin: &Origin) -> io::Result<ByteSource> {
    let mut raw = RawInput::open(origin, BytesRead::default())?;
    decode::decoded(decode::read_head(&mut raw)?, Box::new(raw))
}

/// Finds the last place in a text, after the first position given, where it may be cut. The text
/// before the second position has been searched already.
pub type FindCut = fn(&[u8], usize, usize) -> Option<usize>;

#[derive(Clone, Copy)]
pub struct Chunking {
    /// How much of a file is mapped at a time, if it is mapped at all.
    pub window_bytes: Option<usize>,
    /// The most that is asked of one read.
    pub read_bytes: usize,
    pub find_cut: FindCut,
}

/// A worker's memory for the chunks that are read, not mapped.
#[derive(Default)]
pub struct Buffer(Vec<u8>);

/// A piece of one input, with a little of the text around it.
pub struct Chunk<'a> {
    text: Text<'a>,
    range: Range<usize>,
}

enum Text<'a> {
    Mapped(Window),
    Read(&'a [u8]),
}

impl Chunk<'_> {
    /// Calls `read` with the text, and the part of it that is this chunk's own. Fails if a mapped
    /// file was truncated meanwhile; nothing that `read` saw can then be trusted.
    pub fn read<T>(&self, read: impl FnOnce(&[u8], Range<usize>) -> T) -> io::Result<T> {
        match &self.text {
            Text::Mapped(window) => window.read(|text| read(text, self.range.clone())),
            Text::Read(text) => Ok(read(text, self.range.clone())),
        }
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }

    /// Where it starts in the text that `read` is given.
    pub fn start(&self) -> usize {
        self.range.start
    }
}

/// The next thing that an input has to give.
pub struct InputChunk<'a> {
    pub origin: Arc<Origin>,
    /// Where it starts in the input's text.
    pub offset: u64,
    pub content: io::Result<Chunk<'a>>,
}

/// The inputs of a run, opened one at a time.
pub struct Inputs {
    waiting: std::vec::IntoIter<Input>,
    open: Option<(Arc<Origin>, u64, OpenInput)>,
    chunking: Chunking,
    bytes_read: BytesRead,
}

impl Inputs {
    pub fn new(inputs: Vec<Input>, chunking: Chunking, bytes_read: BytesRead) -> Self {
        Self { waiting: inputs.into_iter(), open: None, chunking, bytes_read }
    }

    /// Blocks only until some whole line has arrived. An error ends its own input, not the others.
    pub fn next_chunk<'a>(&mut self, buffer: &'a mut Buffer) -> Option<InputChunk<'a>> {
        let (origin, offset, reader) = match self.open.take() {
            Some((origin, offset, reader)) => (origin, offset, Ok(reader)),
            None => {
                let Input { origin, span } = self.waiting.next()?;
                let offset = span.as_ref().map_or(0, |span| span.start);
                let reader = RawInput::open(&origin, self.bytes_read.clone())
                    .and_then(|raw| OpenInput::new(raw, span, &self.chunking));
                (Arc::new(origin), offset, reader)
            }
        };
        let content = reader.and_then(|reader| reader.next_chunk(&self.chunking, buffer));
        let content = content.map(|(chunk, rest)| {
            self.open =
                rest.map(|reader| (Arc::clone(&origin), offset + chunk.len() as u64, reader));
            chunk
        });
        Some(InputChunk { origin, offset, content })
    }
}

/// A file is mapped for as long as whole windows remain. The rest is read, as is all that cannot
/// be mapped.
enum OpenInput {
    Mapped(Mapped),
    Stream(Stream),
}

impl OpenInput {
    fn new(mut raw: RawInput, span: Option<Range<u64>>, chunking: &Chunking) -> io::Result<Self> {
        let is_whole = span.is_none();
        span.map_or(Ok(()), |span| raw.confine(span))?;
        let start = raw.position();
        let head = if is_whole { decode::read_head(&mut raw)? } else { Vec::new() };
        if let Some((window_bytes, size)) = chunking.window_bytes.zip(raw.size())
            && size.saturating_sub(start) >= window_bytes as u64
            && decode::is_plain(&head)
        {
            raw.seek(start)?;
            return Ok(Self::Mapped(Mapped::new(raw, window_bytes)));
        }
        Ok(Self::Stream(Stream::new(decode::decoded(head, Box::new(raw))?, None)))
    }

    /// The next chunk, and the reader again unless that was the last.
    fn next_chunk<'a>(
        self,
        chunking: &Chunking,
        buffer: &'a mut Buffer,
    ) -> io::Result<(Chunk<'a>, Option<Self>)> {
        let mut stream = match self {
            Self::Stream(stream) => stream,
            Self::Mapped(mut mapped) => match mapped.next_chunk(chunking.find_cut) {
                Some(chunk) => return Ok((chunk, Some(Self::Mapped(mapped)))),
                None => mapped.into_stream(),
            },
        };
        let chunk = stream.next_chunk(chunking, buffer)?;
        Ok((chunk, stream.has_more().then_some(Self::Stream(stream))))
    }
}
