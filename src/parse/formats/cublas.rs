//! The classic cuBLAS log (`CUBLAS_LOGINFO_DBG=1`): a line that names the function, one for each
//! argument, and a trailer.

use bstr::ByteSlice;

use crate::gemm::{Dim, Int, Source, Symbol};
use crate::parse::cursor::{is_name_byte, is_value_byte};
use crate::parse::syntax::{Arguments, Field, field_named, is_ex, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Slot};

const OPENING: &str = "cuBLAS (v";

pub const FORMAT: LogFormat = LogFormat {
    continues_on_next_line: |line| {
        line.contains_str(OPENING)
            || line.contains_str("i!  ")
            || line.contains_str("; val=")
            || is_time(line)
    },
    ..LogFormat::new(&[OPENING.as_bytes()], parse)
};

/// Longer than any real line. The limit keeps parsing linear on a line full of openings.
const MAX_LINE_BYTES: usize = 2048;

fn parse(mut cursor: Cursor<'_>, _: &mut Vec<Slot>) -> Parsed {
    cursor.at = OPENING.len();
    cursor.span(is_value_byte);
    let is_call = cursor.eat(b") function cublasStatus_t cublas");
    let name = cursor.take(is_name_byte);
    let outcome = match CublasFunction::find(name) {
        Some(function) if is_call => function.read(&mut cursor),
        None if is_call && name.contains_str("emmGrouped") => Err(Damage::HiddenSizes),
        None if is_call && name.to_ascii_lowercase().contains_str("gemm") => {
            Err(Damage::unknown_function(name))
        }
        _ => Ok(if is_call { Outcome::OTHER_CALL } else { Outcome::TEXT }),
    };
    // Rescan the lines just read, since another record may be interleaved with them.
    cursor.at = OPENING.len();
    cursor.finish_record(Source::Cublas, outcome)
}

struct CublasFunction {
    api: Symbol,
    precision: Option<Symbol>,
}

impl CublasFunction {
    /// Parses a name such as `SgemmStridedBatched_64`.
    fn find(name: &[u8]) -> Option<Self> {
        let (precision, rest) = match name {
            [b'G', b'e', b'm', b'm', rest @ ..] => (None, rest),
            [letter @ (b'H' | b'S' | b'D' | b'C' | b'Z'), b'g', b'e', b'm', b'm', rest @ ..] => {
                (value::type_alias(&[letter.to_ascii_lowercase()]), rest)
            }
            _ => return None,
        };
        let api = match rest.strip_prefix(b"3m").unwrap_or(rest).split_str("_").next()? {
            b"" => Symbol::GEMM,
            b"Batched" => Symbol::GEMM_BATCHED,
            b"StridedBatched" => Symbol::GEMM_STRIDED_BATCHED,
            b"Ex" => Symbol::GEMM_EX,
            b"BatchedEx" => Symbol::GEMM_BATCHED_EX,
            b"StridedBatchedEx" => Symbol::GEMM_STRIDED_BATCHED_EX,
            _ => return None,
        };
        Some(Self { api, precision })
    }

    fn read(self, cursor: &mut Cursor<'_>) -> Result<Outcome, Damage> {
        let mut arguments = Arguments::new(cursor.symbols);
        arguments.precision = self.precision;
        let mut line = cursor.peek_line(0, MAX_LINE_BYTES);
        let mut uses_tf32 = false;
        // A line that contains another opening means that this record was cut short.
        while !line.contains_str(OPENING) && !cursor.is_too_long() {
            cursor.at += line.len();
            let has_next = cursor.eat_line_end();
            line = if has_next { cursor.peek_line(0, MAX_LINE_BYTES) } else { b"" };
            if let Some(argument) = argument_in(line) {
                read_argument(argument, &mut arguments)?;
                if cursor.peek(line.len()).is_none() {
                    cursor.at += line.len();
                    return Err(cursor.cut_short("its trailer"));
                }
            } else if !is_time(line) {
                uses_tf32 =
                    line.split_once_str("Process=").is_some_and(|(_, it)| it.contains_str("TF32"));
                break;
            }
        }
        self.check_complete(&arguments).map_err(|missing| cursor.cut_short(missing))?;

        let is_ex = is_ex(self.api);
        arguments.types[3] = arguments.types[2];
        arguments.compute_type = arguments.compute_type.or(self.precision.filter(|_| is_ex));
        // cuBLAS writes D over C. The `_ex` functions have a stride for D, so it is that of C.
        if is_ex {
            arguments.dims[Dim::StrideD] = arguments.dims[Dim::StrideC];
        }
        let mut gemm = arguments.gemm(Source::Cublas, self.api);
        let computes_in_f32 = gemm.compute_type.is_none_or(|name| name == Symbol::F32_R);
        if uses_tf32 && gemm.types[0] == Some(Symbol::F32_R) && computes_in_f32 {
            gemm.compute_type = Some(Symbol::XF32_R);
        }
        Ok(Outcome::call(gemm))
    }

    fn check_complete(&self, arguments: &Arguments<'_>) -> Result<(), &'static str> {
        let api = self.api.built_in_text();
        let has = |dim| arguments.dims[dim] != Int::ABSENT;
        let checks = [
            ("transb", arguments.transposes.iter().all(Option::is_some)),
            ("k", arguments.check_sizes().is_ok()),
            ("ldc", Dim::LDS[..3].iter().copied().all(has)),
            ("strideC", !api.contains("strided") || Dim::STRIDES[..3].iter().copied().all(has)),
            ("batchCount", !api.contains("batched") || has(Dim::Batch)),
            ("Ctype", !is_ex(self.api) || arguments.types[..3].iter().all(Option::is_some)),
            ("computeType", self.precision.is_some() || arguments.compute_type.is_some()),
        ];
        checks.into_iter().find(|(_, holds)| !holds).map_or(Ok(()), |(name, _)| Err(name))
    }
}

/// The text of an argument's line, from its name on. CUDA.jl puts marks of its own in place of `i!`.
fn argument_in(line: &[u8]) -> Option<&[u8]> {
    line.split_once_str("i!  ").map(|(_, argument)| argument).or_else(|| {
        let end = line.find(": type=").filter(|_| line.contains_str("; val="))?;
        Some(
            &line[end - line[..end].iter().rev().take_while(|&&byte| is_name_byte(byte)).count()..],
        )
    })
}

fn is_time(line: &[u8]) -> bool {
    line.contains_str("i! Time") || line.contains_str(" elapsed from start ")
}

/// Parses a line such as `transa: type=cublasOperation_t; val=CUBLAS_OP_T(1)`.
fn read_argument(line: &[u8], arguments: &mut Arguments<'_>) -> Result<(), Damage> {
    let (name, rest) = line.split_once_str(":").unwrap_or((line, b""));
    // Alpha and beta are logged only as pointers.
    let field = field_named(name).filter(|(field, _)| !matches!(field, Field::Scalar(_)));
    let Some((_, canonical_name)) = field else { return Ok(()) };
    let (_, text) = rest.split_once_str("; val=").ok_or(Damage::NoValue(canonical_name))?;
    let text =
        value::before_colour(text).split(|byte| b"(\\".contains(byte)).next().unwrap_or(text);
    arguments.set_named(name, text.trim_ascii_end()).map(|_| ())
}
