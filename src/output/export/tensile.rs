//! The `BenchmarkProblems` of a Tensile or TensileLite configuration: a list of sizes for each
//! problem type.

use std::io::Write;

use indexmap::IndexMap;

use super::problem::{self, is_fp8, is_one_of, size};
use super::{CountsShown, ExportProblem, Exporter, Target};
use crate::gemm::{Dim, Dims, Fp8, Gemm, OptionKey, OptionValue, Symbol, Transpose};
use crate::output::Caveat;

/// Tensile's order, with the batch before K and the output before the inputs.
const EXACT: [Dim; 8] =
    [Dim::M, Dim::N, Dim::Batch, Dim::K, Dim::Ldd, Dim::Ldc, Dim::Lda, Dim::Ldb];

const TYPE_CODES: [(Symbol, &str); 10] = [
    (Symbol::F32_R, "S"),
    (Symbol::F64_R, "D"),
    (Symbol::F32_C, "C"),
    (Symbol::F64_C, "Z"),
    (Symbol::F16_R, "H"),
    (Symbol::BF16_R, "B"),
    (Symbol::I8_R, "I8"),
    (Symbol::I32_R, "I"),
    (Symbol::F8_R, "F8"),
    (Symbol::BF8_R, "B8"),
];

pub const TARGET: Target = Target {
    name: "tensile",
    about: "The BenchmarkProblems of a Tensile or TensileLite configuration",
    counts: CountsShown::OnRequest,
    has_independent_rows: false,
    reads_back_as: None,
    exporter: |_| Box::new(TensileExporter::default()),
};

/// Maps each problem type to its list of sizes as YAML text, in order of first appearance.
#[derive(Default)]
struct TensileExporter(IndexMap<Gemm, String>);

impl Exporter for TensileExporter {
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        let [a, b, c, d] = problem::types(problem.call);
        let is_supported = match a {
            Symbol::F32_R | Symbol::F64_R | Symbol::F32_C | Symbol::F64_C => b == a && c == a,
            Symbol::F16_R | Symbol::BF16_R => b == a && (c == a || c == Symbol::F32_R),
            Symbol::I8_R => b == a && matches!(c, Symbol::I8_R | Symbol::I32_R),
            _ => is_fp8(a) && is_fp8(b) && problem::mixes_with_fp8(c),
        };
        if !is_supported || c != d {
            return Err(Caveat::Types);
        }
        let is_only_in_lite = match c {
            Symbol::BF16_R => is_fp8(a),
            Symbol::F8_R => [a, b] != [c; 2],
            Symbol::BF8_R => [a, b] == [Symbol::F8_R; 2],
            _ => c == Symbol::I8_R,
        };
        problem.flag(Caveat::OnlyLite, is_only_in_lite);
        problem.flag(Caveat::AfterRocm6, problem.call.fp8 == Some(Fp8::Fnuz));
        problem.limit_compute_type(match (a, c) {
            (Symbol::F16_R, Symbol::F16_R) => &[Symbol::F16_R],
            (Symbol::F32_R, _) => &[Symbol::XF32_R],
            _ => &[],
        });
        let call @ Gemm { options, .. } = *problem.call;
        problem.limit_options(|key, value| match key {
            OptionKey::Activation | OptionKey::AlphaVector => !options.has(OptionKey::Gradient),
            OptionKey::Bias => problem::has_plain_bias(&call),
            OptionKey::BiasType => {
                is_one_of(value, &[Symbol::F16_R, Symbol::BF16_R, Symbol::F32_R, Symbol::I32_R])
            }
            OptionKey::ScaleA | OptionKey::ScaleB => {
                options.get(OptionKey::ScaleA) == options.get(OptionKey::ScaleB)
                    && matches!(value.number(), Some(1 | 2))
            }
            _ => false,
        });
        // One kernel serves every activation, and a kernel with scales has the alpha vector.
        let options = &mut problem.call.options;
        let activation = options.get(OptionKey::Activation);
        options.set(OptionKey::Activation, activation.and(Some(OptionValue::ONE)));
        if options.has(OptionKey::ScaleA) {
            options.turn_on(OptionKey::AlphaVector);
        }
        let usual_bias_type = if is_fp8(c) { Symbol::F16_R } else { c };
        let bias_type = options.get(OptionKey::BiasType).unwrap_or(usual_bias_type.into());
        options.set(OptionKey::BiasType, Some(bias_type));
        problem.drop_real_conjugates();
        problem.drop_scalars_and_strides();
        problem.call.api = None;
        problem.call.fp8.take_if(|&mut flavour| flavour == Fp8::Ocp);
        Ok(())
    }

    fn begin(&self) -> &'static str {
        "BenchmarkProblems:"
    }

    fn row(&mut self, call: &Gemm, count: Option<u128>, _: &mut Vec<u8>) {
        let comment = count.map(|count| format!("  # calls: {count}")).unwrap_or_default();
        let line =
            format!("            - Exact: {:?}{comment}\n", EXACT.map(|dim| size(call, dim)));
        *self.0.entry(Gemm { dims: Dims::default(), ..*call }).or_default() += &line;
    }

    fn finish(&mut self, text: &mut Vec<u8>) {
        _ = writeln!(text, "{}", if self.0.is_empty() { " []" } else { "" });
        for (call, list) in &self.0 {
            _ = writeln!(text, "  - - OperationType: GEMM");
            for (key, value) in problem_type(call) {
                _ = writeln!(text, "      {key}: {value}");
            }
            _ = write!(text, "    - BenchmarkFinalParameters:\n        - ProblemSizes:\n{list}");
            if let Some(bias_type) = call.options.symbol(OptionKey::BiasType) {
                _ = writeln!(text, "        - BiasTypeArgs: [{}]", type_code(&[bias_type], None));
            }
        }
    }
}

fn problem_type(call: &Gemm) -> Vec<(&'static str, String)> {
    let ([a, b, c, _], options) = (problem::types(call), call.options);
    let compute_type = match call.compute_type {
        _ if problem::is_complex(call) => a,
        Some(Symbol::XF32_R) | None => Symbol::F32_R,
        Some(name) => name,
    };
    let boolean = |holds: bool| Some(if holds { "True" } else { "False" }.to_owned());
    let only_if = |holds: bool, value: &str| holds.then(|| value.to_owned());
    let bias_types =
        options.symbol(OptionKey::BiasType).map(|name| format!("[{}]", type_code(&[name], None)));
    let scales =
        options.number(OptionKey::ScaleA).map(|code| if code == 1 { "Scalar" } else { "Vector" });
    [
        ("DataType", Some(type_code(&[a, b][..1 + usize::from(a != b)], call.fp8))),
        ("DestDataType", Some(type_code(&[c], call.fp8))),
        ("ComputeDataType", Some(type_code(&[compute_type], None))),
        ("HighPrecisionAccumulate", boolean(compute_type != a)),
        ("F32XdlMathOp", only_if(call.compute_type == Some(Symbol::XF32_R), "x")),
        ("TransposeA", boolean(call.trans_a != Some(Transpose::N))),
        ("TransposeB", boolean(call.trans_b != Some(Transpose::N))),
        ("ComplexConjugateA", only_if(call.trans_a == Some(Transpose::C), "True")),
        ("ComplexConjugateB", only_if(call.trans_b == Some(Transpose::C), "True")),
        ("UseBeta", boolean(true)),
        ("Batched", boolean(true)),
        ("UseBias", only_if(options.has(OptionKey::Bias), "1")),
        ("BiasSrc", only_if(options.has(OptionKey::Bias), "D")),
        ("BiasDataTypeList", bias_types),
        ("Activation", only_if(options.has(OptionKey::Activation), "True")),
        ("ActivationType", only_if(options.has(OptionKey::Activation), "hipblaslt_all")),
        ("UseScaleAB", scales.map(String::from)),
        ("UseScaleAlphaVec", only_if(options.has(OptionKey::AlphaVector), "1")),
    ]
    .into_iter()
    .filter_map(|(key, value)| Some((key, value?)))
    .collect()
}

/// Tensile's code for one type, or for the two FP8 types of A and B.
fn type_code(names: &[Symbol], flavour: Option<Fp8>) -> String {
    let known = names.iter().filter_map(|name| TYPE_CODES.iter().find(|(known, _)| known == name));
    let is_fnuz = is_fp8(names[0]) && flavour == Some(Fp8::Fnuz);
    known.map(|&(_, code)| code).chain(is_fnuz.then_some("N")).collect()
}
