//! Finds f32 arithmetic that the GPU could do in TF32.

use super::{Finding, Job};
use crate::gemm::{Gemm, Precision, Symbol};

pub(super) fn finding(job: &Job<'_>) -> Finding {
    let affected = job.affected(|calls| {
        let is_f32 = calls.call.precision(job.symbols) == Some(Precision::F32);
        let in_tf32 = Gemm { compute_type: Some(Symbol::XF32_R), ..calls.call };
        Some(calls.nanoseconds * job.gain(calls, &in_tf32, 1.0).filter(|_| is_f32)?)
    });
    let evidence = format!(
        "f32 arithmetic is in {}. The peak of TF32 is {:.0} times as high.",
        job.describe(&affected),
        job.gpu.peak_flops(Precision::Tf32) / job.gpu.peak_flops(Precision::F32)
    );
    let variable = if job.gpu.is_amd() { ", with HIPBLASLT_ALLOW_TF32=1 set" } else { "" };
    let next_step = format!(
        "In PyTorch, call torch.set_float32_matmul_precision(\"high\"){variable}. This changes the numbers: \
         inputs keep 10 bits of mantissa, not 23, so check the job's accuracy."
    );
    affected.finding("Use TF32", evidence, next_step)
}
