//! The calls that layouts have read from the current chunk, so that a loop reaches the sink as
//! repeats even if its text differs in pointers, time stamps or numbers that no row needs.

use crate::gemm::{Dim, Dims};

const SLOTS: usize = if cfg!(any(test, fuzzing)) { 16 } else { 1024 };
/// The cache is bypassed for a while once its misses outnumber its hits by this many.
const MAX_EXCESS_MISSES: u32 = 2 * SLOTS as u32;
const BYPASS_RECORDS: u32 = 512 * MAX_EXCESS_MISSES;

#[derive(Default)]
pub struct Repeats {
    /// It is empty until a call has been stored.
    slots: Vec<Repeat>,
    chunk: u64,
    excess_misses: u32,
    bypass: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Repeat {
    dims: Dims,
    layout: u64,
    chunk: u64,
    handle: u32,
}

/// The slot of a call that was not found.
pub struct RepeatVacancy(usize);

impl Repeats {
    /// A cache that is never used.
    #[cfg(test)]
    pub fn bypassed() -> Self {
        Self { bypass: u32::MAX, ..Self::default() }
    }

    pub fn start_chunk(&mut self) {
        self.chunk += 1;
    }

    /// Whether the log has lately had too few repeats to look for them.
    #[inline(always)]
    pub fn is_bypassed(&self) -> bool {
        self.bypass > 0
    }

    /// Counts records that were read without this cache.
    #[inline(always)]
    pub fn pass(&mut self, records: u32) {
        self.bypass = self.bypass.saturating_sub(records);
    }

    /// The sink's handle for an earlier call of this layout, which is named by its serial number.
    #[inline(always)]
    pub fn find(&mut self, layout: u64, dims: &Dims) -> Result<u32, RepeatVacancy> {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let [m, n, k, batch] = [Dim::M, Dim::N, Dim::K, Dim::Batch].map(|dim| dims[dim].to_bits());
        let sizes = (m ^ n << 17 ^ k << 34 ^ batch << 50).wrapping_mul(ODD);
        let slot =
            ((sizes >> 32 ^ sizes ^ layout).wrapping_mul(ODD) >> (64 - SLOTS.ilog2())) as usize;
        if let Some(earlier) = self.slots.get(slot) {
            // `==` on this many bytes would compile to a call of `memcmp`.
            let difference = earlier
                .dims
                .0
                .iter()
                .zip(&dims.0)
                .fold(0, |any, (a, b)| any | (a.to_bits() ^ b.to_bits()));
            if difference | (earlier.layout ^ layout) | (earlier.chunk ^ self.chunk) == 0 {
                self.excess_misses = self.excess_misses.saturating_sub(1);
                return Ok(earlier.handle);
            }
        }
        self.excess_misses += 1;
        if self.excess_misses == MAX_EXCESS_MISSES {
            (self.excess_misses, self.bypass) = (0, BYPASS_RECORDS);
        }
        Err(RepeatVacancy(slot))
    }

    #[inline]
    pub fn remember(
        &mut self,
        RepeatVacancy(slot): RepeatVacancy,
        layout: u64,
        dims: &Dims,
        handle: u32,
    ) {
        self.slots.resize(SLOTS, Repeat::default());
        self.slots[slot] = Repeat { dims: *dims, layout, chunk: self.chunk, handle };
    }
}
