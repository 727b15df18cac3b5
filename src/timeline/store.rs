//! Holds the events of one trace until it has ended.

use super::sieve::Sieve;
use super::{
    Doubts, GemmOperator, Kernel, Launch, LaunchKind, Names, Operator, Process, Sizes, StatedSteps,
    Thread,
};

#[derive(Default)]
pub struct Timeline {
    pub(super) threads: Vec<ThreadEvents>,
    pub(super) gemm_operators: Vec<GemmOperator>,
    pub(super) kernels: Vec<Kernel>,
    /// For each kernel, the process that most likely launched it.
    pub(super) likely_processes: Vec<Process>,
    /// The kernels that launches name, each with the process and the time of its launch.
    pub(super) named_launches: Vec<(Process, Kernel)>,
    pub(super) has_replays: bool,
    /// Whether the trace has operators, even if the reader has passed over them all.
    pub has_operators: bool,
    /// Whether any kernel's [operator](Kernel::operator) is more than its correlation.
    pub(super) kernels_name_operators: bool,
    /// Whether any work was sent to a GPU. A job on the CPU may still call the GPU's runtime.
    pub has_gpu_work: bool,
    pub stated_steps: StatedSteps,
    sieve: Option<Sieve>,
    /// The index in `threads` of the last event of the host.
    current: usize,
    indexes: foldhash::HashMap<u32, usize>,
    len: usize,
}

pub(super) struct ThreadEvents {
    pub thread: Thread,
    pub operators: Vec<Operator>,
    /// The GEMM operators, each with its index in [`Timeline::gemm_operators`].
    pub gemm_operators: Vec<(Operator, u32)>,
    pub launches: Vec<Launch>,
}

impl Timeline {
    /// A timeline that will not be asked for its breakdown. It needs no [plain](super::OperatorRole::Plain) operators either.
    pub fn for_calls_only() -> Self {
        Self { sieve: Some(Sieve::default()), ..Self::default() }
    }

    /// The number of events that it holds.
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn add_operator(&mut self, thread: Thread, operator: Operator, names: &Names) {
        self.sieve.iter_mut().for_each(|it| it.add_operator(names.role(operator.name)));
        let thread = self.index_of(thread);
        self.threads[thread].operators.push(operator);
        self.len += 1;
    }

    /// GEMM operators are known by their indexes, which count from 0 in the order of these calls.
    pub fn add_gemm_operator(&mut self, thread: Thread, operator: Operator, gemm: GemmOperator) {
        let thread = self.index_of(thread);
        let earlier = &mut self.threads[thread].gemm_operators;
        self.sieve.iter_mut().for_each(|it| it.add_gemm_operator(&operator, gemm.reach, earlier));
        earlier.push((operator, self.gemm_operators.len() as u32));
        self.gemm_operators.push(gemm);
        self.len += 1;
    }

    /// Gives a GEMM operator the sizes that only a later event has told.
    pub fn set_sizes(&mut self, gemm_operator: usize, (sizes, doubts): (Sizes, Doubts)) {
        let operator = &mut self.gemm_operators[gemm_operator];
        (operator.sizes, operator.doubts) = (sizes, doubts);
    }

    #[inline]
    pub fn add_launch(&mut self, thread: Thread, launch: Launch) {
        self.has_gpu_work |= launch.kind.runs_kernels();
        self.has_replays |= launch.kind == LaunchKind::Graph;
        let thread = self.index_of(thread);
        let events = &mut self.threads[thread];
        if self.sieve.as_mut().is_none_or(|it| it.keeps_launch(&launch, &events.gemm_operators)) {
            events.launches.push(launch);
            self.len += 1;
        }
    }

    /// Adds the kernel that a launch names, with the launch's time as its start. If that launch was
    /// only captured, nothing else tells which kernel it stands for.
    pub fn add_named_launch(&mut self, process: Process, kernel: Kernel) {
        self.named_launches.push((process, kernel));
        self.len += 1;
    }

    /// Few traces name a kernel's `process`. It matters only where several traces were merged, and
    /// then the events of each follow one another.
    #[inline]
    pub fn add_kernel(&mut self, kernel: Kernel, process: Option<Process>) {
        self.has_gpu_work = true;
        self.kernels_name_operators |=
            kernel.operator.is_some() && kernel.operator != kernel.correlation;
        self.sieve.iter_mut().for_each(Sieve::add_kernel);
        let latest = self.threads.get(self.current).map(|events| events.thread.process);
        self.likely_processes.push(process.or(latest).unwrap_or_default());
        self.kernels.push(kernel);
        self.len += 1;
    }

    /// Drops the kernels that no call needs. A replay needs them all, to be told from the others.
    pub(super) fn sift(&mut self, names: &Names) {
        let (Some(mut sieve), false) = (self.sieve.take(), self.has_replays) else { return };
        let mut kept = 0;
        for index in 0..self.kernels.len() {
            let kernel = self.kernels[index];
            if sieve.keeps_kernel(&kernel, names.kernel(kernel.name)) {
                (self.kernels[kept], self.likely_processes[kept]) =
                    (kernel, self.likely_processes[index]);
                kept += 1;
            }
        }
        self.kernels.truncate(kept);
        self.likely_processes.truncate(kept);
    }

    #[inline]
    fn index_of(&mut self, thread: Thread) -> usize {
        if self.threads.get(self.current).is_none_or(|events| events.thread != thread) {
            self.current = *self.indexes.entry(thread.number).or_insert(self.threads.len());
            if self.current == self.threads.len() {
                self.threads.push(ThreadEvents {
                    thread,
                    operators: Vec::new(),
                    gemm_operators: Vec::new(),
                    launches: Vec::new(),
                });
            }
        }
        self.current
    }
}
