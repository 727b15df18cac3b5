//! Rows in, text out. Nothing here knows where the rows came from.

mod blocks;
mod delimited;
mod export;
mod file;
mod jsonl;
mod rows;

use std::io::{self, Write};

pub use blocks::write_rows;
pub use export::{Caveat, Export, Severity, Target};
pub use file::OutputFile;
pub use rows::RowWriter;

use crate::gemm::{AbsentStyle, Cell};
use crate::tally::{Table, TallyRow};

/// The ways to write a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TableFormat {
    Csv,
    Tsv,
    Jsonl,
}

/// How a format writes a row: each cell between its opening and the separator, and in the place of
/// the last separator the row's end.
#[derive(Clone)]
struct Syntax {
    keys: Vec<String>,
    separator: u8,
    row_end: &'static str,
    format_cell: fn(Cell, u8) -> String,
}

impl TableFormat {
    pub fn absent(self) -> AbsentStyle {
        if self == Self::Jsonl { AbsentStyle::AsEmpty } else { AbsentStyle::AsStandIn }
    }

    pub fn header(self, names: &[&str]) -> String {
        match self {
            Self::Csv => names.join(",") + "\n",
            Self::Tsv => names.join("\t") + "\n",
            Self::Jsonl => String::new(),
        }
    }

    fn syntax(self, names: &[&str]) -> Syntax {
        match self {
            Self::Csv => delimited::syntax(names, b','),
            Self::Tsv => delimited::syntax(names, b'\t'),
            Self::Jsonl => jsonl::syntax(names),
        }
    }
}

/// Writes rows as a table or as an export.
#[derive(Clone)]
pub enum Printer {
    Table(RowWriter),
    Export(Export),
}

impl Printer {
    #[inline(always)]
    pub fn write(&mut self, row: TallyRow<'_>, text: &mut Vec<u8>) {
        match self {
            Self::Table(rows) => {
                let mut line = rows.start_row(text);
                row.each_cell(
                    #[inline(always)]
                    |cell| line.push(cell),
                );
                line.end();
            }
            Self::Export(export) => export.write(&row.call(), row.count(), text),
        }
    }

    /// Writes the rows that have waited for the end of the input.
    pub fn write_table(&self, table: &Table, output: &mut impl Write) -> io::Result<()> {
        let calls = table.rows().map(|row| (row.call(), row.count().unwrap_or(1)));
        if let Self::Export(export) = self
            && let Some(text) = export.write_all(calls)
        {
            return output.write_all(text.as_bytes());
        }
        let new_writer = || {
            let mut printer = self.clone();
            move |row: TallyRow<'_>, text: &mut Vec<u8>| printer.write(row, text)
        };
        write_rows(table, new_writer, |text| output.write_all(text))
    }
}
