//! The events of one trace, as a reader gives them. All times are nanoseconds.

use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;

use super::UnsizedCause;
use super::kernel_name::{KernelName, Pass};
use crate::gemm::Gemm;

/// The start and the end of an operator whose time the trace does not give.
pub const NO_TIME: i64 = i64::MIN;

/// A number by which one event refers to another. It is unique within a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(NonZeroU32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Process(pub u32);

/// A digest of the numbers of blocks with which a kernel was launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaunchGrid(NonZeroU32);

/// This and [`KernelId`] stand for a name among the trace's `Names`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperatorId(pub(super) NonZeroU32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelId(pub(super) u32);

/// A thread of the host. Its number is unique within the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub number: u32,
    pub process: Process,
}

/// What an operator's name and arguments say of the kernels that it launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperatorRole {
    Plain,
    Attention,
    Convolution,
    Collective,
    /// A batch norm whose tensor is known to be in NCHW order, or known not to be.
    BatchNorm {
        is_channels_first: bool,
    },
    /// An instruction whose kernel a compiler has generated, and may have given any name.
    Fusion {
        softmax: Option<Pass>,
    },
    /// A node of the backward pass.
    Backward,
    /// A region that runs compiled code.
    Compiled,
    /// The compiler itself, which runs operators on tensors that hold no data.
    Compiler,
    /// The operator around this one has handed its work over to Python, and does none itself.
    Redirection,
    /// A step of the job, as the profiler was told of it. This and the rest only mark a time, and
    /// are no kernel's operator.
    Step,
    OptimizerStep {
        gains_from_fusion: bool,
    },
    DataLoader,
    /// A server runs a batch of this many tokens or requests.
    Batch(u32),
    Capture(CapturedBatch),
    /// `gemmx run` gives the start of a graph's capture and each of its replays the same label.
    Graph(u64),
}

/// The batch for which a server captures graphs. It pads a smaller one up to the next size of its mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CapturedBatch {
    /// A digest of its name, such as `FULL` or `PIECEWISE`.
    pub mode: u32,
    pub size: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Operator {
    pub start: i64,
    pub end: i64,
    pub id: Option<Id>,
    pub name: OperatorId,
}

/// What a GEMM operator has besides its [`Operator`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GemmOperator {
    pub sizes: Sizes,
    pub doubts: Doubts,
    pub reach: Reach,
    /// Whether it is one of those that multiply batches, even if this batch has one product.
    pub is_batched: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sizes {
    /// Its calls, in the order in which they run. Equal operators share them.
    Known(Arc<[Gemm]>),
    Unknown(UnsizedCause),
    /// An empty product, or one with a vector. It makes no call, though it may run a GEMM's kernel.
    NoGemm,
}

/// What an operator's arguments leave for its kernels to settle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Doubts {
    /// The types of its calls are those that their kernels' names give.
    pub types: bool,
    /// Its calls have more tokens than they say, if it gathers those from other ranks.
    pub tokens: bool,
}

/// Which of the kernels that are launched during a GEMM operator are part of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// All but those with which an operator inside it copies its operands.
    Own,
    /// All, since it wraps whichever operator a library chooses.
    All,
    /// Only GEMM kernels, since it is a whole layer, which may also normalise and cast.
    GemmKernels,
}

/// A call of the GPU's runtime or driver.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub time: i64,
    /// The id that this launch shares with its kernels.
    pub correlation: Id,
    pub kind: LaunchKind,
    /// Whether the profiler names an operator around it.
    pub is_in_operator: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchKind {
    Kernel,
    Graph,
    /// From here to the end of the capture, launches are only recorded in a graph.
    BeginCapture,
    EndCapture,
    /// A copy or a fill.
    Transfer,
    Other,
}

/// A kernel, a copy or a fill.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub start: i64,
    /// It is 0 if the profiler failed to time the kernel.
    pub duration: u64,
    pub name: KernelId,
    /// Numbers for its GPU and its stream that are unique within the trace.
    pub gpu: u32,
    pub stream: u32,
    pub grid: Option<LaunchGrid>,
    pub correlation: Option<Id>,
    /// The innermost operator that launched it. Some profilers repeat `correlation` here instead.
    pub operator: Option<Id>,
}

/// What the recorder of a trace says of its steps.
#[derive(Clone, Copy, Default)]
pub struct StatedSteps {
    pub count: Option<NonZeroU32>,
    /// The time of one step without the profiler.
    pub nanoseconds: Option<NonZeroU64>,
}

impl Id {
    /// Profilers count their ids up from 0, so 32 bits tell those of one trace apart.
    #[inline(always)]
    pub fn new(number: u64) -> Self {
        let folded =
            (number as u32).wrapping_add(((number >> 32) as u32).wrapping_mul(0x9e37_79b9));
        Self(NonZeroU32::MIN.saturating_add(folded))
    }
}

impl LaunchGrid {
    /// `None` for the zeros that stand for an unknown grid.
    #[inline(always)]
    pub fn new(sizes: [u64; 3]) -> Option<Self> {
        let add =
            |digest: u32, size: u64| digest.wrapping_mul(0x9e37_79b9).wrapping_add(size as u32);
        NonZeroU32::new(sizes.into_iter().fold(0, add)).map(Self)
    }
}

impl OperatorRole {
    pub(super) fn captured_batch(self) -> Option<CapturedBatch> {
        if let Self::Capture(batch) = self { Some(batch) } else { None }
    }

    pub(super) fn graph_label(self) -> Option<u64> {
        if let Self::Graph(label) = self { Some(label) } else { None }
    }

    pub fn is_marker(self) -> bool {
        use OperatorRole::*;
        matches!(self, Step | OptimizerStep { .. } | DataLoader | Batch(_) | Capture(_) | Graph(_))
    }
}

impl Kernel {
    /// Whether these kernels ran on one stream, and so in a fixed order.
    pub fn share_a_stream<'a>(kernels: impl Iterator<Item = &'a Self>) -> bool {
        let mut streams = kernels.map(|it| it.stream);
        streams.next().is_none_or(|first| streams.all(|it| it == first))
    }

    pub(super) fn end(&self) -> i64 {
        self.start.saturating_add_unsigned(self.duration)
    }
}

impl StatedSteps {
    /// A 0, or a count that no trace could hold, stands for unknown.
    pub fn new(count: Option<u64>, nanoseconds: Option<u64>) -> Self {
        let count = count.and_then(|it| NonZeroU32::new(it.try_into().ok()?));
        Self { count, nanoseconds: nanoseconds.and_then(NonZeroU64::new) }
    }
}

impl Reach {
    /// Whether a kernel is part of the calls, if an operator inside the GEMM operator may have launched it.
    #[inline]
    pub(super) fn covers(self, name: &KernelName) -> bool {
        match self {
            Self::Own => name.may_be_gemm_work(),
            Self::All => true,
            Self::GemmKernels => name.kind.is_gemm(),
        }
    }
}

impl LaunchKind {
    pub(super) fn runs_kernels(self) -> bool {
        matches!(self, Self::Kernel | Self::Graph)
    }
}
