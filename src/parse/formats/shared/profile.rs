//! The profile logs of rocBLAS (`ROCBLAS_LAYER=4`) and hipBLASLt (`HIPBLASLT_LOG_MASK=64`): a YAML
//! flow mapping, not always valid, for each distinct call, with its `call_count`.

use std::ops::Range;

use bstr::ByteSlice;

use crate::gemm::{Dim, Dims, Gemm, Scalar, Source, Symbol};
use crate::parse::cursor::{is_blank, is_name_byte, is_value_byte};
use crate::parse::formats::rocblas::{replace_scalar, trace};
use crate::parse::syntax::Arguments;
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, RecordKind, Slot};

/// The last two openings find a record that has lost its brace by interleaving with another.
const OPENINGS: [&[u8]; 3] = [b"- {", b"rocblas_function:", b"function: "];

pub const FORMAT: LogFormat = LogFormat {
    text_repeats: true,
    continues_on_next_line: ends_with_pair,
    ..LogFormat::new(&OPENINGS, parse)
};

/// Limits the lookahead for a key after a line break, to keep parsing linear.
const MAX_KEY_BYTES: usize = 64;

/// A rocBLAS profile logs this value for any alpha or beta other than 0, 1 and -1.
const OTHER_SCALAR: f64 = 2.0;
const CLOSING_BRACE: &str = "its closing brace";

struct Mapping<'a> {
    function: &'a [u8],
    function_start: Option<usize>,
    arguments: Arguments<'a>,
    /// The sizes of a grouped call's groups before the last, which are in `arguments`.
    groups: Option<Vec<Dims>>,
    /// The last of the solution's and the kernel's names, which only `HIPBLASLT_LOG_MASK=128` gives.
    kernel: Option<&'a [u8]>,
    damage: Option<Damage>,
}

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    let has_brace = cursor.eat(b"- {");
    let (arguments, start) = (Arguments::new(cursor.symbols), cursor.at);
    let mut mapping = Mapping {
        function: b"",
        function_start: None,
        arguments,
        groups: None,
        kernel: None,
        damage: None,
    };
    let end = mapping.read(&mut cursor, slots);
    if end.is_err() {
        // Rescan the pairs for another record, but from after this record's `function` key.
        cursor.at = mapping.function_start.unwrap_or(start);
    }
    mapping.arguments.drop_unused_slots(slots);
    // One value of a scalar stands for many here.
    slots.retain(|slot| !slot.is_scalar());
    let outcome = mapping.finish(end, has_brace || cursor.text.starts_with(b"rocblas"));
    if !matches!(outcome, Outcome::Call { gemm, .. } if gemm.api != Some(Symbol::GEMM_EXT2)) {
        slots.clear();
    }
    cursor.finish(outcome)
}

impl<'a> Mapping<'a> {
    fn read(&mut self, cursor: &mut Cursor<'a>, slots: &mut Vec<Slot>) -> Result<(), Damage> {
        loop {
            cursor.span(is_blank);
            if cursor.eat(b"grouped_gemm:  ") {
                self.groups = Some(Vec::new());
            }
            let (key, mut value) = read_pair(cursor)?;
            if let Some(groups) = &mut self.groups {
                if key == b"m" && self.arguments.has_any_size() {
                    groups.push(std::mem::take(&mut self.arguments.dims));
                }
                // The last group's `stride_e` has no comma before it.
                let len = cursor.text[value.clone()].strip_suffix(b"stride_e").map(<[u8]>::len);
                value.end = len.map_or(value.end, |len| value.start + len);
                cursor.at = if len.is_some() { value.end } else { cursor.at };
            }
            let text = &cursor.text[value.clone()];
            let is_function = key.ends_with(b"function");
            if is_function && self.function_start.is_some() {
                return Err(cursor.cut_short(CLOSING_BRACE));
            } else if is_function {
                (self.function, self.function_start) = (text, Some(value.start));
            } else if matches!(key, b"solution_Name" | b"kernel_name") {
                self.kernel = Some(text);
            } else if text.contains_str("..") {
                return Err(Damage::Suite);
            } else {
                match self.arguments.set_named(key, text) {
                    Ok(field) => slots.extend(field.and_then(|field| Slot::of(field, value))),
                    Err(damage) => _ = self.damage.get_or_insert(damage),
                }
            }
            cursor.span(is_blank);
            let has_comma = cursor.eat(b",");
            cursor.span(is_blank);
            if has_comma {
                skip_fold(cursor);
            }
            if cursor.is_too_long() {
                return Err(Damage::TooLong);
            } else if cursor.eat(b"}") {
                return Ok(());
            } else if !(has_comma || (self.groups.is_some() && cursor.is_at(b"stride_e"))) {
                return Err(cursor.cut_short(CLOSING_BRACE));
            }
        }
    }

    fn finish(self, end: Result<(), Damage>, is_flow_mapping: bool) -> Outcome {
        let rocblas = trace::function_named(self.function.trim_end_with(|end| end == '-'));
        let source = match rocblas {
            Some(_) => Source::RocblasProfile,
            None if self.function == b"matmul" && self.kernel.is_some() => {
                Source::HipblasltKernelProfile
            }
            None if self.function == b"matmul" => Source::HipblasltProfile,
            None if self.function.contains_str("gemm_grouped") => {
                return Outcome::Damaged(Source::RocblasProfile, Damage::HiddenSizes);
            }
            None if self.function.starts_with(b"rocblas_") => return Outcome::OTHER_CALL,
            None => return Outcome::TEXT,
        };
        if end.is_err() && !is_flow_mapping && !self.arguments.has_any_size() {
            // A key on a line of its own, as in a suite's list of tests.
            return Outcome::Other(RecordKind::SUITE);
        }
        let mut arguments = self.arguments;
        if let Err(damage) = end.and(self.damage.map_or(Ok(()), Err)).and(arguments.check_sizes()) {
            return Outcome::Damaged(source, damage);
        }
        // The libraries always write a count, and a person's input for a bench program has none.
        arguments.is_never_doubtful = arguments.count.is_none();
        let Some((api, precision)) = rocblas else {
            arguments.compute_type.get_or_insert(Symbol::UNKNOWN);
            let kernel = self.kernel.and_then(|name| arguments.symbols.intern_kernel(name));
            let gemm = Gemm { kernel, ..arguments.gemm(source, Symbol::MATMUL) };
            return self
                .groups
                .map_or(Outcome::call(gemm), |groups| grouped(groups, gemm, arguments));
        };
        arguments.precision = precision.or(arguments.precision);
        let mut gemm = arguments.rocblas_gemm(source, api);
        replace_scalar(&mut gemm, OTHER_SCALAR, Scalar::OTHER);
        Outcome::call(gemm)
    }
}

/// One call for each group. All but the sizes is logged once, after the `last` group.
fn grouped(earlier: Vec<Dims>, last: Gemm, mut arguments: Arguments<'_>) -> Outcome {
    let mut calls = Vec::new();
    for dims in earlier {
        arguments.dims = dims;
        arguments.dims[Dim::Batch] = last.dims[Dim::Batch];
        if let Err(damage) = arguments.check_sizes() {
            return Outcome::Damaged(last.source, damage);
        }
        calls.push(Gemm { dims: arguments.dims, ..last });
    }
    calls.push(last);
    Outcome::Calls(calls, None)
}

/// Whether a line ends in `key: value,`, as a line does that a YAML library has folded.
fn ends_with_pair(line: &[u8]) -> bool {
    let pair = line.trim_ascii_end().strip_suffix(b",").and_then(|line| line.rsplit_once_str(": "));
    let is_plain =
        |value: &[u8]| value.iter().all(|&byte| is_value_byte(byte) || b"'\"".contains(&byte));
    pair.is_some_and(|(key, value)| {
        key.last().copied().is_some_and(is_name_byte) && is_plain(value)
    })
}

/// Moves past a line break and its indentation, if a key follows them.
fn skip_fold(cursor: &mut Cursor<'_>) {
    let start = cursor.at;
    let is_line_end = matches!(cursor.peek(0), Some(b'\n' | b'\r'));
    if !is_line_end || !ends_with_pair(&cursor.text[..start]) {
        return;
    }
    cursor.eat_line_end();
    let is_indented = !cursor.span(is_blank).is_empty();
    let key = cursor.run_len(0, MAX_KEY_BYTES, is_name_byte);
    if !is_indented || key == 0 || cursor.peek(key) != Some(b':') {
        cursor.at = start;
    }
}

/// Returns a key and the span of its value. Some hipBLASLt builds write pairs with both empty.
fn read_pair<'a>(cursor: &mut Cursor<'a>) -> Result<(&'a [u8], Range<usize>), Damage> {
    let key = read_scalar(cursor)?;
    if !cursor.eat(b":") {
        let is_merge_key = cursor.is_at(b"<<");
        return Err(if is_merge_key { Damage::Suite } else { cursor.cut_short(CLOSING_BRACE) });
    }
    cursor.span(is_blank);
    Ok((&cursor.text[key], read_scalar(cursor)?))
}

fn read_scalar(cursor: &mut Cursor<'_>) -> Result<Range<usize>, Damage> {
    // Inside a JSON string a quote has a backslash before it.
    let eat_quote =
        |cursor: &mut Cursor<'_>| cursor.eat(b"\\\"") || cursor.eat(b"\"") || cursor.eat(b"'");
    let is_quoted = eat_quote(cursor);
    let is_reference =
        matches!(cursor.peek(0), Some(b'*' | b'&')) && cursor.peek(1).is_some_and(is_value_byte);
    if is_reference || cursor.is_at(b"[") {
        return Err(Damage::Suite);
    }
    let span = cursor.span(is_value_byte);
    if is_quoted {
        eat_quote(cursor);
    }
    Ok(span)
}
