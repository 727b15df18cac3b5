//! What the names of PyTorch's operators, annotations and runtime calls say about them.

use std::hash::BuildHasher;

use bstr::ByteSlice;
use foldhash::quality::FixedState;

use super::arguments::{ArgumentLists, OperatorArguments};
use crate::timeline::{CapturedBatch, LaunchKind, OperatorRole};

/// The role of an operator or an annotation that is no GEMM operator.
pub fn role(name: &[u8]) -> OperatorRole {
    let lower = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains_str(word));
    let starts = |words: &[&str]| words.iter().any(|word| name.starts_with_str(word));
    match name {
        _ if starts(&["ProfilerStep"]) => OperatorRole::Step,
        // SGD makes so few passes over its parameters that fusing them gains little.
        _ if starts(&["Optimizer.step#"]) => {
            OperatorRole::OptimizerStep { gains_from_fusion: !has(&["sgd"]) }
        }
        _ if starts(&["enumerate(DataLoader)"]) => OperatorRole::DataLoader,
        _ if let Some(label) = graph_label(name) => OperatorRole::Graph(label),
        _ if let Some(role) = batch_role(name) => role,
        _ if starts(&["autograd::engine::evaluate_function"]) => OperatorRole::Backward,
        _ if starts(&["Torch-Compiled Region", "CompiledFunction"]) => OperatorRole::Compiled,
        b"dynamo" | b"entire_frame_compile" | b"backend_compile" => OperatorRole::Compiler,
        _ if name.ends_with(b"(dynamo_timed)") => OperatorRole::Compiler,
        b"PythonDispatchMode" | b"PythonSubclass" => OperatorRole::Redirection,
        // The kernels of `torch.compile` are named after all the operators near them.
        _ if starts(&["triton_"]) => OperatorRole::Plain,
        // These two may run attention as separate products.
        _ if has(&["attention_math", "multi_head_attention"]) => OperatorRole::Plain,
        _ if has(&["attention", "attn", "fmha", "::mha_", "::mla_"]) => OperatorRole::Attention,
        _ if starts(&["aten::"])
            && has(&["convolution", "conv_", "conv1d", "conv2d", "conv3d"]) =>
        {
            OperatorRole::Convolution
        }
        b"record_param_comms" => OperatorRole::Collective,
        _ if starts(&["c10d::", "_c10d_functional::"]) => OperatorRole::Collective,
        _ if has(&["all_reduce", "all_gather", "reduce_scatter", "all_to_all"]) => {
            OperatorRole::Collective
        }
        _ => OperatorRole::Plain,
    }
}

/// The label with which the hook of `gemmx run` marks a graph's capture and its replays.
fn graph_label(name: &[u8]) -> Option<u64> {
    name.strip_prefix(b"gemmx_graph#")?.to_str().ok()?.parse().ok()
}

/// The annotations with which vLLM and SGLang give the size of a batch.
fn batch_role(name: &[u8]) -> Option<OperatorRole> {
    let number = |text: &[u8]| -> Option<u32> {
        text[..text.iter().take_while(|it| it.is_ascii_digit()).count()].to_str().ok()?.parse().ok()
    };
    let after = |text: &[u8], key: &str| number(text.split_once_str(key)?.1);
    if let Some(rest) = name.strip_prefix(b"capture_") {
        // As in `capture_32_FULL`.
        let mode = FixedState::default().hash_one(rest.split_once_str("_").map(|it| it.1)) as u32;
        Some(OperatorRole::Capture(CapturedBatch { mode, size: number(rest)? }))
    } else if let Some(rest) = name.strip_prefix(b"execute_context_") {
        // As in `execute_context_2(900)_generation_31(31)`, with the tokens in parentheses.
        let (context, generation) = rest.split_once_str("_generation_")?;
        Some(OperatorRole::Batch(after(context, "(")?.checked_add(after(generation, "(")?)?))
    } else if let Some(rest) = name.strip_prefix(b"execute_") {
        number(rest).map(OperatorRole::Batch)
    } else {
        // As in `step[DECODE bs=32]` and `step[EXTEND bs=2 toks=900]`.
        let rest = name.strip_prefix(b"step[")?;
        after(rest, " toks=").or_else(|| after(rest, " bs=")).map(OperatorRole::Batch)
    }
}

/// Whether [`role_by_arguments`] may tell more of an operator than its name does.
pub fn depends_on_arguments(name: &[u8]) -> bool {
    name.starts_with(b"triton_tem_")
        || name.starts_with(b"aten::") && name.contains_str("batch_norm")
}

pub fn role_by_arguments(name: &[u8], lists: ArgumentLists<'_>) -> Option<OperatorRole> {
    let arguments = OperatorArguments::parse(lists)?;
    let first = arguments.tensor(0)?;
    if name.starts_with(b"triton_tem_") {
        // FlexAttention takes queries, keys and values, each as batch, heads, tokens and features.
        let [queries, keys, values] =
            [first, arguments.tensor(1)?, arguments.tensor(2)?].map(|it| it.sizes);
        let is_attention = [&queries, &keys, &values].iter().all(|it| it.len() == 4)
            && (queries[3], &keys[..3]) == (keys[3], &values[..3]);
        return is_attention.then_some(OperatorRole::Attention);
    }
    // Only images and volumes have a channels-last layout.
    let is_channels_first = first.sizes.len() >= 4 && first.strides?[1] != 1;
    Some(OperatorRole::BatchNorm { is_channels_first })
}

/// A quick test that spares most operators the look-up of their role. All of PyTorch's own that have
/// one, and launch kernels themselves, have names as long as `aten::convolution`.
#[inline(always)]
pub fn is_surely_plain(name: &[u8]) -> bool {
    name.starts_with(b"aten::")
        && (name.len() < "aten::convolution".len() || launches_nothing(name))
}

/// Whether an operator only makes a view or allocates, and so never launches anything. These are
/// half of all operators.
#[inline(always)]
pub fn launches_nothing(name: &[u8]) -> bool {
    let Some(name) = name.strip_prefix(b"aten::") else { return false };
    matches!(
        name,
        b"as_strided"
            | b"view"
            | b"_unsafe_view"
            | b"reshape"
            | b"t"
            | b"transpose"
            | b"permute"
            | b"expand"
            | b"slice"
            | b"narrow"
            | b"select"
            | b"squeeze"
            | b"unsqueeze"
            | b"detach"
            | b"alias"
            | b"empty"
            | b"empty_like"
            | b"empty_strided"
            | b"result_type"
    )
}

/// The kind of a call such as `cudaLaunchKernel` or `hipGraphLaunch`.
pub fn launch_kind(name: &[u8]) -> LaunchKind {
    match name {
        _ if name.contains_str("GraphLaunch") => LaunchKind::Graph,
        _ if name.contains_str("StreamBeginCapture") => LaunchKind::BeginCapture,
        _ if name.contains_str("StreamEndCapture") => LaunchKind::EndCapture,
        _ if name.contains_str("Launch") && name.contains_str("Kernel") => LaunchKind::Kernel,
        _ if name.contains_str("Memcpy") || name.contains_str("Memset") => LaunchKind::Transfer,
        _ => LaunchKind::Other,
    }
}

/// Whether a launch may name its kernel, as ROCm's do.
#[inline(always)]
pub fn may_name_kernel(launch: &[u8]) -> bool {
    launch.starts_with(b"hip")
}
