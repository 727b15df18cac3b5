//! The `BenchmarkProblems` of a Tensile or TensileLite configuration: a list of sizes for each
//! problem type.

use std::fmt::Write;

use ahash::AHashMap;

use super::Caveat;
use super::problem::{self, Problem, is_fp8, size};
use crate::gemm::{Dim, Dims, Extra, Fp8, Gemm, Options, Word};

/// Tensile's order, with the batch before K and the output before the inputs.
const EXACT: [Dim; 8] =
    [Dim::M, Dim::N, Dim::Batch, Dim::K, Dim::Ldd, Dim::Ldc, Dim::Lda, Dim::Ldb];

const LETTERS: [(Word, &str); 10] = [
    (Word::F32_R, "S"),
    (Word::F64_R, "D"),
    (Word::F32_C, "C"),
    (Word::F64_C, "Z"),
    (Word::F16_R, "H"),
    (Word::BF16_R, "B"),
    (Word::I8_R, "I8"),
    (Word::I32_R, "I"),
    (Word::F8_R, "F8"),
    (Word::BF8_R, "B8"),
];

pub fn fit(problem: &mut Problem) -> Result<(), Caveat> {
    let [a, b, c, d] = problem::types(&problem.call);
    let is_taken = match a {
        Word::F32_R | Word::F64_R | Word::F32_C | Word::F64_C => b == a && c == a,
        Word::F16_R | Word::BF16_R => b == a && (c == a || c == Word::F32_R),
        Word::I8_R => b == a && matches!(c, Word::I8_R | Word::I32_R),
        _ => {
            let is_output = is_fp8(c) || matches!(c, Word::F16_R | Word::BF16_R | Word::F32_R);
            is_fp8(a) && is_fp8(b) && is_output
        }
    };
    if !is_taken || c != d {
        return Err(Caveat::Types);
    }
    problem.limit_compute_type(match (a, c) {
        (Word::F16_R, Word::F16_R) => &[Word::F16_R],
        (Word::F32_R, _) => &[Word::XF32_R],
        _ => &[],
    });
    let options = problem.options;
    problem.limit_options(|extra, value| match extra {
        Extra::Activation | Extra::AlphaVector => !options.has(Extra::Gradient),
        Extra::Bias => !options.has(Extra::Gradient) && !options.has(Extra::BiasSource),
        Extra::BiasType => matches!(value, Word::F16_R | Word::BF16_R | Word::F32_R | Word::I32_R),
        Extra::ScaleA | Extra::ScaleB => {
            options[Extra::ScaleA] == options[Extra::ScaleB] && matches!(value.as_str(), "1" | "2")
        }
        _ => false,
    });
    // One kernel serves every activation, and a kernel with scales has the alpha vector.
    problem.options[Extra::Activation] = problem.options[Extra::Activation].and(Some(Word::ONE));
    if problem.options.has(Extra::ScaleA) {
        problem.options.turn_on(Extra::AlphaVector);
    }
    problem.options[Extra::BiasType].get_or_insert(if is_fp8(c) { Word::F16_R } else { c });
    problem.drop_real_conjugates();
    problem.drop_scalars_and_strides();
    problem.call.api = None;
    problem.call.fp8.take_if(|&mut flavour| flavour == Fp8::Ocp);
    Ok(())
}

/// Problem types come in the order of their first rows.
pub fn write(rows: impl Iterator<Item = (Gemm, u128)>, shows_counts: bool) -> String {
    let (mut lists, mut places) = (Vec::new(), AHashMap::new());
    for (call, count) in rows {
        let place = *places.entry(Gemm { dims: Dims::default(), ..call }).or_insert_with(|| {
            lists.push((call, String::new()));
            lists.len() - 1
        });
        let list = &mut lists[place].1;
        _ = write!(list, "            - Exact: {:?}", EXACT.map(|dim| size(&call, dim)));
        _ = if shows_counts { writeln!(list, "  # calls: {count}") } else { writeln!(list) };
    }
    let mut text = format!("BenchmarkProblems:{}\n", if lists.is_empty() { " []" } else { "" });
    for (call, list) in lists {
        _ = writeln!(text, "  - - OperationType: GEMM");
        for (key, value) in problem_type(&call) {
            _ = writeln!(text, "      {key}: {value}");
        }
        _ = write!(text, "    - BenchmarkFinalParameters:\n        - ProblemSizes:\n{list}");
        if let Some(bias_type) = Options::of(call.options)[Extra::BiasType] {
            _ = writeln!(text, "        - BiasTypeArgs: [{}]", letters(&[bias_type], None));
        }
    }
    text
}

fn problem_type(call: &Gemm) -> Vec<(&'static str, String)> {
    let ([a, b, c, _], options) = (problem::types(call), Options::of(call.options));
    let compute_type = match call.compute_type {
        _ if problem::is_complex(call) => a,
        Some(Word::XF32_R) | None => Word::F32_R,
        Some(name) => name,
    };
    let truth = |holds: bool| Some(if holds { "True" } else { "False" }.to_owned());
    let given = |holds: bool, value: &str| holds.then(|| value.to_owned());
    let bias_types = options[Extra::BiasType].map(|name| format!("[{}]", letters(&[name], None)));
    let scales =
        options[Extra::ScaleA].map(|code| if code == Word::ONE { "Scalar" } else { "Vector" });
    [
        ("DataType", Some(letters(&[a, b][..1 + usize::from(a != b)], call.fp8))),
        ("DestDataType", Some(letters(&[c], call.fp8))),
        ("ComputeDataType", Some(letters(&[compute_type], None))),
        ("HighPrecisionAccumulate", truth(compute_type != a)),
        ("F32XdlMathOp", given(call.compute_type == Some(Word::XF32_R), "x")),
        ("TransposeA", truth(call.trans_a != Some(Word::N))),
        ("TransposeB", truth(call.trans_b != Some(Word::N))),
        ("ComplexConjugateA", given(call.trans_a == Some(Word::C), "True")),
        ("ComplexConjugateB", given(call.trans_b == Some(Word::C), "True")),
        ("UseBeta", truth(true)),
        ("Batched", truth(true)),
        ("UseBias", given(options.has(Extra::Bias), "1")),
        ("BiasSrc", given(options.has(Extra::Bias), "D")),
        ("BiasDataTypeList", bias_types),
        ("Activation", given(options.has(Extra::Activation), "True")),
        ("ActivationType", given(options.has(Extra::Activation), "hipblaslt_all")),
        ("UseScaleAB", scales.map(String::from)),
        ("UseScaleAlphaVec", given(options.has(Extra::AlphaVector), "1")),
    ]
    .into_iter()
    .filter_map(|(key, value)| Some((key, value?)))
    .collect()
}

/// One type, or the two FP8 types of A and B.
fn letters(names: &[Word], flavour: Option<Fp8>) -> String {
    let known = names.iter().filter_map(|name| LETTERS.iter().find(|(known, _)| known == name));
    let is_fnuz = is_fp8(names[0]) && flavour == Some(Fp8::Fnuz);
    known.map(|&(_, letters)| letters).chain(is_fnuz.then_some("N")).collect()
}
