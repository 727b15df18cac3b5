//! The words for why a GEMM kernel has no size, which a warning and a finding share.

use crate::timeline::UnsizedCause;

impl UnsizedCause {
    /// Why the kernels have no size, as a clause about "they".
    pub fn reason(self) -> &'static str {
        self.texts()[0]
    }

    /// How to get their sizes, or what can be had instead, as a command.
    pub fn remedy(self) -> &'static str {
        self.texts()[1]
    }

    fn texts(self) -> [&'static str; 2] {
        match self {
            Self::GraphReplay => [
                "they were replayed from a graph",
                "give --sizes-from a trace of its capture with the warm-up, or of the same step without graphs \
                 (vLLM: -cc.cudagraph_mode=NONE; SGLang: --disable-decode-cuda-graph --disable-prefill-cuda-graph)",
            ],
            Self::GraphUnmatched => [
                "they were replayed from a graph, and no run with operators has the same kernels and batch",
                "give --sizes-from a trace of the same model, settings and batch sizes",
            ],
            Self::GraphUnnamed => [
                "they were replayed from a graph, and the trace of the captures does not name their kernels",
                "record the warm-up before each capture too",
            ],
            Self::GraphAmbiguous => [
                "they were replayed from a graph, and runs of different sizes have the same kernels",
                "give --sizes-from only the trace of the batch that was replayed",
            ],
            Self::GraphStreams => [
                "they were replayed on several streams, where the order cannot tell equal kernels of different sizes apart",
                "record that step without graphs",
            ],
            Self::GraphCut => [
                "the recording ended within their graph's replay",
                "call torch.cuda.synchronize() before the profiler stops",
            ],
            Self::TritonTemplate => [
                "they are Triton templates of torch.compile, and not exactly one product fits their arguments",
                "record with TORCHINDUCTOR_MAX_AUTOTUNE_GEMM_BACKENDS=ATEN",
            ],
            Self::NoShapes => [
                "their operators were recorded without shapes",
                "record with record_shapes=True (vLLM: torch_profiler_record_shapes)",
            ],
            Self::NoOperators => [
                "the trace has no operators",
                "record with ProfilerActivity.CPU too, and record_shapes=True",
            ],
            Self::NoLaunch => [
                "they were launched before the recording began",
                "call torch.cuda.synchronize() before the profiler starts",
            ],
            Self::OutsideOperators => [
                "they were launched outside any operator, where the profiler records no shapes",
                "list their names and times with gemmx breakdown --by class,kernel",
            ],
            Self::OtherOperator => [
                "they belong to custom operators that gemmx does not know",
                "record a BLAS log too, which has those that a library ran",
            ],
            Self::BadArguments => [
                "their operators were skipped as damaged",
                "record a BLAS log too, which has those that a library ran",
            ],
            Self::Uncertain => [
                "their operators do not record all that decides their sizes and types",
                "record a BLAS log too, which has those that a library ran",
            ],
            Self::KernelCount => [
                "their operators did not run one GEMM kernel for each of their products",
                "record a BLAS log too, which has those that a library ran",
            ],
            Self::CommandBuffer => [
                "they ran in a command buffer of XLA, and their place in it does not tell their instructions",
                "record with XLA_FLAGS=--xla_gpu_enable_command_buffer=",
            ],
            Self::NoProgram => [
                "the profile does not have the instructions that launched them",
                "record with jax.profiler.trace and its default options",
            ],
        }
    }
}
