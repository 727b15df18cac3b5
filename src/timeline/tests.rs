//! What must hold of any timeline, whatever its kernels, streams and overlaps.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::gemm::{Gemm, Symbols};
use crate::testing::{scan, scanner, seeded};

const THREAD: Thread = Thread { number: 1, process: Process(0) };
static CALL: LazyLock<Vec<Gemm>> =
    LazyLock::new(|| scan(&mut scanner(), b"./rocblas-bench -f gemm -r f32_r -m 5 -n 6 -k 7\n").0);
const KERNELS: [(&str, Activity); 7] = [
    ("nvjet_tst_TNT", Activity::Kernel),
    ("splitKreduce_kernel", Activity::Kernel),
    ("mystery", Activity::Kernel),
    ("vectorized_elementwise_kernel", Activity::Kernel),
    ("flash_fwd_kernel", Activity::Kernel),
    ("ncclDevKernel_AllReduce", Activity::Kernel),
    ("Memcpy DtoD", Activity::Transfer),
];

/// An operator or none, and the kernels that it launches.
#[derive(Clone, Debug)]
struct Action {
    operator: usize,
    /// Whether an operator inside it launches them.
    is_nested: bool,
    /// The name, the GPU, the start and the duration of each.
    kernels: Vec<(usize, u32, i64, u64)>,
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let kernels =
        prop::collection::vec((0..KERNELS.len(), 0..2_u32, -50..400_i64, 0..90_u64), 0..4);
    let action = (0..9_usize, any::<bool>(), kernels);
    prop::collection::vec(
        action.prop_map(|(operator, is_nested, kernels)| Action { operator, is_nested, kernels }),
        0..16,
    )
}

/// Adds all operators first, as a profiler writes them, and then the launches and kernels.
fn timeline(actions: &[Action], names: &mut Names, needs_breakdown: bool) -> Timeline {
    let mut timeline =
        if needs_breakdown { Timeline::default() } else { Timeline::for_calls_only() };
    timeline.has_operators = true;
    let sized = |calls| Sizes::Known(CALL.repeat(calls).into());
    let mut launches = Vec::new();
    for (action, number) in actions.iter().zip(1..) {
        let (role, gemm) = match action.operator {
            0..3 => (OperatorRole::Plain, Some((sized(1), Reach::Own))),
            3 => (OperatorRole::Plain, Some((Sizes::Unknown(UnsizedCause::NoShapes), Reach::Own))),
            4 => (OperatorRole::Plain, Some((Sizes::NoGemm, Reach::Own))),
            5 if action.is_nested => (OperatorRole::Plain, Some((sized(2), Reach::GemmKernels))),
            6 => (OperatorRole::Convolution, None),
            7 => (OperatorRole::Attention, None),
            _ => (OperatorRole::Plain, None),
        };
        let start = 100 * number;
        let mut operator = |inset: i64, role| {
            let (id, name) =
                (Some(Id::new((start + inset) as u64)), names.add_operator(b"operator", role));
            Operator { start: start + inset, end: start + 50 - inset, id, name }
        };
        let (outer, inner) = (operator(0, role), operator(1, OperatorRole::Plain));
        match gemm {
            Some((sizes, reach)) => timeline.add_gemm_operator(
                THREAD,
                outer,
                GemmOperator { sizes, doubts: Doubts::default(), reach, is_batched: false },
            ),
            None if needs_breakdown || role != OperatorRole::Plain => {
                timeline.add_operator(THREAD, outer, names)
            }
            None => {}
        }
        if action.is_nested && needs_breakdown {
            timeline.add_operator(THREAD, inner, names);
        }
        let id = if action.is_nested { inner.id } else { outer.id };
        launches.extend(
            action.kernels.iter().zip(start + 5..).map(|(kernel, time)| (kernel, time, id)),
        );
    }
    for (&(name, gpu, start, duration), time, operator) in launches {
        let (text, activity) = KERNELS[name];
        let kind =
            if activity == Activity::Kernel { LaunchKind::Kernel } else { LaunchKind::Other };
        let (name, correlation) =
            (names.add_kernel(text.as_bytes(), activity), Id::new(time as u64 + 10_000));
        timeline.add_launch(THREAD, Launch { time, correlation, kind, is_in_operator: true });
        timeline.add_kernel(
            Kernel {
                start,
                duration,
                name,
                gpu,
                stream: 0,
                grid: None,
                correlation: Some(correlation),
                operator,
            },
            None,
        );
    }
    timeline
}

fn finish(actions: &[Action], needs_breakdown: bool) -> (Vec<(usize, Option<i64>)>, TraceSummary) {
    let (mut names, symbols) = (Names::default(), Symbols::default());
    let timeline = timeline(actions, &mut names, needs_breakdown);
    let FinishedTrace { calls, summary, .. } =
        timeline.finish(&mut names, &Lenders::new(), needs_breakdown.then_some(Rank::Number(0)));
    (
        calls.iter().map(|it| (it.operator, it.gemm(&names, &symbols).nanoseconds.get())).collect(),
        summary,
    )
}

fn work(summary: &TraceSummary) -> impl Iterator<Item = (&Work, &WorkTime)> {
    summary.breakdown.ranks().values().flat_map(|rank| &rank.work)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn wall_times_sum_to_the_span(actions in actions()) {
        let span_of = |gpu| {
            let kernels = actions.iter().flat_map(|it| &it.kernels).filter(|it| it.1 == gpu && it.3 > 0);
            let (starts, ends): (Vec<_>, Vec<_>) = kernels.map(|it| (it.2, it.2 + it.3 as i64)).unzip();
            ends.iter().max().zip(starts.iter().min()).map_or(0, |(end, start)| (end - start) as u128)
        };
        let (_, summary) = finish(&actions, true);
        prop_assert_eq!(summary.breakdown.ranks().values().map(RankTime::span).sum::<u128>(), span_of(0) + span_of(1));
    }

    #[test]
    fn each_moment_goes_in_equal_shares_to_the_first_tier_that_runs(actions in actions()) {
        // Under a plain operator, a kernel's name gives its class. The last two names have tiers of their own.
        let actions = Vec::from_iter(actions.into_iter().map(|it| Action { operator: 8, ..it }));
        let kernels = Vec::from_iter(actions.iter().flat_map(|it| &it.kernels));
        let (mut expected, tier) = (BTreeMap::<_, f64>::new(), |name: usize| name.max(4));
        for (gpu, now) in (0..2).flat_map(|gpu| (-50..500).map(move |now| (gpu, now))) {
            let running = kernels.iter().filter(|it| it.1 == gpu && (it.2..it.2 + it.3 as i64).contains(&now));
            let first = running.clone().map(|it| tier(it.0)).min();
            let paid = Vec::from_iter(running.filter(|it| Some(tier(it.0)) == first));
            paid.iter().for_each(|it| *expected.entry(KERNELS[it.0].0).or_default() += 1.0 / paid.len() as f64);
        }
        let (_, summary) = finish(&actions, true);
        for (name, _) in KERNELS {
            let wall: u128 = work(&summary).filter(|(it, _)| &*it.kernel == name).map(|(_, time)| time.wall).sum();
            let error = (wall as f64 - expected.get(name).unwrap_or(&0.0)).abs();
            prop_assert!(error <= kernels.len() as f64, "{}: {}", name, error);
        }
    }

    #[test]
    fn the_gemm_class_is_the_sized_calls_and_the_unsized_kernels(actions in actions()) {
        let (calls, summary) = finish(&actions, true);
        let class: u128 = work(&summary).filter(|(it, _)| it.class == Class::Gemm).map(|(_, time)| time.total).sum();
        let sized: i64 = calls.iter().filter_map(|&(_, time)| time).sum();
        prop_assert_eq!(class, sized as u128 + summary.unsized_nanoseconds());
    }

    #[test]
    fn a_timeline_for_calls_only_gives_the_same_calls(actions in actions()) {
        let [whole, sifted] = [true, false].map(|needs_breakdown| {
            let (calls, summary) = finish(&actions, needs_breakdown);
            (calls, summary.lost_gemms, Vec::from_iter(summary.unsized_kernels()))
        });
        prop_assert_eq!(whole, sifted);
    }
}

#[test]
fn a_kernels_name_gives_its_kind() {
    use kernel_name::KernelKind::*;
    for (kind, names) in [
        (
            Gemm,
            &[
                "void cutlass::device_kernel<flashinfer::gemm::DeviceGemmFp4GemmSm100>()",
                "bmm_MxE4m3_MxE2m1MxE4m3_Fp32_t128x16x256u2",
                "mfma_moe1_silu_mul_afp8_wfp4_bf16",
                "_w8a8_triton_block_scaled_mm",
                "_mxfp8_linear_kernel",
                "tgmm_persistent_kernel",
                "void deep_gemm::sm90_fp8_gemm_1d2d_impl<0u>(float*)",
                "ampere_igemm_int8_128x128_ldg4_nn",
                "cutlass::Kernel<GemmUniversal<NumericConverter<float>, GemmArguments>>",
            ][..],
        ),
        (
            TritonTemplate,
            &["triton_tem_fused_0", "triton_tem_fused__scaled_dot_product_flash_attention_addmm_3"],
        ),
        (
            Attention,
            &[
                "fmha_cutlassF_bf16_aligned",
                "triton_tem_fused_flex_attention_4",
                "void flash_fwd_kernel<T>()",
            ],
        ),
        (Convolution, &["sm90_xmma_fprop_implicit_gemm_f16f16", "igemm_wrw_gtcx2_nhwc_bf16"]),
        (
            Collective,
            &[
                "ncclDevKernel_Generic",
                "multimem_all_reduce_kernel",
                "vllm::cross_device_reduce_1stage",
            ],
        ),
        (
            Other,
            &[
                "_gemma_rmsnorm_kernel",
                "GemmaFusedAddRMSNorm",
                "_silu_mul_fp8_quant_deep_gemm",
                "void deep_gemm::transpose_fp32<512u>()",
                "fbgemm_gpu::permute_2D_data_kernel",
                "triton_poi_fused_addmm_all_reduce_0",
                "vllm::reshape_and_cache_flash_kernel",
                "cudnn::bn_fw_tr_1C11_kernel_NCHW",
                "upsample_bilinear2d_out_frame",
            ],
        ),
    ] {
        for name in names {
            assert_eq!(
                kernel_name::KernelName::new(name.as_bytes(), Activity::Kernel).kind,
                kind,
                "{name}"
            );
        }
    }
}
