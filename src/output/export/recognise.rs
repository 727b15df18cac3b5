//! Recognises an export, so that it does not count as calls when it lies beside its logs.

use super::{Export, ExportOptions, TARGETS};
use crate::gemm::{Fp8, Gemm, Symbol, Validity};

/// Whether an export starts as `head` does. `first_call` is the call that its first line gives.
///
/// A line is gemmx's own if writing its call gives the same bytes. Each library's log differs from
/// the export in something, such as the program's path or its spacing.
pub fn is_export(head: &[u8], first_call: Option<&Gemm>) -> bool {
    TARGETS.iter().any(|target| {
        let Some(call) = first_call.filter(|call| Some(call.source) == target.reads_back_as) else {
            let begin = (target.exporter)(ExportOptions::default()).begin().lines().next();
            return begin.is_some_and(|line| head.starts_with(line.as_bytes()));
        };
        // A line does not show the flags that wrote it, and rocBLAS's TF32 does not read back.
        let flavours = [None, Some(Fp8::Ocp), Some(Fp8::Fnuz)].into_iter();
        let compute_types = [call.compute_type, Some(Symbol::XF32_R)];
        flavours.flat_map(|fp8| compute_types.map(|name| (fp8, name))).any(|(fp8, compute_type)| {
            let export =
                Export { target, options: ExportOptions { fp8, ..ExportOptions::default() } };
            let mut fitted = Vec::new();
            let logged = Gemm { compute_type, validity: Validity::Sound, ..*call };
            export.fitter()(&[logged], &mut fitted);
            let fitted = &fitted[0];
            let starts_head = |count| {
                let mut line = Vec::new();
                export.exporter().row(&fitted.call, count, &mut line);
                head.starts_with(&line)
            };
            !fitted.is_left_out && [None, Some(call.count.into())].into_iter().any(starts_head)
        })
    })
}
