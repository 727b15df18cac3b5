//! A stencil: a byte pattern in which chosen positions match any digit, compared with SIMD.

use std::ops::Range;

use crate::vector::{BLOCK_BYTES, Bounds, Simd};

/// A longer stencil is checked at its end first.
pub const LONG_BYTES: usize = 768;

pub struct Stencil {
    bounds: Box<[Bounds]>,
    has_hex: bool,
}

impl Stencil {
    pub fn new(text: &[u8]) -> Self {
        let block = |text: &[u8]| {
            let mut block = Bounds { lowest: [0; BLOCK_BYTES], tolerance: [u8::MAX; BLOCK_BYTES] };
            block.lowest[..text.len()].copy_from_slice(text);
            block.tolerance[..text.len()].fill(0);
            block
        };
        Self { bounds: text.chunks(BLOCK_BYTES).map(block).collect(), has_hex: false }
    }

    pub fn allow_digits(&mut self, span: Range<usize>) {
        self.allow(span, 9);
    }

    pub fn allow_hex_digits(&mut self, span: Range<usize>) {
        self.has_hex = true;
        self.allow(span, Bounds::HEX_TOLERANCE);
    }

    /// Narrows a position that allows any digit to those from 1 to 9.
    pub fn forbid_zero(&mut self, at: usize) {
        let Bounds { lowest, tolerance } = &mut self.bounds[at / BLOCK_BYTES];
        if tolerance[at % BLOCK_BYTES] == 9 {
            (lowest[at % BLOCK_BYTES], tolerance[at % BLOCK_BYTES]) = (b'1', 8);
        }
    }

    fn allow(&mut self, span: Range<usize>, tolerance: u8) {
        for at in span {
            let block = &mut self.bounds[at / BLOCK_BYTES];
            block.lowest[at % BLOCK_BYTES] = b'0';
            block.tolerance[at % BLOCK_BYTES] = tolerance;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.bounds)
    }

    /// Like [`Self::matches_prefix`], but quicker for a stencil of one block and no addresses.
    #[inline(always)]
    pub fn matches_short_prefix(&self, simd: Simd, text: &[u8]) -> bool {
        match (&*self.bounds, text.first_chunk()) {
            (bounds @ [_], Some(block)) if !self.has_hex => {
                simd.within_bounds(std::array::from_ref(block), bounds, false)
            }
            _ => self.matches_prefix(simd, text),
        }
    }

    /// Whether `text` starts with a match. False if it ends before the stencil's last block does.
    #[inline(always)]
    pub fn matches_prefix(&self, simd: Simd, text: &[u8]) -> bool {
        let Some(blocks) = text.as_chunks().0.get(..self.bounds.len()) else { return false };
        if self.bounds.len() <= LONG_BYTES / BLOCK_BYTES {
            return simd.within_bounds(blocks, &self.bounds, self.has_hex);
        }
        // A text whose numbers have other lengths differs at the end, which spares a long comparison.
        let tail = self.bounds.len() - 2;
        simd.within_bounds(&blocks[tail..], &self.bounds[tail..], false)
            && simd.within_bounds(blocks, &self.bounds, self.has_hex)
    }
}
