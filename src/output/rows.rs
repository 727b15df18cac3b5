//! Writes rows. Even distinct rows share most of their cells, so the text of recent ones is kept.

use super::TableFormat;
use crate::gemm::{Cell, Symbols};

const RECENT_NUMBERS: usize = 256;
/// Words are few, and slow to spell, so ever-new numbers must not push them out.
const RECENT_WORDS: usize = 128;
const SHORT_BYTES: usize = 32;
/// Room for a row of short cells, each with its opening, of more columns than there are.
const LINE_BYTES: usize = 4096;

#[derive(Clone)]
pub struct RowWriter {
    format: TableFormat,
    keys: Vec<String>,
    has_one_column: bool,
    recent: Box<[CachedCell; RECENT_NUMBERS + RECENT_WORDS]>,
    line: Box<[u8; LINE_BYTES + SHORT_BYTES]>,
}

/// A cell's text with its separator, padded so that it is copied without a loop.
#[derive(Clone, Copy)]
struct CachedCell {
    cell: Cell,
    /// A number that stands for `cell` and is quicker to compare, or 0 if it has none.
    cache_key: u64,
    text: [u8; SHORT_BYTES],
    len: usize,
}

/// A row that is being written. Its length stays in a register, as that of a `Vec` would not.
pub struct RowBuffer<'a> {
    rows: &'a mut RowWriter,
    text: &'a mut Vec<u8>,
    symbols: &'a Symbols,
    len: usize,
    column: usize,
}

impl RowWriter {
    pub fn new(format: TableFormat, names: &[&str]) -> Self {
        let nothing =
            CachedCell { cell: Cell::Empty, cache_key: 0, text: [0; SHORT_BYTES], len: 0 };
        let (recent, line) = (
            Box::new([nothing; RECENT_NUMBERS + RECENT_WORDS]),
            Box::new([0; LINE_BYTES + SHORT_BYTES]),
        );
        Self { format, keys: format.keys(names), has_one_column: names.len() == 1, recent, line }
    }

    #[inline(always)]
    pub fn start_row<'a>(
        &'a mut self,
        text: &'a mut Vec<u8>,
        symbols: &'a Symbols,
    ) -> RowBuffer<'a> {
        RowBuffer { rows: self, text, symbols, len: 0, column: 0 }
    }

    /// Spells a cell and remembers it, or else appends it to `text` after the line so far. Gives the
    /// line's new length.
    #[inline(never)]
    fn format_cell(
        &mut self,
        cell: Cell,
        slot: usize,
        len: usize,
        symbols: &Symbols,
        text: &mut Vec<u8>,
    ) -> usize {
        let (mut digits, mut owned) = (itoa::Buffer::new(), Vec::new());
        let formatted = match cell {
            Cell::Int(int) => digits.format(int).as_bytes(),
            Cell::Wide(wide) if let Ok(small) = u64::try_from(wide.get()) => {
                digits.format(small).as_bytes()
            }
            _ => {
                self.format.write_cell(cell, self.has_one_column, symbols, &mut owned);
                &owned
            }
        };
        if formatted.len() >= SHORT_BYTES {
            for part in [&self.line[..len], formatted, &[self.format.separator()]] {
                text.extend_from_slice(part);
            }
            return 0;
        }
        let cached = &mut self.recent[slot];
        *cached = CachedCell {
            cell,
            cache_key: cache_key(cell),
            text: [self.format.separator(); SHORT_BYTES],
            len: formatted.len() + 1,
        };
        cached.text[..formatted.len()].copy_from_slice(formatted);
        self.line[len..][..SHORT_BYTES].copy_from_slice(&cached.text);
        len + cached.len
    }
}

impl RowBuffer<'_> {
    #[inline(always)]
    pub fn push(&mut self, cell: Cell) {
        let rows = &mut *self.rows;
        if let Some(opening) = rows.keys.get(self.column) {
            rows.line[self.len..][..opening.len()].copy_from_slice(opening.as_bytes());
            (self.len, self.column) = (self.len + opening.len(), self.column + 1);
        }
        let (cache_key, slot) = (cache_key(cell), slot(cell));
        let cached = &rows.recent[slot];
        if cached.cache_key == cache_key && (cache_key != 0 || cached.cell == cell) {
            rows.line[self.len % LINE_BYTES..][..SHORT_BYTES].copy_from_slice(&cached.text);
            self.len += cached.len;
        } else {
            self.len = rows.format_cell(cell, slot, self.len, self.symbols, self.text);
        }
    }

    #[inline(always)]
    pub fn end(self) {
        self.text.extend_from_slice(&self.rows.line[..self.len]);
        self.text.pop();
        if self.rows.format == TableFormat::Jsonl {
            self.text.push(b'}');
        }
        self.text.push(b'\n');
    }
}

#[inline(always)]
fn slot(cell: Cell) -> usize {
    match cell {
        Cell::Symbol(word) => RECENT_NUMBERS + word.id() as usize % RECENT_WORDS,
        Cell::Options(options) => RECENT_NUMBERS + options.digest() as usize % RECENT_WORDS,
        Cell::Empty | Cell::File(_) => {
            RECENT_NUMBERS + usize::from(cell != Cell::Empty) * (RECENT_WORDS - 1)
        }
        // Sizes are often powers of two, which only a product's high bits tell apart.
        _ => {
            (cache_key(cell).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_NUMBERS.ilog2()))
                as usize
        }
    }
}

/// A number that no other cell has, or 0 for the kinds of cell that have none.
#[inline(always)]
fn cache_key(cell: Cell) -> u64 {
    match cell {
        Cell::Int(int @ 0..) => int as u64 + 2,
        Cell::Symbol(word) => !u64::from(word.id()),
        Cell::Empty => 1,
        _ => 0,
    }
}
