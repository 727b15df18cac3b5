//! Gives each kernel the instruction that launched it, and adds both to a timeline.

use foldhash::HashMap;
use prost::DecodeError;

use super::command_buffer::{Shown, instructions_of_gemms};
use super::plane::{Plane, TimedEvent};
use super::program::Program;
use crate::timeline::{
    Activity, Doubts, GemmOperator, Id, Kernel, KernelId, KernelKind, NO_TIME, Names, Operator,
    OperatorRole, Process, Reach, Sizes, Thread, Timeline, UnsizedCause,
};

/// XLA's instructions run on no thread of the host, so their operators have no times, and kernels name them.
const THREAD: Thread = Thread { number: 0, process: Process(0) };
/// The steps that the searches of command buffers may take, for each byte of the profile.
const SEARCH_STEPS: usize = 16;

pub struct TimelineBuilder<'a> {
    pub timeline: Timeline,
    programs: &'a HashMap<u64, Program>,
    names: &'a mut Names,
    operator_count: u64,
    /// The operator of each instruction that is no product. Each call of a product needs one of its own.
    operators: HashMap<(u64, usize), Id>,
    /// The instructions of the GEMM kernels in each distinct command buffer of a program.
    command_buffers: HashMap<(u64, Vec<Shown>), Vec<Option<usize>>>,
    search_budget: usize,
}

struct ProfiledKernel {
    kernel: Kernel,
    /// `None` unless the profile has the program of its instruction, or of its command buffer.
    program: Option<u64>,
    /// `None` in a command buffer, until that has been searched.
    instruction: Option<usize>,
    /// The same for all kernels of one launch of a command buffer, and for no others.
    correlation: Option<u64>,
    /// The same for all kernels of one run of an instruction. ROCm has none.
    scope: Option<u64>,
}

impl<'a> TimelineBuilder<'a> {
    pub fn new(
        programs: &'a HashMap<u64, Program>,
        names: &'a mut Names,
        file_bytes: usize,
    ) -> Self {
        let mut timeline = Timeline::default();
        timeline.has_operators = true;
        let (operators, command_buffers) = (HashMap::default(), HashMap::default());
        let search_budget = SEARCH_STEPS.saturating_mul(file_bytes);
        Self {
            timeline,
            programs,
            names,
            operator_count: 0,
            operators,
            command_buffers,
            search_budget,
        }
    }

    /// Returns whether the GPU has done any work.
    pub fn add_gpu(&mut self, plane: &Plane, gpu: u32) -> Result<bool, DecodeError> {
        let mut all = self.read_kernels(plane, gpu)?;
        all.sort_by_key(|it| {
            (
                it.instruction.is_none().then_some((it.program, it.correlation)),
                it.instruction.map(|_| it.kernel.stream),
                it.kernel.start,
            )
        });
        let mut rest = &all[..];
        while let [first, later @ ..] = rest {
            let is_along = |it: &&ProfiledKernel| match first.instruction {
                None => {
                    (it.instruction, it.program, it.correlation)
                        == (None, first.program, first.correlation)
                }
                // Without scopes, the next call shows only by running the same kernels again.
                Some(_) => {
                    let call = |it: &ProfiledKernel| {
                        (it.instruction, it.program, it.scope, it.kernel.stream)
                    };
                    call(it) == call(first)
                        && (it.scope.is_some() || it.kernel.name != first.kernel.name)
                }
            };
            let kernels;
            (kernels, rest) = rest.split_at(1 + later.iter().take_while(is_along).count());
            match (first.program, first.instruction) {
                (Some(program), Some(instruction)) => {
                    let operator = self.operator(program, instruction);
                    kernels.iter().for_each(|it| self.add_kernel(it, Some(operator)));
                }
                (Some(program), None) => self.add_command_buffer(kernels, program),
                (None, _) => {
                    kernels.iter().for_each(|it| self.add_unknown(it, UnsizedCause::NoProgram))
                }
            }
        }
        Ok(!all.is_empty())
    }

    /// On a CPU the products have no times, since an event may only hand its work to other threads.
    pub fn add_cpu(&mut self, plane: &Plane) -> Result<(), DecodeError> {
        let [program, instruction] = ["program_id", "hlo_op"].map(|it| plane.stat_name(it));
        plane.for_each_event(|TimedEvent { stats, .. }| {
            if let Some((program, name)) = program.number(stats).zip(instruction.among(stats))
                && let Some(index) =
                    self.programs.get(&program).and_then(|it| it.named(plane.text(name)))
            {
                self.operator(program, index);
            }
        })
    }

    fn read_kernels(
        &mut self,
        plane: &Plane,
        gpu: u32,
    ) -> Result<Vec<ProfiledKernel>, DecodeError> {
        let [program, instruction, correlation, scope, graph_node] =
            ["program_id", "hlo_op", "correlation_id", "scope_range_id", "cuda_graph_node_id"]
                .map(|it| plane.stat_name(it));
        let (mut all, mut ids) = (Vec::new(), HashMap::default());
        plane.for_each_event(|TimedEvent { line, kind, start, duration, stats }| {
            let name = *ids.entry(kind).or_insert_with(|| {
                let text = plane.kind_name(kind);
                let starts = ["memcpy", "memset"];
                let is_transfer = starts.iter().any(|it| {
                    text.get(..it.len())
                        .is_some_and(|start| start.eq_ignore_ascii_case(it.as_bytes()))
                });
                self.names.add_kernel(
                    text,
                    if is_transfer { Activity::Transfer } else { Activity::Kernel },
                )
            });
            let program = program.number(stats).and_then(|id| self.programs.get_key_value(&id));
            let hlo_op = instruction.among(stats).map_or(&[][..], |it| plane.text(it));
            let instruction = program.and_then(|(_, it)| it.named(hlo_op));
            let is_buffered =
                hlo_op.starts_with(b"command_buffer") || graph_node.among(stats).is_some();
            all.push(ProfiledKernel {
                kernel: Kernel {
                    start,
                    duration,
                    name,
                    gpu,
                    stream: line as u32,
                    grid: None,
                    correlation: None,
                    operator: None,
                },
                program: if instruction.is_some() || is_buffered {
                    program.map(|it| *it.0)
                } else {
                    None
                },
                instruction,
                correlation: correlation.number(stats),
                scope: scope.number(stats),
            });
        })?;
        Ok(all)
    }

    fn add_command_buffer(&mut self, kernels: &[ProfiledKernel], program_id: u64) {
        let program = &self.programs[&program_id];
        let shown =
            Vec::from_iter(kernels.iter().map(|it| shown(it.kernel.name, program, self.names)));
        let computing = kernels
            .iter()
            .zip(&shown)
            .filter(|(_, it)| ![Shown::Fill, Shown::Unrelated].contains(it));
        let is_ordered = Kernel::share_a_stream(computing.map(|(it, _)| &it.kernel))
            && kernels[0].correlation.is_some();
        let mut instructions = Vec::new();
        if is_ordered {
            let known = self.command_buffers.entry((program_id, shown.clone()));
            instructions.clone_from(known.or_insert_with(|| {
                instructions_of_gemms(&shown, program, &mut self.search_budget)
            }));
        }
        let (mut instructions, mut last_gemm) = (instructions.into_iter(), None);
        let mut operators = Vec::from_iter(shown.iter().map(|&it| match it {
            Shown::Fusion(index) => Some(self.operator(program_id, index)),
            Shown::Gemm => {
                last_gemm =
                    instructions.next().flatten().map(|index| self.operator(program_id, index));
                last_gemm
            }
            Shown::Reduction => last_gemm,
            _ => None,
        }));
        for (index, pair) in shown.array_windows().enumerate() {
            if *pair == [Shown::Fill, Shown::Gemm] {
                operators[index] = operators[index + 1];
            }
        }
        for (kernel, operator) in kernels.iter().zip(operators) {
            match operator {
                Some(_) => self.add_kernel(kernel, operator),
                None => self.add_unknown(kernel, UnsizedCause::CommandBuffer),
            }
        }
    }

    /// Adds a kernel whose instruction is unknown. The `cause` is for a GEMM's.
    fn add_unknown(&mut self, launched: &ProfiledKernel, cause: UnsizedCause) {
        let is_gemm = self.names.kernel(launched.kernel.name).kind.is_gemm();
        let operator = is_gemm.then(|| {
            self.add_operator(b"", OperatorRole::Plain, Some((Sizes::Unknown(cause), false)))
        });
        self.add_kernel(launched, operator);
    }

    fn add_kernel(&mut self, launched: &ProfiledKernel, operator: Option<Id>) {
        self.timeline.add_kernel(Kernel { operator, ..launched.kernel }, None);
    }

    /// The operator for one run of an instruction.
    fn operator(&mut self, program: u64, index: usize) -> Id {
        if let Some(&id) = self.operators.get(&(program, index)) {
            return id;
        }
        let instruction = &self.programs[&program].instructions[index];
        let product = instruction.sizes.clone().map(|sizes| (sizes, instruction.is_batched()));
        let id = self.add_operator(&instruction.operator, instruction.role, product);
        self.operators.extend(instruction.sizes.is_none().then_some(((program, index), id)));
        id
    }

    /// A `product` has its sizes, and whether it is batched.
    fn add_operator(
        &mut self,
        name: &[u8],
        role: OperatorRole,
        product: Option<(Sizes, bool)>,
    ) -> Id {
        self.operator_count += 1;
        let id = Id::new(self.operator_count);
        let operator = Operator {
            start: NO_TIME,
            end: NO_TIME,
            id: Some(id),
            name: self.names.add_operator(name, role),
        };
        match product {
            Some((sizes, is_batched)) => {
                let gemm = GemmOperator {
                    sizes,
                    doubts: Doubts::default(),
                    reach: Reach::All,
                    is_batched,
                };
                self.timeline.add_gemm_operator(THREAD, operator, gemm);
            }
            None => self.timeline.add_operator(THREAD, operator, self.names),
        }
        id
    }
}

fn shown(kernel: KernelId, program: &Program, names: &Names) -> Shown {
    match (program.fusion_of(names.kernel_text(kernel)), names.kernel(kernel)) {
        (Some(index), _) => Shown::Fusion(index),
        (_, name) if name.is_fill() => Shown::Fill,
        (_, name) => match name.kind {
            KernelKind::Gemm => Shown::Gemm,
            KernelKind::GemmReduction => Shown::Reduction,
            KernelKind::Transfer | KernelKind::Collective | KernelKind::Attention => {
                Shown::Unrelated
            }
            _ => Shown::Unknown,
        },
    }
}
