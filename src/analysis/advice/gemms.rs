//! The calls that the findings about GEMMs look at, each with what the model says of it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::analysis::step::Step;
use crate::gemm::{Devices, Dim, Gemm, Gpu, Source, Sources, Symbols};
use crate::tally::{EqualCalls, Table};
use crate::text::counted;
use crate::text::units::grouped;

/// The calls of a job that have both a time and an estimate, and that did not run on a CPU. Their
/// counts and times are those of the whole run. Use it in the run's thread pool.
pub struct Gemms<'a> {
    pub(super) gpu: Gpu,
    /// Whether `gpu` is the job's own. Otherwise it stands in for an unknown one of the same maker,
    /// and only the ratios of its estimates hold.
    pub has_peaks: bool,
    pub(super) step: &'a Step,
    pub(super) symbols: &'a Symbols,
    pub calls: Vec<&'a EqualCalls>,
    table: &'a Table,
    /// The sources whose times are not known to be from the job's GPU.
    timed_elsewhere: Sources,
}

/// The calls that one finding is about, summed. The times are for one step.
#[derive(Default)]
pub(super) struct Affected {
    problems: u64,
    pub count: f64,
    pub nanoseconds: f64,
    pub saving: f64,
}

impl<'a> Gemms<'a> {
    /// `None` if not even the GPU's maker is known.
    pub fn new(table: &'a Table, devices: &Devices, step: &'a Step) -> Option<Self> {
        let gpu = table.model_gpu?;
        let on_cpu: Sources = Source::all().filter(|&it| devices.was_timed_on_cpu(it)).collect();
        Some(Self {
            gpu,
            has_peaks: table.gpu().is_some(),
            step,
            symbols: &table.selection().symbols,
            calls: table.calls.iter().filter(|it| !it.timed_by.has_any_of(on_cpu)).collect(),
            table,
            timed_elsewhere: Source::all().filter(|&it| !devices.was_timed_on(it, &gpu)).collect(),
        })
    }

    /// The arguments of `calls`. They take a while to unpack, so a finding tests the estimate first.
    pub fn call(&self, calls: &EqualCalls) -> Gemm {
        self.table.call(calls)
    }

    /// Whether their time was measured on the job's GPU. No other may be compared with the estimate.
    pub(super) fn were_measured_here(&self, calls: &EqualCalls) -> bool {
        self.has_peaks && !calls.is_estimated && !calls.timed_by.has_any_of(self.timed_elsewhere)
    }

    /// Drops the calls that have any of these M, N, K and B.
    pub(super) fn leave_out(&mut self, sizes: &BTreeSet<[u128; 4]>) {
        let sizes_of = |calls| self.table.call(calls).positive_sizes();
        self.calls.retain(|calls| sizes_of(calls).is_none_or(|it| !sizes.contains(&it)));
    }

    /// The calls of which `describe` says something, each with that.
    pub(super) fn select<T: Send>(
        &self,
        describe: impl Fn(&EqualCalls) -> Option<T> + Sync,
    ) -> Vec<(&'a EqualCalls, T)> {
        self.calls.par_iter().filter_map(|&calls| Some((calls, describe(calls)?))).collect()
    }

    /// The calls for which `saving` gives the nanoseconds that they could save together.
    pub(super) fn affected(&self, saving: impl Fn(&EqualCalls) -> Option<f64> + Sync) -> Affected {
        self.sum(self.select(saving))
    }

    /// Sums calls, each with what they could save in the whole run.
    pub(super) fn sum(&self, savings: impl IntoIterator<Item = (&'a EqualCalls, f64)>) -> Affected {
        let (mut affected, mut is_counted) =
            (Affected::default(), vec![false; self.table.row_count()]);
        for (calls, saving) in savings {
            let was_counted = std::mem::replace(&mut is_counted[calls.row as usize], true);
            affected.problems += u64::from(!was_counted);
            affected.count += calls.count * self.step.call_scale;
            affected.nanoseconds += calls.nanoseconds * self.step.call_scale;
            affected.saving += saving * self.step.call_scale;
        }
        affected
    }

    /// The share of their time that `calls` would save if each became `changed`, which does the
    /// work of `replaced` of them.
    pub(super) fn gain(&self, calls: &EqualCalls, changed: &Gemm, replaced: f64) -> Option<f64> {
        let after = self.gpu.estimate(changed, self.symbols)?.nanoseconds as f64 / replaced;
        Some(1.0 - after / calls.estimate.nanoseconds as f64).filter(|&gain| gain > 0.0)
    }

    /// Words such as `3 problems that take 55.0% of the step`.
    pub(super) fn describe(&self, affected: &Affected) -> String {
        format!(
            "{} that take{} {}",
            counted(grouped(affected.problems), "problem"),
            if affected.problems == 1 { "s" } else { "" },
            self.step.share(affected.nanoseconds)
        )
    }
}

/// M, N and K.
pub(super) fn sizes(call: &Gemm) -> [i64; 3] {
    [Dim::M, Dim::N, Dim::K].map(|dim| call.dims[dim].get().unwrap_or(0))
}

pub(super) fn batch(call: &Gemm) -> i64 {
    call.dims[Dim::Batch].get().unwrap_or(1)
}
