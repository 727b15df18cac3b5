//! The file of untuned GEMMs that PyTorch's `torch.cuda.tunable.tune_gemm_in_file` takes. One line
//! that makes its reader throw ends the whole run, so no such line is written.

use std::io::Write;

use super::problem::{self, has_plain_bias, is_fp8, is_half, is_one_of, mnk, size, stored};
use super::{CountsShown, ExportProblem, Exporter, Target, TunableopKeys};
use crate::gemm::{
    Dim, Fp8, Gemm, Int, OptionKey, OptionValue, Source, Symbol, Transpose, TunableopKey,
};
use crate::output::Caveat;

/// The compute types that a key can name, both for f32 data.
const COMPUTE_TYPES: [Symbol; 2] = [Symbol::XF32_R, Symbol::BF16X9_R];

pub const TARGET: Target = Target {
    name: "tunableop",
    about: "For PyTorch's tune_gemm_in_file",
    counts: CountsShown::Never("PyTorch's file has no place for --count"),
    has_independent_rows: true,
    reads_back_as: Some(Source::Tunableop),
    exporter: |options| Box::new(TunableopExporter { keys: options.tunableop_keys }),
};

struct TunableopExporter {
    /// Without it, a key keeps the form in which it was read, and any other call gets ROCm's.
    keys: Option<TunableopKeys>,
}

impl Exporter for TunableopExporter {
    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        let logged = problem.logged;
        problem.drop_real_conjugates();
        problem.drop_scalars_and_strides();
        // A batch of one stays batched if PyTorch recorded it so, since lookups go by operator.
        let is_batched = size(problem.call, Dim::Batch) > 1
            || (logged.dims[Dim::Batch] != Int::ABSENT && has_key(logged));
        let types @ [a, b, _, d] = problem::types(problem.call);
        if is_fp8(a) && is_fp8(b) && problem::mixes_with_fp8(d) {
            let key = self.scaled_key(problem)?;
            fit_scaled(problem, is_batched)?;
            problem.call.detail = key.into();
        } else if types == [a; 4] && !is_fp8(a) && type_name(a, problem.call).is_some() {
            fit_unscaled(problem, is_batched)?;
        } else {
            return Err(Caveat::Types);
        }
        problem.call.api = None;
        problem.call.dims[Dim::Ldc] =
            std::mem::replace(&mut problem.call.dims[Dim::Ldd], Int::ABSENT);
        let keeps_padding = has_key(logged) || !throws_for_padding(problem.call);
        if let Some(caveat) = padding_caveat(problem.call) {
            problem.flag(caveat, true);
        }
        for (matrix, ld) in Dim::LDS.into_iter().enumerate().take(3) {
            let logged = if keeps_padding { size(problem.call, ld) } else { 0 };
            problem.set(ld, logged.max(stored(problem.call, matrix).0));
        }
        if !is_batched {
            problem.call.dims[Dim::Batch] = Int::ABSENT;
        }
        Ok(())
    }

    fn row(&mut self, call: &Gemm, _: Option<u128>, text: &mut Vec<u8>) {
        let options = call.options;
        let name = |name| type_name(name, call).unwrap_or_default();
        let [a, b, c, _] = problem::types(call).map(name);
        let transposes = [call.trans_a, call.trans_b]
            .map(|trans| trans.map_or("", |it| it.symbol().built_in_text()))
            .concat();
        let ([m, n, k], batch) = (mnk(call), size(call, Dim::Batch));
        let [lda, ldb, ldc, _] = Dim::LDS.map(|dim| size(call, dim));
        let key = call.detail.key();
        let compute_type =
            if call.compute_type == Some(Symbol::BF16X9_R) { "_compute_bf16x9_r" } else { "" };
        let (operator, batch, ending) = match options.number(OptionKey::ScaleA) {
            Some(code) => {
                // After the sizes, PyTorch spells this one type differently.
                let scalar_type = |it| if it == Symbol::F32_R { "Float" } else { name(it) };
                let (output, mode) = (scalar_type(problem::types(call)[2]), u8::from(code != 1));
                let bias = options.symbol(OptionKey::BiasType).map_or("None", scalar_type);
                let scaling = match (key.is_cuda_form, u8::from(key.has_fast_accumulation)) {
                    (true, fast) => format!(
                        "_a_{a}_b_{b}_c_{output}_as_Float_bs_Float_ast_{mode}_bst_{mode}_dscale_0_fast_{fast}"
                    ),
                    (false, _) => format!("_rw_{mode}"),
                };
                let swizzles = match key.swizzles {
                    [0, 0] => String::new(),
                    [of_a, of_b] => format!("_swz_{of_a}_{of_b}"),
                };
                (
                    format!("ScaledGemmTunableOp_{a}_{b}_{c}"),
                    String::new(),
                    format!("{scaling}_bias_{bias}{swizzles}"),
                )
            }
            None if call.dims[Dim::Batch] != Int::ABSENT => {
                (format!("GemmStridedBatchedTunableOp_{a}"), format!("_B_{batch}"), String::new())
            }
            None => {
                let bias =
                    if options.has(OptionKey::Bias) || key.lacks_bias { "AndBias" } else { "" };
                let activation = options
                    .symbol(OptionKey::Activation)
                    .map(|it| format!("_act_{}", it.built_in_text().to_uppercase()));
                let ending =
                    activation.unwrap_or_default() + if key.lacks_bias { "_bias_None" } else { "" };
                (format!("Gemm{bias}TunableOp_{a}"), String::new(), ending)
            }
        };
        _ = write!(text, "{operator}_{transposes},{}", transposes.to_lowercase());
        _ = writeln!(text, "_{m}_{n}_{k}{batch}_ld_{lda}_{ldb}_{ldc}{compute_type}{ending}");
    }
}

impl TunableopExporter {
    /// The form of an FP8 problem's key. Fails for a key of PyTorch's own that its reader refuses.
    fn scaled_key(&self, problem: &mut ExportProblem<'_>) -> Result<TunableopKey, Caveat> {
        let (read, options) = (problem.logged.detail.key(), problem.call.options);
        let is_cuda_form = self.keys.map_or(read.is_cuda_form, |keys| keys == TunableopKeys::Cuda);
        let [of_a, of_b] = [OptionKey::ScaleA, OptionKey::ScaleB].map(|key| options.number(key));
        if read.is_cuda_form && (options.has(OptionKey::ScaleD) || of_a != of_b || of_a.is_none()) {
            return Err(Caveat::Throws);
        }
        let is_for_rocm = problem.call.fp8 == Some(Fp8::Fnuz) || read.swizzles != [0, 0];
        problem.flag(Caveat::RocmKey, self.keys.is_none() && !is_cuda_form && !is_for_rocm);
        let other_form = TunableopKey { is_cuda_form, ..TunableopKey::default() };
        Ok(if is_cuda_form == read.is_cuda_form { read } else { other_form })
    }
}

/// Whether PyTorch itself wrote the call, and so will look it up by the key that it had.
fn has_key(logged: &Gemm) -> bool {
    matches!(logged.source, Source::Tunableop | Source::TunableopResult)
}

fn fit_unscaled(problem: &mut ExportProblem<'_>, is_batched: bool) -> Result<(), Caveat> {
    let (call, options) = (*problem.call, problem.call.options);
    let (transposes, a_type) = ([call.trans_a, call.trans_b], problem::types(&call)[0]);
    if transposes.contains(&Some(Transpose::C)) {
        return Err(Caveat::Throws);
    }
    limit_compute_type(problem, if a_type == Symbol::F32_R { &COMPUTE_TYPES } else { &[] });
    problem.flag(Caveat::Bf16x9, problem.call.compute_type == Some(Symbol::BF16X9_R));
    let is_real = !problem::is_complex(&call);
    let takes_bias =
        !is_batched && is_real && call.trans_a != call.trans_b && has_plain_bias(&call);
    let keeps_epilogue = takes_bias && has_key(problem.logged);
    let lacks_bias = keeps_epilogue && problem.logged.detail.key().lacks_bias;
    problem.call.detail = TunableopKey { lacks_bias, ..TunableopKey::default() }.into();
    problem.limit_options(|key, value| match key {
        OptionKey::Bias => takes_bias,
        // Only PyTorch from 2.16 on has an activation in its keys.
        OptionKey::Activation => keeps_epilogue && is_one_of(value, &[Symbol::RELU, Symbol::GELU]),
        OptionKey::BiasType => value == a_type.into(),
        _ => false,
    });
    problem.call.options.set(OptionKey::BiasType, None);
    let [m, n, k] = mnk(&call);
    let is_skipped = match transposes.map(|trans| trans == Some(Transpose::N)) {
        _ if is_batched => true,
        _ if takes_bias && options.has(OptionKey::Bias) => false,
        [true, true] => false,
        [_, is_b_normal] => is_b_normal || m != 1,
    };
    problem.flag(Caveat::Skipped, is_skipped && [m, n, k].contains(&1));
    Ok(())
}

fn fit_scaled(problem: &mut ExportProblem<'_>, is_batched: bool) -> Result<(), Caveat> {
    let (call, options) = (*problem.call, problem.call.options);
    let [a, b, _, d] = problem::types(&call);
    let is_aligned = [Dim::M, Dim::K].iter().all(|&dim| size(&call, dim) % 16 == 0);
    let is_tn = (call.trans_a, call.trans_b) == (Some(Transpose::T), Some(Transpose::N));
    if a == b && (a == Symbol::BF8_R || d == Symbol::BF8_R) {
        return Err(Caveat::Types);
    } else if is_batched || !is_aligned || !is_tn {
        return Err(Caveat::Throws);
    } else if call.fp8.is_none() {
        return Err(Caveat::NoFlavour);
    }
    limit_compute_type(problem, &[]);
    let is_vector = |key| options.get(key) == Some(OptionValue::TWO);
    let is_row_wise = is_vector(OptionKey::ScaleA)
        && is_vector(OptionKey::ScaleB)
        && (is_half(d) || has_key(problem.logged));
    // The bias has the output's type. With an FP8 output, it has the logged type or else bf16.
    let logged_type =
        options.get(OptionKey::BiasType).map_or(Some(Symbol::BF16_R), OptionValue::symbol);
    let bias_type = if is_fp8(d) || has_key(problem.logged) {
        logged_type.unwrap_or(Symbol::UNKNOWN)
    } else {
        d
    };
    let takes_bias = has_plain_bias(&call) && (is_half(bias_type) || has_key(problem.logged));
    problem.limit_options(|key, value| match key {
        OptionKey::ScaleA | OptionKey::ScaleB => is_row_wise || value == OptionValue::ONE,
        OptionKey::Bias => takes_bias,
        OptionKey::BiasType => value == bias_type.into(),
        _ => false,
    });
    problem.call.options.turn_on(OptionKey::ScaleA);
    problem.call.options.turn_on(OptionKey::ScaleB);
    problem.call.options.set(OptionKey::BiasType, Some(bias_type.into()));
    problem.call.types[2] = Some(d);
    Ok(())
}

/// The format names few compute types, so nothing is assumed where the log has none.
fn limit_compute_type(problem: &mut ExportProblem<'_>, others: &[Symbol]) {
    problem.call.compute_type.take_if(|&mut name| name == Symbol::UNKNOWN);
    if problem.call.compute_type.is_some() {
        problem.limit_compute_type(others);
    }
    problem.call.compute_type.take_if(|name| !COMPUTE_TYPES.contains(name));
}

/// PyTorch's reader slices a padded A and B from matrices of max(ldc, K) columns, and its output is
/// always dense. Before 2.14, it makes dense matrices if each leading dimension equals M, N or K.
fn padding_caveat(call: &Gemm) -> Option<Caveat> {
    let sizes = mnk(call);
    let lds = [0, 1, 2].map(|matrix| size(call, Dim::LDS[matrix]).max(stored(call, matrix).0));
    let is_tight = |matrix: usize| lds[matrix] == stored(call, matrix).0;
    if (0..3).all(is_tight) {
        None
    } else if throws_for_padding(call) || !is_tight(2) || stored(call, 1).1 > lds[2].max(sizes[2]) {
        Some(Caveat::Rebuilt)
    } else {
        lds.iter().all(|ld| sizes.contains(ld)).then_some(Caveat::PaddingNeedsNewTorch)
    }
}

/// For padded calls, PyTorch's reader allocates the wrong FP8 types, and can allocate far too much.
fn throws_for_padding(call: &Gemm) -> bool {
    const MAX_ELEMENTS: f64 = (1_u64 << 32) as f64;
    let is_padded = (0..3).any(|matrix| size(call, Dim::LDS[matrix]) > stored(call, matrix).0);
    let [k, batch, lda, ldb, ldc] =
        [Dim::K, Dim::Batch, Dim::Lda, Dim::Ldb, Dim::Ldc].map(|dim| size(call, dim) as f64);
    is_padded
        && (is_fp8(problem::types(call)[0]) || batch * ldc.max(k) * (lda + ldb) > MAX_ELEMENTS)
}

fn type_name(name: Symbol, call: &Gemm) -> Option<&'static str> {
    let is_fnuz = call.fp8 == Some(Fp8::Fnuz);
    Some(match name {
        Symbol::F32_R if call.compute_type == Some(Symbol::XF32_R) => "tf32",
        Symbol::F32_R if call.compute_type == Some(Symbol::BF16X9_R) => "bfx9",
        Symbol::F32_R => "float",
        Symbol::F64_R => "double",
        Symbol::F16_R => "Half",
        Symbol::BF16_R => "BFloat16",
        Symbol::F32_C => "c10::complex<float>",
        Symbol::F64_C => "c10::complex<double>",
        Symbol::F8_R if is_fnuz => "Float8_e4m3fnuz",
        Symbol::F8_R => "Float8_e4m3fn",
        Symbol::BF8_R if is_fnuz => "Float8_e5m2fnuz",
        Symbol::BF8_R => "Float8_e5m2",
        _ => return None,
    })
}
