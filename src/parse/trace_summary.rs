//! What traces say besides their calls: which GPUs they ran on, and the GEMM time that has no size.

use std::collections::BTreeSet;

use crate::gemm::{Gpu, Sources, Timer};
use crate::text::printable;

/// A run keeps this many distinct names of GPUs, which is enough to tell that they disagree.
const MAX_DEVICES: usize = 8;
/// A longer name of a GPU is cut short.
const MAX_DEVICE_BYTES: usize = 80;
/// PyTorch's name for the device of a benchmark that ran on no GPU.
const CPU: &str = "cpu";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TraceSummary {
    /// How many traces were read.
    pub count: u64,
    pub devices: Devices,
    unsized_kernels: [KernelTime; UnsizedCause::ALL.len()],
}

/// The names that traces and results give their GPUs, such as `NVIDIA H100 80GB HBM3`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Devices(BTreeSet<String>);

/// A number of kernels, and their time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelTime {
    pub kernels: u64,
    pub nanoseconds: u64,
}

/// Why no operator gives the size of a GEMM kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnsizedCause {
    GraphReplay,
    TritonTemplate,
    NoShapes,
    NoOperators,
    NoLaunch,
    OtherOperator,
    BadArguments,
}

impl UnsizedCause {
    pub const ALL: [Self; 7] = [
        Self::GraphReplay,
        Self::TritonTemplate,
        Self::NoShapes,
        Self::NoOperators,
        Self::NoLaunch,
        Self::OtherOperator,
        Self::BadArguments,
    ];

    /// The name that a part stores, so it must never change.
    pub fn name(self) -> &'static str {
        self.texts()[0]
    }

    /// Why the kernels have no size, as a clause about "they".
    pub fn reason(self) -> &'static str {
        self.texts()[1]
    }

    /// How to get their sizes, as a command.
    pub fn remedy(self) -> &'static str {
        self.texts()[2]
    }

    fn texts(self) -> [&'static str; 3] {
        match self {
            Self::GraphReplay => [
                "graph-replay",
                "they were replayed from a graph",
                "record a step with graphs off (vLLM: --enforce-eager; SGLang: --disable-cuda-graph)",
            ],
            Self::TritonTemplate => [
                "triton-template",
                "they are Triton templates of torch.compile",
                "record with TORCHINDUCTOR_MAX_AUTOTUNE_GEMM_BACKENDS=ATEN",
            ],
            Self::NoShapes => [
                "no-shapes",
                "their operators were recorded without shapes",
                "record with record_shapes=True (vLLM: torch_profiler_record_shapes)",
            ],
            Self::NoOperators => [
                "no-operators",
                "the trace has no operators",
                "record with ProfilerActivity.CPU too, and record_shapes=True",
            ],
            Self::NoLaunch => [
                "no-launch",
                "they were launched before the recording began",
                "call torch.cuda.synchronize() before the profiler starts",
            ],
            Self::OtherOperator => [
                "other-operator",
                "they belong to convolutions, or to custom operators that gemmx does not know",
                "record a BLAS log too, which has those that a library ran",
            ],
            Self::BadArguments => [
                "bad-arguments",
                "their operators were skipped as damaged",
                "record a BLAS log too, which has those that a library ran",
            ],
        }
    }
}

impl TraceSummary {
    /// The GEMM kernels that have no size, for each cause that has any.
    pub fn unsized_kernels(&self) -> impl Iterator<Item = (UnsizedCause, KernelTime)> {
        let all = UnsizedCause::ALL.into_iter().zip(self.unsized_kernels);
        all.filter(|(_, time)| time.kernels > 0)
    }

    pub fn unsized_nanoseconds(&self) -> u128 {
        self.unsized_kernels.iter().map(|time| u128::from(time.nanoseconds)).sum()
    }

    pub fn add_unsized(&mut self, cause: UnsizedCause, time: KernelTime) {
        self.unsized_kernels[cause as usize].add(time);
    }

    pub fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.devices.add_all(&other.devices);
        other.unsized_kernels().for_each(|(cause, time)| self.add_unsized(cause, time));
    }
}

impl KernelTime {
    pub fn add(&mut self, other: Self) {
        self.kernels = self.kernels.saturating_add(other.kernels);
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
    }
}

impl Devices {
    /// A name from an input, made safe to print.
    pub fn printable_name(name: &[u8]) -> String {
        printable(&name[..name.len().min(MAX_DEVICE_BYTES)])
    }

    /// `name` must be safe to print.
    pub fn add(&mut self, name: &str) {
        self.0.insert(name.into());
        // Dropping the last in order keeps the set independent of the order of the traces.
        if self.0.len() > MAX_DEVICES {
            self.0.pop_last();
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.names().for_each(|name| self.add(name));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether the times of all these sources were measured on `gpu`, as far as the input tells.
    pub fn were_timed_on(&self, sources: Sources, gpu: &Gpu) -> bool {
        sources.iter().all(|source| match source.spec().timer {
            None | Some(Timer::Cpu) => false,
            Some(Timer::AmdGpu) => gpu.could_be_amd(),
            Some(Timer::AnyGpu) => true,
            Some(Timer::NamedDevice) => {
                self.names().all(|name| name != CPU && gpu.could_be_named(name))
            }
        })
    }

    /// Whether any of these sources' times were measured on a CPU.
    pub fn has_cpu_among(&self, sources: Sources) -> bool {
        sources.iter().any(|source| match source.spec().timer {
            Some(Timer::NamedDevice) => self.0.contains(CPU),
            timer => timer == Some(Timer::Cpu),
        })
    }

    /// The GPU that all the names stand for, if they agree and it is known.
    pub fn gpu(&self) -> Option<Gpu> {
        let mut gpus = self.names().map(Gpu::of_device);
        gpus.next()?.filter(|&first| gpus.all(|gpu| gpu == Some(first)))
    }
}
