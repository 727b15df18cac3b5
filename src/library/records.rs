//! A log's records one by one, read on the caller's thread.

use std::collections::VecDeque;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::cell::Cell;
use super::error::{Damage, Error, ErrorKind};
use crate::gemm::{
    self, AbsentStyle, CallContext, Column, Dim, FileIndex, Gemm, Overflow, RowValue, Symbols,
    Transpose,
};
use crate::input::Origin;
use crate::parse::MAX_DAMAGE_SHOWN;
use crate::pipeline::Warning;
use crate::query::{self, RecordReader};

/// Opens a log, a table or a directory of them, to go through its records in order.
///
/// A library that logs in two ways at once leaves two records of each call, where a
/// [`Query`](super::Query) counts such a call once.
pub fn records(path: impl AsRef<Path>) -> Result<Records, Error> {
    let (mut diagnostics, symbols) = (Vec::new(), Arc::default());
    let inputs = vec![Origin::Path(path.as_ref().into()).into()];
    let listing = query::list(inputs, &[], |diagnostic| diagnostics.push(diagnostic));
    diagnostics.iter().try_for_each(Error::check)?;
    let reader = Some(RecordReader::new(listing.inputs, Arc::clone(&symbols)));
    let mut records =
        Records { reader, symbols, ready: VecDeque::new(), damage: Damage::default() };
    records.read_chunk().map(|()| records)
}

/// An iterator over the records of one log. An error ends it.
pub struct Records {
    /// `None` after the last chunk, or an error.
    reader: Option<RecordReader>,
    symbols: Arc<Symbols>,
    ready: VecDeque<Record>,
    damage: Damage,
}

impl Records {
    /// The damaged records that have been skipped so far.
    pub fn damage(&self) -> &Damage {
        &self.damage
    }

    fn read_chunk(&mut self) -> Result<(), Error> {
        let Some(mut reader) = self.reader.take() else { return Ok(()) };
        let Some(chunk) = reader.next_chunk().map_err(Error::of)? else { return Ok(()) };
        self.reader = Some(reader);
        let room = MAX_DAMAGE_SHOWN.saturating_sub(self.damage.count as usize);
        for (index, warning) in chunk.warnings.into_iter().enumerate() {
            if index < room || !matches!(warning, Warning::Damaged(..)) {
                self.damage.add(&warning.into());
            }
        }
        self.damage.count += chunk.stats.damaged();
        let file = self.symbols.intern_file(chunk.origin.to_string());
        let record = |(gemm, line)| Record { gemm, file, line, symbols: self.symbols.clone() };
        self.ready.extend(chunk.records.into_iter().map(record));
        Ok(())
    }
}

impl Iterator for Records {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && self.reader.is_some() {
            if let Err(error) = self.read_chunk() {
                return Some(Err(error));
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").field("damage", &self.damage).finish_non_exhaustive()
    }
}

/// One record of a GEMM in column-major terms, whichever library logged it.
#[derive(Clone)]
pub struct Record {
    gemm: Gemm,
    file: FileIndex,
    line: u64,
    symbols: Arc<Symbols>,
}

impl Record {
    /// The rows of the output.
    pub fn m(&self) -> i64 {
        self.size(Dim::M)
    }

    /// The columns of the output.
    pub fn n(&self) -> i64 {
        self.size(Dim::N)
    }

    /// The inner size.
    pub fn k(&self) -> i64 {
        self.size(Dim::K)
    }

    /// How A is applied, if the log says.
    pub fn trans_a(&self) -> Option<Transpose> {
        self.gemm.trans_a
    }

    /// How B is applied, if the log says.
    pub fn trans_b(&self) -> Option<Transpose> {
        self.gemm.trans_b
    }

    /// A's element type by rocBLAS's name for it, such as `bf16_r`, if the log says.
    pub fn a_type(&self) -> Option<String> {
        Some(self.symbols.text(self.gemm.types[0]?.known()?).into())
    }

    /// The cell of any column of a call that needs no GPU, or of `line`, `time_us` or `count`, which
    /// is how many calls the record stands for. It is `None` if the call has no such value, or its
    /// log gives none.
    pub fn cell(&self, column: &str) -> Result<Option<Cell>, Error> {
        let column = query::column(column).map_err(Error::of)?;
        let error =
            || Error::new(ErrorKind::UnknownName, format!("a record has no {}", column.name));
        let cell = self.find(column).ok_or_else(error)?;
        Ok(Cell::of(cell.map_err(|it| Error::new(ErrorKind::Overflow, it))?, &self.symbols))
    }

    fn find(&self, column: &Column) -> Option<Result<gemm::Cell, Overflow>> {
        let time = self.gemm.nanoseconds.get().map(|time| gemm::Cell::micros(time as u128));
        Some(match column.row_value() {
            _ if column.needs_gpu() => return None,
            None => {
                let context =
                    CallContext { file: Some(self.file), gpu: None, symbols: &self.symbols };
                column.cell(&self.gemm, AbsentStyle::AsEmpty, context)
            }
            Some(RowValue::Line) => Ok(gemm::Cell::wide(self.line.into())),
            Some(RowValue::Count) => Ok(gemm::Cell::wide(self.gemm.count.into())),
            Some(RowValue::Time) => Ok(time.unwrap_or(gemm::Cell::Empty)),
            Some(_) => return None,
        })
    }

    /// Every record has M, N and K: without one it would be damage.
    fn size(&self, dim: Dim) -> i64 {
        self.gemm.dims[dim].get().unwrap_or_default()
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Column::list("file,line,full,count,time_us").into_iter().map(|it| it.name);
        f.debug_map()
            .entries(names.filter_map(|name| Some((name, self.cell(name).ok()??))))
            .finish()
    }
}
