//! What a kernel's name says about it. The name decides its class only where its operator cannot.

use std::hash::BuildHasher;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use foldhash::quality::FixedState;

use crate::gemm::Symbol;

/// What the profiler says that an event on the GPU is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    Kernel,
    /// A copy or a fill of memory.
    Transfer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelKind {
    Gemm,
    /// A kernel that sums the partial results of the GEMM kernel before it.
    GemmReduction,
    /// A GEMM that `torch.compile` generated.
    TritonTemplate,
    Attention,
    Convolution,
    Collective,
    Optimizer,
    Transfer,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Forward,
    Backward,
}

#[derive(Debug)]
pub struct KernelName {
    pub kind: KernelKind,
    /// It is equal in all traces for equal names, and for all copies, and for all fills.
    pub identity: u64,
    /// Whether it multiplies in TF32, if it is given f32 matrices. No operator's arguments tell.
    pub is_tf32: bool,
    /// The type of its operands, if it is a GEMM whose name tells.
    pub input_type: Option<Symbol>,
    /// Whether its name says that it takes A transposed, and B not.
    pub is_tn: bool,
    /// Whether it is a collective that gathers.
    pub is_gather: bool,
    /// Whether it is one of PyTorch's own kernels that make a pass over memory for a little arithmetic.
    pub is_eager: bool,
    /// Whether it is one of PyTorch's own kernels that do one operation on a list of tensors.
    pub is_foreach: bool,
    pub softmax: Option<Pass>,
    /// For a batch norm whose name tells its layout, whether that is NCHW.
    pub is_channels_first_norm: Option<bool>,
    /// Only the names that reach a call are interned, since the run's table has a limit.
    pub symbol: OnceLock<Option<Symbol>>,
}

/// The names of models, libraries and helper types that hold a word of [`KINDS`] by chance.
const MISLEADING: [&str; 6] = ["gemma", "Gemma", "deep_gemm", "fbgemm", "Convert", "convert"];

/// The first kind that has a word in the name applies. The names are in lower case, with `_` for each
/// sign and at both ends. Convolutions and attention come before GEMMs, whose words they also have.
#[rustfmt::skip]
const KINDS: &[(KernelKind, &[&str])] = &[
    (KernelKind::Collective, &["nccl", "rccl", "msccl"]),
    (KernelKind::Attention, &[
        "attention", "attn", "fmha", "sdpa", "_flash_fwd", "_flash_bwd", "_mla_", "_batchprefill",
        "_batchdecode", "_singleprefill", "_singledecode", "_bwd_kernel_dk_dv", "_bwd_kernel_dq",
        "_kernel_stage1_", "_kernel_stage2_", "aiter__pa_", "cudnn__fusion_",
    ]),
    (KernelKind::Other, &["_prepare_", "_finalize_", "_gemm_starts", "_bn_f", "_bn_b", "batchnorm", "pooling"]),
    (KernelKind::Convolution, &[
        "implicit", "_igemm_fwd", "_igemm_bwd", "_igemm_wrw", "xdlops_bwd", "_conv_", "conv1d",
        "conv2d", "conv3d", "convol", "grouped_conv", "winograd", "im2col", "im2d2col", "col2im",
        "dgrad2d", "wgrad2d", "_wgrad_alg", "_dgrad_engine", "cudnn", "miopenconv", "miopensp3",
    ]),
    (KernelKind::GemmReduction, &["splitkreduce", "postgsu"]),
    (KernelKind::Gemm, &[
        "gemm", "gemv", "matmul", "cijk_", "nvjet_", "wvsplitk", "wv_splitk", "_mm_", "_bmm_", "gmm_",
        "_marlin__marlin_", "_marlin_moe_", "machetekernel", "fused_moe_kernel", "fmoe_", "mfma_moe",
        "_linear_kernel",
    ]),
    (KernelKind::Collective, &[
        "all_reduce", "allreduce", "all_gather", "allgather", "reduce_scatter", "reducescatter",
        "all_to_all", "alltoall", "cross_device_reduce", "quickreduce", "deep_ep", "nvshmem",
    ]),
    (KernelKind::Optimizer, &["adam", "fusedsgd", "fusedoptimizer"]),
];
/// AMD's libraries call TF32 `MX`.
const TF32_WORDS: &[&str] = &["tf32", "xf32", "tensorop_s1688gemm", "_s_mx_", "_sb_mx_"];
/// The first type that has a word in the name applies, since a name may give its result's type too.
/// NVIDIA's `nvjet` kernels and AMD's `Cijk` have a letter or two for each type. Scales and packing
/// make a 4-bit product more than a change of type, so those have none.
#[rustfmt::skip]
const INPUT_TYPES: &[(Option<Symbol>, &[&str])] = &[
    (None, &["e2m1", "fp4", "_oot", "_ooh", "_oos", "_f4"]),
    (Some(Symbol::F8_R), &["e4m3", "e5m2", "fp8", "_qq", "_qr", "_rq", "_f8", "_b8"]),
    (Some(Symbol::BF16_R), &["bf16", "bfloat16", "_tst_", "_tss_", "_bbs_", "_bss_"]),
    (Some(Symbol::F16_R), &["f16", "half", "_hsh_", "_hss_", "_hhs_"]),
    (Some(Symbol::F32_R), &["f32f32", "tf32", "sgemm", "s1688gemm", "_sss_", "ljk_s_", "jlk_s_"]),
];
/// The kernels with which a runtime may replay a copy or a fill.
const TRANSFER_KERNELS: &[&str] = &["_amd_rocclr_", "_memcpy32_", "_memcpy128_", "_memset32_"];
/// The [identities](KernelName::identity) of copies and fills, whose names vary between a run and its replay.
pub const COPY: u64 = 1;
pub const FILL: u64 = 2;
/// The identity of a kernel whose captured launch does not name it.
pub const UNNAMED: u64 = 3;
const EAGER_WORDS: &[&str] = &[
    "elementwise_kernel",
    "native__reduce_kernel",
    "cunn_softmax",
    "softmax_warp_",
    "layer_norm",
    "batch_norm",
    "gammabeta",
    "rowwisemoments",
    "catarraybatchedcopy",
    "fused_dropout",
];

impl KernelName {
    pub fn new(text: &[u8], activity: Activity) -> Self {
        let name = plain_name(text);
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        // The kernels of `torch.compile` are named after all the operators near them.
        let is_generated = name.strip_prefix("_triton_").is_some_and(|rest| {
            let first_word = rest.split('_').next().unwrap_or_default();
            ["poi", "red", "per", "tem", ""].contains(&first_word) || has(&["_fused"])
        });
        let kind = match activity {
            Activity::Transfer => KernelKind::Transfer,
            _ if has(TRANSFER_KERNELS) => KernelKind::Transfer,
            _ if name.starts_with("_triton_tem_") => template_kind(has),
            _ if is_generated => KernelKind::Other,
            _ => KINDS.iter().find(|(_, words)| has(words)).map_or(KernelKind::Other, |it| it.0),
        };
        let is_batch_norm =
            has(&["batch_norm", "_bn_fw", "_bn_bw", "_batchnorm_"]) && !is_generated;
        let pass = if has(&["backward"]) { Pass::Backward } else { Pass::Forward };
        let identity = match kind == KernelKind::Transfer {
            true if has(&["memset", "fill"]) => FILL,
            true => COPY,
            false => FixedState::default().hash_one(text),
        };
        Self {
            kind,
            identity,
            is_tf32: has(TF32_WORDS),
            input_type: kind
                .is_gemm()
                .then(|| INPUT_TYPES.iter().find(|(_, words)| has(words))?.0)
                .flatten(),
            is_tn: kind.is_gemm() && has(&["_tnt_", "_tnn_", "_tn_", "_alik_bljk_"]),
            is_gather: kind == KernelKind::Collective && has(&["allgather", "all_gather"]),
            is_eager: has(EAGER_WORDS) && !is_generated,
            is_foreach: has(&["multi_tensor_apply"]) && kind == KernelKind::Other,
            softmax: has(&["softmax"]).then_some(pass),
            is_channels_first_norm: (is_batch_norm && !has(&["update_stats"]))
                .then(|| !has(&["channels_last", "nhwc"])),
            symbol: OnceLock::new(),
        }
    }

    pub fn is_fill(&self) -> bool {
        self.identity == FILL
    }

    /// Whether it counts for a GEMM operator if an operator inside that one launches it. PyTorch's own
    /// kernels there only copy the operands.
    #[inline]
    pub fn may_be_gemm_work(&self) -> bool {
        self.kind.is_gemm() || !self.is_eager && self.kind != KernelKind::Transfer
    }
}

/// The name in the form that [`KINDS`] has its words in.
fn plain_name(text: &[u8]) -> String {
    static WORDS: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(MISLEADING).expect("the words are few and short"));
    let plain = |it: u8| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { b'_' };
    let text = WORDS.replace_all_bytes(text, &MISLEADING.map(|_| ""));
    [b'_'].into_iter().chain(text).chain([b'_']).map(|it| char::from(plain(it))).collect()
}

fn template_kind(has: impl Fn(&[&str]) -> bool) -> KernelKind {
    if has(&["mm_"]) {
        KernelKind::TritonTemplate
    } else if has(&["_flex_"]) {
        KernelKind::Attention
    } else if has(&["convolution"]) {
        KernelKind::Convolution
    } else {
        KernelKind::TritonTemplate
    }
}

impl KernelKind {
    pub fn is_gemm(self) -> bool {
        matches!(self, Self::Gemm | Self::GemmReduction | Self::TritonTemplate)
    }
}
