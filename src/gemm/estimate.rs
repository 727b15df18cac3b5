//! The time model: what a call should take on a GPU, and what limits it.

use super::{Dim, Gemm, Gpu, Int, Symbol, Symbols, Transpose};

/// Matrices whose leading dimensions are multiples of this many bytes get the fastest kernels.
const GOOD_ALIGNMENT_BYTES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    pub nanoseconds: u64,
    /// What the call would take if its matrices were well aligned. It is never more.
    pub aligned_nanoseconds: u64,
    pub bound: Bound,
}

/// The largest part of a call's estimated time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    Compute,
    Memory,
    Latency,
}

impl Bound {
    pub const ALL: [Self; 3] = [Self::Compute, Self::Memory, Self::Latency];

    pub fn symbol(self) -> Symbol {
        match self {
            Self::Compute => Symbol::COMPUTE,
            Self::Memory => Symbol::MEMORY,
            Self::Latency => Symbol::LATENCY,
        }
    }
}

impl Gpu {
    /// The estimate for one call. It is `None` if the input does not give A's type.
    pub fn estimate(&self, call: &Gemm, symbols: &Symbols) -> Option<Estimate> {
        let call = call.with_usual_layout();
        let (flops, bytes) = (call.flops(symbols).ok()? as f64, call.bytes(symbols).ok()?? as f64);
        let peak = self.peak_flops(call.types[0]?, call.compute_type);
        let latency = if flops > 0.0 { 2.5e-6 } else { 0.0 };
        let seconds = |[of_peak, of_bandwidth]: [f64; 2]| {
            [flops / (peak * of_peak), bytes / (self.bytes_per_second() * of_bandwidth)]
        };
        let is_misaligned = call.element_bits(symbols)[0] == Some(16)
            && call.alignment(symbols).is_some_and(|bytes| bytes < GOOD_ALIGNMENT_BYTES);
        let aligned = seconds([0.75, 0.85]);
        let [compute, memory] = if is_misaligned { seconds([0.15, 0.5]) } else { aligned };
        let total = |[compute, memory]: [f64; 2]| (1e9 * (compute.max(memory) + latency)) as u64;
        let bound = match compute.max(memory) {
            work if work <= latency => Bound::Latency,
            _ if compute >= memory => Bound::Compute,
            _ => Bound::Memory,
        };
        Some(Estimate {
            nanoseconds: total([compute, memory]),
            aligned_nanoseconds: total(aligned),
            bound,
        })
    }
}

impl Gemm {
    /// The call with the usual values for what its input leaves out: A's type for the other
    /// matrices, and no padding in a matrix whose transpose is known.
    pub fn with_usual_layout(&self) -> Self {
        let mut call = *self;
        call.types = self.types.map(|name| name.and_then(Symbol::known).or(self.types[0]));
        let rows = |transpose: Option<Transpose>, plain, transposed| match transpose {
            Some(Transpose::N) => self.dims[plain],
            Some(_) => self.dims[transposed],
            None => Int::UNKNOWN,
        };
        let packed = [
            (Dim::Lda, rows(self.trans_a, Dim::M, Dim::K)),
            (Dim::Ldb, rows(self.trans_b, Dim::K, Dim::N)),
            (Dim::Ldc, self.dims[Dim::M]),
        ];
        for (ld, rows) in packed.into_iter().filter(|&(ld, _)| self.dims[ld].get().is_none()) {
            call.dims[ld] = rows;
        }
        call
    }
}
