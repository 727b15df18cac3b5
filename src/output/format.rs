//! Writes rows as a table or as an export.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use rayon::ThreadPool;
use rayon::prelude::*;

use super::export::Exporter;
use super::{Export, RowWriter, TableFormat};
use crate::gemm::Column;
use crate::tally::{RowIdentity, Selection, Table, TallyRow};

/// One thread turns this many rows into text at a time.
const BLOCK_ROWS: usize = 8192;

#[derive(Clone, Copy)]
pub enum OutputFormat {
    Table(TableFormat),
    Export(Export),
}

/// One thread's writer of rows.
pub enum Printer {
    Table(RowWriter),
    Export { exporter: Box<dyn Exporter>, shows_counts: bool },
}

impl OutputFormat {
    /// Adjusts `selection` to give the rows that this format needs.
    pub fn adapt(self, selection: &mut Selection) {
        match self {
            Self::Table(format) => selection.absent = format.absent(),
            Self::Export(export) => {
                selection.columns =
                    if export.shows_counts() { Column::list("count") } else { Vec::new() };
                selection.identity = RowIdentity::Fitted(Arc::new(export.fitter()));
                selection.buckets.is_for_aiter = export.is_for_aiter();
                selection.holds_rows = !export.target.has_independent_rows;
            }
        }
    }

    /// The text before the first row.
    pub fn header(self, selection: &Selection) -> String {
        match self {
            Self::Table(format) => format.header(&selection.column_names()),
            Self::Export(export) => export.exporter().begin().into(),
        }
    }

    pub fn printer(self, selection: &Selection) -> Printer {
        let names = selection.column_names();
        match self {
            Self::Table(format) => Printer::Table(RowWriter::new(format, &names)),
            Self::Export(export) => {
                Printer::Export { exporter: export.exporter(), shows_counts: export.shows_counts() }
            }
        }
    }

    /// Fails if the rows that were held cannot be written as one file.
    pub fn check(self, table: &Table) -> Result<(), String> {
        let Self::Export(export) = self else { return Ok(()) };
        export.exporter().check(&mut table.rows().filter_map(TallyRow::exported_call))
    }

    /// Writes the rows that were held until the end of the input, and any text that follows them.
    pub fn write_table(
        self,
        table: &Table,
        pool: &ThreadPool,
        output: &mut impl Write,
    ) -> io::Result<()> {
        let render = |rows: Range<usize>| {
            let (mut printer, mut text) = (self.printer(table.selection()), Vec::new());
            rows.clone().for_each(|row| printer.write(table.row(row), &mut text));
            if rows.end == table.len()
                && let Printer::Export { exporter, .. } = &mut printer
            {
                exporter.finish(&mut text);
            }
            text
        };
        match self {
            Self::Export(export) if !export.target.has_independent_rows => {
                output.write_all(&render(0..table.len()))
            }
            _ => write_in_blocks(table.len(), pool, render, |text| output.write_all(text)),
        }
    }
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
            Self::Export { exporter, shows_counts } => {
                let count = if *shows_counts { row.sums().map(|sums| sums.calls) } else { None };
                row.exported_call().into_iter().for_each(|call| exporter.row(&call, count, text));
            }
        }
    }
}

/// Renders blocks of rows in parallel, and passes their text to `emit` in order. An empty table is
/// rendered as one empty block, so that an export can still write its trailer.
pub fn write_in_blocks(
    rows: usize,
    pool: &ThreadPool,
    render: impl Fn(Range<usize>) -> Vec<u8> + Sync,
    mut emit: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let starts: Vec<_> = (0..rows.max(1)).step_by(BLOCK_ROWS).collect();
    starts.chunks(pool.current_num_threads()).try_for_each(|round| {
        let texts = round.par_iter().map(|&start| render(start..rows.min(start + BLOCK_ROWS)));
        pool.install(|| texts.collect::<Vec<_>>()).iter().try_for_each(|text| emit(text))
    })
}
