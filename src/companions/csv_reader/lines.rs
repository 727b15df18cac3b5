//! Numbered lines, whichever system ended them.

use std::io::{BufRead, BufReader, Read};

use crate::companions::error::InputError;

/// Bounds the memory that a file without line ends, or an unclosed quote, can take.
pub const MAX_ROW_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub struct Lines<R> {
    source: BufReader<R>,
    text: Vec<u8>,
    number: u64,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source: BufReader::with_capacity(BUFFER_BYTES, source), text: Vec::new(), number: 0 }
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool, InputError> {
        self.text.clear();
        self.number += 1;
        while !matches!(self.text.last(), Some(b'\n' | b'\r')) {
            let waiting @ [_, ..] = self.source.fill_buf()? else { break };
            let len = memchr::memchr2(b'\n', b'\r', waiting).map_or(waiting.len(), |end| end + 1);
            self.text.extend(&waiting[..len]);
            self.source.consume(len);
            if self.text.len() > MAX_ROW_BYTES {
                return Err(self.error(format!("the line is over {} MiB", MAX_ROW_BYTES >> 20)));
            }
        }
        if self.text.ends_with(b"\r") && self.source.fill_buf()?.starts_with(b"\n") {
            self.text.push(b'\n');
            self.source.consume(1);
        }
        if self.number == 1 && self.text.starts_with(b"PK\x03\x04") {
            return Err(InputError::new(
                "this is a workbook or a zip archive; save the table as CSV",
            ));
        }
        Ok(!self.text.is_empty())
    }

    /// The line with its end. Files joined by `cat` have byte-order marks on later lines too.
    pub fn text(&self) -> &[u8] {
        self.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.text)
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    /// The separator, if this is the `sep=;` line that tells Excel which to use.
    pub fn declared_separator(&self) -> Option<u8> {
        match self.text() {
            [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] => Some(*separator),
            _ => None,
        }
    }

    /// Whether the next line may have to be waited for.
    pub fn is_drained(&self) -> bool {
        self.source.buffer().is_empty()
    }

    pub fn error(&self, reason: String) -> InputError {
        InputError::on_line(self.number, reason)
    }
}
