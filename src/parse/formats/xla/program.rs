//! A compiled program: what each of its instructions does, and the order in which they run.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use prost::bytes::Bytes;
use prost::{DecodeError, Message};

use super::messages::{self, Computation, Module, Sequence, Shape};
use super::product;
use crate::gemm::{Dim, Gemm, Symbols};
use crate::timeline::{OperatorRole, Pass, Sizes, UnsizedCause};

/// The instructions that only name or view memory, and so run nothing.
const IDLE_OPCODES: [&str; 9] = [
    "parameter",
    "constant",
    "bitcast",
    "tuple",
    "get-tuple-element",
    "after-all",
    "add-dependency",
    "opt-barrier",
    "async-done",
];
/// Many products may share one shape or configuration, so a longer one would take too long.
const MAX_PART_BYTES: usize = 4096;
/// Likewise for a name, which any number of events may share.
const MAX_NAME_BYTES: usize = 512;
const COLLECTIVES: [&str; 5] = ["all-", "ragged-all-", "reduce-scatter", "collective-", "send"];

#[derive(Default)]
pub struct Program {
    /// Only those that may run something. One inside a fusion is part of that.
    pub instructions: Vec<Instruction>,
    by_name: HashMap<Bytes, usize>,
    /// The fusions, by the names of their kernels. `None` if two would have the same.
    by_kernel: HashMap<Vec<u8>, Option<usize>>,
    /// The instructions in the order in which they run, with `None` after each computation.
    pub schedule: Vec<Option<usize>>,
}

pub struct Instruction {
    /// JAX's primitive, or else the opcode.
    pub operator: Bytes,
    pub role: OperatorRole,
    /// `None` unless it multiplies matrices.
    pub sizes: Option<Sizes>,
    /// For a fusion that XLA generates, a digest of its shapes. Equal fusions share a kernel, which has the name of one.
    pub signature: Option<u64>,
    /// Whether it surely runs no kernel that has a GEMM's name.
    pub runs_no_gemm: bool,
}

/// What a computation has, with all those that it calls.
#[derive(Clone, Default)]
struct Contents {
    sizes: Option<Sizes>,
    /// The role of a convolution or a collective in it.
    role: Option<OperatorRole>,
    has_library_call: bool,
    has_exponential: bool,
    has_reduction: bool,
}

/// The result of each instruction of a computation, by its id.
type Shapes<'a> = HashMap<u64, EncodedShape<'a>>;

struct EncodedShape<'a> {
    bytes: &'a Bytes,
    digest: u64,
}

pub struct ProgramReader<'a> {
    pub symbols: &'a Symbols,
    /// Whether the GPU multiplies f32 as TF32 at the default precision.
    pub has_tf32: bool,
}

impl ProgramReader<'_> {
    pub fn read(&self, module: &Module) -> Result<Program, DecodeError> {
        let mut sequences = HashMap::default();
        for entry in module.schedule.iter().flat_map(|it| &it.sequences) {
            sequences.insert(entry.key, Sequence::decode(entry.value.clone())?.instructions);
        }
        let (mut program, mut computations) = (Program::default(), HashMap::default());
        for bytes in &module.computations {
            let computation = Computation::decode(bytes.clone())?;
            let instructions =
                computation.instructions.into_iter().map(messages::Instruction::decode);
            let instructions: Vec<_> = instructions.collect::<Result<_, _>>()?;
            let shapes =
                instructions.iter().map(|it| (it.id, EncodedShape::of(&it.shape))).collect();
            let (mut whole, mut indexes) = (Contents::default(), HashMap::default());
            // Only a computation that is no fusion's has a schedule, if the program has any.
            let sequence = sequences.remove(&computation.id);
            for instruction in instructions
                .iter()
                .filter(|it| !IDLE_OPCODES.iter().any(|opcode| it.opcode == opcode))
            {
                let contents = self.contents(instruction, &shapes, &computations, module);
                // A library's call keeps its own name inside a fusion.
                if sequence.is_some()
                    || module.schedule.is_none()
                    || instruction.opcode == "custom-call"
                {
                    indexes.insert(instruction.id, program.add(instruction, &contents, &shapes));
                }
                whole.add(&contents);
            }
            if let Some(sequence) = sequence {
                program.schedule.extend(
                    sequence.iter().filter_map(|id| indexes.remove(id)).map(Some).chain([None]),
                );
            }
            computations.insert(computation.id, whole);
        }
        Ok(program)
    }

    fn contents(
        &self,
        instruction: &messages::Instruction,
        shapes: &Shapes<'_>,
        computations: &HashMap<u64, Contents>,
        module: &Module,
    ) -> Contents {
        let messages::Instruction { opcode, target, .. } = instruction;
        let sized = |call: &dyn Fn([&Shape; 3]) -> Option<Gemm>| {
            let operand = |index: usize| shapes.get(instruction.operands.get(index)?)?.decode();
            let shapes =
                operand(0).zip(operand(1)).zip(EncodedShape::of(&instruction.shape).decode());
            Some(match shapes.and_then(|((left, right), result)| call([&left, &right, &result])) {
                Some(call) if call.positive_sizes().is_some() => Sizes::Known([call].into()),
                Some(_) => Sizes::NoGemm,
                None => Sizes::Unknown(UnsizedCause::Uncertain),
            })
        };
        let mut contents =
            Contents { has_library_call: opcode == "custom-call", ..Contents::default() };
        match &opcode[..] {
            b"dot" => {
                let (dimensions, precision) =
                    (instruction.dot.clone().unwrap_or_default(), instruction.precision.as_ref());
                contents.sizes =
                    sized(&|shapes| product::of_dot(shapes, &dimensions, precision, self.has_tf32));
            }
            b"custom-call"
                if ["__cublas$gemm", "__cublas$lt$matmul", "__cublas$lt$matmul$f8"]
                    .iter()
                    .any(|it| target == it) =>
            {
                let configuration = configuration(instruction, module);
                let configuration = &configuration[..configuration.len().min(MAX_PART_BYTES)];
                contents.sizes = sized(&|shapes| {
                    product::of_library_call(shapes, target, configuration, self.symbols)
                });
            }
            b"ragged-dot" | b"scaled-dot" => {
                contents.sizes = Some(Sizes::Unknown(UnsizedCause::Uncertain))
            }
            b"fusion" | b"async-start" => instruction
                .computations
                .iter()
                .filter_map(|id| computations.get(id))
                .for_each(|it| contents.add(it)),
            b"exponential" => contents.has_exponential = true,
            b"reduce" => contents.has_reduction = true,
            _ if opcode == "convolution" || target.starts_with(b"__cudnn$conv") => {
                contents.role = Some(OperatorRole::Convolution)
            }
            _ if target.starts_with(b"__cudnn$fmha") || target.contains_str("attn") => {
                contents.role = Some(OperatorRole::Attention)
            }
            _ if COLLECTIVES.iter().any(|it| opcode.starts_with_str(it)) => {
                contents.role = Some(OperatorRole::Collective)
            }
            _ => {}
        }
        contents
    }
}

fn configuration<'a>(instruction: &'a messages::Instruction, module: &'a Module) -> &'a [u8] {
    let Some(payload) = &instruction.payload else { return &instruction.configuration };
    payload
        .index
        .and_then(|index| module.payloads.get(usize::try_from(index).ok()?))
        .unwrap_or(&payload.value)
}

impl<'a> EncodedShape<'a> {
    fn of(bytes: &'a Bytes) -> Self {
        Self { bytes, digest: FixedState::default().hash_one(bytes) }
    }

    fn decode(&self) -> Option<Shape> {
        (self.bytes.len() <= MAX_PART_BYTES).then(|| Shape::decode(self.bytes.clone()).ok())?
    }
}

impl Contents {
    fn add(&mut self, other: &Self) {
        self.sizes = match (self.sizes.take(), &other.sizes) {
            // Nothing tells how two products share the time of one kernel.
            (Some(_), Some(_)) => Some(Sizes::Unknown(UnsizedCause::KernelCount)),
            (own, other) => own.or(other.clone()),
        };
        self.role = self.role.or(other.role);
        self.has_library_call |= other.has_library_call;
        self.has_exponential |= other.has_exponential;
        self.has_reduction |= other.has_reduction;
    }
}

impl Program {
    fn add(
        &mut self,
        instruction: &messages::Instruction,
        contents: &Contents,
        shapes: &Shapes<'_>,
    ) -> usize {
        let (index, is_generated) =
            (self.instructions.len(), instruction.opcode == "fusion" && !contents.has_library_call);
        let place = instruction.metadata.as_ref().map_or(Bytes::new(), |it| it.place.clone());
        let has_body = ["call", "while", "conditional"].iter().any(|it| instruction.opcode == it);
        let softmax = match contents {
            Contents { has_exponential: true, .. } => Some(Pass::Forward),
            Contents { has_reduction: true, .. } if place.contains_str("transpose(") => {
                Some(Pass::Backward)
            }
            _ => None,
        };
        let operands = || {
            Vec::from_iter(instruction.operands.iter().map(|id| shapes.get(id).map(|it| it.digest)))
        };
        let operator =
            primitive(&place).map_or(instruction.opcode.clone(), |it| place.slice_ref(it));
        self.instructions.push(Instruction {
            operator: operator.slice(..operator.len().min(MAX_NAME_BYTES)),
            role: contents.role.unwrap_or(if is_generated {
                OperatorRole::Fusion { softmax }
            } else {
                OperatorRole::Plain
            }),
            sizes: contents.sizes.clone(),
            signature: is_generated.then(|| {
                FixedState::default().hash_one((&instruction.shape, operands(), &contents.sizes))
            }),
            runs_no_gemm: match contents.role {
                Some(role) => role != OperatorRole::Convolution,
                None => contents.sizes.is_none() && !contents.has_library_call && !has_body,
            },
        });
        // A kernel that names a loop or a call ran in a command buffer.
        self.by_name.extend((!has_body).then(|| (instruction.name.clone(), index)));
        if is_generated {
            let kernel = instruction
                .name
                .iter()
                .map(|&it| if it.is_ascii_alphanumeric() { it } else { b'_' });
            self.by_kernel
                .entry(kernel.collect())
                .and_modify(|it| *it = None)
                .or_insert(Some(index));
        }
        index
    }

    pub fn named(&self, name: &[u8]) -> Option<usize> {
        (name.len() <= MAX_NAME_BYTES).then(|| self.by_name.get(name).copied())?
    }

    /// ROCm adds `.kd` to the name of a kernel.
    pub fn fusion_of(&self, kernel: &[u8]) -> Option<usize> {
        let name = kernel.strip_suffix(b".kd").unwrap_or(kernel);
        (name.len() <= MAX_NAME_BYTES).then(|| *self.by_kernel.get(name)?)?
    }
}

impl Instruction {
    pub fn is_batched(&self) -> bool {
        matches!(&self.sizes, Some(Sizes::Known(calls)) if calls[0].dims[Dim::Batch].get() > Some(1))
    }
}

/// The last word of a place in the model. Older JAX adds arguments in brackets, which may name source files.
fn primitive(place: &[u8]) -> Option<&[u8]> {
    let word = place.split_str("[").next()?.rsplit_once_str("/")?.1;
    (!word.is_empty() && word.iter().all(|&it| it.is_ascii_alphanumeric() || b"_-".contains(&it)))
        .then_some(word)
}
