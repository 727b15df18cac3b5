//! A text in which chosen digits may be any digits, compared a vector at a time.

use std::ops::Range;

use crate::vector::{self, BLOCK_BYTES, Bounds};

pub struct Stencil(Box<[Bounds]>);

impl Stencil {
    pub fn new(text: &[u8]) -> Self {
        let block = |text: &[u8]| {
            let mut block = Bounds { lowest: [0; BLOCK_BYTES], tolerance: [u8::MAX; BLOCK_BYTES] };
            block.lowest[..text.len()].copy_from_slice(text);
            block.tolerance[..text.len()].fill(0);
            block
        };
        Self(text.chunks(BLOCK_BYTES).map(block).collect())
    }

    pub fn allow_digits(&mut self, span: Range<usize>) {
        for at in span {
            let block = &mut self.0[at / BLOCK_BYTES];
            block.lowest[at % BLOCK_BYTES] = b'0';
            block.tolerance[at % BLOCK_BYTES] = 9;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// Whether `text` starts with a fit. It must reach to the end of the last block.
    #[inline(always)]
    pub fn opens(&self, text: &[u8]) -> bool {
        let blocks = text.as_chunks().0.get(..self.0.len());
        blocks.is_some_and(|blocks| vector::are_within(blocks, &self.0))
    }
}
