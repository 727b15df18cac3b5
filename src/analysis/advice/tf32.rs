//! Finds f32 arithmetic that the GPU could do in TF32.

use super::{Finding, Gemms};
use crate::gemm::{Gemm, Precision, Symbol};

pub(super) fn finding(gemms: &Gemms<'_>) -> Finding {
    let affected = gemms.affected(|calls| {
        if calls.estimate.precision != Precision::F32 {
            return None;
        }
        let in_tf32 = Gemm { compute_type: Some(Symbol::XF32_R), ..gemms.call(calls) };
        Some(calls.nanoseconds * gemms.gain(calls, &in_tf32, 1.0)?)
    });
    let peak = |precision| gemms.gpu.peak_flops(precision).unwrap_or(1.0);
    let evidence = format!(
        "f32 arithmetic is in {}. The peak of TF32 is {:.0} times as high.",
        gemms.describe(&affected),
        peak(Precision::Tf32) / peak(Precision::F32)
    );
    let variable =
        if gemms.gpu.is_amd() { ", and up to PyTorch 2.9 set HIPBLASLT_ALLOW_TF32=1" } else { "" };
    let precision = match gemms.gpu.architecture() {
        94 if gemms.gpu.is_amd() => {
            "inputs keep 10 bits of mantissa, not 23, and this GPU always rounds them down"
        }
        95.. if gemms.gpu.is_amd() => {
            "hipBLASLt emulates TF32 on this GPU, with a gain that was never measured"
        }
        _ => "inputs keep 10 bits of mantissa, not 23",
    };
    let remedy = match gemms.step.is_of_jax {
        true => "Ask for the precision \"tensorfloat32\", in jax_default_matmul_precision and in each product's own argument".into(),
        false => format!("In PyTorch, call torch.set_float32_matmul_precision(\"high\"){variable}"),
    };
    let action = format!(
        "{remedy}. This changes the numbers, so \
         check the job's accuracy: {precision}."
    );
    Finding::new("tf32", "Use TF32", affected.saving, evidence, action)
}
