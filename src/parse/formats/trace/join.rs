//! Joins the kernels of one trace to the GEMM operators that launched them.
//!
//! Since 2024 a kernel names its innermost operator. Otherwise, and for a custom operator that
//! launches from one inside it, the kernel's launch lies within the operator's time on its thread.

use std::cmp::Reverse;
use std::sync::Arc;

use ahash::AHashMap;

use super::events::{Kernel, Launch, Operator};
use super::kernels::{KernelKind, KernelName};
use super::operators::Schema;
use super::{Limit, MAX_OPERATORS};
use crate::parse::{ChunkPosition, KernelTime, TraceSummary, UnsizedCause};

/// Launches and kernels wait to be joined until there are this many of either. A kernel is given up
/// if half as many have followed it, since the profiler writes it close to its launch.
const MAX_WAITING: usize = 1 << 18;

/// A GEMM operator, with the kernels that have been joined to it.
pub struct Joined {
    pub operator: Operator,
    pub position: ChunkPosition,
    /// Whether another GEMM operator lies inside it, and so counts instead.
    pub is_wrapper: bool,
    /// The time of its kernels, copies and fills. `None` if it has none.
    pub nanoseconds: Option<u64>,
    /// Its kernels that are GEMMs by their names.
    pub gemm_kernels: KernelTime,
    pub longest: Option<(u64, Arc<KernelName>)>,
    /// The kernels of a backward operator, which are shared out between its two calls.
    pub backward_kernels: Vec<Kernel>,
}

#[derive(Clone, Copy)]
enum Launcher {
    Operator(usize),
    Graph,
}

#[derive(Default)]
pub struct Join {
    pub operators: Vec<Joined>,
    pub summary: TraceSummary,
    pub has_operators: bool,
    /// The first operator whose id an earlier one had.
    pub repeated_id: Option<ChunkPosition>,
    /// The least correlation among the launches. `None` if there were none.
    first_launch: Option<u64>,
    pub has_gpu_work: bool,
    has_custom_operators: bool,
    kernels_name_operators: bool,
    by_id: AHashMap<u64, usize>,
    /// The launchers that matter, by correlation.
    launchers: AHashMap<u64, Launcher>,
    launches: Vec<Launch>,
    kernels: Vec<Kernel>,
}

impl Join {
    pub fn add_operator(
        &mut self,
        operator: Operator,
        position: ChunkPosition,
    ) -> Result<(), Limit> {
        if self.operators.len() == MAX_OPERATORS {
            return Err(Limit::Operators);
        }
        if operator.id.is_some_and(|id| self.by_id.insert(id, self.operators.len()).is_some()) {
            self.repeated_id.get_or_insert(position);
        }
        self.has_operators = true;
        self.has_custom_operators |= operator.schema.is_custom();
        self.operators.push(Joined {
            operator,
            position,
            is_wrapper: false,
            nanoseconds: None,
            gemm_kernels: KernelTime::default(),
            longest: None,
            backward_kernels: Vec::new(),
        });
        Ok(())
    }

    /// Whether a kernel may have to be joined by its launch.
    pub fn needs_launches(&self) -> bool {
        self.has_custom_operators || !self.kernels_name_operators
    }

    pub fn add_launch(&mut self, launch: Launch) {
        let correlation = launch.correlation;
        self.first_launch = Some(self.first_launch.map_or(correlation, |it| it.min(correlation)));
        self.has_gpu_work = true;
        if launch.is_graph {
            self.launchers.insert(correlation, Launcher::Graph);
        } else if self.needs_launches() {
            self.launches.push(launch);
        }
        if self.launches.len() >= MAX_WAITING {
            self.join_launches();
        }
    }

    pub fn add_kernel(&mut self, kernel: Kernel) {
        self.has_gpu_work = true;
        self.kernels_name_operators |=
            kernel.external_id.is_some_and(|id| Some(id) != kernel.correlation);
        match self.operator_id(&kernel).map(|id| self.by_id.get(&id)) {
            Some(Some(&operator)) => self.operators[operator].add(kernel),
            Some(None) if kernel.kind() == KernelKind::Other => {}
            _ => self.kernels.push(kernel),
        }
        if self.kernels.len() >= MAX_WAITING {
            self.join_waiting(MAX_WAITING / 2);
        }
    }

    fn operator_id(&self, kernel: &Kernel) -> Option<u64> {
        if self.kernels_name_operators { kernel.external_id } else { None }
    }

    /// Joins what still waits. Call it once the trace has ended.
    pub fn finish(&mut self) {
        self.join_waiting(0);
    }

    /// Joins the waiting kernels. Of those that have no launcher yet, the last `kept` wait on.
    fn join_waiting(&mut self, kept: usize) {
        self.join_launches();
        let kernels = std::mem::take(&mut self.kernels);
        let first_kept = kernels.len() - kept;
        for (index, kernel) in kernels.into_iter().enumerate() {
            let named = self.operator_id(&kernel).and_then(|id| self.by_id.get(&id));
            let launcher = named
                .map(|&operator| Launcher::Operator(operator))
                .or_else(|| self.launchers.get(&kernel.correlation?).copied());
            let was_launched = self.operator_id(&kernel).is_some()
                || self.first_launch.is_some_and(|first| kernel.correlation >= Some(first));
            let cause = match launcher {
                Some(Launcher::Operator(operator)) => {
                    self.operators[operator].add(kernel);
                    continue;
                }
                None if index >= first_kept => {
                    self.kernels.push(kernel);
                    continue;
                }
                _ if kernel.kind() == KernelKind::Other => continue,
                Some(Launcher::Graph) => UnsizedCause::GraphReplay,
                None if kernel.kind() == KernelKind::TritonTemplate => UnsizedCause::TritonTemplate,
                None if !self.has_operators => UnsizedCause::NoOperators,
                None if was_launched => UnsizedCause::OtherOperator,
                None => UnsizedCause::NoLaunch,
            };
            self.summary.add_unsized(cause, kernel.time());
        }
    }

    /// Goes through the operators and the waiting launches in the order of time, thread by thread.
    /// It gives each launch the innermost operator around it, and marks the wrappers.
    fn join_launches(&mut self) {
        let spans = self.operators.iter().enumerate().filter_map(|(index, joined)| {
            let [start, end] = joined.operator.span?;
            Some((start, Reverse(end), index))
        });
        let mut spans: Vec<_> = spans.collect();
        spans.sort();
        self.launches.sort_by_key(|launch| launch.at);
        let (mut launches, mut open) = (self.launches.drain(..).peekable(), Vec::new());
        for next in spans.into_iter().map(Some).chain([None]) {
            let is_before_next = |launch: &Launch| next.is_none_or(|(start, ..)| launch.at < start);
            while let Some(launch) = launches.next_if(is_before_next) {
                while open.pop_if(|(end, _)| *end < launch.at).is_some() {}
                if let Some(&(_, operator)) = open.last() {
                    self.launchers.insert(launch.correlation, Launcher::Operator(operator));
                }
            }
            let Some((_, Reverse(end), index)) = next else { break };
            while open.pop_if(|(outer_end, _)| *outer_end < end).is_some() {}
            if let Some(&(_, outer)) = open.last() {
                let [inner, outer_operator] = [index, outer].map(|at| &self.operators[at].operator);
                // A product with a vector is no call, and a repeat of an event is not inside it.
                let counts_instead = inner.schema != Schema::Vector
                    && (inner.id, inner.span) != (outer_operator.id, outer_operator.span);
                self.operators[outer].is_wrapper |= counts_instead;
            }
            open.push((end, index));
        }
    }
}

impl Joined {
    fn add(&mut self, kernel: Kernel) {
        if kernel.kind() != KernelKind::Other {
            self.gemm_kernels.add(kernel.time());
        } else if self.operator.schema.is_layer() {
            return;
        }
        self.nanoseconds = Some(self.nanoseconds.unwrap_or(0).saturating_add(kernel.nanoseconds));
        if self.operator.schema == Schema::TeBackward {
            self.backward_kernels.push(kernel);
        } else if let Some(name) = kernel.name
            && self.longest.as_ref().is_none_or(|&(longest, _)| kernel.nanoseconds > longest)
        {
            self.longest = Some((kernel.nanoseconds, name));
        }
    }
}

impl Kernel {
    pub fn kind(&self) -> KernelKind {
        self.name.as_ref().map_or(KernelKind::Other, |name| name.kind)
    }

    fn time(&self) -> KernelTime {
        // A reduction is part of the GEMM before it.
        let kernels = (self.kind() != KernelKind::GemmReduction).into();
        KernelTime { kernels, nanoseconds: self.nanoseconds }
    }
}
