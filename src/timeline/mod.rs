//! What ran on the host and on the GPUs while a profiler recorded. It knows no file format.
//!
//! A reader adds operators, launches and kernels to a [`Timeline`], in any order. Once the trace has
//! ended, each kernel is joined to the operators that launched it. That gives the calls of the GEMM
//! operators, and the [`Breakdown`] of all the GPU's time. A replayed graph has no operators, and
//! borrows those of a [`Lender`].

mod attention;
mod breakdown;
mod calls;
mod captures;
mod cause;
mod class;
mod events;
mod host;
mod join;
mod kernel_name;
mod lender;
mod names;
mod replays;
mod search;
mod sieve;
mod steps;
mod store;
mod summary;
#[cfg(test)]
mod tests;
mod wall;

pub use breakdown::{Breakdown, Pattern, Rank, RankTime, Work, WorkTime};
pub use calls::{FinishedTrace, TracedCall};
pub use cause::UnsizedCause;
pub use class::Class;
pub use events::{
    CapturedBatch, Doubts, GemmOperator, Id, Kernel, KernelId, Launch, LaunchGrid, LaunchKind,
    NO_TIME, Operator, OperatorId, OperatorRole, Process, Reach, Sizes, StatedSteps, Thread,
};
pub use kernel_name::{Activity, KernelKind, KernelName, Pass};
pub use lender::{Lender, Lenders};
pub use names::Names;
use replays::Launched;
pub use store::Timeline;
pub use summary::{KernelTime, TraceMean, TraceSummary};

impl Timeline {
    /// Joins the events. The summary has a breakdown if there is a `rank` to list it under.
    pub fn finish(
        mut self,
        names: &mut Names,
        lenders: &Lenders,
        rank: Option<Rank>,
    ) -> FinishedTrace {
        self.sift(names);
        let Self { has_replays, stated_steps, .. } = self;
        let mut joined = join::join(self, names);
        if has_replays {
            let launched = Launched::of(&joined);
            let own = Lender::new(&joined, &launched.eager, names);
            let lenders: Vec<_> = lenders.iter().map(|it| &**it).chain([&own]).collect();
            launched.borrow(&mut joined, &lenders, names);
        }
        let mut outcome = calls::calls(&joined, names);
        outcome.summary.stated_steps = TraceMean::of(stated_steps.count.map(Into::into));
        outcome.summary.step_time = TraceMean::of(stated_steps.nanoseconds);
        if let Some(rank) = rank {
            let steps = stated_steps
                .count
                .map(|it| it.get().into())
                .or_else(|| steps::count(&joined, names));
            outcome.summary.lost_kernels = joined.lost_kernels;
            outcome.summary.breakdown = Breakdown::of(&joined, names, rank, steps);
        }
        outcome
    }

    /// Joins the events of a trace that is read only to lend its sizes to others.
    pub fn into_lender(self, names: &Names) -> Lender {
        let joined = join::join(self, names);
        Lender::new(&joined, &Launched::of(&joined).eager, names)
    }
}
