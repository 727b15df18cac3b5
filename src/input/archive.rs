//! Decodes gzip, zstd, xz and bzip2, including archives of several concatenated members.
//!
//! One loop drives all four decoders, so that each returns all its output before it blocks on
//! input, and all distinguish a truncated archive from a corrupt one in the same way.

use std::io::{self, BufRead, BufReader, Read};

use liblzma::stream as lzma;
use zstd::stream::raw::Operation;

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
#[derive(Debug, thiserror::Error)]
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

pub struct Archive<R> {
    compression: Compression,
    input: BufReader<R>,
    /// The first bytes of the current member, until its decoder has taken them.
    head: Vec<u8>,
    /// The decoder of the current member; `None` between members.
    member: Option<Decoder>,
    /// Whether the decoder needs more input before it can produce more output.
    is_drained: bool,
}

impl<R: Read> Archive<R> {
    pub fn new(compression: Compression, source: R) -> Self {
        let input = BufReader::with_capacity(INPUT_BYTES, source);
        Self { compression, input, head: Vec::new(), member: None, is_drained: true }
    }

    /// Returns `None` after the last member.
    fn next_member(&mut self) -> io::Result<Option<Decoder>> {
        // xz pads with zeros between members, tapes and crashes after the last, and editors add a newline.
        let is_padding = |byte: &&u8| matches!(byte, 0 | b'\n' | b'\r');
        while let padding @ 1.. = self.input.fill_buf()?.iter().take_while(is_padding).count() {
            self.input.consume(padding);
        }
        self.input
            .by_ref()
            .take(MAGIC_BYTES - self.head.len() as u64)
            .read_to_end(&mut self.head)?;
        let name = self.compression.name();
        match (self.head.len() as u64, Compression::recognise(&self.head)) {
            (0, _) => Ok(None),
            (_, Some(compression)) => {
                self.compression = compression;
                Decoder::new(compression).map(Some)
            }
            (..MAGIC_BYTES, None) => Err(ArchiveDamage::CutShort(name).into()),
            (_, None) => Err(ArchiveDamage::TrailingData(name).into()),
        }
    }

    fn describe(&self, error: DecodeError) -> io::Error {
        let name = self.compression.name();
        io::Error::other(match error {
            DecodeError::Corrupt(cause) => {
                format!("the {name} archive is corrupt ({cause}); its last rows may be wrong")
            }
            DecodeError::MemoryLimit => format!(
                "the {name} archive asks for more than the limit of {} MiB of memory; \
                 decode it with {name} and pipe the text in",
                MAX_DECODER_BYTES >> 20
            ),
        })
    }
}

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            let Some(decoder) = &mut self.member else {
                self.member = self.next_member()?;
                if self.member.is_none() {
                    return Ok(0);
                }
                continue;
            };
            let input = match &self.head[..] {
                [] if self.is_drained => self.input.fill_buf()?,
                [] => self.input.buffer(),
                head => head,
            };
            if self.is_drained && input.is_empty() {
                return Err(ArchiveDamage::CutShort(self.compression.name()).into());
            }
            let step = decoder.step(input, output).map_err(|error| self.describe(error))?;
            match self.head.is_empty() {
                true => self.input.consume(step.read),
                false => _ = self.head.drain(..step.read),
            }
            self.is_drained = step.ended || step.written == 0;
            if step.ended {
                self.member = None;
            }
            if step.written > 0 || output.is_empty() {
                return Ok(step.written);
            }
        }
    }
}

/// The decoder of one member.
enum Decoder {
    Gzip(flate2::Decompress),
    Zstd(zstd::stream::raw::Decoder<'static>),
    Xz(lzma::Stream),
    Bzip2(bzip2::Decompress),
}

struct DecodeStep {
    read: usize,
    written: usize,
    ended: bool,
}

enum DecodeError {
    Corrupt(String),
    MemoryLimit,
}

impl Decoder {
    fn new(compression: Compression) -> io::Result<Self> {
        Ok(match compression {
            Compression::Gzip => Self::Gzip(flate2::Decompress::new_gzip(15)),
            Compression::Zstd => {
                let limit = zstd::stream::raw::DParameter::WindowLogMax(MAX_DECODER_BYTES.ilog2());
                let mut decoder = zstd::stream::raw::Decoder::new()?;
                decoder.set_parameter(limit)?;
                Self::Zstd(decoder)
            }
            Compression::Xz => Self::Xz(lzma::Stream::new_stream_decoder(MAX_DECODER_BYTES, 0)?),
            Compression::Bzip2 => Self::Bzip2(bzip2::Decompress::new(false)),
        })
    }

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<DecodeStep, DecodeError> {
        fn corrupt(cause: impl ToString) -> DecodeError {
            DecodeError::Corrupt(cause.to_string())
        }
        /// Three of the decoders report their progress as running totals.
        macro_rules! by_totals {
            ($decoder:ident, $ended:expr) => {{
                let (read, written) = ($decoder.total_in(), $decoder.total_out());
                let ended = $ended;
                let read = ($decoder.total_in() - read) as usize;
                DecodeStep { read, written: ($decoder.total_out() - written) as usize, ended }
            }};
        }
        let step = match self {
            Self::Gzip(gzip) => by_totals!(gzip, {
                let status = gzip.decompress(input, output, flate2::FlushDecompress::None);
                status.map_err(corrupt)? == flate2::Status::StreamEnd
            }),
            Self::Xz(xz) => by_totals!(xz, {
                match xz.process(input, output, lzma::Action::Run) {
                    Err(lzma::Error::MemLimit) => return Err(DecodeError::MemoryLimit),
                    status => status.map_err(corrupt)? == lzma::Status::StreamEnd,
                }
            }),
            Self::Bzip2(bzip2) => by_totals!(bzip2, {
                bzip2.decompress(input, output).map_err(corrupt)? == bzip2::Status::StreamEnd
            }),
            Self::Zstd(zstd) => match zstd.run_on_buffers(input, output) {
                Ok(status) => DecodeStep {
                    read: status.bytes_read,
                    written: status.bytes_written,
                    ended: status.remaining == 0,
                },
                // The zstd crate reports its errors only as text.
                Err(error) if error.to_string().contains("too much memory") => {
                    return Err(DecodeError::MemoryLimit);
                }
                Err(error) => return Err(corrupt(error)),
            },
        };
        let is_stuck = step.read + step.written == 0 && !step.ended;
        if is_stuck && !input.is_empty() && !output.is_empty() {
            return Err(corrupt("the decoder makes no progress"));
        }
        Ok(step)
    }
}
