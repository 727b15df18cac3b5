//! One `Arguments` record: scan substitution, device matching and printing as rocBLAS does it.

use std::fmt;

use bstr::ByteSlice;

use super::RECORD_BYTES;
use super::fields::{FIELDS, FieldType, SCAN_MARK, StructField};
use crate::text::printable;

pub struct ArgumentsRecord([u8; RECORD_BYTES]);

impl ArgumentsRecord {
    /// Replaces each size that is [`SCAN_MARK`] with the value of the `scan` field.
    pub fn new(bytes: [u8; RECORD_BYTES]) -> Self {
        let mut record = Self(bytes);
        let scan = signed(record.get("scan"));
        for field in FIELDS.iter().filter(|field| matches!(field.kind, FieldType::Size(_))) {
            let size = &mut record.0[field.range()];
            if signed(size) == SCAN_MARK {
                size.copy_from_slice(&scan.to_le_bytes());
            }
        }
        record
    }

    /// Whether `gpu_arch` is a prefix of `device`, a name without its `gfx`. A `?` matches any
    /// letter, or none.
    pub fn is_for(&self, device: &str) -> bool {
        let mut pattern = before_nul(self.get("gpu_arch")).iter().enumerate();
        pattern
            .all(|(index, letter)| *letter == b'?' || device.as_bytes().get(index) == Some(letter))
    }

    fn get(&self, name: &str) -> &[u8] {
        StructField::named(name).map_or(&[], |field| &self.0[field.range()])
    }
}

/// Prints the strings, and the other fields that differ from their defaults, as one YAML mapping.
impl fmt::Display for ArgumentsRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "{";
        for field in FIELDS {
            if let Some(value) = unless_default(field.kind, &self.0[field.range()]) {
                write!(f, "{separator} {}: {value}", field.name)?;
                separator = ",";
            }
        }
        f.write_str(" }")
    }
}

fn unless_default(kind: FieldType, bytes: &[u8]) -> Option<String> {
    fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
        (value != default).then_some(value)
    }
    Some(match kind {
        FieldType::Text(_) => in_quotes(bytes, "\""),
        FieldType::Letter(default) => in_quotes(unless(bytes, &[default])?, "'"),
        FieldType::Real(default) => real(unless(f64::from_bits(unsigned(bytes)), default)?),
        FieldType::Signed(_, default) | FieldType::Size(default) => {
            unless(signed(bytes), default)?.to_string()
        }
        FieldType::Unsigned(_, default) => unless(unsigned(bytes), default)?.to_string(),
        FieldType::Flag(default) => unless(unsigned(bytes) != 0, default)?.to_string(),
        FieldType::Named(name, default) => name(unless(unsigned(bytes), default)?).into(),
    })
}

fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn signed(bytes: &[u8]) -> i64 {
    let sign = bytes.last().map_or(0, |&last| i64::from(last as i8) >> 7);
    bytes.iter().rev().fold(sign, |value, &byte| value << 8 | i64::from(byte))
}

fn before_nul(text: &[u8]) -> &[u8] {
    &text[..text.find_byte(0).unwrap_or(text.len())]
}

fn in_quotes(text: &[u8], quote: &str) -> String {
    let escaped = before_nul(text).replace("\\", "\\\\").replace(quote, format!("\\{quote}"));
    format!("{quote}{}{quote}", printable(&escaped))
}

/// Formats like C's `%.17g`, but with YAML's `.nan` and `.inf`, and `.0` after a whole number.
pub fn real(value: f64) -> String {
    const DIGITS: i32 = 17;
    let scientific = format!("{value:.*e}", DIGITS as usize - 1);
    let parts = scientific.split_once('e');
    let parts = parts.and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)));
    let trimmed = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match parts {
        None if value.is_nan() => ".nan".into(),
        None => if value < 0.0 { "-.inf" } else { ".inf" }.into(),
        Some((_, -4..DIGITS)) if value.fract() == 0.0 => format!("{value:.1}"),
        Some((_, exponent @ -4..DIGITS)) => {
            trimmed(&format!("{value:.*}", (DIGITS - 1 - exponent) as usize))
        }
        Some((digits, exponent)) => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}
