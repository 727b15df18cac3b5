//! Joins each kernel to its launch, and so to the operators that were open around that.
//!
//! Where a kernel also names its innermost operator, that name decides, since the clocks of
//! operators and launches may differ a little.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::captures::{Capture, Captures};
use super::host::{Host, Scope, ScopedLaunch};
use super::kernel_name::{COPY, KernelKind, UNNAMED};
use super::search::Cursor;
use super::store::ThreadEvents;
use super::{
    GemmOperator, Id, Kernel, LaunchKind, Names, OperatorId, Process, Reach, Sizes, Timeline,
    UnsizedCause,
};

/// Where a kernel came from.
#[derive(Clone, Copy)]
pub struct KernelOrigin {
    /// `None` if it has none, or if the reader has passed over it.
    pub operator: Option<OperatorId>,
    /// The index of the GEMM operator whose work it is.
    pub gemm: Option<u32>,
    /// Why it has no size if it is a GEMM kernel of no GEMM operator.
    pub cause: UnsizedCause,
    /// See [`Scope::optimizer`].
    pub optimizer: Option<bool>,
    /// See [`Scope::batch`].
    pub batch: Option<OperatorId>,
    pub is_compiled: bool,
    /// Whether the compiler launched it, to time it.
    pub is_in_compiler: bool,
    pub is_replayed: bool,
    /// It is the same for all kernels, unless several traces were merged.
    pub process: Process,
}

pub struct CapturedKernel {
    pub capture: Capture,
    time: i64,
    /// See [`KernelName::identity`](super::kernel_name::KernelName::identity).
    pub identity: u64,
    pub origin: KernelOrigin,
    /// Which kernels count for its GEMM operator. The test needs the kernel's name, which only a replay shows.
    pub reach: Reach,
}

/// What became of a GEMM operator.
#[derive(Clone, Copy, Default)]
pub struct Fate {
    /// Whether its calls were made, as opposed to those of an operator inside it, or none.
    pub has_run: bool,
    /// Whether the profiler timed a kernel of it.
    has_kernel: bool,
    /// Whether it has launched a kernel to run, and not only one for a graph to record.
    has_launched: bool,
    has_captured: bool,
}

impl Fate {
    /// That of an operator whose kernels a graph has replayed.
    pub const REPLAYED: Self =
        Self { has_run: true, has_kernel: true, has_launched: true, has_captured: false };

    /// Whether its kernels were only recorded in a graph, and did not run.
    pub fn is_captured(&self) -> bool {
        self.has_captured && !self.has_launched
    }

    /// Whether the profiler has lost its kernels, or failed to time them.
    pub fn is_lost(&self) -> bool {
        self.has_run && self.has_launched && !self.has_kernel
    }
}

pub struct Joined {
    /// The kernels that were timed, each with the origin of the same index.
    pub kernels: Vec<Kernel>,
    pub origins: Vec<KernelOrigin>,
    pub gemm_operators: Vec<GemmOperator>,
    pub fates: Vec<Fate>,
    pub host: Host,
    pub has_operators: bool,
    /// The kernels of the captures that name them or have a label, in the order of their launches.
    pub captured: Vec<CapturedKernel>,
    /// For each thread, its [process](KernelOrigin::process), and whether the thread has launched a kernel.
    pub threads: Vec<(Process, bool)>,
    /// The kernels that were launched, and that the profiler has lost or failed to time.
    pub lost_kernels: u64,
    pub is_ambiguous: bool,
}

struct Joiner<'a> {
    timeline: &'a Timeline,
    host: &'a Host,
    names: &'a Names,
    is_merged: bool,
    /// The correlation, the process and the index of each launch, in that order.
    launches: Vec<(Id, Process, u32)>,
    cursor: Cursor,
    /// The scope of each operator alone, without those around it. Most traces never need it.
    operators: OnceCell<HashMap<(Process, Id), Scope>>,
}

pub fn join(mut timeline: Timeline, names: &Names) -> Joined {
    let launches_kernels = |it: &ThreadEvents| it.launches.iter().any(|it| it.kind.runs_kernels());
    let launching: Vec<_> = timeline.threads.iter().map(launches_kernels).collect();
    let is_merged = is_merged(&timeline.threads);
    let host = Host::of(&mut timeline, names);
    let mut joiner = Joiner::new(&timeline, &host, names, is_merged);

    let mut has_kernel = vec![false; host.launches.len()];
    let mut gatherers = Vec::new();
    let mut fates = vec![Fate::default(); timeline.gemm_operators.len()];
    let (mut origins, mut lost_kernels) = (Vec::with_capacity(timeline.kernels.len()), 0);
    for (kernel, &likely) in timeline.kernels.iter().zip(&timeline.likely_processes) {
        let launch = kernel.correlation.and_then(|id| joiner.launch(likely, id));
        launch.into_iter().for_each(|index| has_kernel[index] = true);
        let origin = joiner.origin(kernel, launch.map(|index| &host.launches[index]), likely);
        let is_kernel = names.kernel(kernel.name).kind != KernelKind::Transfer;
        if let Some(fate) = origin.gemm.map(|index| &mut fates[index as usize]) {
            fate.has_run = true;
            fate.has_launched |= is_kernel;
            fate.has_kernel |= is_kernel && kernel.duration > 0;
        }
        if names.kernel(kernel.name).is_gather {
            gatherers.extend(launch.and_then(|index| host.launches[index].scope.gemm));
        }
        match kernel.duration {
            0 => lost_kernels += u64::from(is_kernel),
            _ => origins.push(origin),
        }
    }
    let captures = Captures::of(&host.launches, names);
    for (it, &is_found) in host.launches.iter().zip(&has_kernel) {
        if it.launch.kind != LaunchKind::Kernel {
            continue;
        }
        let is_for_gpu = is_found || !captures.hold(it.process, it.launch.time);
        if let Some(fate) = it.scope.gemm.map(|index| &mut fates[index as usize]) {
            fate.has_run = true;
            fate.has_launched |= is_for_gpu;
            fate.has_captured |= !is_for_gpu;
        }
        if is_for_gpu && !is_found {
            // The runtime and the driver may both record one launch.
            let twin = joiner.launch(it.process, it.launch.correlation);
            lost_kernels += u64::from(twin.is_none_or(|index| !has_kernel[index]));
        }
    }
    for (fate, placing) in fates.iter_mut().zip(&host.placings) {
        fate.has_run = !placing.is_wrapper && (fate.has_run || !placing.may_be_fake);
    }
    // A fill is no measure of a call whose kernel is lost.
    for origin in &mut origins {
        origin.gemm = origin.gemm.filter(|&index| !fates[index as usize].is_lost());
    }
    let captured = joiner.captured_kernels(&captures, &has_kernel);
    let is_ambiguous = is_merged
        && joiner.launches.array_windows().any(|[a, b]| a.0 == b.0 && a.1 != b.1)
        && are_interleaved(&timeline.kernels, &timeline.likely_processes);
    let threads = timeline
        .threads
        .iter()
        .map(|it| joiner.if_merged(it.thread.process))
        .zip(launching)
        .collect();
    let Timeline { mut kernels, mut gemm_operators, has_operators, .. } = timeline;
    for index in gatherers {
        let gemm = &mut gemm_operators[index as usize];
        if gemm.doubts.tokens {
            gemm.sizes = Sizes::Unknown(UnsizedCause::Uncertain);
        }
    }
    kernels.retain(|kernel| kernel.duration > 0);
    Joined {
        kernels,
        origins,
        gemm_operators,
        fates,
        host,
        has_operators,
        captured,
        threads,
        lost_kernels,
        is_ambiguous,
    }
}

impl<'a> Joiner<'a> {
    fn new(timeline: &'a Timeline, host: &'a Host, names: &'a Names, is_merged: bool) -> Self {
        let launches = host.launches.iter().zip(0..);
        let mut launches =
            Vec::from_iter(launches.map(|(it, index)| (it.launch.correlation, it.process, index)));
        // Each thread's launches are in order already, and the stable sort only merges them.
        launches.sort();
        Self {
            timeline,
            host,
            names,
            is_merged,
            launches,
            cursor: Cursor::default(),
            operators: OnceCell::new(),
        }
    }

    fn if_merged(&self, process: Process) -> Process {
        if self.is_merged { process } else { Process::default() }
    }

    /// The index of the launch that has this correlation, in the `likely` process if several have it.
    #[inline]
    fn launch(&mut self, likely: Process, correlation: Id) -> Option<usize> {
        let next =
            self.cursor.partition_point(&self.launches, |it| (it.0, it.1) < (correlation, likely));
        let has_it = |it: &&(Id, _, _)| it.0 == correlation;
        let found =
            self.launches.get(next).filter(has_it).or(self.launches[..next].last().filter(has_it));
        found.map(|it| it.2 as usize)
    }

    fn operator(&self, process: Process, id: Id) -> Option<Scope> {
        let all = self.timeline.threads.iter().flat_map(|events| {
            events.all_operators().filter_map(|(operator, gemm)| {
                let scope = Scope::default().inside(operator, self.names.role(operator.name), gemm);
                Some(((self.if_merged(events.thread.process), operator.id?), scope))
            })
        });
        self.operators.get_or_init(|| all.collect()).get(&(process, id)).copied()
    }

    #[inline]
    fn origin(
        &self,
        kernel: &Kernel,
        launch: Option<&ScopedLaunch>,
        likely: Process,
    ) -> KernelOrigin {
        let Timeline { gemm_operators, kernels_name_operators, has_operators, .. } = self.timeline;
        let (name, process) = (
            self.names.kernel(kernel.name),
            self.if_merged(launch.map_or(likely, |it| it.process)),
        );
        let mut scope = launch.map(|it| it.scope).unwrap_or_default();
        let named = if *kernels_name_operators { kernel.operator } else { None };
        // A kernel outside any operator may repeat its correlation, which then can equal some operator's id.
        let certain = named.filter(|&id| Some(id) != kernel.correlation || launch.is_none());
        if named.is_some() && named != scope.innermost_id {
            let found = certain.and_then(|id| self.operator(process, id)).unwrap_or_default();
            (scope.innermost, scope.is_gemm_innermost) = (found.innermost, found.is_gemm_innermost);
            scope.gemm = found.gemm.or(scope.gemm);
        }
        let is_replayed = launch.is_some_and(|it| it.launch.kind == LaunchKind::Graph);
        let gemm = scope.gemm.filter(|&index| {
            let reach = gemm_operators[index as usize].reach;
            let is_direct = reach == Reach::Own && (scope.is_gemm_innermost || named.is_none());
            let is_reached = is_direct || reach.covers(name);
            is_reached && !is_replayed && !self.host.placings[index as usize].is_wrapper
        });
        let is_outside = kernel.operator.is_none() || *kernels_name_operators && certain.is_none();
        let cause = match launch {
            _ if is_replayed => UnsizedCause::GraphReplay,
            _ if name.kind == KernelKind::TritonTemplate => UnsizedCause::TritonTemplate,
            _ if !has_operators => UnsizedCause::NoOperators,
            None if certain.is_none() => UnsizedCause::NoLaunch,
            _ if is_outside && scope.gemm.is_none() => UnsizedCause::OutsideOperators,
            _ => UnsizedCause::OtherOperator,
        };
        KernelOrigin { is_replayed, ..KernelOrigin::new(scope, process, gemm, cause) }
    }

    /// `has_kernel` says for each launch whether it has run.
    fn captured_kernels(
        &mut self,
        captures: &Captures,
        has_kernel: &[bool],
    ) -> Vec<CapturedKernel> {
        let (host, mut captured) = (self.host, Vec::new());
        for &(process, kernel) in &self.timeline.named_launches {
            let Some(capture) = captures.whole_around(process, kernel.start) else { continue };
            let launch = kernel.correlation.and_then(|id| self.launch(process, id));
            if launch.is_none_or(|index| !has_kernel[index]) {
                let origin =
                    self.origin(&kernel, launch.map(|index| &host.launches[index]), process);
                let identity = self.names.kernel(kernel.name).identity;
                captured.push(CapturedKernel {
                    capture,
                    time: kernel.start,
                    identity,
                    origin,
                    reach: Reach::All,
                });
            }
        }
        if captured.is_empty() && captures.has_labels() {
            // The runtime and the driver may both record one launch.
            let twins = self.launches.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
            let waiting = twins.filter(|twins| twins.iter().all(|it| !has_kernel[it.2 as usize]));
            captured.extend(waiting.filter_map(|twins| {
                self.unnamed_kernel(&host.launches[twins[0].2 as usize], captures)
            }));
        }
        captured.sort_by_key(|it| (it.capture, it.time));
        captured
    }

    fn unnamed_kernel(&self, it: &ScopedLaunch, captures: &Captures) -> Option<CapturedKernel> {
        let ScopedLaunch { launch, process, scope } = *it;
        let identity = match launch.kind {
            LaunchKind::Kernel => UNNAMED,
            LaunchKind::Transfer => COPY,
            _ => return None,
        };
        let capture =
            captures.whole_around(process, launch.time).filter(|it| it.label.is_some())?;
        let gemm = scope.gemm.filter(|&index| !self.host.placings[index as usize].is_wrapper);
        let reach = gemm.map_or(Reach::All, |it| self.timeline.gemm_operators[it as usize].reach);
        let cause = if scope.innermost.is_some() {
            UnsizedCause::OtherOperator
        } else {
            UnsizedCause::OutsideOperators
        };
        let origin = KernelOrigin::new(scope, self.if_merged(process), gemm, cause);
        Some(CapturedKernel { capture, time: launch.time, identity, origin, reach })
    }
}

impl KernelOrigin {
    #[inline]
    fn new(scope: Scope, process: Process, gemm: Option<u32>, cause: UnsizedCause) -> Self {
        let Scope { innermost: operator, optimizer, batch, is_compiled, is_in_compiler, .. } =
            scope;
        Self {
            operator,
            gemm,
            cause,
            optimizer,
            batch,
            is_compiled,
            is_in_compiler,
            is_replayed: false,
            process,
        }
    }
}

/// Whether several processes have launches, or several have GEMM operators.
fn is_merged(threads: &[ThreadEvents]) -> bool {
    let are_several = |has: fn(&ThreadEvents) -> bool| {
        let mut processes = threads.iter().filter(|it| has(it)).map(|it| it.thread.process);
        processes.next().is_some_and(|first| processes.any(|other| other != first))
    };
    are_several(|it| !it.launches.is_empty()) || are_several(|it| !it.gemm_operators.is_empty())
}

/// Whether the kernels of one GPU stand among the events of several processes, as after sorting by time.
fn are_interleaved(kernels: &[Kernel], processes: &[Process]) -> bool {
    let pairs: HashSet<_> = kernels.iter().map(|it| it.gpu).zip(processes).collect();
    let gpus: HashSet<_> = pairs.iter().map(|pair| pair.0).collect();
    let processes: HashSet<_> = pairs.iter().map(|pair| pair.1).collect();
    pairs.len() > gpus.len().max(processes.len())
}
