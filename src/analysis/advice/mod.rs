//! What to change: the findings that could save a job the most time, each with its evidence.

mod padding;
mod precision;
mod small_calls;
mod thin_calls;
mod tuning;

use ahash::AHashSet;

use crate::gemm::{Dim, Estimate, Gemm, Gpu, Symbols};
use crate::parse::{Devices, KernelTime, TraceSummary};
use crate::tally::{Table, TimeKind};
use crate::text::counted;
use crate::text::units::{duration, grouped, percent};

/// A finding is left out unless it could save this share of the time.
const LEAST_SHARE: f64 = 0.02;

pub struct Finding {
    /// What to do, in a few words.
    pub title: String,
    pub evidence: String,
    pub next_step: String,
    /// A shell command that the next step introduces.
    pub command: Option<String>,
    /// The estimated saving, or all the time in question if no saving can be estimated.
    pub nanoseconds: f64,
    pub is_saving: bool,
}

/// The calls of a job that have both a time and an estimate, and that did not run on a CPU.
pub struct Job<'a> {
    pub gpu: &'a Gpu,
    symbols: &'a Symbols,
    pub calls: Vec<EqualCalls>,
    /// The time of all calls, even those with no estimate.
    nanoseconds: f64,
}

pub struct EqualCalls {
    /// The index of their problem in the report.
    pub problem: usize,
    pub call: Gemm,
    pub count: f64,
    /// The time of them all, of any kind.
    pub nanoseconds: f64,
    /// Whether that time was measured on the job's GPU. No other may be compared with the estimate.
    is_measured_here: bool,
    /// The estimate for one.
    pub estimate: Estimate,
}

/// The calls that one finding is about, summed.
#[derive(Default)]
struct Affected {
    problems: AHashSet<usize>,
    count: f64,
    nanoseconds: f64,
    saving: f64,
}

impl<'a> Job<'a> {
    pub fn new(table: &'a Table, gpu: &'a Gpu, devices: &Devices) -> Self {
        let (timed, symbols) = (table.timed_calls(), &*table.selection().symbols);
        let on_gpu = timed.iter().filter(|(_, it)| !devices.has_cpu_among(it.timed_by));
        let calls = on_gpu.filter_map(|&(problem, timed)| {
            let call = table.ledger.entry(timed.entry).call.with_usual_layout();
            Some(EqualCalls {
                problem,
                count: timed.time.calls as f64,
                nanoseconds: timed.time.nanoseconds() as f64,
                is_measured_here: timed.time.of_kind(TimeKind::Estimated) == 0
                    && devices.were_timed_on(timed.timed_by, gpu),
                estimate: gpu.estimate(&call, symbols).filter(|it| it.nanoseconds > 0)?,
                call,
            })
        });
        let nanoseconds = timed.iter().map(|(_, it)| it.time.nanoseconds() as f64).sum();
        Self { gpu, symbols, calls: calls.collect(), nanoseconds }
    }

    /// The calls for which `saving` gives the nanoseconds that they could save together.
    fn affected(&self, saving: impl Fn(&EqualCalls) -> Option<f64>) -> Affected {
        let mut affected = Affected::default();
        for calls in &self.calls {
            saving(calls).into_iter().for_each(|saving| affected.add(calls, saving));
        }
        affected
    }

    /// The share of their time that `calls` would save if each became `changed`, which does the
    /// work of `replaced` of them.
    fn gain(&self, calls: &EqualCalls, changed: &Gemm, replaced: f64) -> Option<f64> {
        let after = self.gpu.estimate(changed, self.symbols)?.nanoseconds as f64 / replaced;
        Some(1.0 - after / calls.estimate.nanoseconds as f64).filter(|&gain| gain > 0.0)
    }

    /// Words such as `3 problems that take 55.0% of the time`.
    fn describe(&self, affected: &Affected) -> String {
        let problems = affected.problems.len();
        format!(
            "{} that take{} {} of the time",
            counted(grouped(problems as u64), "problem"),
            if problems == 1 { "s" } else { "" },
            percent(affected.nanoseconds, self.nanoseconds)
        )
    }
}

impl EqualCalls {
    /// M, N and K.
    fn sizes(&self) -> [i64; 3] {
        [Dim::M, Dim::N, Dim::K].map(|dim| self.call.dims[dim].get().unwrap_or(0))
    }

    fn batch(&self) -> i64 {
        self.call.dims[Dim::Batch].get().unwrap_or(1)
    }

    fn is_misaligned(&self) -> bool {
        self.estimate.aligned_nanoseconds < self.estimate.nanoseconds
    }
}

impl Affected {
    fn add(&mut self, calls: &EqualCalls, saving: f64) {
        self.problems.insert(calls.problem);
        self.count += calls.count;
        self.nanoseconds += calls.nanoseconds;
        self.saving += saving;
    }

    fn finding(
        &self,
        title: impl Into<String>,
        evidence: String,
        next_step: impl Into<String>,
    ) -> Finding {
        let (title, next_step) = (title.into(), next_step.into());
        Finding {
            title,
            evidence,
            next_step,
            command: None,
            nanoseconds: self.saving,
            is_saving: true,
        }
    }
}

/// The findings that matter, largest first. `nanoseconds` is the time of the sized calls, and
/// `inputs` are their files, for the commands that findings suggest.
pub fn findings(
    job: Option<&Job<'_>>,
    traces: &TraceSummary,
    nanoseconds: f64,
    inputs: &[String],
) -> Vec<Finding> {
    let mut findings = unsized_findings(traces, nanoseconds);
    if let Some(job) = job {
        let others = [
            precision::finding(job),
            small_calls::finding(job),
            thin_calls::finding(job),
            tuning::finding(job, inputs),
        ];
        findings.extend(padding::findings(job).into_iter().chain(others));
    }
    findings.retain(|finding| {
        finding.nanoseconds > 0.0 && finding.nanoseconds >= LEAST_SHARE * nanoseconds
    });
    findings.sort_by(|a, b| b.nanoseconds.total_cmp(&a.nanoseconds));
    findings
}

fn unsized_findings(traces: &TraceSummary, sized_nanoseconds: f64) -> Vec<Finding> {
    let times = traces.unsized_kernels().map(|(_, time)| time.nanoseconds as f64);
    let all = sized_nanoseconds + times.sum::<f64>();
    let findings = traces.unsized_kernels().map(|(cause, KernelTime { kernels, nanoseconds })| {
        let nanoseconds = nanoseconds as f64;
        let evidence = format!(
            "This report leaves out {} with {}, or {} of all GEMM time, because {}.",
            counted(grouped(kernels), "GEMM kernel"),
            duration(nanoseconds),
            percent(nanoseconds, all),
            cause.reason()
        );
        let (title, next_step) = (
            "Record the time that has no size".into(),
            format!("To get their sizes, {}.", cause.remedy()),
        );
        Finding { title, evidence, next_step, command: None, nanoseconds, is_saving: false }
    });
    findings.collect()
}
