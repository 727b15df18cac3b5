//! A Python script that times each problem with PyTorch: `torch_bench.py`, with its list filled in.

use std::io::Write;

use super::problem::{self, is_fp8, is_half, is_one_of, size};
use super::{CountsShown, ExportProblem, Exporter, Target};
use crate::gemm::{Dim, Gemm, Int, OptionKey, OptionValue, Scalar, Symbol, Symbols};
use crate::output::Caveat;

const SCRIPT: &str = include_str!("torch_bench.py");
/// The rows go after this text, into the script's one empty string.
const LIST_START: &str = "PROBLEMS = \"\"\"\\\n";

pub const TARGET: Target = Target {
    name: "torch-bench",
    about: "A Python script that times each problem with PyTorch, for --timings",
    counts: CountsShown::Never("the script times each problem once, whatever its --count"),
    has_independent_rows: true,
    reads_back_as: None,
    exporter: |_| Box::new(TorchBenchExporter),
};

struct TorchBenchExporter;

/// The script before and after its rows.
fn halves() -> (&'static str, &'static str) {
    SCRIPT.split_at(SCRIPT.find(LIST_START).map_or(0, |start| start + LIST_START.len()))
}

impl Exporter for TorchBenchExporter {
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        let [a, b, _, d] = problem::types(problem.call);
        let is_batch = size(problem.call, Dim::Batch) > 1;
        let is_supported = match a {
            Symbol::F32_R | Symbol::F64_R | Symbol::F32_C | Symbol::F64_C => b == a && d == a,
            Symbol::I8_R => b == a && d == Symbol::I32_R && !is_batch,
            _ if is_half(a) => b == a && (d == a || d == Symbol::F32_R),
            _ => is_fp8(a) && is_fp8(b) && problem::mixes_with_fp8(d) && !is_batch,
        };
        if !is_supported {
            return Err(Caveat::Types);
        }
        // The script prints the compute type, and one that it has assumed would match no call.
        let is_known = problem.call.compute_type.and_then(Symbol::known).is_some();
        if is_known {
            problem.limit_compute_type(if a == Symbol::F32_R { &[Symbol::XF32_R] } else { &[] });
        }
        problem.call.compute_type.take_if(|&mut name| name != Symbol::XF32_R);
        let call @ Gemm { options, .. } = *problem.call;
        problem.limit_options(|key, value| match key {
            OptionKey::Bias | OptionKey::BiasType => problem::has_plain_bias(&call),
            OptionKey::Activation => {
                !options.has(OptionKey::Gradient) && is_one_of(value, &[Symbol::RELU, Symbol::GELU])
            }
            OptionKey::ScaleA | OptionKey::ScaleB => {
                let is_vector = |key| options.get(key) == Some(OptionValue::TWO);
                is_fp8(a)
                    && (value == OptionValue::ONE
                        || (is_vector(OptionKey::ScaleA) && is_vector(OptionKey::ScaleB)))
            }
            _ => false,
        });
        problem.call.options.set(OptionKey::BiasType, None);
        problem.drop_real_conjugates();
        problem.complete_scalars();
        let has_scalars = (problem.call.alpha, problem.call.beta)
            != (Scalar::new(1.0, 0.0), Scalar::new(0.0, 0.0));
        if has_scalars && (a != d || is_fp8(a)) {
            problem.flag(Caveat::NoField, true);
            (problem.call.alpha, problem.call.beta) =
                (Scalar::new(1.0, 0.0), Scalar::new(0.0, 0.0));
        }
        problem.flag(Caveat::Unfused, !is_fused(problem.call));
        if is_batch {
            problem.complete_strides();
        } else {
            problem.drop_strides();
        }
        // PyTorch writes the result over C, and raises a leading dimension no more than a library does.
        for matrix in 0..4 {
            let (ld, (rows, _)) = (Dim::LDS[matrix], problem::stored(problem.call, matrix));
            problem.set(ld, size(problem.call, ld).max(rows));
        }
        let call = &mut *problem.call;
        (call.dims[Dim::Ldc], call.dims[Dim::StrideC], call.types[2]) =
            (Int::ABSENT, Int::ABSENT, None);
        // The script takes the FP8 encoding that its GPU has.
        (call.api, call.fp8) = (None, None);
        Ok(())
    }

    fn begin(&self) -> &'static str {
        halves().0
    }

    fn row(&mut self, call: &Gemm, _: Option<u128>, text: &mut Vec<u8>) {
        let [trans_a, trans_b, _, compute_type] =
            call.names().map(|name| name.map_or("", Symbol::built_in_text));
        _ = write!(text, "{trans_a},{trans_b}");
        for dim in [
            Dim::M,
            Dim::N,
            Dim::Batch,
            Dim::K,
            Dim::Lda,
            Dim::Ldb,
            Dim::Ldd,
            Dim::StrideA,
            Dim::StrideB,
            Dim::StrideD,
        ] {
            text.push(b',');
            call.dims[dim].get().into_iter().for_each(|size| _ = write!(text, "{size}"));
        }
        let [a, b, _, d] = problem::types(call).map(Symbol::built_in_text);
        // All the options that are left have built-in names.
        let options = call.options.text(&Symbols::default());
        _ = writeln!(text, ",{a},{b},{d},{compute_type},{},{},{options}", call.alpha, call.beta);
    }

    fn finish(&mut self, text: &mut Vec<u8>) {
        text.extend(halves().1.bytes());
    }
}

/// Whether one operator of PyTorch does all that the call asks for.
fn is_fused(call: &Gemm) -> bool {
    let [a, _, _, d] = problem::types(call);
    let [has_bias, has_activation] =
        [OptionKey::Bias, OptionKey::Activation].map(|key| call.options.has(key));
    let has_epilogue = a == d && size(call, Dim::Batch) == 1 && call.beta == Scalar::new(0.0, 0.0);
    match is_fp8(a) {
        true => !has_activation,
        false => (has_bias && has_epilogue) || !(has_bias || has_activation),
    }
}
