//! The start of a report on a trace: where the time of one step goes.

use super::Report;
use super::grid::{Grid, GridCell};
use crate::analysis::step::{SlowRank, TracedStep};
use crate::text::counted;
use crate::text::units::{duration, grouped, percent, scaled};
use crate::timeline::Class;

impl Report<'_> {
    /// The step's time, and how much of it the GPU is busy and idle. Each has a name, a value and a remark.
    pub(super) fn step_totals(&self, traced: &TracedStep) -> Vec<(&'static str, String, String)> {
        let step = &self.step;
        let steps = counted(scaled(step.steps, ""), "step");
        let scope = match (step.is_counted, traced.gpus) {
            (true, 1) if step.steps == 1.0 => String::new(),
            (true, 1) => format!("; the mean of {steps}"),
            (true, gpus) if step.steps == 1.0 => format!("; the mean of {} GPUs", grouped(gpus)),
            (true, gpus) => format!("; the mean of {steps} on {} GPUs", grouped(gpus)),
            (false, 1) => "; the trace is taken as one step (see --steps)".into(),
            (false, gpus) => {
                format!("; the mean of {} GPUs, taken as one step (see --steps)", grouped(gpus))
            }
        };
        let gemms = format!(
            "GEMMs are {} of the GPU's busy time",
            percent(traced.class(Class::Gemm), traced.busy())
        );
        let busy = ("Busy", duration(traced.busy()), gemms);
        let idle = traced.class(Class::Idle);
        match step.nanoseconds.zip(step.real_idle()) {
            Some((time, real_idle)) => vec![
                ("Step", duration(time), format!("without the profiler{scope}")),
                busy,
                ("Idle", duration(real_idle), format!("the step less the busy time; under the profiler it was {}", duration(idle))),
            ],
            None => vec![
                ("Step", duration(traced.span()), format!("under the profiler{scope}")),
                busy,
                (
                    "Idle",
                    format!("≤ {}", duration(idle)),
                    "the profiler slows the host: gemmx run, or --step-ms, gives the real idle time".into(),
                ),
            ],
        }
    }

    /// The classes that make up the step, or the busy time if the step's own time is unknown.
    pub(super) fn step_classes(&self, traced: &TracedStep) -> Vec<(Class, f64)> {
        let idle = self.step.real_idle().filter(|&idle| idle > 0.0).map(|idle| (Class::Idle, idle));
        traced.busy_classes().into_iter().chain(idle).collect()
    }

    pub(super) fn class_grid(&self, traced: &TracedStep) -> Grid {
        let classes = self.step_classes(traced).into_iter();
        self.step_grid(
            classes.map(|(class, time)| (vec![("Class", GridCell::text(class.name()))], time)),
        )
    }

    pub(super) fn operator_grid(&self, traced: &TracedStep, rows: usize) -> Grid {
        self.step_grid(traced.operators.iter().take(rows).map(|(name, class, time)| {
            let heading = "Heaviest operators besides GEMMs";
            (vec![(heading, GridCell::text(name)), ("Class", GridCell::text(class.name()))], *time)
        }))
    }

    fn step_grid(&self, rows: impl Iterator<Item = (Vec<(&'static str, GridCell)>, f64)>) -> Grid {
        let (mut grid, (whole, _)) = (Grid::default(), self.step.whole());
        let heading = if self.step.nanoseconds.is_some() { "Of step" } else { "Of busy" };
        for (mut cells, time) in rows {
            cells.extend([
                ("Time", GridCell::duration(time)),
                (heading, GridCell::share(time, whole)),
            ]);
            grid.push(cells, time / whole);
        }
        grid
    }

    /// The heading of the part about the GEMMs, whose figures are those of the whole input.
    pub(super) fn gemms_heading(&self, traced: &TracedStep) -> String {
        match (traced.gpus, self.step.steps > 1.0) {
            (1, false) => "The GEMMs that have a size".into(),
            (1, true) => "The GEMMs that have a size, over all steps".into(),
            _ => "The GEMMs that have a size, over all steps and GPUs".into(),
        }
    }
}

impl SlowRank {
    pub(super) fn sentence(&self) -> String {
        let (rank, own, others) = (&self.rank, duration(self.own), duration(self.others));
        match self.is_waited_for {
            true => format!(
                "The others wait for rank {rank}: it spends {own} in collectives, and they {others}."
            ),
            false => format!(
                "Rank {rank} is the slowest: it is busy for {own}, and the others for {others}."
            ),
        }
    }
}
