//! A GPU that times can be estimated for: its peaks, and how near to them a GEMM comes.

use super::{AmdChip, Gemm, Symbol};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gpu {
    /// `None` for a GPU that the user described by its rates.
    pub(super) name: Option<&'static str>,
    /// The dense peaks in TFLOP/s of f64, f32, TF32, and of 16, 8 and 4 bits. A peak is 0 if the GPU
    /// has no such arithmetic, or if the user has not given it.
    pub(super) tflops: [f64; 6],
    pub(super) gigabytes_per_second: f64,
    pub maker: Option<Maker>,
    pub(super) properties: DeviceProperties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Nvidia,
    Amd,
}

/// What a profiler records of a GPU. A number that it leaves out is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceProperties {
    /// The compute capability, or the first digits of the `gfx` number: 90 for 9.0, and 94 for gfx942.
    pub architecture: u64,
    /// Streaming multiprocessors, or compute units.
    pub compute_units: u64,
    pub gibibytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    F64,
    F32,
    Tf32,
    Bits16,
    Int8,
    Fp8,
    Fp6,
    Bits4,
}

/// What a library achieves on a GPU. Each pair is the share of the peak rate and of the bandwidth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Efficiency {
    pub aligned: [f64; 2],
    /// For leading dimensions that are multiples of only 4 or 8 bytes, and then of less.
    pub misaligned: [[f64; 2]; 2],
    /// The share of the peak rate that TF32 reaches at best.
    pub tf32: f64,
    /// What every call takes, however little it does.
    pub latency_us: f64,
}

/// Fitted to traces from an H100, and checked on an H200. Any other NVIDIA GPU borrows it.
const NVIDIA: Efficiency = Efficiency {
    aligned: [0.75, 0.85],
    misaligned: [[0.22, 0.5], [0.12, 0.3]],
    tf32: 0.5,
    latency_us: 3.5,
};
/// Fitted to traces from an MI300X, which have no TF32 and one misaligned call, so those shares are
/// rough. Any other AMD GPU borrows it.
const AMD: Efficiency =
    Efficiency { aligned: [0.4, 0.6], misaligned: [[0.3, 0.5]; 2], tf32: 0.4, latency_us: 5.0 };

impl Precision {
    /// The arithmetic for inputs with this many bits in a real number.
    pub fn of(bits: u32, is_integer: bool, compute_type: Option<Symbol>) -> Self {
        match (bits, compute_type) {
            (33.., _) => Self::F64,
            (32, Some(Symbol::XF32_R)) => Self::Tf32,
            (32, Some(Symbol::F32_F16_R | Symbol::F32_BF16_R)) => Self::Bits16,
            (17.., _) => Self::F32,
            (9.., _) => Self::Bits16,
            (7.., _) if is_integer => Self::Int8,
            (7.., _) => Self::Fp8,
            (5.., _) => Self::Fp6,
            _ => Self::Bits4,
        }
    }

    /// Whether its fastest kernels need well-aligned matrices.
    pub fn needs_alignment(self) -> bool {
        !matches!(self, Self::F64 | Self::F32)
    }

    pub fn name(self) -> &'static str {
        ["f64", "f32", "TF32", "16-bit", "int8", "FP8", "FP6", "4-bit"][self as usize]
    }
}

impl Gpu {
    /// Whether it could be the GPU that an input calls `device`. Some traces leave that name empty,
    /// and a GPU that the user described stands for any that gemmx does not know.
    pub fn could_be_named(&self, device: &str) -> bool {
        match Self::of_device(device) {
            Some(known) => known == *self,
            None => device.is_empty() || self.name.is_none(),
        }
    }

    /// Whether AMD could have made it.
    pub fn could_be_amd(&self) -> bool {
        self.maker != Some(Maker::Nvidia)
    }

    /// Whether it could have run `call`, which may be a tuned result of some chip.
    pub fn could_have_run(&self, call: &Gemm) -> bool {
        call.detail.chip().is_none_or(|chip| self.could_be(chip))
    }

    /// Whether it could be `chip`. A GPU that the user described could be any.
    pub fn could_be(&self, chip: AmdChip) -> bool {
        let DeviceProperties { architecture, compute_units, .. } = self.properties;
        let is_same_architecture =
            [0, architecture].contains(&u64::from((chip.gfx >> 8) * 10 + (chip.gfx >> 4 & 0xf)));
        // An MI250 has six units fewer than an MI250X, and goes by its name.
        let units = u64::from(chip.compute_units);
        let has_same_units = units == 0 || (units..=units + 6).contains(&compute_units);
        self.name.is_none() || self.is_amd() && is_same_architecture && has_same_units
    }

    pub fn has_all_peaks(&self) -> bool {
        [Precision::F64, Precision::F32, Precision::Tf32]
            .iter()
            .all(|&it| self.peak_flops(it).is_some())
    }

    pub fn has_tf32(&self) -> bool {
        self.tflops[Precision::Tf32 as usize] > 0.0
    }

    pub fn is_amd(&self) -> bool {
        self.maker == Some(Maker::Amd)
    }

    /// See [`DeviceProperties::architecture`].
    pub fn architecture(&self) -> u64 {
        self.properties.architecture
    }

    /// A GPU whose maker is unknown gets NVIDIA's.
    pub(super) fn efficiency(&self) -> &'static Efficiency {
        if self.is_amd() { &AMD } else { &NVIDIA }
    }

    /// The peak rate in FLOP/s. A precision that the GPU lacks runs as the next wider one. `None` if
    /// the user has described the GPU without that peak.
    pub fn peak_flops(&self, precision: Precision) -> Option<f64> {
        let first_with_fp8 = if self.is_amd() { 94 } else { 89 };
        let lacks_fp8 = (1..first_with_fp8).contains(&self.architecture());
        let index = match precision {
            Precision::Fp8 | Precision::Fp6 | Precision::Bits4 if lacks_fp8 => 3,
            Precision::Fp6 if self.is_amd() => 5,
            Precision::Int8 | Precision::Fp8 | Precision::Fp6 => 4,
            Precision::Bits4 => 5,
            wider => wider as usize,
        };
        let widest = if self.name.is_some() { 0 } else { index };
        self.tflops[widest..=index].iter().rfind(|&&peak| peak > 0.0).map(|peak| 1e12 * peak)
    }

    /// The peak bandwidth of its memory.
    pub fn bytes_per_second(&self) -> f64 {
        1e9 * self.gigabytes_per_second
    }
}
