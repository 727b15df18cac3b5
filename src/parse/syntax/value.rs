//! The spellings of numbers, transposes and types that the log formats share.

use std::borrow::Cow;
use std::str::FromStr;

use bstr::ByteSlice;

use crate::gemm::{Int, Scalar, Symbol, Symbols, Transpose, is_name};
use crate::parse::Damage;

pub fn parsed<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

#[inline]
pub fn size(text: &[u8]) -> Option<Int> {
    natural(text).or_else(|| parsed(text)).and_then(Int::new)
}

/// A number that has only digits.
#[inline]
pub fn natural(digits: &[u8]) -> Option<i64> {
    /// No number of this many digits overflows.
    const SAFE_DIGITS: usize = 18;
    let add = |number: i64, digit: &u8| {
        digit.is_ascii_digit().then(|| 10 * number + i64::from(digit - b'0'))
    };
    match digits.len() {
        1..=SAFE_DIGITS => digits.iter().try_fold(0, add),
        _ => parsed(digits).filter(|_| digits.first().is_some_and(u8::is_ascii_digit)),
    }
}

/// A number as C's `%g` prints it, `inf` and `-nan` included, or as YAML's `.inf` and `.nan`.
pub fn real(text: &[u8]) -> Option<f64> {
    short_decimal(text)
        .or_else(|| parsed(text))
        .or_else(|| parsed(&text.replacen(".", "", 1)).filter(|real: &f64| !real.is_finite()))
}

/// A number such as `-0.125`, of up to 15 digits. Those and their power of ten are exact as floats,
/// so one division rounds as a full parser would.
#[inline]
fn short_decimal(text: &[u8]) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let (mut mantissa, mut places) = (0_i64, None);
    if digits.len() >= POWERS.len() || !digits.first()?.is_ascii_digit() {
        return None;
    }
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => mantissa = 10 * mantissa + i64::from(byte - b'0'),
            b'.' if places.is_none() => places = Some(digits.len() - at - 1),
            _ => return None,
        }
    }
    let real = mantissa as f64 / POWERS[places.unwrap_or(0)];
    Some(if digits.len() < text.len() { -real } else { real })
}

/// A real number, or a complex one written `(1,-0.5)`, `(1: -0.5)` or `1-0.5i`.
pub fn complex(text: &[u8]) -> Option<(f64, Option<f64>)> {
    let (real_part, imaginary) = match text {
        [b'(', pair @ .., b')'] => pair.split_once_str(",").or_else(|| pair.split_once_str(":"))?,
        [sum @ .., b'i'] => {
            let is_sign = |&at: &usize| {
                matches!(sum[at], b'+' | b'-') && !sum[at - 1].eq_ignore_ascii_case(&b'e')
            };
            sum.split_at((1..sum.len()).rfind(is_sign)?)
        }
        _ => return Some((real(text)?, None)),
    };
    Some((real(real_part)?, Some(real(imaginary.trim_ascii())?)))
}

pub fn scalar(text: &[u8]) -> Option<Scalar> {
    complex(text).map(|(real, imaginary)| Scalar::new(real, imaginary.unwrap_or(0.0)))
}

/// Parses a time whose unit is `scale` nanoseconds, and rounds it to whole nanoseconds.
pub fn nanoseconds(text: &[u8], scale: f64, field: &'static str) -> Result<Int, Damage> {
    let time = short_decimal(text)
        .or_else(|| parsed(text))
        .map(|time: f64| (time * scale).round())
        .filter(|time| (0.0..9e18).contains(time));
    let bad = || Damage::bad_value(field, text, "a number of at least 0");
    time.and_then(|time| Int::new(time as i64)).ok_or_else(bad)
}

/// A real number from a table. Where commas do not separate cells, it may have a decimal comma.
pub fn with_decimal_point(cell: &[u8], has_decimal_commas: bool) -> Cow<'_, [u8]> {
    if has_decimal_commas { cell.replace(",", ".").into() } else { cell.into() }
}

pub fn is_address(text: &[u8]) -> bool {
    matches!(text, [b'0', b'x' | b'X', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit))
}

/// The text before any colour code.
pub fn before_colour(text: &[u8]) -> &[u8] {
    text.split_once_str("\x1b").map_or(text, |(before, _)| before)
}

/// Parses a source label, such as `rocblas-bench`, from the output of an earlier run.
pub fn label(text: &[u8], symbols: &Symbols) -> Option<Symbol> {
    let is_label = !text.starts_with(b"-") && is_name(&text.replace("-", "_"));
    str::from_utf8(text).ok().filter(|_| is_label).map(|text| symbols.intern(text))
}

/// Parses a transpose. As in BLAS, only the first letter counts, in either case.
pub fn transpose(text: &[u8]) -> Option<Transpose> {
    let text = text.strip_prefix(b"CUBLAS_").unwrap_or(text);
    let text = text.strip_prefix(b"OP_").unwrap_or(text);
    if !text.iter().all(u8::is_ascii_alphabetic) {
        return None;
    }
    match text.first()?.to_ascii_uppercase() {
        b'N' => Some(Transpose::N),
        b'T' => Some(Transpose::T),
        b'C' => Some(Transpose::C),
        _ => None,
    }
}

/// Parses any library's name for a type into rocBLAS's name. An unknown name is kept as it is.
pub fn data_type(text: &[u8], symbols: &Symbols) -> Option<Symbol> {
    type_alias(text).or_else(|| symbols.intern_name(text))
}

/// The type that a person, PyTorch, NumPy or JAX means by a name such as `fp16` or `torch.bfloat16`.
pub fn usual_type(text: &[u8]) -> Option<Symbol> {
    let name = text.rsplit(|&byte| byte == b'.').next()?.to_ascii_lowercase();
    Some(match &name[..] {
        b"f16" | b"fp16" | b"float16" | b"half" => Symbol::F16_R,
        b"bf16" | b"bfloat16" => Symbol::BF16_R,
        b"f32" | b"fp32" | b"float32" | b"float" | b"single" => Symbol::F32_R,
        b"f64" | b"fp64" | b"float64" | b"double" => Symbol::F64_R,
        b"tf32" | b"xf32" => Symbol::XF32_R,
        b"complex64" | b"cfloat" => Symbol::F32_C,
        b"complex128" | b"cdouble" => Symbol::F64_C,
        b"int8" | b"s8" => Symbol::I8_R,
        b"uint8" | b"u8" => Symbol::U8_R,
        b"int32" | b"i32" | b"s32" => Symbol::I32_R,
        b"f8" | b"fp8" | b"float8" | b"e4m3" | b"float8_e4m3fn" | b"float8_e4m3fnuz" => {
            Symbol::F8_R
        }
        b"bf8" | b"e5m2" | b"float8_e5m2" | b"float8_e5m2fnuz" => Symbol::BF8_R,
        b"f4" | b"fp4" | b"float4_e2m1fn_x2" => Symbol::F4_R,
        _ => return None,
    })
}

/// The type that `text` names in another library, or in an old version of rocBLAS.
pub fn type_alias(text: &[u8]) -> Option<Symbol> {
    let bare =
        [&b"CUDA_"[..], b"CUBLAS_", b"HIP_"].iter().find_map(|library| text.strip_prefix(*library));
    let bare = bare.unwrap_or(text);
    Some(match bare.strip_suffix(b"_PEDANTIC").unwrap_or(bare) {
        b"h" | b"R_16F" | b"COMPUTE_16F" | b"c_f16_r" => Symbol::F16_R,
        b"s" | b"R_32F" | b"COMPUTE_32F" | b"c_f32_r" => Symbol::F32_R,
        b"d" | b"R_64F" | b"COMPUTE_64F" | b"c_f64_r" => Symbol::F64_R,
        b"k" | b"f16_k" | b"C_16F" => Symbol::F16_C,
        b"c" | b"C_32F" => Symbol::F32_C,
        b"z" | b"C_64F" => Symbol::F64_C,
        b"R_16BF" => Symbol::BF16_R,
        b"C_16BF" => Symbol::BF16_C,
        b"i8r" | b"i8" | b"R_8I" => Symbol::I8_R,
        b"u8r" | b"R_8U" => Symbol::U8_R,
        b"i" | b"i32r" | b"i_r32" | b"R_32I" | b"COMPUTE_32I" | b"c_i32_r" => Symbol::I32_R,
        b"u32r" | b"R_32U" => Symbol::U32_R,
        b"i8c" | b"C_8I" => Symbol::I8_C,
        b"u8c" | b"C_8U" => Symbol::U8_C,
        b"i32c" | b"C_32I" => Symbol::I32_C,
        b"u32c" | b"C_32U" => Symbol::U32_C,
        // The bench logs have one name for both flavours of FP8.
        b"R_8F_E4M3" | b"R_8F_E4M3_FNUZ" => Symbol::F8_R,
        b"R_8F_E5M2" | b"R_8F_E5M2_FNUZ" => Symbol::BF8_R,
        b"R_6F_E2M3" => Symbol::F6_R,
        b"R_6F_E3M2" => Symbol::BF6_R,
        b"R_4F_E2M1" => Symbol::F4_R,
        b"R_4I" => Symbol::I4_R,
        b"x" | b"c_xf32_r" | b"COMPUTE_32XF" | b"COMPUTE_32F_FAST_TF32" => Symbol::XF32_R,
        b"c_f32_fast_f16_r" | b"COMPUTE_32F_16F" | b"COMPUTE_32F_FAST_16F" => Symbol::F32_F16_R,
        b"c_f32_fast_bf16_r" | b"COMPUTE_32F_16BF" | b"COMPUTE_32F_FAST_16BF" => Symbol::F32_BF16_R,
        _ => return None,
    })
}

#[test]
fn a_short_decimal_is_rounded_as_a_full_parser_rounds_it() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut text: String = (0..rng.usize(1..18)).map(|_| rng.digit(10)).collect();
        text.insert(rng.usize(..=text.len()), rng.choice(['.', '.', '-', '0']).unwrap());
        assert_eq!(
            real(text.as_bytes()).map(f64::to_bits),
            text.parse().ok().map(f64::to_bits),
            "{text}"
        );
    }
}
