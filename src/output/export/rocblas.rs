//! Exports for rocblas-bench: commands as rocBLAS logs them, and the list that `--yaml` takes.

use super::line::{BenchLine, Style};
use super::problem::{self, is_fp8, is_half, is_plain, overlaps, size};
use super::{CountsShown, ExportProblem, Exporter, Target};
use crate::gemm::{Dim, Fp8, Gemm, Int, OptionKey, Source, Symbol};
use crate::output::Caveat;

/// The types that have a plain GEMM function, with its BLAS prefix.
const PRECISIONS: [(Symbol, &str); 5] = [
    (Symbol::F16_R, "h"),
    (Symbol::F32_R, "s"),
    (Symbol::F64_R, "d"),
    (Symbol::F32_C, "c"),
    (Symbol::F64_C, "z"),
];

/// The plain, `_ex` and `_ex3` functions, each for one product, a batch and a strided batch.
const FUNCTIONS: [[Symbol; 3]; 3] = [
    [Symbol::GEMM, Symbol::GEMM_BATCHED, Symbol::GEMM_STRIDED_BATCHED],
    [Symbol::GEMM_EX, Symbol::GEMM_BATCHED_EX, Symbol::GEMM_STRIDED_BATCHED_EX],
    [Symbol::GEMM_EX3, Symbol::GEMM_BATCHED_EX3, Symbol::GEMM_STRIDED_BATCHED_EX3],
];
const STRIDED: usize = 2;

pub const COMMANDS: Target = Target {
    name: "rocblas-bench",
    about: "A command for each problem",
    counts: CountsShown::OnRequest,
    has_independent_rows: true,
    reads_back_as: Some(Source::RocblasBench),
    exporter: |_| Box::new(RocblasExporter(Style::Command)),
};

pub const YAML: Target = Target {
    name: "rocblas-yaml",
    about: "For rocblas-bench --yaml and rocblas-gemm-tune",
    counts: CountsShown::Always,
    reads_back_as: Some(Source::RocblasProfile),
    exporter: |_| Box::new(RocblasExporter(Style::Yaml)),
    ..COMMANDS
};

struct RocblasExporter(Style);

impl Exporter for RocblasExporter {
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        problem
            .limit_options(|option, value| option == OptionKey::Flags && value.number().is_some());
        problem.complete_scalars();
        let api = problem.call.api;
        let logged =
            FUNCTIONS.iter().find_map(|row| row.iter().position(|&known| Some(known) == api));
        let batching = match logged {
            Some(batching @ 1..) => batching,
            _ if size(problem.call, Dim::Batch) > 1 => STRIDED,
            _ => 0,
        };
        if batching == STRIDED {
            problem.complete_strides();
        } else {
            problem.drop_strides();
        }
        problem.flag(Caveat::AnyStride, self.0 == Style::Yaml && overlaps(problem.call, 2..4));
        problem.call.api = Some(pick_functions(problem)?[batching]);
        problem.flag(Caveat::Tf32, problem.call.compute_type == Some(Symbol::XF32_R));
        if is_plain(problem.call.api) {
            (problem.call.dims[Dim::Ldd], problem.call.dims[Dim::StrideD]) =
                (Int::ABSENT, Int::ABSENT);
        }
        Ok(())
    }

    fn row(&mut self, call: &Gemm, count: Option<u128>, text: &mut Vec<u8>) {
        let mut line = BenchLine { style: self.0, count, text };
        let (is_command, is_ex) = (line.style == Style::Command, !is_plain(call.api));
        let api = call.api.unwrap_or(Symbol::GEMM).built_in_text();
        let a_type = problem::types(call)[0];
        let precision = PRECISIONS.into_iter().find(|&(name, _)| name == a_type && !is_ex);
        let is_wide = call.dims.0[..Dim::StrideA as usize]
            .iter()
            .any(|dim| dim.get().is_some_and(|value| value > i32::MAX.into()));
        let letter = precision.map_or("", |(_, letter)| letter);
        line.start(
            ["rocblas-bench", if is_wide { " --api 1" } else { "" }, " -f ", api],
            ["rocblas_function: \"rocblas_", letter, api, "\""],
        );
        if is_command && !is_ex {
            line.text.extend(" -r ".bytes().chain(a_type.built_in_text().bytes()));
        } else if !is_command && is_wide {
            line.value("api", "C_64");
        }
        line.transposes("transpose", [call.trans_a, call.trans_b]);
        line.sizes(problem::mnk(call));
        for (matrix, name) in ["a", "b", "c", "d"].into_iter().enumerate() {
            match matrix {
                0 => line.scalar("alpha", call.alpha),
                2 => line.scalar("beta", call.beta),
                _ => {}
            }
            line.name([name, "_type"], call.types[matrix].filter(|_| is_ex));
            line.optional(["ld", name], call.dims[Dim::LDS[matrix]].get());
            line.optional(["stride_", name], call.dims[Dim::STRIDES[matrix]].get());
        }
        // Some versions default `batch_count` to -1 in YAML, so it is always written there.
        if api.contains("batched") || !is_command {
            line.optional("batch_count", call.dims[Dim::Batch].get());
        }
        if is_ex {
            write_ex_arguments(call, &mut line);
        }
        if call.compute_type == Some(Symbol::XF32_R) {
            line.value("math_mode", "1");
        }
        if is_command {
            line.switch("any_stride", overlaps(call, 2..4));
            line.switch("log_datatype", true);
        }
        line.end();
    }
}

/// Picks the row of `FUNCTIONS` that supports the call's types, preferring the logged one.
fn pick_functions(problem: &mut ExportProblem<'_>) -> Result<[Symbol; 3], Caveat> {
    let [plain, ex, ex3] = FUNCTIONS;
    let call = *problem.call;
    let types @ [a, b, c, d] = problem::types(&call);
    let is_composite = call.compute_type.is_some_and(Symbol::is_composite_type);
    problem.call.fp8 = None;
    if is_composite || types.into_iter().any(is_fp8) {
        let is_f32 = !is_composite || call.compute_type == Some(Symbol::F32);
        if c != d
            || !types.into_iter().all(problem::mixes_with_fp8)
            || (is_f32 && !has_ex3_in_f32([a, b, c]))
        {
            return Err(Caveat::Types);
        } else if !is_composite && call.fp8 != Some(Fp8::Fnuz) {
            return Err(Caveat::NoFlavour);
        } else if !is_composite {
            problem.limit_compute_type(&[]);
            problem.call.compute_type = Some(Symbol::F32);
        }
        return Ok(ex3);
    }
    let has_precision = a == c && PRECISIONS.iter().any(|&(name, _)| name == a);
    let is_mixed = (is_half(a) && c == Symbol::F32_R)
        || matches!((a, c), (Symbol::BF16_R, Symbol::BF16_R) | (Symbol::I8_R, Symbol::I32_R));
    if a != b || c != d || !(has_precision || is_mixed) {
        return Err(Caveat::Types);
    }
    problem.limit_compute_type(match (a, c) {
        (Symbol::F16_R, Symbol::F16_R) => &[Symbol::F16_R],
        (Symbol::F32_R, _) => &[Symbol::XF32_R],
        _ => &[],
    });
    let stays_plain = is_plain(call.api)
        && has_precision
        && (a != Symbol::F16_R || problem.call.compute_type == Some(a))
        && !problem.call.options.has(OptionKey::Flags)
        && call.dims[Dim::Ldd] == call.dims[Dim::Ldc]
        && call.dims[Dim::StrideD] == call.dims[Dim::StrideC];
    Ok(if stays_plain { plain } else { ex })
}

/// Whether rocblas-bench takes these types of A, B and C with the composite compute type `f32`.
fn has_ex3_in_f32([a, b, c]: [Symbol; 3]) -> bool {
    let is_output = matches!(c, Symbol::F32_R | Symbol::F16_R | Symbol::BF8_R);
    is_fp8(a) && is_fp8(b) && (is_output || (c == Symbol::F8_R && a == b))
}

fn write_ex_arguments(call: &Gemm, line: &mut BenchLine<'_>) {
    let composite = call.compute_type.filter(|name| name.is_composite_type());
    if composite.is_none() || line.style == Style::Yaml {
        let name = match call.compute_type {
            _ if problem::is_complex(call) => call.types[0],
            name if name == composite || name == Some(Symbol::XF32_R) => Some(Symbol::F32_R),
            name => name,
        };
        line.name("compute_type", name);
    }
    line.name("composite_compute_type", composite);
    line.value("algo", "0");
    line.value("solution_index", "0");
    line.value("flags", call.options.number(OptionKey::Flags).unwrap_or(0));
}
