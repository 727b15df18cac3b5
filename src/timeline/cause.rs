//! The causes for which a GEMM kernel has no size.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnsizedCause {
    GraphReplay,
    GraphUnmatched,
    GraphUnnamed,
    GraphAmbiguous,
    GraphStreams,
    GraphCut,
    TritonTemplate,
    NoShapes,
    NoOperators,
    NoLaunch,
    OutsideOperators,
    OtherOperator,
    BadArguments,
    Uncertain,
    KernelCount,
    CommandBuffer,
    NoProgram,
}

impl UnsizedCause {
    pub const ALL: [Self; 17] = [
        Self::GraphReplay,
        Self::GraphUnmatched,
        Self::GraphUnnamed,
        Self::GraphAmbiguous,
        Self::GraphStreams,
        Self::GraphCut,
        Self::TritonTemplate,
        Self::NoShapes,
        Self::NoOperators,
        Self::NoLaunch,
        Self::OutsideOperators,
        Self::OtherOperator,
        Self::BadArguments,
        Self::Uncertain,
        Self::KernelCount,
        Self::CommandBuffer,
        Self::NoProgram,
    ];

    /// Whether the kernels were replayed, and no run has lent them its operators.
    pub(super) fn is_of_graph(self) -> bool {
        use UnsizedCause::*;
        matches!(
            self,
            GraphReplay | GraphUnmatched | GraphUnnamed | GraphAmbiguous | GraphStreams | GraphCut
        )
    }

    /// The name that a part stores, so it must never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::GraphReplay => "graph-replay",
            Self::GraphUnmatched => "graph-unmatched",
            Self::GraphUnnamed => "graph-unnamed",
            Self::GraphAmbiguous => "graph-ambiguous",
            Self::GraphStreams => "graph-streams",
            Self::GraphCut => "graph-cut",
            Self::TritonTemplate => "triton-template",
            Self::NoShapes => "no-shapes",
            Self::NoOperators => "no-operators",
            Self::NoLaunch => "no-launch",
            Self::OutsideOperators => "outside-operators",
            Self::OtherOperator => "other-operator",
            Self::BadArguments => "bad-arguments",
            Self::Uncertain => "uncertain",
            Self::KernelCount => "kernel-count",
            Self::CommandBuffer => "command-buffer",
            Self::NoProgram => "no-program",
        }
    }
}
