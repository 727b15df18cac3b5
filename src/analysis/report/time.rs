//! The report's sentences about time: where it comes from, what limits it, and what it is a share of.

use super::Report;
use super::problem::Totals;
use crate::analysis::advice::LEAST_SHARE;
use crate::gemm::{Bound, Gpu};
use crate::tally::TimeKind;
use crate::text::counted;
use crate::text::units::{grouped, percent};

impl Report<'_> {
    pub(super) fn leads_with_time(&self) -> bool {
        self.analysis.is_some() && self.has_times()
    }

    pub(super) fn gpu(&self) -> Option<Gpu> {
        self.analysis.as_ref()?.gpu
    }

    /// Says how much of the total time is of each kind, and how many calls have none.
    pub(super) fn time_origin(&self) -> String {
        let time = self.total.time_sums;
        let kinds = match (self.gpu(), &time.parts().collect::<Vec<_>>()[..]) {
            (Some(gpu), [(TimeKind::Estimated, _)]) => {
                format!("estimated for {gpu}, not measured; ~ marks an estimate")
            }
            (Some(gpu), [.., (TimeKind::Estimated, _)]) => {
                format!("{} (~) for {gpu}", time.describe())
            }
            (_, [(kind, _)]) => kind.words().into(),
            _ => time.describe(),
        };
        match self.untimed_calls {
            0 => format!("of the GEMMs, {kinds}"),
            calls => {
                format!("of the GEMMs, {kinds}; no time for {}", counted(grouped(calls), "call"))
            }
        }
    }

    /// What limits the GEMMs. It is left out if they are known to be a small part of the GPU's work.
    pub(super) fn limits(&self) -> Option<String> {
        let (gpu, bound) = (self.gpu()?, self.total.main_bound()?);
        let [compute, memory, latency] =
            self.total.nanoseconds_by_bound.map(|time| percent(time, self.total.time()));
        let main = bound.symbol().built_in_text();
        let is_small_part =
            self.step.traced.as_ref().is_some_and(|it| self.step.sized_gemms < it.busy() / 2.0);
        (!is_small_part).then(|| {
            format!("For these GEMMs on {gpu}, the main limit is {main} (compute {compute}, memory {memory}, latency {latency}).")
        })
    }

    /// What a report that has no trace of a GPU says of its shares.
    pub(super) fn scope(&self) -> Option<&'static str> {
        (self.step.traced.is_none() && self.step.nanoseconds.is_none() && self.total.calls > 0).then_some(match self.leads_with_time() {
            _ if self.is_of_cpu => "The GEMMs' time is summed over all processes. Compare it with the job's own, to see whether they matter.",
            true => "Shares are of the GEMM time. A trace of the GPU would tell what that is of the step.",
            false => "Shares are of the GEMMs' work. A trace of the GPU would tell what they are of the step.",
        })
    }

    /// What stands in place of the findings if there are none.
    pub(super) fn without_findings(&self) -> String {
        let is_judged = self.total.main_bound().is_some();
        let none = format!(
            "gemmx knows of no change that would save {}% of {}",
            100.0 * LEAST_SHARE,
            self.step.whole().1
        );
        match (&self.step.traced, self.gpu()) {
            _ if is_judged && self.step.is_mostly_gemms() => format!("Nothing stands out: {none}."),
            (Some(_), _) => format!(
                "{none}, but it cannot judge every kernel. To list them, run gemmx breakdown --by operator,kernel."
            ),
            _ if is_judged => format!("Nothing stands out among the GEMMs: {none}."),
            (_, Some(_)) if self.has_times() => {
                "Nothing can be said, since the timed calls ran on a CPU, or have no type to estimate by.".into()
            }
            (_, Some(_)) => "Nothing can be said, since no call has a time or an estimate.".into(),
            (_, None) => "Advice needs the GPU: name it with --gpu.".into(),
        }
    }
}

impl Totals {
    /// The limit that holds for most of the time. `None` without a GPU.
    pub(super) fn main_bound(&self) -> Option<Bound> {
        let time = |bound: &Bound| self.nanoseconds_by_bound[*bound as usize];
        Bound::ALL
            .into_iter()
            .max_by(|a, b| time(a).total_cmp(&time(b)))
            .filter(|bound| time(bound) > 0.0)
    }
}
