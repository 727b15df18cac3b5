//! Narrows UTF-16, which Windows shells write, to one byte a unit.

use std::io::{self, Read};

/// Records are ASCII, so all other characters can become one byte that is not.
const NOT_ASCII: u8 = 0xff;
const INPUT_BYTES: usize = 512 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Wide,
}

impl ByteOrder {
    /// Goes by the byte-order mark, or else by a start that is all ASCII text in one order.
    pub fn recognise(head: &[u8]) -> Option<Self> {
        let is_text =
            |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace() || byte == 0x1b;
        match head.as_chunks().0 {
            [[0xff, 0xfe], ..] => Some(Self::Little),
            [[0xfe, 0xff], ..] => Some(Self::Wide),
            units if units.len() < 4 => None,
            units if units.iter().all(|&[low, high]| is_text(low) && high == 0) => {
                Some(Self::Little)
            }
            units if units.iter().all(|&[high, low]| is_text(low) && high == 0) => Some(Self::Wide),
            _ => None,
        }
    }
}

pub struct Utf16<R> {
    order: ByteOrder,
    source: R,
    input: Vec<u8>,
    /// 1 if a read ended inside a unit, whose first byte then starts `input`.
    held: usize,
}

impl<R: Read> Utf16<R> {
    pub fn new(order: ByteOrder, source: R) -> Self {
        Self { order, source, input: vec![0; INPUT_BYTES], held: 0 }
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let wanted = (2 * output.len()).min(INPUT_BYTES);
        while self.held < 2 {
            match self.source.read(&mut self.input[self.held..wanted.max(self.held)])? {
                0 => return Ok(0),
                len => self.held += len,
            }
        }
        let units = self.input[..self.held].as_chunks().0;
        let swaps = self.order == ByteOrder::Wide;
        for (byte, &unit) in output.iter_mut().zip(units) {
            let unit = if swaps { u16::from_be_bytes(unit) } else { u16::from_le_bytes(unit) };
            *byte = if unit < 0x80 { unit as u8 } else { NOT_ASCII };
        }
        let len = units.len();
        self.input[0] = self.input[self.held - 1];
        self.held %= 2;
        Ok(len)
    }
}
