//! Comma-separated values. No cell needs quotes: each is a number or a [`Word`](crate::gemm::Word).

use crate::gemm::{Cell, Column};

pub fn header(columns: &[Column]) -> String {
    let names: Vec<_> = columns.iter().map(|column| column.name()).collect();
    names.join(",") + "\n"
}

#[inline]
pub fn push_row(cells: impl Iterator<Item = Cell>, text: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    for cell in cells {
        match cell {
            Cell::Empty => {}
            Cell::Int(int) => text.extend_from_slice(digits.format(int).as_bytes()),
            Cell::Word(word) => text.extend_from_slice(word.as_str().as_bytes()),
        }
        text.push(b',');
    }
    text.pop();
    text.push(b'\n');
}
