//! The profile logs of rocBLAS (`ROCBLAS_LAYER=4`) and hipBLASLt (`HIPBLASLT_LOG_MASK=64`): a YAML
//! flow mapping, not always valid, for each distinct call, with its `call_count`.

use std::ops::Range;

use bstr::ByteSlice;

use crate::gemm::{Scalar, Source, Symbol};
use crate::parse::cursor::{is_blank, is_value_byte};
use crate::parse::formats::rocblas::{replace_scalar, trace};
use crate::parse::syntax::Arguments;
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, RecordKind, Slot};

/// The last two openings find a record that has lost its brace by interleaving with another.
const OPENINGS: [&str; 3] = ["- {", "rocblas_function:", "function: "];

pub const FORMAT: LogFormat = LogFormat { text_repeats: true, ..LogFormat::new(&OPENINGS, parse) };

/// A rocBLAS profile logs this value for any alpha or beta other than 0, 1 and -1.
const OTHER_SCALAR: f64 = 2.0;
const CLOSING_BRACE: &str = "its closing brace";

struct Mapping<'a> {
    function: &'a [u8],
    function_start: Option<usize>,
    arguments: Arguments<'a>,
    damage: Option<Damage>,
}

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    let has_brace = cursor.eat(b"- {");
    let (arguments, start) = (Arguments::new(cursor.symbols), cursor.at);
    let mut mapping = Mapping { function: b"", function_start: None, arguments, damage: None };
    let end = mapping.read(&mut cursor, slots);
    if end.is_err() {
        // Rescan the pairs for another record, but from after this record's `function` key.
        cursor.at = mapping.function_start.unwrap_or(start);
    }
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
            let (key, value) = read_pair(cursor)?;
            let text = &cursor.text[value.clone()];
            let is_function = key.ends_with(b"function");
            if is_function && self.function_start.is_some() {
                return Err(cursor.cut_short(CLOSING_BRACE));
            } else if is_function {
                (self.function, self.function_start) = (text, Some(value.start));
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
            if cursor.is_too_long() {
                return Err(Damage::TooLong);
            } else if cursor.eat(b"}") {
                return Ok(());
            } else if !has_comma {
                return Err(cursor.cut_short(CLOSING_BRACE));
            }
        }
    }

    fn finish(self, end: Result<(), Damage>, is_flow_mapping: bool) -> Outcome {
        let rocblas = trace::function_named(self.function.trim_end_with(|end| end == '-'));
        let source = match rocblas {
            Some(_) => Source::RocblasProfile,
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
        let Some((api, precision)) = rocblas else {
            arguments.compute_type.get_or_insert(Symbol::UNKNOWN);
            return Outcome::call(arguments.gemm(source, Symbol::MATMUL));
        };
        arguments.precision = precision.or(arguments.precision);
        let mut gemm = arguments.rocblas_gemm(source, api);
        replace_scalar(&mut gemm, OTHER_SCALAR, Scalar::OTHER);
        Outcome::call(gemm)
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
