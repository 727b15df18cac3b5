//! aiter's families of kernels. Each has a table and a tuner of its own.
//!
//! A call does not store its family. Its types and options tell it, and so a CSV keeps it too.

use super::{Dim, Fp8, Gemm, Int, Library, OptionKey, OptionValue, Options, SourceKind, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AiterFamily {
    Bf16,
    A8w8,
    A8w8Bpreshuffle,
    A8w8Blockscale,
    A8w8BlockscaleBpreshuffle,
    A4w4Blockscale,
    Bf16Batched,
    A8w8Batched,
}

use AiterFamily::*;

impl AiterFamily {
    pub const NAMED: [(Self, &str); 8] = [
        (Bf16, "bf16"),
        (A8w8, "a8w8"),
        (A8w8Bpreshuffle, "a8w8_bpreshuffle"),
        (A8w8Blockscale, "a8w8_blockscale"),
        (A8w8BlockscaleBpreshuffle, "a8w8_blockscale_bpreshuffle"),
        (A4w4Blockscale, "a4w4_blockscale"),
        (Bf16Batched, "bf16_batched"),
        (A8w8Batched, "a8w8_batched"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }

    /// The family of a tuned or untuned table. A model's name may come before or after aiter's own.
    pub fn of_file(path: &str) -> Option<Self> {
        let name = path.rsplit(['/', '\\']).next()?;
        let (before, is_batched) = name
            .split_once("tuned_gemm")
            .map(|(before, _)| (before, false))
            .or_else(|| Some((name.split_once("tuned_batched_gemm")?.0, true)))?;
        let before = before.strip_suffix("un").unwrap_or(before);

        // The 16-bit table had no prefix at first.
        let kernels = if before.is_empty() { "bf16" } else { before.strip_suffix('_')? };
        let is_named = |&(family, name): &(Self, &str)| {
            family.is_batched() == is_batched
                && kernels.ends_with(name.trim_end_matches("_batched"))
        };
        Self::NAMED.into_iter().find(is_named).map(|(family, _)| family)
    }

    /// Whether a file's name says that it is a tuner's input. Nothing else tells that of a table of
    /// sizes alone, which is row-major.
    pub fn is_untuned_file(path: &str) -> bool {
        path.rsplit(['/', '\\']).next().is_some_and(|name| name.to_lowercase().contains("untuned"))
    }

    /// The family whose kernels can run a call. `None` if none can, or if the call does not tell.
    pub fn of(call: &Gemm) -> Option<Self> {
        let (options, is_from_aiter) = (call.options, call.is_from_aiter());
        let batch = call.dims[Dim::Batch];
        // aiter gives a batch count only in its batched families, but a CSV gives one to every call.
        let is_batched = Int::ONE.is_below(batch)
            || (is_from_aiter && call.source.kind() != SourceKind::Table && batch != Int::ABSENT);
        let scale = options.get(OptionKey::ScaleA);
        let has_block_scale = scale.is_some_and(|scale| scale.symbol().is_some());
        let has_mx_scale = options.number(OptionKey::ScaleA).is_some_and(|code| code > 2);
        let (per_token, per_block) = match options.has(OptionKey::SwizzleA) {
            true => (A8w8Bpreshuffle, A8w8BlockscaleBpreshuffle),
            false => (A8w8, A8w8Blockscale),
        };
        let eight_bit = if is_batched { A8w8Batched } else { per_token };
        Some(match call.types[0].and_then(Symbol::known).map(|name| Fp8::split(name).0) {
            Some(Symbol::BF16_R) if is_batched => Bf16Batched,
            None | Some(Symbol::I8_R | Symbol::F8_R) if scale == Some(OptionValue::TWO) => {
                eight_bit
            }
            _ if is_batched && scale.is_some_and(|scale| scale != OptionValue::ONE) => return None,
            Some(Symbol::F4_R) if !is_batched => A4w4Blockscale,
            Some(Symbol::F8_R) if has_block_scale => per_block,
            Some(Symbol::F16_R | Symbol::BF16_R) if !is_batched => Bf16,
            // The 16-bit family also runs other types, such as FP8 with one scale for each matrix.
            Some(_) if is_from_aiter && !is_batched => Bf16,
            Some(Symbol::I8_R | Symbol::F8_R) if !has_mx_scale => eight_bit,
            _ => return None,
        })
    }

    pub fn is_batched(self) -> bool {
        matches!(self, Bf16Batched | A8w8Batched)
    }

    /// The type of X and W, where the family's name gives it.
    pub fn input_type(self) -> Option<Symbol> {
        match self {
            Bf16 | Bf16Batched => Some(Symbol::BF16_R),
            A8w8Blockscale | A8w8BlockscaleBpreshuffle => Some(Symbol::F8_R),
            A4w4Blockscale => Some(Symbol::F4_R),
            A8w8 | A8w8Bpreshuffle | A8w8Batched => None,
        }
    }

    /// The options that every call of the family has. aiter's B, the weight, is the column-major A.
    pub fn options(self) -> Options {
        let mut options = Options::default();
        let scale = match self {
            Bf16 | Bf16Batched => None,
            A8w8 | A8w8Bpreshuffle | A8w8Batched => Some(OptionValue::TWO),
            _ => Some(Symbol::BLOCK.into()),
        };
        options.set(OptionKey::ScaleA, scale);
        options.set(OptionKey::ScaleB, scale);
        if matches!(self, A8w8Bpreshuffle | A8w8BlockscaleBpreshuffle) {
            options.turn_on(OptionKey::SwizzleA);
        }
        options
    }
}

impl Gemm {
    /// Whether one of aiter's sources gave the call, directly or by way of a CSV.
    pub fn is_from_aiter(&self) -> bool {
        let library = self.label.source().and_then(|source| source.spec().library);
        matches!(library, Some(Library::AiterMisses | Library::AiterHits))
    }
}
