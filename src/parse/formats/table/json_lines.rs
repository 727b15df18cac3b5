//! gemmx's JSON Lines. Each line is turned into the header and the row that its CSV would have had.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use serde_json::value::RawValue;

use super::{TableHeader, lines};
use crate::gemm::{Column, Symbol};
use crate::parse::damage::MAX_RECORD_BYTES;
use crate::parse::syntax::is_ex;
use crate::text::{CsvRow, without_byte_order_mark};

/// The spans of the values of a line that [`row`] takes, in the order of its columns.
pub fn value_spans(line: &[u8]) -> Vec<Range<usize>> {
    let members: BTreeMap<&str, &RawValue> = serde_json::from_slice(line).unwrap_or_default();
    let span = |value: &RawValue| {
        let start = value.get().as_ptr().addr() - line.as_ptr().addr();
        start..start + value.get().len()
    };
    members.into_values().map(span).collect()
}

/// Whether an input's first two lines are objects. A log may start with one, such as its job's settings.
pub fn starts_with_two_objects(text: &[u8]) -> bool {
    first_lines(text).take(2).filter(|line| line.starts_with(b"{")).count() == 2
}

/// Whether `text` is one line with an object, so that only the next can tell a table from a log.
pub fn is_one_object(text: &[u8]) -> bool {
    let mut lines = first_lines(text);
    lines.next().is_some_and(|line| line.starts_with(b"{")) && lines.next().is_none()
}

fn first_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(without_byte_order_mark(text)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

/// The header of a table that starts with `line`. Where a row `is_expected`, even a broken one starts
/// it, such as one with Python's `NaN`, so that it is reported like any later row.
pub fn header(line: &[u8], is_expected: bool) -> Option<TableHeader> {
    let line = without_byte_order_mark(line).trim_ascii();
    let is_broken_row = is_expected
        && line.starts_with(b"{")
        && [r#""M":"#, r#""N":"#, r#""K":"#].iter().all(|key| line.contains_str(key))
        && serde_json::from_slice::<&RawValue>(line).is_err();
    let line = if is_broken_row { br#"{"M":0,"N":0,"K":0}"# } else { line };
    row(line, is_expected).map(|(header, _)| header)
}

/// `None` unless the line is an object of gemmx's columns, with M, N and K among them. Programs print
/// other objects with sizes, which are no calls. So it may have keys of the user's own only where a row
/// `is_expected`, or if it has a column that hardly anything but gemmx names.
pub fn row(line: &[u8], is_expected: bool) -> Option<(TableHeader, CsvRow)> {
    const TELLING_KEYS: [&str; 5] = ["TransA", "TransB", "api_type", "a_type", "total_flops"];
    let line = without_byte_order_mark(line).trim_ascii();
    if !line.starts_with(b"{") || line.len() > MAX_RECORD_BYTES {
        return None;
    }
    let members: BTreeMap<&str, &RawValue> = serde_json::from_slice(line).ok()?;
    let is_column = |key: &str| Column::find(key).is_some_and(|column| column.name == key);
    let has_only_columns = members.keys().all(|key| is_column(key));
    if !has_only_columns
        && !is_expected
        && !TELLING_KEYS.iter().any(|key| members.contains_key(key))
    {
        return None;
    }
    let text = |key: &str| {
        let value = members.get(key).map(|value| value.get()).filter(|&value| value != "null")?;
        Some(serde_json::from_str(value).unwrap_or_else(|_| value.to_owned()))
    };
    // `null` stands both for an argument that the call lacks, and for one that its log does not give.
    let api = text("api_type").and_then(|api: String| Symbol::built_in(api.as_bytes()));
    let has_compute_type = api.is_some_and(|api| api == Symbol::MATMUL || is_ex(api));
    let source = text("source").and_then(|it: String| Symbol::built_in(it.as_bytes())?.source());
    let may_be_pointer_array = text("compute_type").is_some()
        && !members.keys().any(|key| key.starts_with("stride") && text(key).is_some())
        && source.is_none_or(|source| source.spec().has_pointer_arrays);
    let hides_strides = api == Some(Symbol::MATMUL)
        && text("B").is_some_and(|batch| batch != "1")
        && !may_be_pointer_array;
    let cell = |&key: &&str| {
        text(key).unwrap_or_else(|| match key {
            "compute_type" if !has_compute_type => "none".into(),
            _ if key.starts_with("stride") && !hides_strides => "1".into(),
            _ => String::new(),
        })
    };
    // The user's own keys become columns with no name, so that `m` or `dtype` cannot replace a column.
    let names = members.keys().map(|&key| if is_column(key) { key } else { "" });
    let mut header = TableHeader::of(&names.collect(), TableHeader::JSON)?;
    header.is_own = has_only_columns;
    Some((header, members.keys().map(cell).collect()))
}
