//! Decodes gzip, zstd, xz and bzip2, including archives of several concatenated members.
//!
//! Each crate's reader decodes one member. Their readers of several members would take padding for
//! corruption, and could not tell of other data after the last.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use super::ByteSource;

/// The most memory that an archive may ask for. `xz -9` needs 65 MiB, and `zstd --long` 128.
const MAX_DECODER_BYTES: u64 = 256 << 20;
const INPUT_BYTES: usize = 128 << 10;
/// Every member is longer than this, and is recognised by this many bytes.
const MAGIC_BYTES: u64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    pub fn recognise(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second magic number is that of a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // Text could start with `BZh1`, so the block or end-of-stream magic is checked too.
            [b'B', b'Z', b'h', b'1'..=b'9', magic @ ..] => [b"1AY&SY", b"\x17\x72\x45\x38\x50\x90"]
                .iter()
                .any(|known| known.iter().zip(magic).all(|(a, b)| a == b))
                .then_some(Self::Bzip2),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        }
    }
}

/// Why an archive, or the rest of it, is not read. Unlike after corruption, the text so far is valid.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ArchiveDamage {
    /// It ends early, as when its writer was killed.
    #[error("the {0} archive is cut short here")]
    CutShort(&'static str),
    #[error(
        "other data follows the end of the {0} archive here, and is not read; give it as a file of its own"
    )]
    TrailingData(&'static str),
    #[error("gemmx does not read {0} files; {1}")]
    Unsupported(&'static str, &'static str),
    #[error("a hard link in a tar archive is not read; unpack the archive with tar -xf")]
    HardLink,
    #[error("this link leads to {0}, which the tar archive lacks; pack it with tar -h")]
    LinkToOutside(String),
}

impl ArchiveDamage {
    pub fn is_cause_of(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }

    /// Recognises the formats that gemmx does not decode, so that their logs are not lost in silence.
    pub fn of_unsupported(head: &[u8]) -> Option<Self> {
        let (format, remedy) = match head {
            [b'P', b'K', 3, 4, ..] => {
                ("zip", "unpack this one with unzip, or save a spreadsheet as CSV")
            }
            [b'7', b'z', 0xbc, 0xaf, ..] => ("7z", "unpack this one with 7z x"),
            [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => {
                ("lz4", "unpack this one with lz4 -d")
            }
            [b'R', b'a', b'r', b'!', 0x1a, ..] => ("rar", "unpack this one with unrar x"),
            [0x5d, 0, 0, ..] => ("lzma", "unpack this one with xz -d"),
            [0x1f, 0x9d, ..] => ("compress", "unpack this one with gzip -d"),
            _ => return None,
        };
        Some(Self::Unsupported(format, remedy))
    }
}

impl From<ArchiveDamage> for io::Error {
    fn from(damage: ArchiveDamage) -> Self {
        Self::other(damage)
    }
}

pub struct Archive {
    compression: Compression,
    state: State,
}

/// The first bytes of a member, which have been read to recognise it, and then all that follows.
type Compressed = Chain<Cursor<Vec<u8>>, BufReader<ByteSource>>;

enum State {
    BeforeMember(Compressed),
    Gzip(flate2::bufread::GzDecoder<Compressed>),
    Zstd(zstd::Decoder<'static, Compressed>),
    Xz(liblzma::bufread::XzDecoder<Compressed>),
    Bzip2(bzip2::bufread::BzDecoder<Compressed>),
    /// The damage is repeated to every later read.
    Damaged(ArchiveDamage),
    Ended,
}

impl Archive {
    pub fn new(compression: Compression, source: ByteSource) -> Self {
        let input = Cursor::default().chain(BufReader::with_capacity(INPUT_BYTES, source));
        Self { compression, state: State::BeforeMember(input) }
    }

    fn open_member(&mut self, input: Compressed) -> io::Result<State> {
        let (_, mut input) = input.into_inner();
        // xz pads with zeros between members, tapes and crashes after the last, and editors add a newline.
        let is_padding = |byte: &&u8| matches!(byte, 0 | b'\n' | b'\r');
        while let padding @ 1.. = input.fill_buf()?.iter().take_while(is_padding).count() {
            input.consume(padding);
        }
        let mut head = Vec::new();
        input.by_ref().take(MAGIC_BYTES).read_to_end(&mut head)?;
        let name = self.compression.name();
        self.compression = match (head.len() as u64, Compression::recognise(&head)) {
            (0, _) => return Ok(State::Ended),
            (_, Some(compression)) => compression,
            (..MAGIC_BYTES, None) => return Ok(State::Damaged(ArchiveDamage::CutShort(name))),
            (_, None) => return Ok(State::Damaged(ArchiveDamage::TrailingData(name))),
        };
        let input = Cursor::new(head).chain(input);
        Ok(match self.compression {
            Compression::Gzip => State::Gzip(flate2::bufread::GzDecoder::new(input)),
            Compression::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?.single_frame();
                decoder.window_log_max(MAX_DECODER_BYTES.ilog2())?;
                State::Zstd(decoder)
            }
            Compression::Xz => {
                let stream = liblzma::stream::Stream::new_stream_decoder(MAX_DECODER_BYTES, 0)?;
                State::Xz(liblzma::bufread::XzDecoder::new_stream(input, stream))
            }
            Compression::Bzip2 => State::Bzip2(bzip2::bufread::BzDecoder::new(input)),
        })
    }

    /// Words a decoder's error. An error of the file, or of an archive around this one, stays as it is.
    fn describe(&mut self, error: io::Error) -> io::Error {
        let name = self.compression.name();
        // The zstd crate reports its errors only as text.
        let is_too_large =
            ["too much memory", "memory limit"].map(|it| error.to_string().contains(it));
        if error.raw_os_error().is_some() || ArchiveDamage::is_cause_of(&error) {
            error
        } else if error.kind() == io::ErrorKind::UnexpectedEof {
            self.state = State::Damaged(ArchiveDamage::CutShort(name));
            ArchiveDamage::CutShort(name).into()
        } else if is_too_large.contains(&true) {
            io::Error::other(format!(
                "the {name} archive asks for more than the limit of {} MiB of memory; \
                 decode it with {name} and pipe the text in",
                MAX_DECODER_BYTES >> 20
            ))
        } else {
            io::Error::other(format!(
                "the {name} archive is corrupt ({error}); its last rows may be wrong"
            ))
        }
    }
}

impl Read for Archive {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        while !text.is_empty() {
            let read = match &mut self.state {
                State::BeforeMember(_) => Ok(0),
                State::Gzip(member) => member.read(text),
                State::Zstd(member) => member.read(text),
                State::Xz(member) => member.read(text),
                State::Bzip2(member) => member.read(text),
                State::Damaged(damage) => return Err(damage.clone().into()),
                State::Ended => break,
            };
            if let len @ 1.. = read.map_err(|error| self.describe(error))? {
                return Ok(len);
            }
            let rest = match std::mem::replace(&mut self.state, State::Ended) {
                State::BeforeMember(rest) => rest,
                State::Gzip(member) => member.into_inner(),
                State::Zstd(member) => member.finish(),
                State::Xz(member) => member.into_inner(),
                State::Bzip2(member) => member.into_inner(),
                State::Damaged(_) | State::Ended => break,
            };
            self.state = self.open_member(rest)?;
        }
        Ok(0)
    }
}
