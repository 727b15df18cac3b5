//! The rocBLAS trace log (`ROCBLAS_LAYER=1`): a function's name, and its arguments in order.

use bstr::ByteSlice;

use super::bench_options::RocblasFunction;
use crate::gemm::{Dim, Source, Symbol};
use crate::parse::cursor::is_name_byte;
use crate::parse::syntax::{Arguments, positional, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Slot};

pub const FORMAT: LogFormat = LogFormat::new(
    &[
        b"rocblas_gemm",
        b"rocblas_hgemm",
        b"rocblas_sgemm",
        b"rocblas_dgemm",
        b"rocblas_cgemm",
        b"rocblas_zgemm",
        b"rocblas_create_handle",
    ],
    parse,
);

/// The function and element type that a name such as `rocblas_sgemm_batched_64` stands for.
pub fn function_named(name: &[u8]) -> Option<(Symbol, Option<Symbol>)> {
    let name = name.strip_prefix(b"rocblas_").unwrap_or(name);
    let name = name.strip_suffix(b"_64").unwrap_or(name);
    let (precision, name) = match name {
        [letter @ (b'h' | b's' | b'd' | b'c' | b'z'), rest @ ..] => {
            (value::type_alias(&[*letter]), rest)
        }
        _ => (None, name),
    };
    Some((RocblasFunction::find(name)?.api, precision))
}

/// A function's argument names in log order.
fn arguments_of(api: Symbol) -> &'static str {
    match api {
        Symbol::GEMM => "transA transB M N K alpha * lda * ldb beta * ldc",
        Symbol::GEMM_BATCHED => "transA transB M N K alpha * lda * ldb beta * ldc batch_count",
        Symbol::GEMM_STRIDED_BATCHED => {
            "transA transB M N K alpha * lda stride_a * ldb stride_b beta * ldc stride_c batch_count"
        }
        Symbol::GEMM_EX | Symbol::GEMM_EX3 => {
            "transA transB M N K alpha * a_type lda * b_type ldb beta * c_type ldc * d_type ldd \
             compute_type algo solution_index flags"
        }
        Symbol::GEMM_BATCHED_EX | Symbol::GEMM_BATCHED_EX3 => {
            "transA transB M N K alpha * a_type lda * b_type ldb beta * c_type ldc * d_type ldd \
             batch_count compute_type algo solution_index flags"
        }
        Symbol::GEMM_EXT2 => {
            "M N K alpha * a_type row_stride_a col_stride_a * b_type row_stride_b col_stride_b beta \
             * c_type row_stride_c col_stride_c * d_type row_stride_d col_stride_d \
             compute_type algo solution_index flags"
        }
        _ => {
            "transA transB M N K alpha * a_type lda stride_a * b_type ldb stride_b beta \
             * c_type ldc stride_c * d_type ldd stride_d batch_count \
             compute_type algo solution_index flags"
        }
    }
}

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    const MAX_NAME_BYTES: usize = 48;
    let name = &cursor.text[..cursor.run_len(0, MAX_NAME_BYTES, is_name_byte)];
    // Prose may name a function too, but has a space and a word after the comma.
    let is_call = cursor.peek(name.len()) == Some(b',')
        && (cursor.peek(name.len() + 1) != Some(b' ') || cursor.peek(name.len() + 2) == Some(b','));
    let outcome = match function_named(name) {
        _ if !is_call => Ok(Outcome::TEXT),
        Some((api, precision)) => {
            cursor.at = name.len() + 1;
            let mut arguments = Arguments::new(cursor.symbols);
            arguments.precision = precision;
            read_call(&mut cursor, api, arguments, slots)
        }
        None if name.contains_str("gemm_grouped") => Err(Damage::HiddenSizes),
        None => Ok(if name.ends_with(b"_backend") { Outcome::TEXT } else { Outcome::OTHER_CALL }),
    };
    cursor.finish_record(Source::RocblasTrace, outcome)
}

fn read_call(
    cursor: &mut Cursor<'_>,
    api: Symbol,
    mut arguments: Arguments<'_>,
    slots: &mut Vec<Slot>,
) -> Result<Outcome, Damage> {
    positional::read(cursor, arguments_of(api), &mut arguments, slots)?;
    let gemm = arguments.rocblas_gemm(Source::RocblasTrace, api);
    let is_whole = cursor.eat(b",") || cursor.is_at_end();
    if !is_whole || api == Symbol::GEMM_EXT2 {
        slots.clear();
    }
    // The last argument may have lost digits.
    let suspect = match api {
        Symbol::GEMM => arguments.may_be_cut(Dim::Ldc).then_some("ldc"),
        Symbol::GEMM_BATCHED | Symbol::GEMM_STRIDED_BATCHED => Some("batch_count"),
        _ => (!gemm.options.is_empty()).then_some("flags"),
    };
    cursor.call_unless_cut(gemm, suspect.filter(|_| !is_whole))
}
