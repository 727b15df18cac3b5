//! Text handling that every stage shares: CSV, escaping, units, plurals and byte-order marks.

mod csv;
mod escape;
pub mod units;

use std::fmt::Display;

pub use csv::{CsvRow, is_formula, never_a_formula, write_csv_cell, write_csv_row};
pub use escape::{Notation, escaped, excerpt, printable, printable_start};

/// A number with its noun, such as `1 call` or `2 calls`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Words such as `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// Strips a UTF-8 byte-order mark. Files joined by `cat` can have one on any line.
pub fn without_byte_order_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

/// The text of an ASCII literal. Tables of names are written as bytes, because a `match` on bytes
/// compiles to a decision tree, and one on strings to a comparison with each.
pub const fn ascii(literal: &'static [u8]) -> &'static str {
    match str::from_utf8(literal) {
        Ok(text) => text,
        Err(_) => panic!("the literal is not ASCII"),
    }
}
