//! The cells of one row, read and written.
//!
//! The `csv` crates take any quoting at all, so that one stray quote would swallow the rows after
//! it without a word. Here that is an error.

use std::io::Read;

use super::lines::{Lines, MAX_ROW_BYTES};
use crate::companions::error::InputError;

#[derive(Clone, Default)]
pub struct CsvRow {
    /// Where the row starts.
    pub line: u64,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl CsvRow {
    /// Takes the current line, and as many more as a quoted cell runs over.
    pub fn read(&mut self, lines: &mut Lines<impl Read>, separator: u8) -> Result<(), InputError> {
        self.line = lines.number();
        self.bytes.clear();
        self.ends.clear();
        let ends_cell = |byte: &u8| [separator, b'\r', b'\n'].contains(byte);
        let spaces = |text: &[u8]| text.iter().take_while(|&&byte| byte == b' ').count();
        let mut at = 0;
        loop {
            let rest = &lines.text()[at..];
            let indent = spaces(rest);
            if rest.get(indent) == Some(&b'"') {
                at = self.read_quoted(lines, at + indent + 1)?;
                at += spaces(&lines.text()[at..]);
                if !lines.text().get(at).is_none_or(ends_cell) {
                    return Err(self.quote_error("has text after its closing quote"));
                }
            } else {
                let len = rest.iter().position(ends_cell).unwrap_or(rest.len());
                self.bytes.extend(&rest[..len]);
                at += len;
            }
            self.ends.push(self.bytes.len());
            if lines.text().get(at) != Some(&separator) {
                return Ok(());
            }
            at += 1;
        }
    }

    /// Gives the place after the closing quote, in what is then the current line.
    fn read_quoted(
        &mut self,
        lines: &mut Lines<impl Read>,
        mut at: usize,
    ) -> Result<usize, InputError> {
        loop {
            let rest = &lines.text()[at..];
            match memchr::memchr(b'"', rest) {
                Some(len) if rest.get(len + 1) == Some(&b'"') => {
                    self.bytes.extend(&rest[..=len]);
                    at += len + 2;
                }
                Some(len) => {
                    self.bytes.extend(&rest[..len]);
                    return Ok(at + len + 1);
                }
                None => {
                    self.bytes.extend(rest);
                    at = 0;
                    if self.bytes.len() > MAX_ROW_BYTES || !lines.advance()? {
                        return Err(self.quote_error("opens a quote that is never closed"));
                    }
                }
            }
        }
    }

    fn quote_error(&self, fault: &str) -> InputError {
        InputError::on_line(self.line, format_args!("column {} {fault}", self.ends.len() + 1))
    }

    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// The width, less the blank cells at the end.
    pub fn filled_width(&self) -> usize {
        (0..self.width()).rposition(|column| !self.value(column).is_empty()).map_or(0, |at| at + 1)
    }

    /// A cell as it was written, less its quotes.
    pub fn cell(&self, column: usize) -> &[u8] {
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[column]]
    }

    /// A cell without the blanks around it.
    pub fn value(&self, column: usize) -> &[u8] {
        self.cell(column).trim_ascii()
    }

    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width()).map(|column| self.value(column))
    }
}

/// Appends one line of CSV.
pub fn write_row(cells: impl IntoIterator<Item = impl AsRef<[u8]>>, text: &mut Vec<u8>) {
    let start = text.len();
    for (column, cell) in cells.into_iter().enumerate() {
        let cell = cell.as_ref();
        if column > 0 {
            text.push(b',');
        }
        if cell.iter().any(|byte| b",\"\r\n".contains(byte)) {
            text.push(b'"');
            text.extend(bstr::ByteSlice::replace(cell, "\"", "\"\""));
            text.push(b'"');
        } else {
            text.extend(cell);
        }
    }
    // A lone empty cell would be a blank line, which readers skip.
    text.extend(if text.len() == start { &b"\"\"\n"[..] } else { b"\n" });
}
