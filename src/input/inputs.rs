//! The inputs of a run, opened one at a time and cut into chunks.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::archive::Compression;
use super::chunk::FindCut;
use super::decode::{self, Decoded};
use super::mapped::Mapped;
use super::raw::RawInput;
use super::stream::Stream;
use super::tar::Tar;
use super::{Buffer, ByteSource, BytesRead, Chunk, Chunking, Origin};

/// Decides which members of a tar archive are read, and when.
pub trait MemberFilter: Send {
    /// Takes a member's text. Returns it to be read now, or `None` if it is held back.
    fn admit(&mut self, origin: &Origin, text: ByteSource) -> io::Result<Option<ByteSource>>;

    /// The next member that was held back, once the archive has ended.
    fn next_held(&mut self) -> Option<(Origin, io::Result<ByteSource>)>;
}

/// The error of a member that its [`MemberFilter`] has skipped.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SkippedMember(pub &'static str);

impl SkippedMember {
    pub fn reason_in(error: &io::Error) -> Option<&'static str> {
        Some(error.get_ref()?.downcast_ref::<Self>()?.0)
    }
}

pub struct Input {
    pub origin: Origin,
    /// How many bytes are to be read, if it is a regular file that has been listed.
    pub size: Option<u64>,
    /// The part of the file to read. It must be plain text, and start and end between records.
    pub span: Option<Range<u64>>,
    /// A reader supplied through the library API. `origin` is then only a name.
    pub reader: Option<ByteSource>,
    /// It is used only if the input is a tar archive.
    pub member_filter: Option<Box<dyn MemberFilter>>,
}

impl Input {
    /// Whether it is a listed regular file, whose start can be read again.
    pub fn is_file(&self) -> bool {
        self.size.is_some() && self.origin != Origin::StandardInput
    }
}

impl From<Origin> for Input {
    fn from(origin: Origin) -> Self {
        Self { origin, size: None, span: None, reader: None, member_filter: None }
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
    count: usize,
    /// The tar archives that are being read, the innermost last, and the filter of their members.
    tars: Vec<Tar>,
    member_filter: Option<Box<dyn MemberFilter>>,
    /// Whether the current input is a tar archive, whose filter may still hold members.
    is_in_tar: bool,
    open: Option<(Arc<Origin>, OpenInput)>,
    /// Whether the current input is a compressed file, or a member of one.
    is_compressed: bool,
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
        Self {
            count: inputs.len(),
            pending: inputs.into_iter(),
            tars: Vec::new(),
            member_filter: None,
            is_in_tar: false,
            open: None,
            is_compressed: false,
            chunking,
            bytes_read,
        }
    }

    /// Blocks only until `find_cut` finds an end for the chunk in the text that has arrived. A mapped
    /// window is no larger than `max_window_bytes`.
    pub fn next_chunk<'a>(
        &mut self,
        buffer: &'a mut Buffer,
        find_cut: FindCut,
        max_window_bytes: usize,
    ) -> Option<InputChunk<'a>> {
        let (origin, start, open) = match self.open.take() {
            Some((origin, open)) => (origin, None, Ok(open)),
            None => {
                let (origin, start, open) = self.open_next()?;
                (origin.into(), Some(start), open)
            }
        };
        let chunk = open.and_then(|open| {
            let mut stream = match open {
                OpenInput::Stream(stream) => stream,
                OpenInput::Mapped(mut mapped) => {
                    match mapped.next_chunk(find_cut, max_window_bytes) {
                        Some(chunk) => {
                            self.open = Some((origin.clone(), OpenInput::Mapped(mapped)));
                            return Ok(chunk);
                        }
                        None => mapped.into_stream(),
                    }
                }
            };
            let Chunking { read_bytes, archive_read_bytes, .. } = self.chunking;
            let read_bytes = if self.is_compressed { archive_read_bytes } else { read_bytes };
            let chunk = stream.next_chunk(read_bytes, find_cut, buffer)?;
            self.open = stream.has_more().then(|| (origin.clone(), OpenInput::Stream(stream)));
            Ok(chunk)
        });
        Some(InputChunk { origin, start, is_last: self.open.is_none(), chunk })
    }

    /// The index of the input that the next chunk will start, if it is known to start one.
    pub fn next_index(&self) -> Option<usize> {
        (self.open.is_none() && !self.is_in_tar).then_some(self.count - self.pending.len())
    }

    /// Leaves the input at [`Self::next_index`] unread.
    pub fn skip_next(&mut self) {
        self.pending.next();
    }

    /// Leaves the rest of the current input unread.
    pub fn skip_rest(&mut self) {
        self.open = None;
    }

    /// Opens the next input or member that is no tar archive. Returns its name and where it starts.
    fn open_next(&mut self) -> Option<(Origin, u64, io::Result<OpenInput>)> {
        loop {
            let (origin, start, opened) = match self.tars.last_mut().map(Tar::next_member) {
                Some(Ok(Some((origin, member)))) => {
                    let opened = member.and_then(|member| self.open_member(&origin, member));
                    (origin, 0, opened)
                }
                Some(Ok(None)) => {
                    self.tars.pop();
                    continue;
                }
                Some(Err(error)) => (self.tars.pop()?.origin, 0, Err(error)),
                None if let Some((origin, text)) =
                    self.member_filter.as_mut().and_then(|it| it.next_held()) =>
                {
                    (origin, 0, text.map(|text| Some(OpenInput::Stream(Stream::new(text, None)))))
                }
                None => {
                    self.is_in_tar = false;
                    let mut input = self.pending.next()?;
                    self.member_filter = input.member_filter.take();
                    (
                        input.origin.clone(),
                        input.span.as_ref().map_or(0, |span| span.start),
                        self.open(input),
                    )
                }
            };
            if let Some(opened) = opened.transpose() {
                return Some((origin, start, opened));
            }
        }
    }

    /// This function and the next two return `None` if there is nothing to read yet: for a tar
    /// archive, whose members come next, and for a member that is held back.
    fn open_member(
        &mut self,
        origin: &Origin,
        member: ByteSource,
    ) -> io::Result<Option<OpenInput>> {
        match (decode_reader(member)?, &mut self.member_filter) {
            (Decoded::Text(text), Some(filter)) => Ok(filter
                .admit(origin, text)?
                .map(|text| OpenInput::Stream(Stream::new(text, None)))),
            (decoded, _) => self.open_stream(origin, decoded),
        }
    }

    fn open_stream(&mut self, origin: &Origin, decoded: Decoded) -> io::Result<Option<OpenInput>> {
        match decoded {
            Decoded::Text(text) => return Ok(Some(OpenInput::Stream(Stream::new(text, None)))),
            Decoded::Tar(_) if self.tars.len() == decode::MAX_NESTED_ARCHIVES => {
                return Err(decode::nested_too_deep());
            }
            Decoded::Tar(source) => self.tars.push(Tar::new(origin.clone(), source)),
        }
        self.is_in_tar = true;
        Ok(None)
    }

    fn open(&mut self, Input { origin, span, reader, .. }: Input) -> io::Result<Option<OpenInput>> {
        self.is_compressed = false;
        if let Some(reader) = reader {
            return self.open_stream(&origin, decode_reader(reader)?);
        }
        let mut raw = RawInput::open(&origin, self.bytes_read.clone())?;
        let start = span.as_ref().map_or(raw.position(), |span| span.start);
        let head = match span {
            Some(span) => raw.confine(span).map(|()| Vec::new()),
            None => decode::read_head(&mut raw),
        }?;
        self.is_compressed = Compression::recognise(&head).is_some();
        match self.chunking.window_bytes.zip(raw.size()) {
            Some((window, size))
                if size.saturating_sub(start) >= window as u64 && decode::is_plain(&head) =>
            {
                raw.seek(start).map(|()| Some(OpenInput::Mapped(Mapped::new(raw, window))))
            }
            _ => {
                let is_plain_pipe = raw.size().is_none() && decode::is_plain(&head);
                let pipe = is_plain_pipe.then(|| Arc::clone(&raw.file));
                let mut opened =
                    self.open_stream(&origin, decode::decoded(head, Box::new(raw))?)?;
                if let Some(OpenInput::Stream(stream)) = &mut opened {
                    stream.pipe = pipe;
                }
                Ok(opened)
            }
        }
    }
}

/// Opens one input as a stream of decoded text, for callers that need no chunks.
pub fn open(origin: &Origin) -> io::Result<ByteSource> {
    decode_reader(Box::new(RawInput::open(origin, BytesRead::default())?)).map(Decoded::into_bytes)
}

pub fn is_compressed(origin: &Origin) -> bool {
    let head = RawInput::open(origin, BytesRead::default())
        .and_then(|mut raw| decode::read_head(&mut raw));
    head.is_ok_and(|head| Compression::recognise(&head).is_some())
}

fn decode_reader(mut reader: ByteSource) -> io::Result<Decoded> {
    decode::decoded(decode::read_head(&mut reader)?, reader)
}
