//! The inputs of a run, opened one at a time and cut into chunks.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::chunk::FindCut;
use super::decode::{self, ByteSource};
use super::mapped::Mapped;
use super::raw::RawInput;
use super::stream::Stream;
use super::{Buffer, BytesRead, Chunk, Chunking, Origin};

pub struct Input {
    pub origin: Origin,
    /// How many bytes are to be read, if it is a regular file that has been listed.
    pub size: Option<u64>,
    /// The part of the file to read. It must be plain text, and start and end between records.
    pub span: Option<Range<u64>>,
    /// A reader supplied through the library API. `origin` is then only a name.
    pub reader: Option<ByteSource>,
}

impl Input {
    /// Whether it is a listed regular file, whose start can be read again.
    pub fn is_file(&self) -> bool {
        self.size.is_some() && self.origin != Origin::StandardInput
    }
}

impl From<Origin> for Input {
    fn from(origin: Origin) -> Self {
        Self { origin, size: None, span: None, reader: None }
    }
}

pub struct InputChunk<'a> {
    pub origin: Arc<Origin>,
    /// Where the input starts in its file, if this is its first chunk.
    pub start: Option<u64>,
    pub is_last: bool,
    /// An error ends this input only; later inputs are still read.
    pub chunk: io::Result<Chunk<'a>>,
}

pub struct Inputs {
    pending: std::vec::IntoIter<Input>,
    open: Option<(Arc<Origin>, OpenInput)>,
    chunking: Chunking,
    bytes_read: BytesRead,
}

/// A file is mapped while whole windows remain. Its tail, and every other input, is streamed.
enum OpenInput {
    Mapped(Mapped),
    Stream(Stream),
}

impl Inputs {
    pub fn new(inputs: Vec<Input>, chunking: Chunking, bytes_read: BytesRead) -> Self {
        Self { pending: inputs.into_iter(), open: None, chunking, bytes_read }
    }

    /// Blocks only until `find_cut` finds an end for the chunk in the text that has arrived.
    pub fn next_chunk<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        find_cut: FindCut,
    ) -> Option<InputChunk<'a>> {
        let (origin, start, open) = match self.open.take() {
            Some((origin, open)) => (origin, None, Ok(open)),
            None => {
                let input = self.pending.next()?;
                let start = input.span.as_ref().map_or(0, |span| span.start);
                (input.origin.clone().into(), Some(start), self.open(input))
            }
        };
        let chunk = open.and_then(|open| {
            let mut stream = match open {
                OpenInput::Stream(stream) => stream,
                OpenInput::Mapped(mut mapped) => match mapped.next_chunk(find_cut) {
                    Some(chunk) => {
                        self.open = Some((origin.clone(), OpenInput::Mapped(mapped)));
                        return Ok(chunk);
                    }
                    None => mapped.into_stream(),
                },
            };
            let chunk = stream.next_chunk(self.chunking.read_bytes, find_cut, buffer)?;
            self.open = stream.has_more().then(|| (origin.clone(), OpenInput::Stream(stream)));
            Ok(chunk)
        });
        Some(InputChunk { origin, start, is_last: self.open.is_none(), chunk })
    }

    /// Leaves the rest of the current input unread.
    pub fn skip_rest(&mut self) {
        self.open = None;
    }

    fn open(&self, Input { origin, span, reader, .. }: Input) -> io::Result<OpenInput> {
        let stream =
            |head, rest| Ok(OpenInput::Stream(Stream::new(decode::decoded(head, rest)?, None)));
        if let Some(mut reader) = reader {
            return stream(decode::read_head(&mut reader)?, reader);
        }
        let mut raw = RawInput::open(&origin, self.bytes_read.clone())?;
        let start = span.as_ref().map_or(raw.position(), |span| span.start);
        let head = match span {
            Some(span) => raw.confine(span).map(|()| Vec::new()),
            None => decode::read_head(&mut raw),
        }?;
        match self.chunking.window_bytes.zip(raw.size()) {
            Some((window, size))
                if size.saturating_sub(start) >= window as u64 && decode::is_plain(&head) =>
            {
                raw.seek(start).map(|()| OpenInput::Mapped(Mapped::new(raw, window)))
            }
            _ => stream(head, Box::new(raw)),
        }
    }
}

/// Opens one input as a stream of decoded text, for callers that need no chunks.
pub fn open(origin: &Origin) -> io::Result<ByteSource> {
    let mut raw = RawInput::open(origin, BytesRead::default())?;
    decode::decoded(decode::read_head(&mut raw)?, Box::new(raw))
}
