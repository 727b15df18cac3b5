//! Detects compression and UTF-16 from an input's first bytes, and decodes them.

use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive::{Archive, Compression};

pub type ByteSource = Box<dyn Read + Send>;

/// Shorter than any record, so that waiting for this many bytes delays no row of a live log.
const HEAD_BYTES: u64 = 12;
/// Nesting is limited because an archive can be crafted to contain itself.
const MAX_NESTED_ARCHIVES: usize = 2;
const UTF16_BUFFER_BYTES: usize = 512 << 10;

pub fn read_head(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    source.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

pub fn is_plain(head: &[u8]) -> bool {
    Compression::recognise(head).is_none() && utf16_order(head).is_none()
}

/// The UTF-8 text of an input whose `head` has been read from it already.
pub fn decoded(mut head: Vec<u8>, mut rest: ByteSource) -> io::Result<ByteSource> {
    for _ in 0..=MAX_NESTED_ARCHIVES {
        let (compression, utf16) = (Compression::recognise(&head), utf16_order(&head));
        let whole = Cursor::new(head).chain(rest);
        match compression {
            Some(compression) => rest = Box::new(Archive::new(compression, whole)),
            None if utf16.is_none() => return Ok(Box::new(whole)),
            None => {
                let buffer = vec![0; UTF16_BUFFER_BYTES];
                let mut builder = DecodeReaderBytesBuilder::new();
                return Ok(Box::new(builder.encoding(utf16).build_with_buffer(whole, buffer)?));
            }
        }
        head = read_head(&mut rest)?;
    }
    Err(io::Error::other(format!("archives are nested more than {MAX_NESTED_ARCHIVES} deep")))
}

/// Recognises UTF-16 by its byte-order mark, or else by a start that is all ASCII text.
fn utf16_order(head: &[u8]) -> Option<&'static Encoding> {
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace() || byte == 0x1b;
    match head.as_chunks().0 {
        [[0xff, 0xfe], ..] => Some(UTF_16LE),
        [[0xfe, 0xff], ..] => Some(UTF_16BE),
        units if units.len() < 4 => None,
        units if units.iter().all(|&[low, high]| is_text(low) && high == 0) => Some(UTF_16LE),
        units if units.iter().all(|&[high, low]| is_text(low) && high == 0) => Some(UTF_16BE),
        _ => None,
    }
}
