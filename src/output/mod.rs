//! Rows in, text out. Nothing here knows where the rows came from.

mod blocks;
mod export;
mod file;
mod rows;
mod table;

use std::io::{self, Write};

pub use blocks::write_rows;
pub use export::{Caveat, Export, Severity, Target};
pub use file::OutputFile;
pub use rows::RowWriter;
pub use table::TableFormat;

use crate::tally::{Table, TallyRow};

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
                let mut line = rows.start_row(text, row.symbols());
                row.each_cell(
                    #[inline(always)]
                    |cell| line.push(cell),
                );
                line.end();
            }
            Self::Export(export) => {
                let count = row.sums().map(|sums| sums.counts.calls);
                row.call().into_iter().for_each(|call| export.write(&call, count, text));
            }
        }
    }

    /// Writes the rows that have waited for the end of the input.
    pub fn write_table(&self, table: &Table, output: &mut impl Write) -> io::Result<()> {
        let calls = table.rows().filter_map(|row| Some((row.call()?, row.sums()?.counts.calls)));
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
