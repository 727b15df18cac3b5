//! A lenient CSV reader. It accepts any line end, a byte-order mark, commas, semicolons or tabs,
//! blank rows, and blanks around names.

mod lines;
#[cfg(test)]
mod tests;

use std::io::Read;

use ahash::AHashMap;
pub use lines::Lines;

use super::error::{InputError, quoted};
use crate::text::CsvRow;

/// A table with a header, read row by row.
pub struct CsvReader<R> {
    pub header: CsvHeader,
    lines: Lines<R>,
    separator: u8,
    row: CsvRow,
}

#[derive(Clone)]
pub struct CsvHeader {
    pub line: u64,
    /// Any name but the last may be empty, as pandas leaves that of its index column.
    pub names: Vec<Vec<u8>>,
}

impl<R: Read> CsvReader<R> {
    pub fn open(source: R) -> Result<Self, InputError> {
        let (mut lines, mut row, mut declared) = (Lines::new(source), CsvRow::default(), None);
        while lines.advance()? {
            if let Some(separator) = lines.declared_separator() {
                declared = Some(separator);
                continue;
            }
            let separator = declared.unwrap_or_else(|| commonest_separator(lines.text()));
            let line = lines.read_row(&mut row, separator)?;
            if let width @ 1.. = row.filled_width() {
                let names = row.values().take(width).map(Vec::from).collect();
                return Ok(Self { header: CsvHeader { line, names }, lines, separator, row });
            }
        }
        Err(InputError::new("the table is empty: it has no header"))
    }

    /// The next row, which has a cell for every name, and its line number. Blank rows are skipped,
    /// and so is the header where `cat` has repeated it.
    pub fn next_row(&mut self) -> Result<Option<(&CsvRow, u64)>, InputError> {
        let Self { header, lines, separator, row } = self;
        let width = header.names.len();
        while lines.advance()? {
            let line = lines.read_row(row, *separator)?;
            let filled = row.filled_width();
            if filled == 0 || row.values().take(filled).eq(&header.names) {
                continue;
            } else if filled <= width && width <= row.width() {
                return Ok(Some((row, line)));
            }
            let cells = if filled > width { filled } else { row.width() };
            let hint = if width == 1 { "; remove any title above the table" } else { "" };
            let expected = format!("the header on line {} at column {width}", header.line);
            let reason = format!("the row ends at column {cells}, and {expected}{hint}");
            return Err(InputError::on_line(line, reason));
        }
        Ok(None)
    }

    /// Whether reading the next row may block.
    pub fn is_drained(&self) -> bool {
        self.lines.is_drained()
    }
}

impl CsvHeader {
    /// The header with each name converted. Fails if two columns then have one name.
    pub fn renamed(&self, convert: impl Fn(&[u8]) -> Vec<u8>) -> Result<Self, InputError> {
        let names: Vec<_> = self.names.iter().map(|name| convert(name)).collect();
        let mut columns = AHashMap::new();
        for (column, name) in (1..).zip(&names).filter(|(_, name)| !name.is_empty()) {
            if let Some(first) = columns.insert(name, column) {
                let name = quoted(name);
                return Err(self.error(format!("columns {first} and {column} are both {name}")));
            }
        }
        Ok(Self { line: self.line, names })
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    pub fn error(&self, reason: String) -> InputError {
        InputError::on_line(self.line, reason)
    }
}

/// Counts separators outside quotes. A tie goes to the comma, and then to the semicolon.
fn commonest_separator(header: &[u8]) -> u8 {
    let unquoted = || header.split(|&byte| byte == b'"').step_by(2).flatten();
    let count = |separator: &u8| unquoted().filter(|&byte| byte == separator).count();
    b"\t;,".iter().copied().max_by_key(count).unwrap_or(b',')
}
