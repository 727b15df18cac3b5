//! The untuned table that one of aiter's tuners takes. aiter is row-major, so M and N trade places.

use std::collections::BTreeMap;
use std::io::Write;

use super::problem::{self, size, stored};
use super::{CountsShown, ExportOptions, ExportProblem, Exporter, Target};
use crate::gemm::{
    AiterFamily, Dim, Dims, Fp8, Gemm, Int, OptionKey, OptionValue, Source, SourceKind, Symbol,
    Transpose,
};
use crate::output::Caveat;

pub const TARGET: Target = Target {
    name: "aiter",
    about: "An untuned table for one of aiter's tuners",
    counts: CountsShown::Never("aiter's table has no place for --count"),
    has_independent_rows: false,
    reads_back_as: Some(Source::AiterUntuned),
    exporter: |options| Box::new(AiterExporter { options, has_header: false }),
};

struct AiterExporter {
    options: ExportOptions,
    /// The header depends on the family, which the first row may have to tell.
    has_header: bool,
}

impl AiterExporter {
    fn family_of(&self, logged: &Gemm) -> Result<AiterFamily, Caveat> {
        use AiterFamily::*;
        let a_type = logged.types[0].and_then(Symbol::known);
        let (own, is_batch) = (AiterFamily::of(logged), size(logged, Dim::Batch) > 1);
        match (own, self.options.aiter_family) {
            (None, _) if a_type.is_some() => Err(Caveat::Types),
            (None, None) => Err(Caveat::NoFamily),
            (None, Some(chosen)) if chosen.is_batched() || !is_batch => Ok(chosen),
            (Some(own), chosen) if chosen.is_none_or(|chosen| chosen == own) => Ok(own),
            // A CSV gives a batch of one as it gives a single product.
            (Some(Bf16), Some(chosen @ Bf16Batched)) | (Some(A8w8), Some(chosen @ A8w8Batched))
                if logged.source.kind() == SourceKind::Table
                    && logged.is_from_aiter()
                    && a_type != Some(Symbol::F16_R) =>
            {
                Ok(chosen)
            }
            _ if logged.is_from_aiter() => Err(Caveat::OtherFamily),
            // Another library's log cannot say how aiter would lay out or scale the weights.
            (Some(A8w8), Some(chosen @ A8w8Bpreshuffle))
            | (Some(A8w8Blockscale), Some(chosen @ A8w8BlockscaleBpreshuffle)) => Ok(chosen),
            (Some(A8w8), Some(chosen @ (A8w8Blockscale | A8w8BlockscaleBpreshuffle)))
                if a_type != Some(Symbol::I8_R)
                    && logged.options.number(OptionKey::ScaleA) != Some(2) =>
            {
                Ok(chosen)
            }
            _ => Err(Caveat::OtherFamily),
        }
    }

    fn write_header(&mut self, family: AiterFamily, text: &mut Vec<u8>) {
        if !std::mem::replace(&mut self.has_header, true) {
            let batch = if family.is_batched() { "B," } else { "" };
            let rest = match family {
                AiterFamily::Bf16 => ",bias,dtype,outdtype,scaleAB,bpreshuffle",
                _ if has_weight_type(family) => ",q_dtype_w",
                _ => "",
            };
            _ = writeln!(text, "{batch}M,N,K{rest}");
        }
    }
}

impl Exporter for AiterExporter {
    fn imply_types(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        let (logged, family) = (problem.logged, self.family_of(problem.logged)?);
        let eight_bit = if self.options.fp8.is_some() { Symbol::F8_R } else { Symbol::I8_R };
        let a =
            logged.types[0].and_then(Symbol::known).or(family.input_type()).unwrap_or(eight_bit);
        let usual = if problem::is_half(a) || a == Symbol::F32_R { a } else { Symbol::BF16_R };
        let output =
            if family == AiterFamily::Bf16 { logged.types[3].or(logged.types[2]) } else { None };
        problem.call.types =
            [Some(a), logged.types[1].or(Some(a)), output.or(Some(usual)), output.or(Some(usual))];
        Ok(())
    }

    fn fit(&self, problem: &mut ExportProblem<'_>) -> Result<(), Caveat> {
        let (logged, family) = (problem.logged, self.family_of(problem.logged)?);
        problem.drop_real_conjugates();
        let call @ Gemm { options, .. } = *problem.call;
        let [a, b, _, d] = problem::types(&call);
        let shows_types = family == AiterFamily::Bf16 || has_weight_type(family);
        let shows_fp8 = shows_types && (problem::is_fp8(a) || problem::is_fp8(d));
        let fp8 = if shows_fp8 { call.fp8 } else { None };
        if (call.trans_a, call.trans_b) != (Some(Transpose::T), Some(Transpose::N)) {
            return Err(Caveat::NotLinear);
        } else if a != b
            || (shows_types && [a, d].iter().any(|&name| type_name(name, fp8).is_none()))
        {
            return Err(Caveat::Types);
        } else if shows_fp8 && fp8.is_none() {
            return Err(Caveat::NoFlavour);
        }
        let lacks_type =
            logged.types[0].is_none() || (family == AiterFamily::Bf16 && logged.types[3].is_none());
        problem.flag(Caveat::Assumed, shows_types && lacks_type);
        let is_padded = |matrix| size(&call, Dim::LDS[matrix]) > stored(&call, matrix).0;
        problem.flag(Caveat::Padding, (0..4).any(is_padded));
        problem.drop_scalars_and_strides();
        problem.limit_options(|key, _| match key {
            OptionKey::Bias | OptionKey::BiasType => {
                family == AiterFamily::Bf16 && problem::has_plain_bias(&call)
            }
            OptionKey::ScaleA | OptionKey::ScaleB | OptionKey::SwizzleA => true,
            _ => false,
        });

        let mut kept = family.options();
        if family == AiterFamily::Bf16 {
            kept.set(OptionKey::Bias, problem.call.options.get(OptionKey::Bias));
            kept.set(OptionKey::SwizzleA, options.get(OptionKey::SwizzleA));
            kept.set(OptionKey::ScaleA, options.get(OptionKey::ScaleA).and(Some(OptionValue::ONE)));
        }
        let mut dims = Dims::default();
        [Dim::M, Dim::N, Dim::K].into_iter().for_each(|dim| dims[dim] = call.dims[dim]);
        dims[Dim::Batch] = if family.is_batched() { call.dims[Dim::Batch] } else { Int::ABSENT };
        // With aiter's own source, `AiterFamily::of` gives the family back.
        let (source, a) =
            (Source::AiterUntuned, if shows_types { Some(a) } else { family.input_type() });
        let (label, types) = (Symbol::of_source(source), [a, a, Some(d), Some(d)]);
        *problem.call = Gemm {
            api: None,
            compute_type: None,
            dims,
            types,
            fp8,
            options: kept,
            source,
            label,
            ..*problem.call
        };
        Ok(())
    }

    fn check(&self, calls: &mut dyn Iterator<Item = Gemm>) -> Result<(), String> {
        let mut families = BTreeMap::<_, u64>::new();
        calls
            .filter_map(|call| AiterFamily::of(&call))
            .for_each(|it| *families.entry(it).or_default() += 1);
        let named: Vec<_> =
            families.iter().map(|(it, problems)| format!("{} ({problems})", it.name())).collect();
        match named.len() {
            0 | 1 => Ok(()),
            _ => Err(format!(
                "each of aiter's tuners takes one family, and the problems are of several: {}; \
                 choose one with --aiter-family",
                named.join(", ")
            )),
        }
    }

    fn row(&mut self, call: &Gemm, _: Option<u128>, text: &mut Vec<u8>) {
        let Some(family) = AiterFamily::of(call) else { return };
        self.write_header(family, text);
        if family.is_batched() {
            _ = write!(text, "{},", size(call, Dim::Batch));
        }
        let [m, n, k] = problem::mnk(call);
        _ = write!(text, "{n},{m},{k}");
        let [a, _, _, d] =
            problem::types(call).map(|name| type_name(name, call.fp8).unwrap_or_default());
        let [bias, scaled, preshuffled] = [OptionKey::Bias, OptionKey::ScaleA, OptionKey::SwizzleA]
            .map(|key| if call.options.has(key) { "True" } else { "False" });
        _ = match family {
            AiterFamily::Bf16 => {
                writeln!(text, ",{bias},torch.{a},torch.{d},{scaled},{preshuffled}")
            }
            _ if has_weight_type(family) => writeln!(text, ",torch.{a}"),
            _ => writeln!(text),
        };
    }

    fn finish(&mut self, text: &mut Vec<u8>) {
        self.options.aiter_family.into_iter().for_each(|family| self.write_header(family, text));
    }
}

fn has_weight_type(family: AiterFamily) -> bool {
    matches!(family, AiterFamily::A8w8 | AiterFamily::A8w8Bpreshuffle)
}

fn type_name(name: Symbol, flavour: Option<Fp8>) -> Option<&'static str> {
    Some(match name {
        Symbol::BF16_R => "bfloat16",
        Symbol::F16_R => "float16",
        Symbol::F32_R => "float32",
        Symbol::I8_R => "int8",
        Symbol::F8_R if flavour == Some(Fp8::Fnuz) => "float8_e4m3fnuz",
        Symbol::F8_R => "float8_e4m3fn",
        _ => return None,
    })
}
