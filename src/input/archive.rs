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

/// An archive ends early, as when its writer was killed. The text decoded so far is valid.
#[derive(Debug, thiserror::Error)]
#[error("the {} archive is cut short here", .0.name())]
pub struct TruncatedArchive(Compression);

pub struct Archive<R> {
    compression: Compression,
    input: BufReader<R>,
    /// The decoder of the current member; `None` between members.
    member: Option<Decoder>,
    /// Whether the decoder needs more input before it can produce more output.
    is_drained: bool,
}

impl<R: Read> Archive<R> {
    pub fn new(compression: Compression, source: R) -> Self {
        let input = BufReader::with_capacity(INPUT_BYTES, source);
        Self { compression, input, member: None, is_drained: true }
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
            let input = if self.is_drained { self.input.fill_buf()? } else { self.input.buffer() };
            let is_at_end = self.is_drained && input.is_empty();
            let Some(decoder) = &mut self.member else {
                // Skip zeros: xz pads between members, and tapes and crashes pad after the last.
                match input.iter().take_while(|&&byte| byte == 0).count() {
                    0 if is_at_end => return Ok(0),
                    0 => self.member = Some(Decoder::new(self.compression)?),
                    padding => self.input.consume(padding),
                }
                continue;
            };
            if is_at_end {
                return Err(io::Error::other(TruncatedArchive(self.compression)));
            }
            let step = decoder.step(input, output).map_err(|error| self.describe(error))?;
            self.input.consume(step.read);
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
