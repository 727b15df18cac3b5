//! What a report adds when it has a GPU or a trace: what limits the time, and what to change.

use ahash::RandomState;
use indexmap::IndexMap;

use super::problem::Modelled;
use super::problems::Problems;
use crate::analysis::advice::{self, Finding, Gemms};
use crate::analysis::step::Step;
use crate::gemm::{Gpu, Precision};
use crate::timeline::TraceSummary;

/// A precision that takes less of the time gets no line in the roofline chart.
const LEAST_PRECISION_SHARE: f64 = 0.01;

pub(super) struct TimeAnalysis {
    pub gpu: Option<Gpu>,
    pub findings: Vec<Finding>,
    /// The precisions of the calls, in the order of their time. Only the page has them.
    pub precisions: Vec<Precision>,
}

impl TimeAnalysis {
    /// Also gives `problems` what the model says of them. Call it in the run's thread pool.
    pub fn new(
        problems: &mut Problems<'_>,
        traces: &TraceSummary,
        step: &Step,
        files: &str,
    ) -> Self {
        let (table, selection) = (problems.table, problems.table.selection());
        let gemms = Gemms::new(table, &traces.devices, step);
        let mut precisions = IndexMap::<_, f64, RandomState>::default();
        for gemms in gemms.iter().filter(|it| it.has_peaks) {
            problems.modelled.resize(table.row_count(), Modelled::default());
            for calls in &gemms.calls {
                let problem = &mut problems.modelled[calls.row as usize];
                problem.nanoseconds_by_bound[calls.estimate.bound as usize] += calls.nanoseconds;
                problem.is_grouped |= calls.is_grouped;
                if selection.needs_bytes {
                    let bytes = gemms.call(calls).bytes(&selection.symbols);
                    problem.bytes = bytes.ok().flatten().map_or(problem.bytes, |it| it as f32);
                    *precisions.entry(calls.estimate.precision).or_default() += calls.nanoseconds;
                }
            }
        }
        let nanoseconds = table.kept_nanoseconds() as f64;
        precisions.retain(|_, time| *time >= LEAST_PRECISION_SHARE * nanoseconds);
        precisions.sort_by(|_, a, _, b| b.total_cmp(a));
        let findings = advice::findings(step, traces, gemms, files);
        Self { gpu: table.gpu(), findings, precisions: precisions.into_keys().collect() }
    }
}
