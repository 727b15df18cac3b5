//! The GPUs that times can be estimated for: their peaks, and how near to them a GEMM comes.

use std::fmt;
use std::str::FromStr;

use super::{AmdChip, Gemm, Symbol};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gpu {
    /// `None` for a GPU that the user described by its rates.
    name: Option<&'static str>,
    /// The dense peak of each [`Precision`] in TFLOP/s, or 0 if the GPU has no such arithmetic.
    tflops: [f64; 6],
    gigabytes_per_second: f64,
    pub(super) efficiency: Efficiency,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Precision {
    F64,
    F32,
    Tf32,
    Bits16,
    Bits8,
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

const fn gpu(
    name: &'static str,
    tflops: [f64; 6],
    gigabytes_per_second: f64,
    efficiency: Efficiency,
) -> Gpu {
    Gpu { name: Some(name), tflops, gigabytes_per_second, efficiency }
}

/// The peaks are those of the makers' data sheets, for matrix units and without sparsity. A plain
/// NVIDIA name is the SXM board, and `mi250x` is one of that module's two dies, which a job sees as
/// one GPU. A variant follows the name that it starts with.
#[rustfmt::skip]
const GPUS: &[Gpu] = &[
    //                  f64    f32    TF32  16-bit   8-bit    4-bit    GB/s
    gpu("a100",      [ 19.5,  19.5,  156.0,  312.0,  624.0,     0.0], 2039.0, NVIDIA),
    gpu("a100-40gb", [ 19.5,  19.5,  156.0,  312.0,  624.0,     0.0], 1555.0, NVIDIA),
    gpu("h100",      [ 67.0,  67.0,  495.0,  989.0, 1979.0,     0.0], 3350.0, NVIDIA),
    gpu("h100-pcie", [ 51.0,  51.0,  378.0,  756.0, 1513.0,     0.0], 2000.0, NVIDIA),
    gpu("h100-nvl",  [ 60.0,  60.0,  418.0,  835.0, 1671.0,     0.0], 3900.0, NVIDIA),
    gpu("h200",      [ 67.0,  67.0,  495.0,  989.0, 1979.0,     0.0], 4800.0, NVIDIA),
    gpu("h200-nvl",  [ 60.0,  60.0,  418.0,  835.0, 1671.0,     0.0], 4800.0, NVIDIA),
    gpu("b200",      [ 37.0,  75.0, 1100.0, 2250.0, 4500.0,  9000.0], 7700.0, NVIDIA),
    gpu("l40s",      [  1.4,  91.6,  183.0,  362.0,  733.0,     0.0],  864.0, NVIDIA),
    gpu("mi210",     [ 45.3,  45.3,    0.0,  181.0,  181.0,     0.0], 1638.0, AMD),
    gpu("mi250x",    [ 47.9,  47.9,    0.0,  191.5,  191.5,     0.0], 1638.0, AMD),
    gpu("mi300x",    [163.4, 163.4,  653.7, 1307.4, 2614.9,     0.0], 5300.0, AMD),
    gpu("mi325x",    [163.4, 163.4,  653.7, 1307.4, 2614.9,     0.0], 6000.0, AMD),
    gpu("mi355x",    [ 78.6, 157.3,    0.0, 2516.6, 5033.2, 10066.3], 8000.0, AMD),
];

/// The architecture and the compute units of each AMD GPU. An MI250 has fewer than an MI250X.
const CHIPS: [(&str, u16, &[u16]); 5] = [
    ("mi210", 0x90a, &[104]),
    ("mi250x", 0x90a, &[104, 110]),
    ("mi300x", 0x942, &[304]),
    ("mi325x", 0x942, &[304]),
    ("mi355x", 0x950, &[256]),
];

/// The peaks of a GPU that the user described, as multiples of its 16-bit rate.
const USUAL_RATIOS: [f64; 6] = [1.0 / 16.0, 1.0 / 16.0, 0.0, 1.0, 2.0, 4.0];

impl Precision {
    /// The arithmetic for inputs with this many bits in a real number.
    pub fn of(bits: u128, compute_type: Option<Symbol>) -> Self {
        match (bits, compute_type) {
            (33.., _) => Self::F64,
            (32, Some(Symbol::XF32_R)) => Self::Tf32,
            (32, Some(Symbol::F32_F16_R | Symbol::F32_BF16_R)) => Self::Bits16,
            (17.., _) => Self::F32,
            (9.., _) => Self::Bits16,
            (7.., _) => Self::Bits8,
            _ => Self::Bits4,
        }
    }

    /// Whether its fastest kernels need well-aligned matrices.
    pub fn needs_alignment(self) -> bool {
        !matches!(self, Self::F64 | Self::F32)
    }

    pub fn name(self) -> &'static str {
        ["f64", "f32", "TF32", "16-bit", "8-bit", "4-bit"][self as usize]
    }
}

impl Gpu {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        GPUS.iter().filter_map(|gpu| gpu.name)
    }

    /// The GPU that a profiler calls `device`, such as `NVIDIA H100 80GB HBM3`. A slice of a GPU is
    /// unknown, since it has only some of the peaks.
    pub fn of_device(device: &str) -> Option<Self> {
        let device = device.to_lowercase();
        let words: Vec<_> = device.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
        let is_named = |gpu: &&Self| {
            gpu.name.is_some_and(|name| name.split('-').all(|word| words.contains(&word)))
        };
        if words.contains(&"mig") { None } else { GPUS.iter().rfind(is_named).copied() }
    }

    /// Whether it could be the GPU that an input calls `device`. Some traces leave that name empty,
    /// and a GPU that the user described stands for any that gemmx does not know.
    pub fn could_be_named(&self, device: &str) -> bool {
        match Self::of_device(device) {
            Some(known) => known == *self,
            None => device.is_empty() || self.name.is_none(),
        }
    }

    /// Whether AMD could have made it. A GPU that the user described could be any.
    pub fn could_be_amd(&self) -> bool {
        self.name.is_none() || self.is_amd()
    }

    /// Whether it could have run `call`, which may be a tuned result of some chip.
    pub fn could_have_run(&self, call: &Gemm) -> bool {
        call.detail.chip().is_none_or(|chip| self.could_be(chip))
    }

    /// Whether it could be `chip`. A GPU that the user described could be any.
    pub fn could_be(&self, chip: AmdChip) -> bool {
        let fits = |&(name, gfx, units): &(_, _, &[u16])| {
            Some(name) == self.name
                && [0, gfx].contains(&chip.gfx)
                && (chip.compute_units == 0 || units.contains(&chip.compute_units))
        };
        self.name.is_none() || CHIPS.iter().any(fits)
    }

    pub fn has_tf32(&self) -> bool {
        self.tflops[Precision::Tf32 as usize] > 0.0
    }

    pub fn is_amd(&self) -> bool {
        self.efficiency == AMD
    }

    /// The peak rate in FLOP/s. A precision that the GPU lacks runs as the next wider one.
    pub fn peak_flops(&self, precision: Precision) -> f64 {
        1e12 * self.tflops[..=precision as usize].iter().rfind(|&&peak| peak > 0.0).unwrap_or(&1.0)
    }

    /// The peak bandwidth of its memory.
    pub fn bytes_per_second(&self) -> f64 {
        1e9 * self.gigabytes_per_second
    }
}

/// Reads a name in any letter case, or `TFLOPS,GBPS`: a dense 16-bit rate and a bandwidth.
impl FromStr for Gpu {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = |gpu: &&Self| gpu.name.is_some_and(|it| it.eq_ignore_ascii_case(text.trim()));
        let rate = |text: &str| text.trim().parse().ok().filter(|it| (1e-3..1e9).contains(it));
        let described = || {
            let (tflops, bandwidth) = text.split_once(',')?;
            let (tflops, gigabytes_per_second): (f64, _) = (rate(tflops)?, rate(bandwidth)?);
            let tflops = USUAL_RATIOS.map(|ratio| ratio * tflops);
            Some(Self { name: None, tflops, gigabytes_per_second, efficiency: NVIDIA })
        };
        GPUS.iter().find(named).copied().or_else(described).ok_or_else(|| {
            let names = Self::names().collect::<Vec<_>>().join(", ");
            format!("expected one of {names}; or TFLOPS,GBPS, such as 989,3350")
        })
    }
}

/// Writes the GPU as `--gpu` takes it.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => f.write_str(name),
            None => write!(
                f,
                "{},{}",
                self.tflops[Precision::Bits16 as usize],
                self.gigabytes_per_second
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_known_by_whole_words_and_its_variant() {
        for (device, name) in [
            ("NVIDIA H100 80GB HBM3", Some("h100")),
            ("NVIDIA H100 PCIe", Some("h100-pcie")),
            ("NVIDIA A100-SXM4-40GB", Some("a100-40gb")),
            ("NVIDIA A100 80GB PCIe", Some("a100")),
            ("AMD Instinct MI300X VF", Some("mi300x")),
            ("AMD Instinct MI250X/MI250", Some("mi250x")),
            ("NVIDIA RTX A1000", None),
            ("NVIDIA H100 80GB HBM3 MIG 1g.10gb", None),
        ] {
            assert_eq!(Gpu::of_device(device).and_then(|gpu| gpu.name), name, "{device}");
        }
    }
}
