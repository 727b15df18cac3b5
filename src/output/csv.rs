//! Comma-separated values. No cell needs quotes: each is a number or a [`Word`](crate::gemm::Word).

use crate::gemm::{Cell, Column};

const RECENT_CELLS: usize = 256;
const SHORT_BYTES: usize = 24;

pub fn header(columns: &[Column]) -> String {
    let names: Vec<_> = columns.iter().map(|column| column.name).collect();
    names.join(",") + "\n"
}

/// Writes rows. Even distinct rows share most of their cells, so it keeps the text of recent ones.
pub struct Rows {
    recent: Box<[Spelt; RECENT_CELLS]>,
}

/// A cell's text with its comma, padded so that it is copied without a loop.
#[derive(Clone, Copy)]
struct Spelt {
    cell: Cell,
    text: [u8; SHORT_BYTES],
    len: usize,
}

impl Default for Rows {
    fn default() -> Self {
        let empty = Spelt { cell: Cell::Empty, text: [b','; SHORT_BYTES], len: 1 };
        Self { recent: Box::new([empty; RECENT_CELLS]) }
    }
}

impl Rows {
    #[inline(always)]
    pub fn push(&mut self, cells: impl Iterator<Item = Cell>, text: &mut Vec<u8>) {
        for cell in cells {
            let spelt = &mut self.recent[place(cell)];
            if spelt.cell == cell {
                let end = text.len() + spelt.len;
                text.extend_from_slice(&spelt.text);
                text.truncate(end);
            } else {
                spell(cell, spelt, text);
            }
        }
        if let Some(comma) = text.last_mut() {
            *comma = b'\n';
        }
    }
}

#[inline(always)]
fn place(cell: Cell) -> usize {
    let bits = match cell {
        Cell::Empty => 0,
        Cell::Int(int) => int as u64,
        Cell::Word(word) => !u64::from(word.id()),
    };
    // Sizes are often powers of two, which only a product's high bits tell apart.
    (bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_CELLS.ilog2())) as usize
}

fn spell(cell: Cell, spelt: &mut Spelt, text: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    let spelling = match cell {
        Cell::Empty => "",
        Cell::Int(int) => digits.format(int),
        Cell::Word(word) => word.as_str(),
    };
    text.extend_from_slice(spelling.as_bytes());
    text.push(b',');
    if spelling.len() < SHORT_BYTES {
        *spelt = Spelt { cell, text: [b','; SHORT_BYTES], len: spelling.len() + 1 };
        spelt.text[..spelling.len()].copy_from_slice(spelling.as_bytes());
    }
}
