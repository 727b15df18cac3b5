//! Walks through each thread of the host in the order of time, to learn what lies inside what.

use std::cmp::Reverse;

use super::events::NO_TIME;
use super::store::ThreadEvents;
use super::{
    GemmOperator, Id, Launch, Names, Operator, OperatorId, OperatorRole, Process, Sizes, Timeline,
};

/// The operators that are open at some moment of a thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope {
    pub innermost: Option<OperatorId>,
    pub innermost_id: Option<Id>,
    /// The index of the innermost GEMM operator.
    pub gemm: Option<u32>,
    /// Whether the innermost operator is that one.
    pub is_gemm_innermost: bool,
    /// Inside an optimizer's step, whether that optimizer gains from fusion.
    pub optimizer: Option<bool>,
    /// The innermost [`OperatorRole::Batch`], [`OperatorRole::Capture`] or [`OperatorRole::Graph`].
    pub batch: Option<OperatorId>,
    pub is_compiled: bool,
    pub is_in_compiler: bool,
    is_redirected: bool,
}

#[derive(Clone, Copy)]
pub struct ScopedLaunch {
    pub launch: Launch,
    pub process: Process,
    pub scope: Scope,
}

/// Where a GEMM operator stands among the others.
#[derive(Clone, Copy, Default)]
pub struct Placing {
    pub id: Option<Id>,
    /// Whether another GEMM operator lies inside it, and so counts instead.
    pub is_wrapper: bool,
    /// Whether it is a call only if it launches something, since its tensors may be fake.
    pub may_be_fake: bool,
}

/// The time of a [marker](OperatorRole::is_marker) of a thread. An optimizer's step inside another is left out.
pub struct Marker {
    pub operator: Operator,
    /// The index of its thread.
    pub thread: usize,
}

#[derive(Default)]
pub struct Host {
    pub launches: Vec<ScopedLaunch>,
    /// One for each GEMM operator.
    pub placings: Vec<Placing>,
    pub markers: Vec<Marker>,
}

impl Scope {
    /// The scope inside an operator that starts in this one.
    #[inline]
    pub fn inside(mut self, operator: &Operator, role: OperatorRole, gemm: Option<u32>) -> Self {
        match role {
            OperatorRole::OptimizerStep { gains_from_fusion } => {
                self.optimizer = Some(gains_from_fusion)
            }
            OperatorRole::Compiled => self.is_compiled = true,
            OperatorRole::Compiler => self.is_in_compiler = true,
            OperatorRole::Redirection => self.is_redirected = true,
            OperatorRole::Batch(_) | OperatorRole::Capture(_) | OperatorRole::Graph(_) => {
                self.batch = Some(operator.name)
            }
            _ => {}
        }
        if !role.is_marker() {
            (self.innermost, self.innermost_id) = (Some(operator.name), operator.id);
            (self.gemm, self.is_gemm_innermost) = (gemm.or(self.gemm), gemm.is_some());
        }
        self
    }
}

impl Host {
    /// Takes the launches out of the timeline, and leaves its operators sorted.
    pub fn of(timeline: &mut Timeline, names: &Names) -> Self {
        let Timeline { threads, gemm_operators: gemms, has_gpu_work, .. } = timeline;
        leave_out_closures(threads, names);
        let launches = threads.iter().map(|events| events.launches.len()).sum();
        let mut host = Self {
            launches: Vec::with_capacity(launches),
            placings: vec![Placing::default(); gemms.len()],
            markers: Vec::new(),
        };
        for (index, events) in threads.iter_mut().enumerate() {
            events.operators.sort_by_key(outer_first);
            events.gemm_operators.sort_by_key(|(operator, _)| outer_first(operator));
            host.walk(index, events, gemms, names, *has_gpu_work);
        }
        host
    }

    fn walk(
        &mut self,
        thread: usize,
        events: &mut ThreadEvents,
        gemms: &[GemmOperator],
        names: &Names,
        has_gpu_work: bool,
    ) {
        let mut launches = std::mem::take(&mut events.launches);
        launches.sort_by_key(|launch| launch.time);
        let (mut launches, process) = (launches.into_iter().peekable(), events.thread.process);
        // The end of each open operator, and the scope inside it.
        let mut open: Vec<(i64, Scope)> = Vec::new();
        let scope_in = |open: &[(i64, Scope)]| open.last().map(|it| it.1).unwrap_or_default();
        let mut operators = events.all_operators();
        loop {
            let next = operators.next();
            let is_before = |launch: &Launch| next.is_none_or(|(it, _)| launch.time < it.start);
            while let Some(launch) = launches.next_if(is_before) {
                while open.pop_if(|(end, _)| *end < launch.time).is_some() {}
                self.launches.push(ScopedLaunch { launch, process, scope: scope_in(&open) });
            }
            let Some((operator, gemm)) = next else { return };
            while open.pop_if(|(end, _)| *end < operator.end || *end == NO_TIME).is_some() {}
            let (outer, role) = (scope_in(&open), names.role(operator.name));
            if let Some(gemm) = gemm {
                let placing = &mut self.placings[gemm as usize];
                placing.id = operator.id;
                // On a CPU nothing is launched, and Python may run real operators too.
                placing.may_be_fake = outer.is_in_compiler || outer.is_redirected && has_gpu_work;
            }
            if let Some(around) = outer.gemm.map(|index| &mut self.placings[index as usize]) {
                let makes_calls = |index| !matches!(gemms[index as usize].sizes, Sizes::NoGemm);
                let is_repeat = operator.id.is_some() && operator.id == around.id;
                around.is_wrapper |= gemm.is_some_and(makes_calls) && !is_repeat;
                around.may_be_fake |= role == OperatorRole::Redirection;
            }
            let is_inner_step =
                matches!(role, OperatorRole::OptimizerStep { .. }) && outer.optimizer.is_some();
            if role.is_marker() && !is_inner_step {
                self.markers.push(Marker { operator: *operator, thread });
            }
            open.push((operator.end, outer.inside(operator, role, gemm)));
        }
    }
}

impl ThreadEvents {
    /// Merges its two sorted lists of operators. A GEMM operator comes with its index.
    pub fn all_operators(&self) -> impl Iterator<Item = (&Operator, Option<u32>)> {
        let (mut others, mut gemms) =
            (self.operators.iter().peekable(), self.gemm_operators.iter().peekable());
        std::iter::from_fn(move || {
            let is_first = |it: &&Operator| {
                gemms.peek().is_none_or(|(gemm, _)| outer_first(it) <= outer_first(gemm))
            };
            match others.next_if(is_first) {
                Some(other) => Some((other, None)),
                None => gemms.next().map(|(operator, index)| (operator, Some(*index))),
            }
        })
    }
}

fn outer_first(operator: &Operator) -> (i64, Reverse<i64>) {
    (operator.start, Reverse(operator.end))
}

/// Some trainers run the forward and backward passes inside the optimizer's step, as its closure.
/// Such a step is taken to start when the backward pass has ended.
fn leave_out_closures(threads: &mut [ThreadEvents], names: &Names) {
    let (mut steps, mut backward_ends) = (Vec::new(), Vec::new());
    for ThreadEvents { thread, operators, .. } in threads {
        for operator in operators {
            match names.role(operator.name) {
                OperatorRole::OptimizerStep { .. } => steps.push((thread.process, operator)),
                OperatorRole::Backward => backward_ends.push((thread.process, operator.end)),
                _ => {}
            }
        }
    }
    backward_ends.sort_unstable();
    for (process, step) in steps {
        let earlier =
            &backward_ends[..backward_ends.partition_point(|&it| it < (process, step.end))];
        if let Some(&(_, end)) = earlier.last().filter(|it| it.0 == process) {
            step.start = step.start.max(end);
        }
    }
}
