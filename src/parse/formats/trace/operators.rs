//! The table of GEMM operators, with what the arguments of each mean.

use std::sync::Arc;

use bstr::ByteSlice;

use super::arguments::{ArgumentLists, OperatorArguments};
use super::operator_gemm::OperatorGemm;
use super::product::Misfit;
use super::signature::{self, Argument, Argument::*, Form, Schema};
use super::{experts, template, transformer_engine};
use crate::gemm::{Gemm, Symbol};
use crate::parse::Damage;
use crate::text::printable_start;
use crate::timeline::{Doubts, GemmOperator, Reach, Sizes, UnsizedCause};

macro_rules! operators {
    ($($($name:literal)|+ => $schema:expr,)*) => {
        /// A bit for the length of each name, by its last byte.
        static LENGTHS: [u64; 256] = {
            let mut lengths = [0; 256];
            $($(lengths[$name[$name.len() - 1] as usize] |= 1 << ($name.len() % 64);)+)*
            lengths
        };

        fn listed(name: &[u8]) -> Option<&'static Schema> {
            Some(match name {
                $($($name)|+ => &const { $schema },)*
                _ => return None,
            })
        }
    };
}

// An operator that differs between versions, or that has overloads, has a second signature after `or`.
operators! {
    b"aten::mm" => aten(2, &[X, W, Out]),
    b"aten::bmm" => aten(3, &[X, W, Out]),
    b"aten::_int_mm" => aten(2, &[X, W, Out]).giving(Symbol::I32_R),
    b"aten::addmm" => aten(2, &[C, X, W, Out, Beta, Alpha]).or(&[COrBias, X, W, Beta, Alpha]),
    b"aten::baddbmm" => aten(3, &[C, X, W, Out, Beta, Alpha]).or(&[C, X, W, Beta, Alpha]),
    b"aten::addmm_" => aten(2, &[Out, X, W, Beta, Alpha]),
    b"aten::baddbmm_" => aten(3, &[Out, X, W, Beta, Alpha]),
    b"aten::_addmm_activation" => aten(2, &[COrBias, X, W, Beta, Alpha, IsGelu]),
    b"aten::_scaled_mm" => aten(2, &[X, W, XScale, WScale, Bias, O, Out]),
    b"aten::_scaled_mm_v2" => aten(2, &[X, W, XScale, O, O, WScale, O, O, Bias, Out]),
    b"aten::_scaled_addmm" => aten(2, &[C, X, W, XScale, O, O, WScale, O, O, O, Beta, Alpha]),
    b"aten::_scaled_addmm_" => aten(2, &[Out, X, W, XScale, O, O, WScale, O, O, O, Beta, Alpha]),
    b"aten::_grouped_mm" => aten(2, &[X, W, Offsets, O, Out]),
    b"aten::_scaled_grouped_mm" => aten(2, &[X, W, O, O, Offsets, O, O, Out]).giving(Symbol::BF16_R),
    b"aten::_scaled_grouped_mm_v2" => aten(2, &[X, W, O, O, O, O, O, O, Offsets, O, Out]).giving(Symbol::BF16_R),
    b"aten::_weight_int8pack_mm" => aten(2, &[X, Weight, WScale]),
    b"aten::_weight_int4pack_mm" | b"aten::_weight_int4pack_mm_for_cpu" => aten(2, &[X, Packed, O, GroupScale]),
    b"aten::_foreach_mm" => special(Form::Lists, Reach::Own),
    b"aten::mv" | b"aten::addmv" | b"aten::addmv_" | b"aten::dot" | b"aten::vdot" => special(Form::Vector, Reach::Own),
    b"aten::_dyn_quant_matmul_4bit" => OPAQUE,
    b"aten::mkldnn_linear" => custom(&[X, Weight, Bias]),
    b"mkldnn::_linear_pointwise" => custom(&[X, Weight, Bias]).or(&[X, O, Weight, Bias]),
    b"mkl::_mkl_linear" => custom(&[X, O, Weight, Bias]),

    b"aiter::gemm_a16w16" => custom(&[X, Weight, Bias, Out, XScale, WScale]),
    b"aiter::gemm_a16w16_" => custom(&[X, Weight, Bias, Out]),
    b"aiter::hipb_mm" => custom(&[X, W, O, Bias, Out, XScale, WScale]),
    b"aiter::gemm_a8w8" => custom(&[X, Weight, XScale, WScale, Bias, Out]),
    b"aiter::gemm_a8w8_ck" => custom(&[X, Weight, XScale, WScale, Out, Bias]),
    b"aiter::gemm_a8w8_bpreshuffle" => custom(&[X, Weight, XScale, WScale, Bias, Out]).preshuffled(),
    b"aiter::gemm_a8w8_bpreshuffle_ck" => custom(SCALED).preshuffled(),
    b"aiter::gemm_a8w8_blockscale" | b"aiter::gemm_a8w8_blockscale_ck" | b"aiter::gemm_a8w8_blockscale_cktile" => custom(SCALED),
    b"aiter::gemm_a8w8_blockscale_bpreshuffle" | b"aiter::gemm_a8w8_blockscale_bpreshuffle_ck" => custom(SCALED).preshuffled(),
    b"aiter::gemm_a4w4" => custom(&[X, Weight, XScale, WScale, Out, Bias]).or(&[X, Weight, XScale, WScale, Bias, Out]).fp4(),
    b"aiter::_gemm_a4w4_asm" | b"aiter::gemm_afp4wfp4_" => custom(SCALED).fp4(),
    b"aiter::batched_gemm_a8w8" => custom(&[X, Weight, XScale, WScale, Out, Bias]),
    b"aiter::batched_gemm_bf16" => custom(&[X, Weight, Out, Bias]),

    b"vllm::rocm_unquantized_gemm" => custom(&[X, Weight, Bias]),
    b"vllm::rocm_aiter_triton_gemm_a8w8_blockscale" => custom(SCALED),
    b"vllm::fp8_gemm_nt_op" | b"sglang::deep_gemm_fp8_fp8_bf16_nt" => custom(&[X, XScale, Weight, WScale, Out]),
    b"vllm::bmm_fp8" | b"vllm::mm_mxfp8" => custom(&[X, W, XScale, WScale, Out]),
    b"vllm::flashinfer_mm_fp4" | b"sglang::fp4_gemm" => custom(&[X, W, XScale, WScale, O, Out]).fp4(),
    b"_C::cutlass_scaled_mm" | b"sglang::fp8_blockwise_scaled_mm" => custom(&[Out, X, W, XScale, WScale, Bias]),
    b"_C::cutlass_scaled_mm_azp" => custom(&[Out, X, W, XScale, WScale, O, O, Bias]),
    b"_C::cutlass_scaled_fp4_mm" => custom(&[Out, X, Weight, XScale, WScale, O, Bias]).fp4(),
    b"_C::marlin_gemm" => custom(&[X, Out, Packed, Bias, GroupScale, PackedType]),
    b"_C::machete_mm" => custom(&[X, Packed, PackedType, Out]),
    b"sgl_kernel::fp8_scaled_mm" => custom(&[X, W, XScale, WScale, Out, Bias]),
    b"vllm::fused_experts" | b"vllm::inplace_fused_experts" | b"vllm::outplace_fused_experts" => experts(None),
    b"sglang::inplace_fused_experts" => experts(Some(25)),
    b"sglang::outplace_fused_experts" => experts(Some(26)),

    b"tex_ts::te_gemm_ts" => special(Form::TeGemm, Reach::All),
    b"_Linear" => special(Form::TeLinear, Reach::GemmKernels),
    b"_LayerNormLinear" => special(Form::TeLayerNormLinear, Reach::GemmKernels),
    b"_LinearBackward" | b"_LayerNormLinearBackward" => special(Form::TeBackward, Reach::GemmKernels),
}

const MAX_SHOWN_BYTES: usize = 80;
const SCALED: &[Argument] = &[X, Weight, XScale, WScale, Out];
const OPAQUE: Schema = special(Form::Opaque, Reach::All);
const TEMPLATE: Schema = special(Form::Template, Reach::Own);

const fn special(form: Form, reach: Reach) -> Schema {
    Schema {
        form,
        reach,
        signatures: [&[]; 2],
        rank: None,
        result_type: None,
        is_fp4: false,
        is_preshuffled: false,
    }
}

const fn custom(signature: &'static [Argument]) -> Schema {
    Schema { signatures: [signature; 2], ..special(Form::Product, Reach::All) }
}

const fn aten(rank: usize, signature: &'static [Argument]) -> Schema {
    Schema { rank: Some(rank), reach: Reach::Own, ..custom(signature) }
}

const fn experts(is_partial: Option<usize>) -> Schema {
    special(Form::Experts(is_partial), Reach::GemmKernels)
}

impl Schema {
    const fn or(self, signature: &'static [Argument]) -> Self {
        Self { signatures: [self.signatures[0], signature], ..self }
    }

    const fn giving(self, result_type: Symbol) -> Self {
        Self { result_type: Some(result_type), ..self }
    }

    const fn fp4(self) -> Self {
        Self { is_fp4: true, ..self }
    }

    const fn preshuffled(self) -> Self {
        Self { is_preshuffled: true, ..self }
    }

    /// Whether the table has this very name. Most are ruled out without a search.
    #[inline(always)]
    pub fn is_listed(name: &[u8]) -> bool {
        name.last().is_some_and(|&last| LENGTHS[usize::from(last)] & 1 << (name.len() % 64) != 0)
            && listed(name).is_some()
    }

    pub fn of(name: &[u8]) -> Option<&'static Self> {
        let libraries = ["quantized::", "_quantized::", "onednn::", "mkldnn::", "aten::fbgemm_"];
        let is_packed_linear = libraries.iter().any(|it| name.starts_with_str(it))
            && name.contains_str("linear")
            && !["pack", "reorder", "quantize_weight"].iter().any(|it| name.contains_str(it));
        listed(name)
            .or(template::is_product(name).then_some(&TEMPLATE))
            .or(is_packed_linear.then_some(&OPAQUE))
    }

    /// The operator as the timeline takes it. A layer and its backward operator get their sizes later.
    pub fn for_timeline(&self, gemm: &OperatorGemm) -> GemmOperator {
        let unknown = |cause| (Sizes::Unknown(cause), Doubts::default());
        let (sizes, doubts) = match *gemm {
            OperatorGemm::Calls(ref calls, doubts) => (Sizes::Known(Arc::clone(calls)), doubts),
            OperatorGemm::NoGemm => (Sizes::NoGemm, Doubts::default()),
            OperatorGemm::Unsized(cause) => unknown(cause),
            OperatorGemm::Opaque(_) => unknown(UnsizedCause::Uncertain),
            OperatorGemm::Layer(_) | OperatorGemm::Backward(_) | OperatorGemm::Misfit(_) => {
                unknown(UnsizedCause::BadArguments)
            }
        };
        let is_batched = match (&sizes, self.form) {
            (Sizes::Known(calls), Form::Template) => calls.iter().any(Gemm::has_batch_count),
            _ => self.rank == Some(3),
        };
        GemmOperator { sizes, doubts, reach: self.reach, is_batched }
    }

    pub fn gemm(&self, name: &[u8], lists: ArgumentLists<'_>) -> OperatorGemm {
        let name_text = || printable_start(name, MAX_SHOWN_BYTES);
        let gemm = || match self.form {
            Form::Vector => Ok(OperatorGemm::NoGemm),
            Form::Opaque => Ok(OperatorGemm::Opaque(name_text())),
            Form::TeBackward => Ok(transformer_engine::backward(OperatorArguments::parse(lists))),
            _ if lists.dims.is_empty() => Ok(OperatorGemm::Unsized(UnsizedCause::NoShapes)),
            _ => {
                self.read(name, &OperatorArguments::parse(lists).ok_or("they are not valid JSON")?)
            }
        };
        gemm().unwrap_or_else(|cause| {
            OperatorGemm::Misfit(Damage::Misfit { operator: name_text(), cause })
        })
    }

    fn read(&self, name: &[u8], arguments: &OperatorArguments) -> Result<OperatorGemm, Misfit> {
        match self.form {
            Form::Lists => experts::of_lists(arguments),
            Form::Experts(is_partial) => experts::of_mixture(arguments, is_partial),
            Form::Template => Ok(template::gemm(name, arguments)),
            Form::TeGemm => OperatorGemm::of([transformer_engine::product(arguments)?]),
            Form::TeLinear => transformer_engine::linear(arguments),
            Form::TeLayerNormLinear => transformer_engine::layer_norm_linear(arguments),
            _ => OperatorGemm::of([signature::product(self, arguments)?]),
        }
    }
}
