//! Exports for hipblaslt-bench: commands, and the list that `--yaml` takes. Arguments are in the
//! order in which hipBLASLt logs them, because some tuners' patterns depend on it.

use super::line::{BenchLine, Style};
use super::problem::{self, is_half, is_narrow_float, is_one_of, overlaps, size};
use super::{CountsShown, ExportProblem, Exporter, Target};
use crate::gemm::{Dim, Fp8, Gemm, OptionKey, Source, Symbol};
use crate::output::Caveat;

const ACTIVATIONS: [Symbol; 5] =
    [Symbol::RELU, Symbol::GELU, Symbol::SWISH, Symbol::CLAMP, Symbol::SIGMOID];

const BIAS_TYPES: [Symbol; 5] =
    [Symbol::F16_R, Symbol::BF16_R, Symbol::F32_R, Symbol::F64_R, Symbol::I32_R];

pub const COMMANDS: Target = Target {
    name: "hipblaslt-bench",
    about: "A command for each problem",
    counts: CountsShown::OnRequest,
    has_independent_rows: true,
    reads_back_as: Some(Source::HipblasltBench),
    exporter: || Box::new(HipblasltExporter(Style::Command)),
};

pub const YAML: Target = Target {
    name: "hipblaslt-yaml",
    about: "For hipblaslt-bench --yaml",
    counts: CountsShown::Always,
    reads_back_as: Some(Source::HipblasltProfile),
    exporter: || Box::new(HipblasltExporter(Style::Yaml)),
    ..COMMANDS
};

struct HipblasltExporter(Style);

impl Exporter for HipblasltExporter {
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        let [a, b, c, d] = problem::types(&problem.call);
        let is_low = |name| is_half(name) || is_narrow_float(name);
        let is_supported = match a {
            Symbol::F32_R | Symbol::F64_R | Symbol::F32_C | Symbol::F64_C => [b, c, d] == [a; 3],
            Symbol::I8_R => b == a && c == d && matches!(c, Symbol::I8_R | Symbol::I32_R),
            _ if is_half(a) && is_half(b) => a == b && c == d && (c == a || c == Symbol::F32_R),
            _ => is_low(a) && is_low(b) && [c, d].into_iter().all(problem::mixes_with_fp8),
        };
        if !is_supported {
            return Err(Caveat::Types);
        }
        // The library runs f16 arithmetic as f32, and its bench program rejects the name.
        problem.limit_compute_type(match a {
            Symbol::F32_R => &[Symbol::XF32_R, Symbol::F32_F16_R, Symbol::F32_BF16_R],
            _ if is_low(a) => &[Symbol::F32_F16_R, Symbol::F32_BF16_R],
            _ => &[],
        });
        problem.limit_options(|option, value| match option {
            OptionKey::Flags => false,
            OptionKey::Activation => is_one_of(value, &ACTIVATIONS),
            OptionKey::BiasSource => is_one_of(value, &[Symbol::MATRIX_A, Symbol::MATRIX_B]),
            OptionKey::BiasType => is_one_of(value, &BIAS_TYPES),
            _ => value.number().is_some(),
        });
        problem.drop_real_conjugates();
        problem.complete_scalars();
        if size(&problem.call, Dim::Batch) == 1 {
            // As in hipBLASLt's own log, an unbatched call has strides of 0 unless it gave some.
            for stride in Dim::STRIDES {
                problem.set(stride, size(&problem.call, stride).max(0));
            }
        }
        problem.complete_strides();
        problem.flag(Caveat::AnyStride, self.0 == Style::Yaml && overlaps(&problem.call, 0..4));
        problem.call.api = Some(Symbol::MATMUL);
        problem.call.fp8.take_if(|&mut flavour| flavour == Fp8::Ocp);
        Ok(())
    }

    fn row(&mut self, call: &Gemm, count: Option<u128>, text: &mut Vec<u8>) {
        let mut line = BenchLine { style: self.0, count, text };
        const MATRICES: [&str; 4] = ["a", "b", "c", "d"];
        let options = call.options;
        line.start("hipblaslt-bench --api_method c", "function: matmul");
        line.sizes(problem::mnk(call));
        for (start, dims) in [("ld", Dim::LDS), ("stride_", Dim::STRIDES)] {
            for (name, dim) in MATRICES.into_iter().zip(dims) {
                line.optional(&format!("{start}{name}"), call.dims[dim].get());
            }
        }
        line.scalar("alpha", call.alpha);
        line.scalar("beta", call.beta);
        line.transposes("trans", [call.trans_a, call.trans_b]);
        line.optional("batch_count", call.dims[Dim::Batch].get());
        line.value("scaleA", options.number(OptionKey::ScaleA).unwrap_or(0));
        line.value("scaleB", options.number(OptionKey::ScaleB).unwrap_or(0));
        line.optional("scaleC", options.number(OptionKey::ScaleC));
        line.optional("scaleD", options.number(OptionKey::ScaleD));
        for (name, option) in [
            ("swizzleA", OptionKey::SwizzleA),
            ("swizzleB", OptionKey::SwizzleB),
            ("scaleAlpha_vector", OptionKey::AlphaVector),
            ("gradient", OptionKey::Gradient),
            ("use_e", OptionKey::Aux),
            ("bias_vector", OptionKey::Bias),
        ] {
            line.switch(name, options.has(option));
        }
        let bias_source = options.symbol(OptionKey::BiasSource).map_or("d", Symbol::built_in_text);
        line.optional("bias_source", options.has(OptionKey::Bias).then_some(bias_source));
        for (matrix, name) in MATRICES.into_iter().zip(problem::types(call)) {
            line.value(&format!("{matrix}_type"), type_name(name, call.fp8));
        }
        line.name("scale_type", scale_type(call));
        line.name("bias_type", options.symbol(OptionKey::BiasType));
        let (prefix, compute_type) = match (self.0, call.compute_type.unwrap_or(Symbol::F32_R)) {
            (Style::Command, name) => ("", name.built_in_text()),
            (Style::Yaml, Symbol::F32_F16_R) => ("c_", "f32_fast_f16_r"),
            (Style::Yaml, Symbol::F32_BF16_R) => ("c_", "f32_fast_bf16_r"),
            (Style::Yaml, name) => ("c_", name.built_in_text()),
        };
        line.value("compute_type", format_args!("{prefix}{compute_type}"));
        line.name("activation_type", options.symbol(OptionKey::Activation).or(Some(Symbol::NONE)));
        line.switch("any_stride", overlaps(call, 0..4));
        line.end();
    }
}

fn type_name(name: Symbol, flavour: Option<Fp8>) -> &'static str {
    match (name, flavour) {
        (Symbol::F8_R, Some(Fp8::Fnuz)) => "f8_fnuz_r",
        (Symbol::BF8_R, Some(Fp8::Fnuz)) => "bf8_fnuz_r",
        _ => name.built_in_text(),
    }
}

/// The type of alpha and beta.
fn scale_type(call: &Gemm) -> Option<Symbol> {
    match call.compute_type {
        _ if problem::is_complex(call) => call.types[0],
        Some(Symbol::F64_R | Symbol::I32_R) => call.compute_type,
        _ => Some(Symbol::F32_R),
    }
}
