//! The GPUs that the inputs name.

use std::collections::BTreeSet;

use super::{Gpu, Maker, Source, Timer};
use crate::text::printable_start;

/// A run keeps this many distinct names of GPUs, which is enough to tell that they disagree.
const MAX_DEVICES: usize = 8;
/// A longer name of a GPU is cut short.
const MAX_DEVICE_BYTES: usize = 80;
/// PyTorch's name for the device of a benchmark that ran on no GPU.
const CPU: &str = "cpu";

/// The names that traces and results give their GPUs, such as `NVIDIA H100 80GB HBM3`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Devices(BTreeSet<String>);

impl Devices {
    /// A name from an input, made safe to print.
    pub fn printable_name(name: &[u8]) -> String {
        printable_start(name, MAX_DEVICE_BYTES)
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

    /// Whether the times of a source were measured on `gpu`, as far as the input tells.
    pub fn was_timed_on(&self, source: Source, gpu: &Gpu) -> bool {
        match source.spec().timer {
            None | Some(Timer::Cpu) => false,
            Some(Timer::AmdGpu) => gpu.could_be_amd(),
            Some(Timer::AnyGpu) => true,
            Some(Timer::NamedDevice) => {
                self.names().all(|name| name != CPU && gpu.could_be_named(name))
            }
        }
    }

    /// Whether any times of a source were measured on a CPU.
    pub fn was_timed_on_cpu(&self, source: Source) -> bool {
        match source.spec().timer {
            Some(Timer::NamedDevice) => self.0.contains(CPU),
            timer => timer == Some(Timer::Cpu),
        }
    }

    /// The maker of all the GPUs, if their names agree on one.
    pub fn maker(&self) -> Option<Maker> {
        let mut makers = self.names().map(Maker::of_device);
        makers.next()?.filter(|&first| makers.all(|maker| maker == Some(first)))
    }

    /// The GPU that all the names stand for, if they agree and it is known.
    pub fn gpu(&self) -> Option<Gpu> {
        let mut gpus = self.names().map(Gpu::of_device);
        gpus.next()?.filter(|&first| gpus.all(|gpu| gpu == Some(first)))
    }
}
