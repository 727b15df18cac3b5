//! What traces say besides their calls.

use std::num::NonZeroU64;

use super::{Breakdown, Lenders, UnsizedCause};
use crate::gemm::Devices;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TraceSummary {
    /// How many traces were read.
    pub count: u64,
    /// How many of them a tool has merged from the traces of several ranks.
    pub merged: u64,
    /// How many of them are profiles of JAX, whose users need other advice.
    pub of_jax: u64,
    pub devices: Devices,
    /// The GEMM operators whose kernels the profiler has lost, or failed to time.
    pub lost_gemms: u64,
    /// The kernels of any class that the profiler has lost. Only a breakdown counts them.
    pub lost_kernels: u64,
    /// The number of steps, and the nanoseconds of one without the profiler, in the traces that state them.
    pub stated_steps: TraceMean,
    pub step_time: TraceMean,
    /// It is empty unless the run has asked for it.
    pub breakdown: Breakdown,
    /// It is empty unless the traces were read to lend their sizes.
    pub lenders: Lenders,
    unsized_kernels: [KernelTime; UnsizedCause::ALL.len()],
}

/// A figure that a trace may state, summed over those that do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TraceMean {
    pub traces: u64,
    pub sum: u64,
}

/// A number of kernels, and their time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelTime {
    pub kernels: u64,
    pub nanoseconds: u64,
}

impl TraceSummary {
    /// The GEMM kernels that have no size, for each cause that has any.
    pub fn unsized_kernels(&self) -> impl Iterator<Item = (UnsizedCause, KernelTime)> {
        let all = UnsizedCause::ALL.into_iter().zip(self.unsized_kernels);
        all.filter(|(_, time)| *time != KernelTime::default())
    }

    /// `None` unless the breakdown has some GPU's time, and covers every trace.
    pub fn whole_breakdown(&self) -> Option<&Breakdown> {
        Some(&self.breakdown).filter(|it| it.traces == self.count && !it.ranks().is_empty())
    }

    /// The number of steps in a trace, if all state it.
    pub fn mean_steps(&self) -> Option<f64> {
        self.stated_steps.over(self.count)
    }

    /// The nanoseconds of a step without the profiler, if all traces state them.
    pub fn mean_step_time(&self) -> Option<f64> {
        self.step_time.over(self.count)
    }

    pub fn unsized_nanoseconds(&self) -> u128 {
        self.unsized_kernels.iter().map(|time| u128::from(time.nanoseconds)).sum()
    }

    pub fn add_unsized(&mut self, cause: UnsizedCause, time: KernelTime) {
        self.unsized_kernels[cause as usize].add(time);
    }

    pub fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.merged = self.merged.saturating_add(other.merged);
        self.of_jax = self.of_jax.saturating_add(other.of_jax);
        self.lost_gemms = self.lost_gemms.saturating_add(other.lost_gemms);
        self.lost_kernels = self.lost_kernels.saturating_add(other.lost_kernels);
        self.stated_steps.add(other.stated_steps);
        self.step_time.add(other.step_time);
        self.devices.add_all(&other.devices);
        self.breakdown.add(&other.breakdown);
        self.lenders.extend_from_slice(&other.lenders);
        other.unsized_kernels().for_each(|(cause, time)| self.add_unsized(cause, time));
    }
}

impl TraceMean {
    pub(super) fn of(figure: Option<NonZeroU64>) -> Self {
        figure.map_or_else(Self::default, |it| Self { traces: 1, sum: it.get() })
    }

    fn over(self, traces: u64) -> Option<f64> {
        (self.traces == traces && self.sum > 0 && traces > 0)
            .then(|| self.sum as f64 / traces as f64)
    }

    fn add(&mut self, other: Self) {
        self.traces = self.traces.saturating_add(other.traces);
        self.sum = self.sum.saturating_add(other.sum);
    }
}

impl KernelTime {
    pub fn add(&mut self, other: Self) {
        self.kernels = self.kernels.saturating_add(other.kernels);
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
    }
}
