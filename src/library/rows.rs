//! The rows that a query gives.

use std::fmt;
use std::sync::Arc;

use super::cell::Cell;
use super::error::{Damage, Error, ErrorKind};
use crate::gemm::{self, Symbols};
use crate::query::{Diagnostic, Response};
use crate::tally::Table;

/// A table of rows, in order of first appearance unless they were sorted.
pub struct Rows {
    table: Table,
    columns: Arc<[&'static str]>,
    damage: Damage,
    diagnostics: Vec<Diagnostic>,
}

impl Rows {
    /// `earlier` holds the diagnostics of the timings. Their damage is not counted with the logs'.
    pub(super) fn new(
        response: Response,
        earlier: Vec<Diagnostic>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let mut damage = Damage::default();
        damage.count = response.totals.stats.damaged();
        diagnostics.iter().for_each(|diagnostic| damage.add(diagnostic));
        let columns = response.table.selection().column_names().into();
        Self {
            table: response.table,
            columns,
            damage,
            diagnostics: [earlier, diagnostics].concat(),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The names of the columns, in the order of each row's cells.
    pub fn columns(&self) -> &[&'static str] {
        &self.columns
    }

    /// The rows, in order.
    pub fn iter(&self) -> impl Iterator<Item = Row> + '_ {
        (0..self.len()).map(|index| self.row(index))
    }

    /// The records that were skipped as torn or malformed.
    pub fn damage(&self) -> &Damage {
        &self.damage
    }

    /// Every warning and note that the command would print.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    fn row(&self, index: usize) -> Row {
        let (columns, symbols) = (self.columns.clone(), self.table.selection().symbols.clone());
        Row { columns, cells: self.table.row(index).cells(), symbols }
    }
}

impl<'a> IntoIterator for &'a Rows {
    type Item = Row;
    type IntoIter = Box<dyn ExactSizeIterator<Item = Row> + Send + 'a>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new((0..self.len()).map(|index| self.row(index)))
    }
}

impl IntoIterator for Rows {
    type Item = Row;
    type IntoIter = Box<dyn ExactSizeIterator<Item = Row> + Send>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new((0..self.len()).map(move |index| self.row(index)))
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

/// One row.
#[derive(Clone)]
pub struct Row {
    columns: Arc<[&'static str]>,
    cells: Vec<gemm::Cell>,
    symbols: Arc<Symbols>,
}

impl Row {
    /// The cell of a column, in any letter case. It is `None` if the cell is empty, and an error if
    /// the row has no such column.
    pub fn cell(&self, column: &str) -> Result<Option<Cell>, Error> {
        let error =
            || Error::new(ErrorKind::UnknownName, format!("the row has no column {column:?}"));
        let index = self.columns.iter().position(|name| name.eq_ignore_ascii_case(column));
        Ok(Cell::of(self.cells[index.ok_or_else(error)?], &self.symbols))
    }

    /// Each column's name with its cell, in order.
    pub fn cells(&self) -> impl Iterator<Item = (&'static str, Option<Cell>)> + '_ {
        let cells = self.cells.iter().map(|&cell| Cell::of(cell, &self.symbols));
        self.columns.iter().copied().zip(cells)
    }
}

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.cells()).finish()
    }
}
