//! The spellings of numbers, transposes and types that the log formats share.

use crate::gemm::{Int, Word};

pub fn integer(text: &[u8]) -> Option<i64> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub fn size(text: &[u8]) -> Option<Int> {
    integer(text).and_then(Int::new)
}

/// A number as C's `%g` prints it, `inf` and `-nan` included.
pub fn real(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// BLAS goes by the first letter, in either case.
pub fn transpose(text: &[u8]) -> Option<Word> {
    if !text.iter().all(u8::is_ascii_alphabetic) {
        return None;
    }
    match text.first()?.to_ascii_uppercase() {
        b'N' => Some(Word::N),
        b'T' => Some(Word::T),
        b'C' => Some(Word::C),
        _ => None,
    }
}

/// A type under the name that rocBLAS gives it today. An unknown name passes through.
pub fn data_type(text: &[u8]) -> Option<Word> {
    Some(match text {
        b"h" => Word::F16_R,
        b"s" => Word::F32_R,
        b"d" => Word::F64_R,
        b"k" | b"f16_k" => Word::F16_C,
        b"c" => Word::F32_C,
        b"z" => Word::F64_C,
        b"i8r" => Word::I8_R,
        b"u8r" => Word::U8_R,
        b"i32r" | b"i_r32" => Word::I32_R,
        b"u32r" => Word::U32_R,
        b"i8c" => Word::I8_C,
        b"u8c" => Word::U8_C,
        b"i32c" => Word::I32_C,
        b"u32c" => Word::U32_C,
        _ => return Word::new(text),
    })
}
