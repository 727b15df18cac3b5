//! `ONEDNN_VERBOSE=1`: a line of comma-separated fields for each execution of a primitive.

mod attributes;
mod descriptor;
mod product;

use std::ops::Range;

use self::descriptor::Descriptors;
use self::product::Product;
use crate::gemm::{Source, Symbol};

use crate::parse::syntax::{Arguments, value};
use crate::parse::{Cursor, Damage, LogFormat, Outcome, Parsed, Real, Role, Slot};

const OPENINGS: [&[u8]; 3] = [b"onednn_verbose", b"dnnl_verbose", b"mkldnn_verbose"];
pub const FORMAT: LogFormat = LogFormat::new(&OPENINGS, parse);

const KINDS: [&[u8]; 3] = [b"matmul", b"inner_product", b"gemm_api"];
/// Longer than any real field. The limit keeps parsing linear.
const MAX_FIELD_BYTES: usize = 2048;

fn parse(mut cursor: Cursor<'_>, slots: &mut Vec<Slot>) -> Parsed {
    OPENINGS.into_iter().any(|opening| cursor.eat(opening));
    let start = cursor.at;
    let outcome = match cursor.eat(b",") && is_execution(&mut cursor, slots) {
        true => read_execution(&mut cursor, slots),
        false => Ok(Outcome::TEXT),
    };
    // Any field may have run into the next record.
    let record = &cursor.text[..cursor.at];
    let outcome = match cursor.openings.find(record, start..record.len()) {
        Some((other, _)) => {
            cursor.at = other;
            Err(cursor.cut_short("its time"))
        }
        None => outcome,
    };
    if !matches!(outcome, Ok(Outcome::Call { .. })) {
        cursor.at = start;
    }
    cursor.finish_record(Source::Onednn, outcome)
}

/// Moves past the fields up to the operation. Creation repeats the shapes, and is no call.
fn is_execution(cursor: &mut Cursor<'_>, slots: &mut Vec<Slot>) -> bool {
    if cursor.eat(b"v") {
        cursor.span(|byte| byte.is_ascii_digit());
        cursor.eat(b",");
    }
    for end in [b".", b","] {
        let digits = cursor.span(|byte| byte.is_ascii_digit());
        if !digits.is_empty() && cursor.eat(end) {
            slots.push(Slot { span: digits, role: Role::Unused });
        }
    }
    cursor.eat(b"primitive,");
    cursor.eat(b"exec,")
}

fn read_execution(cursor: &mut Cursor<'_>, slots: &mut Vec<Slot>) -> Result<Outcome, Damage> {
    let text = cursor.text;
    let mut kind = &text[field(cursor, "its engine")?];
    // Versions before 1.0 name no engine.
    if kind.starts_with(b"cpu") || kind.starts_with(b"gpu") {
        kind = &text[field(cursor, "its kind")?];
    }
    if !KINDS.contains(&kind) {
        return Ok(Outcome::OTHER_CALL);
    }
    field(cursor, "its implementation")?;
    let propagation = &text[field(cursor, "its propagation")?];
    let descriptors = Descriptors::parse(&text[field(cursor, "its descriptors")?], cursor.symbols)?;
    let attributes = &text[field(cursor, "its attributes")?];
    // `gemm_api` has no auxiliary field in version 2.7.
    let mut problem = field(cursor, "its sizes")?;
    if kind != b"gemm_api" || problem.is_empty() {
        problem = field(cursor, "its sizes")?;
    }
    let product = match kind {
        _ if descriptors.is_sparse() => return Ok(Outcome::OTHER_CALL),
        b"inner_product" => Product::of_inner_product(&text[problem], propagation, &descriptors)?,
        _ => Product::of_matmul(text, problem, &descriptors, slots)?,
    };

    let mut arguments = Arguments::new(cursor.symbols);
    // The library checks a call before it logs it, so none is doubtful.
    arguments.is_never_doubtful = true;
    product.describe(&mut arguments)?;
    attributes::read(attributes, kind == b"gemm_api", &mut arguments, slots)?;
    let mut gemm = arguments.gemm(Source::Onednn, Symbol::MATMUL);
    if product.is_row_major() {
        gemm.swap_inputs();
    }

    let time = cursor.span(|byte| byte.is_ascii_digit() || b".eE+-".contains(&byte));
    if time.is_empty() {
        return Err(cursor.cut_short("its time"));
    }
    gemm.nanoseconds = value::nanoseconds(&text[time.clone()], 1e6, "the time")?;
    slots.push(Slot { span: time, role: Role::Real(Real::Time(1_000_000)) });
    let suspect = (!cursor.is_at_end()).then_some("the time");
    cursor.call_unless_cut(gemm, suspect)
}

/// Moves past a field and its comma. `name` says what a record lacks that is cut here.
fn field(cursor: &mut Cursor<'_>, name: &'static str) -> Result<Range<usize>, Damage> {
    let rest = &cursor.rest()[..cursor.rest().len().min(MAX_FIELD_BYTES)];
    let span =
        cursor.at..cursor.at + memchr::memchr3(b',', b'\n', b'\r', rest).unwrap_or(rest.len());
    cursor.at = span.end;
    if cursor.eat(b",") { Ok(span) } else { Err(cursor.cut_short(name)) }
}
