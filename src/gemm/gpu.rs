//! The GPUs that times can be estimated for: their peaks, and how near to them a GEMM comes.

use std::fmt;
use std::str::FromStr;

use super::Symbol;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gpu {
    /// `None` for a GPU that the user described by its rates.
    name: Option<&'static str>,
    /// The dense peak rates in TFLOP/s: 16-bit, f32 and TF32.
    tflops: [f64; 3],
    gigabytes_per_second: f64,
}

const GPUS: &[Gpu] =
    &[Gpu { name: Some("h100"), tflops: [989.0, 67.0, 495.0], gigabytes_per_second: 3350.0 }];

impl Gpu {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        GPUS.iter().filter_map(|gpu| gpu.name)
    }

    /// The GPU that a profiler calls `device`, such as `NVIDIA H100 80GB HBM3`.
    pub fn of_device(device: &str) -> Option<Self> {
        let device = device.to_lowercase();
        GPUS.iter().copied().find(|gpu| gpu.name.is_some_and(|name| device.contains(name)))
    }

    pub fn has_tf32(&self) -> bool {
        self.tflops[2] > 0.0
    }

    /// The peak rate in FLOP/s for inputs of `input_type`, with this compute type.
    pub fn peak_flops(&self, input_type: Symbol, compute_type: Option<Symbol>) -> f64 {
        1e12 * match (input_type, compute_type) {
            (Symbol::F32_R, Some(Symbol::XF32_R)) if self.has_tf32() => self.tflops[2],
            (Symbol::F32_R | Symbol::F64_R, _) => self.tflops[1],
            _ => self.tflops[0],
        }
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
            let tflops = [1.0, 1.0 / 16.0, 0.0].map(|share| Some(share * rate(tflops)?));
            let tflops = [tflops[0]?, tflops[1]?, tflops[2]?];
            Some(Self { name: None, tflops, gigabytes_per_second: rate(bandwidth)? })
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
            None => write!(f, "{},{}", self.tflops[0], self.gigabytes_per_second),
        }
    }
}
