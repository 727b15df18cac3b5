//! Parses the cells of one row of a kernel table.

use crate::companions::csv_reader::CsvHeader;
use crate::companions::error::{InputError, quoted};
use crate::text::CsvRow;

/// The limit on tiles, widths and pads, far above real ones. It bounds the search for divisors.
pub const MAX_MULTIPLE: u32 = 1 << 24;
/// The pad of a kernel that accepts only whole tiles. Every number divides 0, so this is the
/// strictest pad when the tile size is unknown.
pub const UNPADDED: u32 = 0;

pub struct KernelRow<'a> {
    pub header: &'a CsvHeader,
    pub row: &'a CsvRow,
    pub line: u64,
}

impl KernelRow<'_> {
    /// What a size must be a multiple of, or [`UNPADDED`].
    pub fn pad(&self, column: usize) -> Result<u32, InputError> {
        let text = self.row.value(column);
        let is_any = |words: [&[u8]; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        match text {
            _ if is_any([b"f", b"false"]) => Ok(UNPADDED),
            _ if is_any([b"t", b"true"]) => Ok(1),
            _ => parse_number(text).ok_or_else(|| {
                self.bad(column, &format!("t, f, true, false or a number up to {MAX_MULTIPLE}"))
            }),
        }
    }

    pub fn size(&self, column: usize) -> Result<u32, InputError> {
        let size = parse_number(self.row.value(column)).filter(|&size| size > 0);
        size.ok_or_else(|| self.bad(column, &format!("a whole number from 1 to {MAX_MULTIPLE}")))
    }

    /// A key that is equal for rows that agree in these columns.
    pub fn key(&self, columns: &[usize]) -> Result<Vec<u8>, InputError> {
        let mut key = Vec::new();
        for &column in columns {
            let value = self.row.value(column);
            // An unnamed index column would put every kernel in a family of its own.
            if self.header.names[column].is_empty() && !value.is_empty() {
                let reason = format!("column {} has values but no name", column + 1);
                return Err(self.header.error(reason + "; name it or remove it"));
            }
            key.extend((value.len() as u32).to_le_bytes());
            key.extend(value);
        }
        Ok(key)
    }

    pub fn bad(&self, column: usize, wanted: &str) -> InputError {
        let (name, value) = (quoted(&self.header.names[column]), quoted(self.row.value(column)));
        InputError::on_line(self.line, format!("column {name} takes {wanted}, not {value}"))
    }
}

fn parse_number(text: &[u8]) -> Option<u32> {
    // pandas writes 64 as `64.0` in a column that has a missing value.
    let digits = text.strip_suffix(b".0").unwrap_or(text);
    str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number <= MAX_MULTIPLE)
}
