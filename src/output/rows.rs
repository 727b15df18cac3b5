//! Writes rows. Even distinct rows share most of their cells, so the text of recent ones is kept.

use super::{Format, Syntax};
use crate::gemm::Cell;

const RECENT_CELLS: usize = 256;
const SHORT_BYTES: usize = 32;

#[derive(Clone)]
pub struct Rows {
    syntax: Syntax,
    /// The place of the next cell's opening.
    column: usize,
    recent: Box<[Spelt; RECENT_CELLS]>,
}

/// A cell's text with its separator, padded so that it is copied without a loop.
#[derive(Clone, Copy)]
struct Spelt {
    /// No cell has the identity 0.
    identity: u64,
    text: [u8; SHORT_BYTES],
    len: usize,
}

impl Rows {
    pub fn new(format: Format, names: &[&str]) -> Self {
        let nothing = Spelt { identity: 0, text: [0; SHORT_BYTES], len: 0 };
        Self { syntax: format.syntax(names), column: 0, recent: Box::new([nothing; RECENT_CELLS]) }
    }

    #[inline(always)]
    pub fn push_cell(&mut self, cell: Cell, text: &mut Vec<u8>) {
        if let Some(opening) = self.syntax.openings.get(self.column) {
            text.extend_from_slice(opening.as_bytes());
            self.column += 1;
        }
        let identity = identity(cell);
        // Sizes are often powers of two, which only a product's high bits tell apart.
        let place = identity.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_CELLS.ilog2());
        let spelt = &mut self.recent[place as usize];
        if spelt.identity == identity && identity != 0 {
            let end = text.len() + spelt.len;
            text.extend_from_slice(&spelt.text);
            text.truncate(end);
        } else {
            spell(cell, &self.syntax, spelt, text);
        }
    }

    #[inline(always)]
    pub fn end_row(&mut self, text: &mut Vec<u8>) {
        self.column = 0;
        text.pop();
        self.syntax.row_end.bytes().for_each(|byte| text.push(byte));
    }
}

/// A number that no other cell has, or 0 for the cells that are not worth keeping.
#[inline(always)]
fn identity(cell: Cell) -> u64 {
    match cell {
        Cell::Int(int @ 0..) => int as u64 + 2,
        Cell::Word(word) => !u64::from(word.id()),
        Cell::Empty => 1,
        _ => 0,
    }
}

#[inline(never)]
fn spell(cell: Cell, syntax: &Syntax, spelt: &mut Spelt, text: &mut Vec<u8>) {
    let start = text.len();
    match cell {
        Cell::Int(int) => text.extend_from_slice(itoa::Buffer::new().format(int).as_bytes()),
        _ => text.extend_from_slice((syntax.spell)(cell, syntax.separator).as_bytes()),
    }
    text.push(syntax.separator);
    if let len @ ..=SHORT_BYTES = text.len() - start {
        (spelt.identity, spelt.len) = (identity(cell), len);
        spelt.text[..len].copy_from_slice(&text[start..]);
    }
}
