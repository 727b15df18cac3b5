//! The distinct rows of some logs, as the command would print them.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io, thread};

use super::{Damage, Value};
use crate::gemm::{Cell, Column, RowValue, Symbols};
use crate::input::Origin;
use crate::parse::ParseOptions;
use crate::pipeline::{self, Destination, Settings, Warning};
use crate::tally::{Selection, Table};

/// Reads files as one log, on all cores, into the rows that `gemmx --columns COLUMNS` prints.
///
/// `columns` is a list of columns and presets between commas, such as `"shape,count"`. It fails for
/// an unknown name and for `line`, for a file that cannot be read, and for partial results that are
/// not one whole run.
pub fn rows(paths: impl IntoIterator<Item = impl AsRef<Path>>, columns: &str) -> io::Result<Rows> {
    let named = columns.split(',').map(|name| {
        let found =
            Column::named(name.trim()).filter(|found| found[0].row_value() != Some(RowValue::Line));
        found.ok_or_else(|| {
            io::Error::new(io::ErrorKind::InvalidInput, format!("a row has no column {name:?}"))
        })
    });
    let mut shown = named.collect::<io::Result<Vec<_>>>()?.concat();
    // A tally makes the rows wait in a table.
    let asked = shown.len();
    shown.extend(Column::find("count"));
    let threads = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    // Mapping would take over the program's handling of SIGBUS.
    let settings =
        Settings::new(threads, false, Selection::distinct(shown), ParseOptions::default());
    let inputs = paths.into_iter().map(|path| Origin::Path(path.as_ref().into()).into());
    let (Notices(warnings), table, totals) = settings
        .pool()
        .and_then(|pool| pipeline::run(inputs.collect(), settings, &pool, Notices(Vec::new())))
        .map_err(|halt| io::Error::other(halt.to_string()))?;
    let messages = warnings.into_iter().map(|warning| match &warning {
        Warning::Unreadable(_, cause) => Err(io::Error::new(cause.kind(), warning.to_string())),
        _ => Ok(warning.to_string()),
    });
    let damage =
        Damage { count: totals.stats.damaged, messages: messages.collect::<io::Result<_>>()? };
    Ok(Rows { table, asked, damage })
}

/// A table of distinct rows.
pub struct Rows {
    table: Table,
    /// How many of the table's columns were asked for.
    asked: usize,
    damage: Damage,
}

impl Rows {
    /// The rows, in order of first appearance.
    pub fn iter(&self) -> impl Iterator<Item = Row> + '_ {
        let names = self.table.selection().column_names();
        self.table.rows().map(move |row| {
            Row(
                names[..self.asked].iter().copied().zip(row.cells()).collect(),
                Arc::clone(&self.table.selection().symbols),
            )
        })
    }

    /// What was skipped.
    pub fn damage(&self) -> &Damage {
        &self.damage
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// One distinct problem.
#[derive(Clone, Debug)]
pub struct Row(Vec<(&'static str, Cell)>, Arc<Symbols>);

impl Row {
    /// There is none for an empty cell, or for a column that was not asked for.
    pub fn get(&self, column: &str) -> Option<Value> {
        Value::of(self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(column))?.1, &self.1)
    }
}

struct Notices(Vec<Warning>);

impl Destination for Notices {
    fn warning(&mut self, warning: Warning) {
        self.0.push(warning);
    }
}
