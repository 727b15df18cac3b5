//! Rows in, text out. Nothing here knows where the rows came from.

mod delimited;
mod file;
mod jsonl;
mod rows;

use std::io::{self, Write};

pub use file::OutputFile;
pub use rows::Rows;

use crate::gemm::{Absent, Cell, Column};
use crate::tally::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Csv,
    Tsv,
    Jsonl,
}

/// How a format writes a row: each cell between its opening and the separator, and in the place of
/// the last separator the row's end.
struct Syntax {
    openings: Vec<String>,
    separator: u8,
    row_end: &'static str,
    spell: fn(Cell, u8) -> String,
}

impl Format {
    pub fn absent(self) -> Absent {
        if self == Self::Jsonl { Absent::AsEmpty } else { Absent::AsStandIn }
    }

    pub fn header(self, columns: &[&Column]) -> String {
        match self {
            Self::Csv => delimited::header(columns, ","),
            Self::Tsv => delimited::header(columns, "\t"),
            Self::Jsonl => String::new(),
        }
    }

    fn syntax(self, columns: &[&Column]) -> Syntax {
        match self {
            Self::Csv => delimited::syntax(columns, b','),
            Self::Tsv => delimited::syntax(columns, b'\t'),
            Self::Jsonl => jsonl::syntax(columns),
        }
    }
}

/// Writes the rows that have waited for the end of the input.
pub fn write_table(table: &Table, format: Format, output: &mut impl Write) -> io::Result<()> {
    const BLOCK_BYTES: usize = 256 << 10;
    let (mut rows, mut text) = (Rows::new(format, &table.query().columns), Vec::new());
    for row in table.rows() {
        row.each_cell(|cell| rows.push_cell(cell, &mut text));
        rows.end_row(&mut text);
        if text.len() >= BLOCK_BYTES {
            output.write_all(&text)?;
            text.clear();
        }
    }
    output.write_all(&text)
}
