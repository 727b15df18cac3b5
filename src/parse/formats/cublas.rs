//! The classic cuBLAS log (`CUBLAS_LOGINFO_DBG=1`): a line that names the function, one for each
//! argument, and a trailer.

use std::sync::LazyLock;

use bstr::{ByteSlice, Finder};

use crate::gemm::{Dim, Int, Source, Symbol};
use crate::parse::cursor::{is_name_byte, is_value_byte};
use crate::parse::syntax::{Arguments, Field, field_named, is_ex, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Role, Slot};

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

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    cursor.at = OPENING.len();
    cursor.span(is_value_byte);
    let is_call = cursor.eat(b") function cublasStatus_t cublas");
    let name = cursor.take(is_name_byte);
    let outcome = match CublasFunction::find(name) {
        Some(function) if is_call => function.read(&mut cursor, slots),
        None if is_call && name.contains_str("emmGrouped") => Err(Damage::HiddenSizes),
        None if is_call && name.to_ascii_lowercase().contains_str("gemm") => {
            Err(Damage::unknown_function(name))
        }
        _ if is_call => read_lines(&mut cursor, slots, |_, _, _| Ok(false))
            .or(Ok(false))
            .map(|_| Outcome::OTHER_CALL),
        _ => Ok(Outcome::TEXT),
    };
    // Another record may be interleaved with the lines just read, and they must then be scanned again.
    let lines = &cursor.text[..cursor.at];
    if outcome.is_err()
        || !is_call
        || cursor.openings.find(lines, OPENING.len()..lines.len()).is_some()
    {
        cursor.at = OPENING.len();
        slots.clear();
    }
    cursor.finish_record(Source::Cublas, outcome)
}

/// Moves past the lines of a record, and returns whether its trailer names TF32. `read_argument`
/// gets each argument with its offset, and returns whether it has used it.
fn read_lines(
    cursor: &mut Cursor<'_>,
    slots: &mut Vec<Slot>,
    mut read_argument: impl FnMut(&[u8], usize, &mut Vec<Slot>) -> Result<bool, Damage>,
) -> Result<bool, Damage> {
    static NEXT_RECORD: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(OPENING));
    let mut line = cursor.peek_line(0, MAX_LINE_BYTES);
    // A line that contains another opening means that this record was cut short.
    while NEXT_RECORD.find(line).is_none() && !cursor.is_too_long() {
        cursor.at += line.len();
        let has_next = cursor.eat_line_end();
        line = if has_next { cursor.peek_line(0, MAX_LINE_BYTES) } else { b"" };
        let mut ignored = line;
        if let Some(argument) = argument_in(line) {
            let prefix_len = line.len() - argument.len();
            if read_argument(argument, cursor.at + prefix_len, slots)? {
                ignored = &line[..prefix_len];
            }
            if cursor.peek(line.len()).is_none() {
                cursor.at += line.len();
                return Err(cursor.cut_short("its trailer"));
            }
        } else if !is_time(line) {
            let Some((_, trailer)) = line.split_once_str("Process=") else { break };
            list_unused(line, cursor.at, slots);
            // A line that runs on may hold the start of what comes before the next record.
            cursor.at += line.len() - trailer.len() + trailer.find("MathMode=").unwrap_or(0);
            return Ok(trailer.contains_str("TF32"));
        }
        list_unused(ignored, cursor.at, slots);
    }
    Ok(false)
}

/// Lists the addresses and numbers of a text at offset `start`, but not the digits within names.
fn list_unused(text: &[u8], start: usize, slots: &mut Vec<Slot>) {
    let mut at = 0;
    while let Some(skipped) = text[at..].iter().position(u8::is_ascii_digit) {
        at += skipped;
        let run = |from: usize, is_wanted: fn(&u8) -> bool| {
            from..from + text[from..].iter().take_while(|&it| is_wanted(it)).count()
        };
        let (span, role) = match text[at..] {
            [b'0', b'x', b'0', b'x', ..] => (at + 2..at + 2, None),
            [b'0', b'x', ..] => {
                let span = run(at + 2, u8::is_ascii_hexdigit);
                (span.clone(), (text.get(span.end) == Some(&b')')).then_some(Role::Address))
            }
            _ => {
                (run(at, u8::is_ascii_digit), (!text[..at].ends_with(b"F")).then_some(Role::Unused))
            }
        };
        at = span.end;
        slots.extend(role.map(|role| Slot { span: start + span.start..start + span.end, role }));
    }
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

    fn read(self, cursor: &mut Cursor<'_>, slots: &mut Vec<Slot>) -> Result<Outcome, Damage> {
        let mut arguments = Arguments::new(cursor.symbols);
        arguments.precision = self.precision;
        let uses_tf32 = read_lines(cursor, slots, |line, at, slots| {
            read_argument(line, at, &mut arguments, slots)
        })?;
        self.check_complete(&arguments).map_err(|missing| cursor.cut_short(missing))?;

        let is_ex = is_ex(self.api);
        arguments.types[3] = arguments.types[2];
        arguments.compute_type = arguments.compute_type.or(self.precision.filter(|_| is_ex));
        // cuBLAS writes D over C. The `_ex` functions have a stride for D, so it is that of C.
        if is_ex {
            arguments.dims[Dim::StrideD] = arguments.dims[Dim::StrideC];
            slots.retain(|slot| slot.role != Role::Dim(Dim::StrideD));
            let of_c = slots.iter().find(|slot| slot.role == Role::Dim(Dim::StrideC));
            slots.extend(
                of_c.map(|slot| Slot { span: slot.span.clone(), role: Role::Dim(Dim::StrideD) }),
            );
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
    line.strip_prefix(b"i!  ").or_else(|| Some(line.split_once_str("i!  ")?.1)).or_else(|| {
        let end = line.find(": type=").filter(|_| line.contains_str("; val="))?;
        Some(
            &line[end - line[..end].iter().rev().take_while(|&&byte| is_name_byte(byte)).count()..],
        )
    })
}

fn is_time(line: &[u8]) -> bool {
    line.contains_str("i! Time") || line.contains_str(" elapsed from start ")
}

/// Parses a line such as `transa: type=cublasOperation_t; val=CUBLAS_OP_T(1)`, at offset `start`.
/// Returns whether it describes the problem.
fn read_argument(
    line: &[u8],
    start: usize,
    arguments: &mut Arguments<'_>,
    slots: &mut Vec<Slot>,
) -> Result<bool, Damage> {
    let (name, rest) = line.split_at(line.find_byte(b':').unwrap_or(line.len()));
    // Alpha and beta are logged only as pointers.
    let field = field_named(name).filter(|(field, _)| !matches!(field, Field::Scalar(_)));
    let Some((field, canonical_name)) = field else { return Ok(false) };
    let (_, text) = rest.split_once_str("; val=").ok_or(Damage::NoValue(canonical_name))?;
    let start = start + line.len() - text.len();
    let text = text.split(|byte| b"(\\\x1b".contains(byte)).next().unwrap_or(text).trim_ascii_end();
    arguments.set_named(name, text)?;
    slots.extend(Slot::of(field, start..start + text.len()));
    Ok(true)
}
