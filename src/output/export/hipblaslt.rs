//! Exports for hipblaslt-bench: commands, and the list that `--yaml` takes. Arguments are in the
//! order in which hipBLASLt logs them, because some tuners' patterns depend on it.

use super::line::{BenchLine, Style};
use super::problem::{self, is_half, is_narrow_float, is_one_of, overlaps, size};
use super::{CountsShown, ExportProblem, Exporter, Target};
use crate::gemm::{Dim, Fp8, Gemm, Int, OptionKey, Source, Symbol};
use crate::output::Caveat;

const ACTIVATIONS: [Symbol; 5] =
    [Symbol::RELU, Symbol::GELU, Symbol::SWISH, Symbol::CLAMP, Symbol::SIGMOID];

const BIAS_TYPES: [Symbol; 5] =
    [Symbol::F16_R, Symbol::BF16_R, Symbol::F32_R, Symbol::F64_R, Symbol::I32_R];

const DIMS: [(&str, Dim); 8] = [
    ("lda", Dim::Lda),
    ("ldb", Dim::Ldb),
    ("ldc", Dim::Ldc),
    ("ldd", Dim::Ldd),
    ("stride_a", Dim::StrideA),
    ("stride_b", Dim::StrideB),
    ("stride_c", Dim::StrideC),
    ("stride_d", Dim::StrideD),
];
const SWITCHES: [(&str, OptionKey); 6] = [
    ("swizzleA", OptionKey::SwizzleA),
    ("swizzleB", OptionKey::SwizzleB),
    ("scaleAlpha_vector", OptionKey::AlphaVector),
    ("gradient", OptionKey::Gradient),
    ("use_e", OptionKey::Aux),
    ("bias_vector", OptionKey::Bias),
];
/// hipblaslt-bench reads only these names of the swizzles from YAML, and GEKO only the others.
const YAML_SWITCHES: [(&str, OptionKey); 2] =
    [("swizzle_a", OptionKey::SwizzleA), ("swizzle_b", OptionKey::SwizzleB)];

pub const COMMANDS: Target = Target {
    name: "hipblaslt-bench",
    about: "A command for each problem",
    counts: CountsShown::OnRequest,
    has_independent_rows: true,
    reads_back_as: Some(Source::HipblasltBench),
    exporter: |_| Box::new(HipblasltExporter(Style::Command)),
};

pub const YAML: Target = Target {
    name: "hipblaslt-yaml",
    about: "For hipblaslt-bench --yaml",
    counts: CountsShown::Always,
    reads_back_as: Some(Source::HipblasltProfile),
    exporter: |_| Box::new(HipblasltExporter(Style::Yaml)),
    ..COMMANDS
};

struct HipblasltExporter(Style);

impl Exporter for HipblasltExporter {
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        let [a, b, c, d] = problem::types(problem.call);
        let is_low = |name| is_half(name) || is_narrow_float(name);
        let is_supported = match a {
            Symbol::F32_R | Symbol::F64_R | Symbol::F32_C | Symbol::F64_C => [b, c, d] == [a; 3],
            Symbol::I8_R => b == a && c == d && matches!(c, Symbol::I8_R | Symbol::I32_R),
            _ if is_half(a) && is_half(b) => a == b && c == d && (c == a || c == Symbol::F32_R),
            _ => is_low(a) && is_low(b) && [c, d].into_iter().all(problem::mixes_with_fp8),
        };
        if !is_supported {
            return Err(Caveat::Types);
        } else if size(problem.call, Dim::Batch) > i32::MAX.into() {
            return Err(Caveat::BatchCount);
        }
        problem.flag(Caveat::OutputType, c != d);
        problem.call.types = [a, b, d, d].map(Some);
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
        self.check_versions(problem)?;
        let bias_type = bias_type(problem.call);
        problem.call.options.set(OptionKey::BiasType, Some(bias_type.into()));
        let lacks_strides = problem.call.dims[Dim::StrideA] == Int::ABSENT;
        problem.flag(Caveat::Strided, lacks_strides && size(problem.call, Dim::Batch) > 1);
        problem.drop_real_conjugates();
        problem.complete_scalars();
        if size(problem.call, Dim::Batch) == 1 {
            // As in hipBLASLt's own log, an unbatched call has strides of 0 unless it gave some.
            for stride in Dim::STRIDES {
                problem.set(stride, size(problem.call, stride).max(0));
            }
        }
        problem.complete_strides();
        problem.flag(Caveat::AnyStride, self.0 == Style::Yaml && overlaps(problem.call, 0..4));
        problem.call.api = Some(Symbol::MATMUL);
        problem.call.fp8.take_if(|&mut flavour| flavour == Fp8::Ocp);
        Ok(())
    }

    fn row(&mut self, call: &Gemm, count: Option<u128>, text: &mut Vec<u8>) {
        let mut line = BenchLine { style: self.0, count, text };
        // GEKO drops any key that some row lacks, so a YAML row has every one.
        let (options, is_yaml) = (call.options, self.0 == Style::Yaml);
        line.start("hipblaslt-bench --api_method c", "function: matmul");
        line.sizes(problem::mnk(call));
        for (name, dim) in DIMS {
            line.optional(name, call.dims[dim].get());
        }
        for (name, imaginary_name, scalar) in
            [("alpha", "alphai", call.alpha), ("beta", "betai", call.beta)]
        {
            line.scalar(name, scalar);
            if is_yaml && scalar.parts().1 == 0.0 {
                line.value(imaginary_name, "0.0");
            }
        }
        line.transposes("trans", [call.trans_a, call.trans_b]);
        line.optional("batch_count", call.dims[Dim::Batch].get());
        line.value("scaleA", options.number(OptionKey::ScaleA).unwrap_or(0));
        line.value("scaleB", options.number(OptionKey::ScaleB).unwrap_or(0));
        for (name, option) in [("scaleC", OptionKey::ScaleC), ("scaleD", OptionKey::ScaleD)] {
            line.optional(name, options.number(option).or(is_yaml.then_some(0)));
        }
        for (name, option) in
            SWITCHES.into_iter().chain(YAML_SWITCHES.into_iter().filter(|_| is_yaml))
        {
            line.switch(name, options.has(option));
        }
        let bias_source = options.symbol(OptionKey::BiasSource).map_or("d", Symbol::built_in_text);
        line.optional(
            "bias_source",
            (is_yaml || options.has(OptionKey::Bias)).then_some(bias_source),
        );
        for (key, name) in
            ["a_type", "b_type", "c_type", "d_type"].into_iter().zip(problem::types(call))
        {
            line.value(key, type_name(name, call.fp8));
        }
        line.name("scale_type", scale_type(call));
        line.name("bias_type", Some(bias_type(call)));
        let (prefix, compute_type) = match (self.0, call.compute_type.unwrap_or(Symbol::F32_R)) {
            (Style::Command, name) => ("", name.built_in_text()),
            (Style::Yaml, Symbol::F32_F16_R) => ("c_", "f32_fast_f16_r"),
            (Style::Yaml, Symbol::F32_BF16_R) => ("c_", "f32_fast_bf16_r"),
            (Style::Yaml, name) => ("c_", name.built_in_text()),
        };
        line.value("compute_type", [prefix, compute_type]);
        // The patterns of Primus and of TensileLite's generator need these two, and take no minus sign.
        if !is_yaml {
            line.value("algo_method", "heuristic");
            line.value("solution_index", "0");
        }
        line.name("activation_type", options.symbol(OptionKey::Activation).or(Some(Symbol::NONE)));
        line.switch("any_stride", overlaps(call, 0..4));
        line.end();
    }
}

impl HipblasltExporter {
    /// Flags what only some versions of hipblaslt-bench take, and fails for what none does.
    fn check_versions(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        use OptionKey::*;
        let (options, is_fnuz) = (problem.call.options, problem.call.fp8 == Some(Fp8::Fnuz));
        problem.flag(Caveat::Complex, problem::is_complex(problem.call));
        if options.is_empty() && !is_fnuz {
            return Ok(());
        }
        let has_block_scale = [ScaleA, ScaleB].into_iter().any(|key| options.number(key) > Some(2));
        if has_block_scale && is_fnuz {
            return Err(Caveat::BlockScales);
        }
        let has_new_activation =
            options.symbol(Activation).is_some_and(|it| !ACTIVATIONS[..2].contains(&it));
        let has_new_option =
            [ScaleC, ScaleD, SwizzleA, SwizzleB].into_iter().any(|key| options.has(key));
        problem.flag(
            Caveat::AfterRocm6,
            has_block_scale || is_fnuz || has_new_activation || has_new_option,
        );
        problem.flag(Caveat::BiasStride, self.0 == Style::Command && options.has(BiasSource));
        Ok(())
    }
}

/// The call's own, or else the default of a command. YAML has another default, so it is always written.
fn bias_type(call: &Gemm) -> Symbol {
    let [a, b, _, d] = problem::types(call);
    call.options.symbol(OptionKey::BiasType).unwrap_or(match (call.compute_type, d) {
        (Some(Symbol::I32_R), _) => Symbol::I32_R,
        (Some(Symbol::XF32_R), _) => Symbol::F32_R,
        _ if !is_narrow_float(a) && !is_narrow_float(b) => d,
        (_, Symbol::F32_R | Symbol::BF16_R) => Symbol::BF16_R,
        _ => Symbol::F16_R,
    })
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
