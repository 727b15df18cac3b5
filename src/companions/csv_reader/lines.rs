//! Reads numbered lines that end in LF, CRLF or CR.

use std::io::{BufRead, BufReader, Read};

use crate::companions::error::InputError;
use crate::text::{CsvRow, without_byte_order_mark};

/// Bounds the memory that a file without line ends, or an unclosed quote, can take.
pub const MAX_ROW_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;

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
            let buffered @ [_, ..] = self.source.fill_buf()? else { break };
            let len = memchr::memchr2(b'\n', b'\r', buffered).map_or(buffered.len(), |end| end + 1);
            self.text.extend(&buffered[..len]);
            self.source.consume(len);
            if self.text.len() > MAX_ROW_BYTES {
                let reason = format!("the line is over {} MiB", MAX_ROW_BYTES >> 20);
                return Err(InputError::on_line(self.number, reason));
            }
        }
        if self.text.ends_with(b"\r") && self.source.fill_buf()?.starts_with(b"\n") {
            self.text.push(b'\n');
            self.source.consume(1);
        }
        if self.number == 1 && self.text.starts_with(b"PK\x03\x04") {
            let reason = "this is a workbook or a zip archive; save the table as CSV";
            return Err(InputError::new(reason));
        }
        Ok(!self.text.is_empty())
    }

    /// The current line, with its line end.
    pub fn text(&self) -> &[u8] {
        without_byte_order_mark(&self.text)
    }

    /// Reads the row that starts on the current line, and returns that line's number.
    pub fn read_row(&mut self, row: &mut CsvRow, separator: u8) -> Result<u64, InputError> {
        let (line, mut bytes) = (self.number, 0);
        let error = |i: usize, why| InputError::on_line(line, format!("column {} {why}", i + 1));
        let mut is_complete = row.start(self.text(), separator);
        while !is_complete && row.misquoted_column.is_none() {
            bytes += self.text.len();
            if bytes > MAX_ROW_BYTES || !self.advance()? {
                return Err(error(row.width(), "opens a quote that is never closed"));
            }
            is_complete = row.add_line(self.text(), separator);
        }
        row.misquoted_column
            .map_or(Ok(line), |at| Err(error(at, "has text after its closing quote")))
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

    /// Whether reading the next line may block.
    pub fn is_drained(&self) -> bool {
        self.source.buffer().is_empty()
    }
}
