//! One input as a plain stream, for a reader that needs no chunks but every character.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::decode::{self, ByteSource};
use super::raw::RawInput;
use super::utf16::ByteOrder;
use super::{BytesRead, Origin};

/// Undoes compression, and turns UTF-16 into UTF-8.
pub fn open(origin: &Origin) -> io::Result<ByteSource> {
    let mut raw = RawInput::open(origin, BytesRead::default())?;
    Ok(match decode::unpacked(decode::read_head(&mut raw)?, Box::new(raw))? {
        (Some(order), source) => Box::new(Transcoded::new(order, source)),
        (None, source) => source,
    })
}

/// A log's UTF-16 is only narrowed, which is faster, but would lose the text in a table's cells.
struct Transcoded<R> {
    order: ByteOrder,
    source: BufReader<R>,
    /// What has been read and not yet decoded: less than a character.
    held: Vec<u8>,
    text: Cursor<String>,
}

impl<R: Read> Transcoded<R> {
    fn new(order: ByteOrder, source: R) -> Self {
        Self { order, source: BufReader::new(source), held: Vec::new(), text: Cursor::default() }
    }

    /// Decodes what has arrived, unless the input has ended.
    fn refill(&mut self) -> io::Result<bool> {
        let malformed = || io::Error::other("the UTF-16 text holds half of a character");
        let bytes = self.source.fill_buf()?;
        let len = bytes.len();
        self.held.extend(bytes);
        self.source.consume(len);
        if len == 0 {
            return if self.held.is_empty() { Ok(false) } else { Err(malformed()) };
        }
        let unit = |&pair: &[u8; 2]| match self.order {
            ByteOrder::Little => u16::from_le_bytes(pair),
            ByteOrder::Wide => u16::from_be_bytes(pair),
        };
        let mut units: Vec<_> = self.held.as_chunks().0.iter().map(unit).collect();
        // The first of a surrogate pair waits for the second.
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.held.drain(..2 * units.len());
        self.text = Cursor::new(String::from_utf16(&units).map_err(|_| malformed())?);
        Ok(true)
    }
}

impl<R: Read> Read for Transcoded<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() && self.refill()? {}
        self.text.read(output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_survives_wherever_a_read_ends() {
        let text = "é,\u{10a}\n\u{1f600}";
        let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for at in 0..bytes.len() {
            let parts = bytes[..at].chain(&bytes[at..]);
            assert_eq!(io::read_to_string(Transcoded::new(ByteOrder::Wide, parts)).unwrap(), text);
        }
        for cut in 1..4 {
            let cut = Transcoded::new(ByteOrder::Wide, &bytes[..bytes.len() - cut]);
            assert!(io::read_to_string(cut).unwrap_err().to_string().contains("half"));
        }
    }
}
