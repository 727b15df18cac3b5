//! Detects compression and UTF-16 from an input's first bytes, and decodes them.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive::{Archive, ArchiveDamage, Compression};
use super::{ByteSource, tar};

/// Shorter than any record, so that waiting for this many bytes delays no row of a live log.
const HEAD_BYTES: u64 = 12;
/// Nesting is limited because an archive can be crafted to contain itself.
pub const MAX_NESTED_ARCHIVES: usize = 2;
const UTF16_BUFFER_BYTES: usize = 512 << 10;

/// Reads enough to tell the input's format, but never waits for more than its first line.
pub fn read_head(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    source.take(HEAD_BYTES).read_to_end(&mut head)?;
    let may_be_tar = head.len() as u64 == HEAD_BYTES && is_plain(&head);
    let mut more = [0; tar::MARK_END];
    while may_be_tar && head.len() < tar::MARK_END && memchr::memchr2(b'\n', b'\r', &head).is_none()
    {
        match source.read(&mut more[head.len()..]) {
            Ok(0) => break,
            Ok(len) => head.extend(&more[head.len()..][..len]),
            // The text so far is valid, and an archive repeats its damage to the next read.
            Err(error) if ArchiveDamage::is_cause_of(&error) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(head)
}

/// Whether the input is text that needs no decoding.
pub fn is_plain(head: &[u8]) -> bool {
    Compression::recognise(head).is_none()
        && !has_utf16_mark(head)
        && ArchiveDamage::of_unsupported(head).is_none()
        && !tar::is_tar(head)
}

pub fn nested_too_deep() -> io::Error {
    io::Error::other(format!("archives are nested more than {MAX_NESTED_ARCHIVES} deep"))
}

pub enum Decoded {
    Text(ByteSource),
    Tar(ByteSource),
}

impl Decoded {
    pub fn into_bytes(self) -> ByteSource {
        let (Self::Text(bytes) | Self::Tar(bytes)) = self;
        bytes
    }
}

/// The UTF-8 text, or the tar archive, of an input whose `head` has been read from it already.
pub fn decoded(mut head: Vec<u8>, mut rest: ByteSource) -> io::Result<Decoded> {
    for _ in 0..=MAX_NESTED_ARCHIVES {
        ArchiveDamage::of_unsupported(&head).map_or(Ok(()), Err)?;
        let (compression, is_utf16, is_tar) =
            (Compression::recognise(&head), has_utf16_mark(&head), tar::is_tar(&head));
        let whole = Cursor::new(head).chain(rest);
        match compression {
            Some(compression) => rest = Box::new(Archive::new(compression, Box::new(whole))),
            None if is_tar => return Ok(Decoded::Tar(Box::new(whole))),
            None if is_utf16 => {
                let buffer = vec![0; UTF16_BUFFER_BYTES];
                let text = DecodeReaderBytesBuilder::new().build_with_buffer(whole, buffer)?;
                return Ok(Decoded::Text(Box::new(text)));
            }
            None => return Ok(Decoded::Text(Box::new(whole))),
        }
        head = read_head(&mut rest)?;
    }
    Err(nested_too_deep())
}

fn has_utf16_mark(head: &[u8]) -> bool {
    matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}
