//! A log's records one by one, read on the caller's thread.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use super::{Damage, Value};
use crate::gemm::{AbsentStyle, Cell, Column, FileIndex, Gemm, RowValue, Symbols};
use crate::input::{Buffer, BytesRead, Chunking, InputChunk, Inputs, Origin};
use crate::parse::part;
use crate::parse::{self, Nature, ParseOptions, ParseStats, Scanner, Sink};
use crate::pipeline::{self, Location, Position, Warning};

/// Opens a log or a table, which may be compressed, to go through its records in order.
///
/// A library that logs in two ways at once leaves two records of each call; [`rows`](super::rows)
/// counts such a call once.
pub fn records(path: impl AsRef<Path>) -> io::Result<Records> {
    let origin = Origin::Path(path.as_ref().into());
    let symbols = Arc::<Symbols>::default();
    let chunking =
        Chunking { window_bytes: None, read_bytes: 256 << 10, find_cut: parse::last_cut };
    let mut records = Records {
        pending: Pending {
            file: Some(symbols.intern_file(origin.to_string())),
            symbols: Arc::clone(&symbols),
            first_line: 1,
            records: Vec::new(),
        },
        inputs: Some(Inputs::new(vec![origin.into()], chunking, BytesRead::default())),
        buffer: Buffer::default(),
        nature: Nature::default(),
        scanner: Scanner::new(ParseOptions::default(), symbols),
        ready: VecDeque::new(),
        damage: Damage::default(),
    };
    records.read_chunk().map(|_| records)
}

/// An iterator over the records of one log. An error ends it.
pub struct Records {
    inputs: Option<Inputs>,
    buffer: Buffer,
    nature: Nature,
    scanner: Scanner,
    pending: Pending,
    ready: VecDeque<Record>,
    damage: Damage,
}

/// One record of a GEMM, whichever library logged it.
#[derive(Clone, Debug)]
pub struct Record {
    gemm: Gemm,
    file: Option<FileIndex>,
    symbols: Arc<Symbols>,
    line: u64,
}

impl Record {
    /// The value of any column of a call, or of `line`, `time_us` or `count`, which is how many
    /// calls the record stands for. There is none for an empty cell, or for any other name.
    pub fn get(&self, column: &str) -> Option<Value> {
        let column = Column::find(column)?;
        Value::of(
            match column.row_value() {
                Some(RowValue::Line) => Cell::wide(self.line.into()),
                Some(RowValue::Count) => Cell::wide(self.gemm.count.into()),
                Some(RowValue::Time) => Cell::micros(self.gemm.nanoseconds.get()?.try_into().ok()?),
                _ => column
                    .cell(&self.gemm, self.file, AbsentStyle::AsStandIn, &self.symbols)
                    .ok()?,
            },
            &self.symbols,
        )
    }
}

impl Records {
    /// What has been skipped so far.
    pub fn damage(&self) -> &Damage {
        &self.damage
    }

    /// Says whether there was a chunk.
    fn read_chunk(&mut self) -> io::Result<bool> {
        let piece = self.inputs.as_mut().and_then(|inputs| inputs.next_chunk(&mut self.buffer));
        let Some(InputChunk { origin, offset, content }) = piece else { return Ok(false) };
        let read = content.and_then(|chunk| {
            chunk.read(|text, range| {
                if offset == 0 && part::starts_part(text) {
                    return Err(io::Error::other("a partial result has rows, but no records"));
                }
                let in_table = self.nature.read(
                    text,
                    range.clone(),
                    ParseOptions::default(),
                    &self.pending.symbols.clone(),
                    &mut self.pending,
                );
                Ok(in_table.unwrap_or_else(|| self.scanner.scan(text, range, &mut self.pending)))
            })?
        });
        let stats = read.or_else(pipeline::cut_input).map_err(|cause| {
            self.inputs = None;
            io::Error::new(cause.kind(), format!("{origin}: {cause}"))
        })?;
        let place = |line| Location {
            origin: Arc::clone(&origin),
            position: Position::Line(self.pending.first_line + line),
        };
        let room = ParseStats::FIRST_SHOWN.saturating_sub(self.damage.count) as usize;
        let damaged = stats
            .damage
            .into_iter()
            .take(room)
            .map(|(spot, damage)| Warning::Damaged(place(spot.line), damage));
        let doubtful =
            stats.maybe_cut.map(|(spot, field)| Warning::MayBeCut(place(spot.line), field.into()));
        self.damage.messages.extend(damaged.chain(doubtful).map(|warning| warning.to_string()));
        self.damage.count += stats.damaged;
        self.pending.first_line += stats.line_feeds;
        self.ready.extend(self.pending.records.drain(..));
        Ok(true)
    }
}

impl Iterator for Records {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.read_chunk() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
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

/// The records of the chunk being read.
struct Pending {
    file: Option<FileIndex>,
    symbols: Arc<Symbols>,
    first_line: u64,
    records: Vec<Record>,
}

impl Sink for Pending {
    fn call(&mut self, gemm: &Gemm, line: u64) -> (u32, &mut Gemm) {
        let record = Record {
            gemm: *gemm,
            file: self.file,
            symbols: Arc::clone(&self.symbols),
            line: self.first_line + line,
        };
        (self.records.len() as u32, &mut self.records.push_mut(record).gemm)
    }

    fn repeat(&mut self, handle: u32, line: u64) {
        let gemm = self.records[handle as usize].gemm;
        self.call(&gemm, line);
    }
}
