//! A problem in aiter's terms, as its log lines and its tables both give it.

use bstr::ByteSlice;

use crate::gemm::{
    AiterFamily, Dim, Fp8, Gemm, Int, OptionKey, Scalar, Source, Symbol, Symbols, Transpose,
    Validity,
};
use crate::parse::Damage;
use crate::parse::syntax::{Arguments, value};

/// A part of a problem, under its name in a table's header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AiterField {
    Size(Dim),
    /// The type of X and W in the 16-bit family.
    Dtype,
    /// The same in the families with a scale for each token.
    QDtypeW,
    OutDtype,
    Bias,
    ScaleAb,
    Bpreshuffle,
}

use AiterField::*;

const FIELDS: [(AiterField, &str); 12] = [
    (Size(Dim::M), "M"),
    (Size(Dim::N), "N"),
    (Size(Dim::K), "K"),
    (Size(Dim::Batch), "B"),
    (Size(Dim::Batch), "G"),
    (Dtype, "dtype"),
    (QDtypeW, "q_dtype_w"),
    (OutDtype, "outdtype"),
    (OutDtype, "otype"),
    (Bias, "bias"),
    (ScaleAb, "scaleAB"),
    (Bpreshuffle, "bpreshuffle"),
];

impl AiterField {
    /// The field with this name in any letter case, and the name as aiter spells it.
    pub fn named(name: &[u8]) -> Option<(Self, &'static str)> {
        FIELDS.into_iter().find(|(_, known)| known.as_bytes().eq_ignore_ascii_case(name))
    }
}

pub struct AiterProblem<'a> {
    /// Its sizes are aiter's, and so row-major.
    arguments: Arguments<'a>,
    /// A bit for each field that has been set, at its first place in [`FIELDS`].
    given: u16,
}

impl<'a> AiterProblem<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        Self { arguments: Arguments::new(symbols), given: 0 }
    }

    pub fn has(&self, field: AiterField) -> bool {
        self.given & bit_of(field) != 0
    }

    pub fn set(
        &mut self,
        field: AiterField,
        name: &'static str,
        text: &[u8],
    ) -> Result<(), Damage> {
        if self.has(field) {
            return Err(Damage::Repeated(name));
        }
        self.given |= bit_of(field);
        let bad = |wanted| Damage::bad_value(name, text, wanted);
        let arguments = &mut self.arguments;
        let switches: &[_] = match field {
            Size(dim) => {
                // pandas writes integers as `8.0` in a column that has a missing value.
                let size = value::size(text.strip_suffix(b".0").unwrap_or(text));
                arguments.dims[dim] = size.ok_or_else(|| bad("a 64-bit whole number"))?;
                return Ok(());
            }
            OutDtype if matches!(text, b"" | b"None") => return Ok(()),
            Dtype | QDtypeW | OutDtype => {
                let unknown = || arguments.symbols.intern_name(text.strip_prefix(b"torch.")?);
                let data_type = value::usual_type(text).or_else(unknown);
                let data_type = data_type.ok_or_else(|| bad("a type of PyTorch"))?;
                let first = if field == OutDtype { 2 } else { 0 };
                arguments.types[first..first + 2].fill(Some(data_type));
                if text.contains_str("float8_") {
                    arguments.fp8 =
                        Some(if text.ends_with(b"fnuz") { Fp8::Fnuz } else { Fp8::Ocp });
                }
                return Ok(());
            }
            Bias => &[OptionKey::Bias],
            ScaleAb => &[OptionKey::ScaleA, OptionKey::ScaleB],
            Bpreshuffle => &[OptionKey::SwizzleA],
        };
        if text == b"1" || text.eq_ignore_ascii_case(b"true") {
            switches.iter().for_each(|&key| arguments.options.turn_on(key));
        } else if text != b"0" && !text.eq_ignore_ascii_case(b"false") {
            return Err(bad("True or False"));
        }
        Ok(())
    }

    /// The family that its fields show, or else the one that the name of its table does.
    pub fn family(&self, of_file: Option<AiterFamily>) -> Option<AiterFamily> {
        let is_batched = self.has(Size(Dim::Batch));
        match of_file {
            _ if self.has(Dtype) && is_batched => Some(AiterFamily::Bf16Batched),
            _ if self.has(Dtype) => Some(AiterFamily::Bf16),
            Some(family) if family.input_type().is_none() && self.has(QDtypeW) => Some(family),
            _ if self.has(QDtypeW) && is_batched => Some(AiterFamily::A8w8Batched),
            _ if self.has(QDtypeW) => Some(AiterFamily::A8w8),
            family => family,
        }
    }

    /// The column-major call. Without a `family`, its types and scales are unknown.
    pub fn gemm(mut self, source: Source, family: Option<AiterFamily>) -> Result<Gemm, Damage> {
        let arguments = &mut self.arguments;
        arguments.check_sizes()?;
        arguments.dims.0.swap(Dim::M as usize, Dim::N as usize);
        arguments.compute_type = Some(Symbol::UNKNOWN);
        let input_type = arguments.types[0].or(family.and_then(AiterFamily::input_type));
        arguments.types[..2].fill(input_type);
        if let Some(family) = family.filter(|&family| family != AiterFamily::Bf16) {
            arguments.options = family.options();
        }
        let mut gemm = arguments.gemm(source, Symbol::MATMUL);
        (gemm.alpha, gemm.beta) = (Scalar::new(1.0, 0.0), Scalar::new(0.0, 0.0));
        gemm.validity = Validity::Sound;
        assume_linear_layer(&mut gemm);
        if gemm.dims[Dim::Batch] != Int::ABSENT {
            Dim::STRIDES.into_iter().for_each(|stride| gemm.dims[stride] = Int::UNKNOWN);
        }
        Ok(gemm)
    }
}

fn bit_of(field: AiterField) -> u16 {
    1 << FIELDS.iter().position(|&(known, _)| known == field).unwrap_or(0)
}

/// Makes a column-major call the TN product of a linear layer, dense unless it says otherwise.
pub fn assume_linear_layer(gemm: &mut Gemm) {
    (gemm.trans_a, gemm.trans_b) = (Some(Transpose::T), Some(Transpose::N));
    for (ld, rows) in [(Dim::Lda, Dim::K), (Dim::Ldb, Dim::K), (Dim::Ldc, Dim::M)] {
        if gemm.dims[ld] == Int::ABSENT {
            gemm.dims[ld] = gemm.dims[rows];
        }
    }
}
