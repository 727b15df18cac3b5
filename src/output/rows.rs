//! Writes the rows of a table. Even distinct rows share most of their cells, so the text of recent
//! cells is cached.

use ahash::AHashMap;

use super::TableFormat;
use crate::gemm::{Cell, Options, Symbols};

const CACHED_NUMBERS: usize = 256;
/// Names have their own slots, so that a stream of distinct numbers does not evict them.
const CACHED_NAMES: usize = 128;
const SHORT_BYTES: usize = 32;
/// An upper bound on a row of short cells and JSON keys, even with every column.
const LINE_BYTES: usize = 4096;

pub struct RowWriter {
    format: TableFormat,
    keys: Vec<String>,
    has_one_column: bool,
    cache: Box<[CachedCell; CACHED_NUMBERS + CACHED_NAMES]>,
    /// Options are too large for a cache key, and slow to format.
    options_texts: AHashMap<Options, Vec<u8>>,
    line: Box<[u8; LINE_BYTES + SHORT_BYTES]>,
}

/// A cell's text and separator, padded so that one fixed-size copy writes them.
#[derive(Clone, Copy, Default)]
struct CachedCell {
    key: u64,
    text: [u8; SHORT_BYTES],
    len: usize,
}

/// A row that is being written. Its length can stay in a register, unlike that of a `Vec`.
pub struct RowBuffer<'a> {
    writer: &'a mut RowWriter,
    text: &'a mut Vec<u8>,
    symbols: &'a Symbols,
    len: usize,
    column: usize,
}

impl RowWriter {
    pub fn new(format: TableFormat, names: &[&str]) -> Self {
        let (keys, has_one_column) = (format.keys(names), names.len() == 1);
        let (cache, line) = (Box::new([CachedCell::default(); _]), Box::new([0; _]));
        Self { format, keys, has_one_column, cache, options_texts: AHashMap::new(), line }
    }

    #[inline(always)]
    pub fn start_row<'a>(
        &'a mut self,
        text: &'a mut Vec<u8>,
        symbols: &'a Symbols,
    ) -> RowBuffer<'a> {
        RowBuffer { writer: self, text, symbols, len: 0, column: 0 }
    }

    /// Formats a cell, caches it, and adds it to the first `len` bytes of the line. A long cell is
    /// appended to `text` instead, after the line so far. Returns the line's new length.
    #[inline(never)]
    fn format(&mut self, cell: Cell, len: usize, symbols: &Symbols, text: &mut Vec<u8>) -> usize {
        let slow = || self.format.cell_text(cell, self.has_one_column, symbols);
        let (mut digits, separator) = (itoa::Buffer::new(), self.format.separator());
        let formatted = match cell {
            Cell::Int(int) => digits.format(int).as_bytes(),
            Cell::Wide(wide) if let Ok(n) = u64::try_from(wide.get()) => digits.format(n).as_ref(),
            Cell::Options(options) if self.options_texts.len() < CACHED_NUMBERS => {
                self.options_texts.entry(options).or_insert_with(slow)
            }
            _ => &slow(),
        };
        if formatted.len() >= SHORT_BYTES {
            [&self.line[..len], formatted, &[separator]].into_iter().for_each(|it| text.extend(it));
            return 0;
        }
        let (key, slot) = cache_key_and_slot(cell);
        let cached = &mut self.cache[slot];
        *cached = CachedCell { key, text: [separator; SHORT_BYTES], len: formatted.len() + 1 };
        cached.text[..formatted.len()].copy_from_slice(formatted);
        self.line[len..][..SHORT_BYTES].copy_from_slice(&cached.text);
        len + cached.len
    }
}

impl RowBuffer<'_> {
    #[inline(always)]
    pub fn push(&mut self, cell: Cell) {
        let writer = &mut *self.writer;
        if let Some(key) = writer.keys.get(self.column) {
            writer.line[self.len..][..key.len()].copy_from_slice(key.as_bytes());
            (self.len, self.column) = (self.len + key.len(), self.column + 1);
        }
        let (key, slot) = cache_key_and_slot(cell);
        let cached = &writer.cache[slot];
        if cached.key == key && key != 0 {
            writer.line[self.len % LINE_BYTES..][..SHORT_BYTES].copy_from_slice(&cached.text);
            self.len += cached.len;
        } else {
            self.len = writer.format(cell, self.len, self.symbols, self.text);
        }
    }

    /// Appends the row to the text, replacing its last separator with the row terminator.
    #[inline(always)]
    pub fn end(self) {
        self.text.extend_from_slice(&self.writer.line[..self.len]);
        self.text.pop();
        if self.writer.format == TableFormat::Jsonl {
            self.text.push(b'}');
        }
        self.text.push(b'\n');
    }
}

/// Returns a cell's unique cache key, or 0 if it is not cacheable, and its slot in the cache.
#[inline(always)]
fn cache_key_and_slot(cell: Cell) -> (u64, usize) {
    let name = |id: u64| (!id, CACHED_NUMBERS + id as usize % CACHED_NAMES);
    match cell {
        Cell::Int(int @ 0..) => {
            // Sizes are often powers of two, which only the high bits of a product tell apart.
            let mixed = (int as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (int as u64 + 1, (mixed >> (64 - CACHED_NUMBERS.ilog2())) as usize)
        }
        Cell::Empty => name(0),
        Cell::Symbol(symbol) => name(symbol.id().into()),
        Cell::File(file) => name(u64::from(file.0) << 20 | 0xf_ffff),
        _ => (0, CACHED_NUMBERS + CACHED_NAMES - 2),
    }
}
