//! A row's cells packed into a few bytes. Equal rows have equal keys, and a key unpacks to its row.
//!
//! A cell is a tag byte, which holds its kind and length, and then its significant bytes. A key is
//! padded with zeros to whole words.

use crate::gemm::{Cell, Column, Gemm, Word};

pub const WORD_BYTES: usize = size_of::<u64>();

const LEN_BITS: u8 = 0x0f;
const EMPTY: u8 = 0x10;
const INT: u8 = 0x20;
const WORD: u8 = 0x30;

#[derive(Clone, Copy)]
pub struct Key<'a>(pub(super) &'a [u8]);

/// How many bytes [`pack`] may write to.
pub fn room_for(columns: usize) -> usize {
    (1 + WORD_BYTES) * (columns + 1)
}

#[inline]
pub fn pack<'a>(gemm: &Gemm, columns: &[Column], room: &'a mut [u8]) -> &'a [u8] {
    let mut end = 0;
    for column in columns {
        let (kind, bits) = match column.cell(gemm) {
            Cell::Empty => (EMPTY, 0),
            Cell::Int(int) => (INT, int as u64),
            Cell::Word(word) => (WORD, u64::from(word.id())),
        };
        let len = (bits | 1).ilog2() as usize / 8 + 1;
        let cell = &mut room[end..end + 1 + WORD_BYTES];
        cell[0] = kind | len as u8;
        cell[1..].copy_from_slice(&bits.to_le_bytes());
        end += 1 + len;
    }
    room[end..end + WORD_BYTES].fill(0);
    &room[..end.next_multiple_of(WORD_BYTES)]
}

impl Iterator for Key<'_> {
    type Item = Cell;

    #[inline]
    fn next(&mut self) -> Option<Cell> {
        let (&tag, rest) = self.0.split_first().filter(|&(&tag, _)| tag != 0)?;
        let (payload, after) = rest.split_at(usize::from(tag & LEN_BITS));
        self.0 = after;
        let bits = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word) & (u64::MAX >> (64 - 8 * payload.len())),
            None => payload.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        };
        Some(match tag & !LEN_BITS {
            INT => Cell::Int(bits as i64),
            WORD => Word::from_id(bits as u32).into(),
            _ => Cell::Empty,
        })
    }
}
