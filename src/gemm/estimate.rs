//! The time model: what a call should take on a GPU, and what limits it.

use super::cost::to_f64;
use super::gpu::Efficiency;
use super::{Dim, Gemm, Gpu, Precision, Symbol, Symbols};

/// Matrices whose leading dimensions are multiples of this many bytes get the fastest kernels.
pub const GOOD_ALIGNMENT_BYTES: u32 = 16;
/// Below this many bytes, a kernel cannot even copy its matrices asynchronously.
const FAIR_ALIGNMENT_BYTES: u32 = 4;
/// The elements of a result that a GPU could have computed while it ramps up and drains.
const IDLE_ELEMENTS: f64 = 400_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    pub nanoseconds: u64,
    /// What the call would take if its matrices were well aligned. It is never more.
    pub aligned_nanoseconds: u64,
    pub bound: Bound,
    pub precision: Precision,
}

/// The largest part of a call's estimated time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    Compute,
    Memory,
    Latency,
}

impl Estimate {
    pub fn is_misaligned(&self) -> bool {
        self.aligned_nanoseconds < self.nanoseconds
    }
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
    /// The estimate for one call. It is `None` without A's type, or without the peak for that type.
    pub fn estimate(&self, call: &Gemm, symbols: &Symbols) -> Option<Estimate> {
        let call = call.with_usual_layout();
        let (flops, bytes) = (call.flops(symbols).ok()?, call.bytes(symbols).ok()??);
        let (flops, bytes) = (to_f64(flops), to_f64(bytes));
        let precision = call.precision(symbols)?;
        let peak = self.peak_flops(precision)?;
        let Efficiency { mut aligned, misaligned, tf32, latency_us } = *self.efficiency();
        if precision == Precision::Tf32 && self.has_tf32() {
            aligned[0] = tf32;
        }
        let latency = if flops > 0.0 { 1e-6 * latency_us } else { 0.0 };
        // A small result leaves cores idle, but a library then splits K, which limits the loss.
        let sizes =
            [Dim::M, Dim::N, Dim::Batch].map(|dim| call.dims[dim].get().unwrap_or(1) as f64);
        let idle_flops = flops * (IDLE_ELEMENTS / sizes.iter().product::<f64>()).clamp(0.0, 1.0);
        let seconds = |[of_peak, of_bandwidth]: [f64; 2]| {
            let compute = (flops / of_peak + idle_flops / aligned[0]) / peak;
            [compute, bytes / (self.bytes_per_second() * of_bandwidth)]
        };
        let alignment = if precision.needs_alignment() { call.alignment(symbols) } else { None };
        let [compute, memory] = match alignment {
            None | Some(GOOD_ALIGNMENT_BYTES..) => seconds(aligned),
            Some(FAIR_ALIGNMENT_BYTES..) => seconds(misaligned[0]),
            Some(_) => seconds(misaligned[1]),
        };
        let total = |[compute, memory]: [f64; 2]| (1e9 * (compute.max(memory) + latency)) as u64;
        let bound = match compute.max(memory) {
            work if work <= latency => Bound::Latency,
            _ if compute >= memory => Bound::Compute,
            _ => Bound::Memory,
        };
        Some(Estimate {
            nanoseconds: total([compute, memory]),
            aligned_nanoseconds: total(seconds(aligned)),
            bound,
            precision,
        })
    }
}

impl Gemm {
    /// `None` if the input does not give A's type.
    #[inline(always)]
    fn precision(&self, symbols: &Symbols) -> Option<Precision> {
        let [a, b, ..] = self.element_bits(symbols);
        let parts = if self.is_complex(symbols) { 2 } else { 1 };
        let is_integer = matches!(self.types[0], Some(Symbol::I8_R | Symbol::U8_R));
        Some(Precision::of(a?.max(b.unwrap_or(0)) / parts, is_integer, self.compute_type))
    }

    /// The call with the usual values for what its input leaves out: A's type for the other
    /// matrices, and no padding in a matrix whose transpose is known.
    #[inline(always)]
    pub fn with_usual_layout(&self) -> Self {
        let mut call = *self;
        call.types = self.types.map(|name| name.and_then(Symbol::known).or(self.types[0]));
        let packed = Dim::LDS.into_iter().zip(self.dims.stored_rows(self.row_dims())).take(3);
        for (ld, rows) in packed.filter(|&(ld, _)| self.dims[ld].get().is_none()) {
            call.dims[ld] = rows;
        }
        call
    }
}
