//! Recognises compression and encodings by an input's first bytes, and undoes them.

use std::io::{self, Cursor, Read};

use super::archive::{Archive, Compression};
use super::utf16::{ByteOrder, Utf16};

pub type ByteSource = Box<dyn Read + Send>;

/// Shorter than any record, so that waiting for this much holds up no row of a live log.
const HEAD_BYTES: u64 = 12;
/// An archive can hold itself.
const MAX_NESTED_ARCHIVES: usize = 2;

pub fn read_head(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    source.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

pub fn is_plain(head: &[u8]) -> bool {
    Compression::recognise(head).is_none() && ByteOrder::recognise(head).is_none()
}

/// The text of an input whose `head` has been read from it already.
pub fn decoded(head: Vec<u8>, rest: ByteSource) -> io::Result<ByteSource> {
    Ok(match unpacked(head, rest)? {
        (Some(order), source) => Box::new(Utf16::new(order, source)),
        (None, source) => source,
    })
}

/// What lies within any archives, and its byte order if it is UTF-16.
pub fn unpacked(
    mut head: Vec<u8>,
    mut rest: ByteSource,
) -> io::Result<(Option<ByteOrder>, ByteSource)> {
    for _ in 0..=MAX_NESTED_ARCHIVES {
        let (compression, order) = (Compression::recognise(&head), ByteOrder::recognise(&head));
        let whole = Cursor::new(head).chain(rest);
        match compression {
            Some(compression) => rest = Box::new(Archive::new(compression, whole)),
            None => return Ok((order, Box::new(whole))),
        }
        head = read_head(&mut rest)?;
    }
    Err(io::Error::other(format!("archives are nested more than {MAX_NESTED_ARCHIVES} deep")))
}
