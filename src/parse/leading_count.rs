//! The count that `uniq -c`, or a table of counts, puts before a record.

use bstr::ByteSlice;

use super::cursor::{is_blank, is_in_line, is_value_byte};
use super::syntax::value;

/// A larger number is more likely a time stamp.
pub const COUNT_LIMIT: u64 = 1_000_000_000;
const MAX_PREFIX_BYTES: usize = 512;
/// GNU `uniq -c` aligns its count to the right of this many columns.
const UNIQ_COLUMNS: usize = 7;

/// The count in the `lead` of a record, if there is one. `starts_line` is whether the lead begins
/// at the start of a line.
pub fn before(lead: &[u8], starts_line: bool) -> Option<u64> {
    let (digits, is_whole_lead) = digits_before(lead)?;
    value::parsed(digits).filter(|&count| count < COUNT_LIMIT && (starts_line || !is_whole_lead))
}

/// Whether this lead, or one with other digits, could hold a count.
pub fn may_be_in(lead: &[u8]) -> bool {
    digits_before(lead).is_some()
}

/// Matches the last line of `lead` against: blanks, a number that may be quoted, one space or comma,
/// and the record's own start. After a number that is aligned as `uniq -c` does it, any text may
/// follow. Returns the digits, and whether that line is all of `lead`.
fn digits_before(lead: &[u8]) -> Option<(&[u8], bool)> {
    let len =
        lead.iter().rev().take(MAX_PREFIX_BYTES).take_while(|&&byte| is_in_line(byte)).count();
    // A byte-order mark counts as a blank.
    let (indent, line) =
        split_while(&lead[lead.len() - len..], |byte| is_blank(byte) || !byte.is_ascii());
    let quoted = line.strip_prefix(b"\"");
    let (digits, rest) = split_while(quoted.unwrap_or(line), |byte| byte.is_ascii_digit());
    let rest = if quoted.is_some() { rest.strip_prefix(b"\"")? } else { rest };
    let (&separator @ (b' ' | b','), rest) = rest.split_first()? else { return None };
    let is_aligned = indent.ends_with(b" ") && indent.len() + digits.len() == UNIQ_COLUMNS;
    let is_count = (is_aligned && separator == b' ') || starts_record(rest);
    (!digits.is_empty() && is_count && len < MAX_PREFIX_BYTES)
        .then_some((digits, len == lead.len()))
}

/// Whether `text` is only what a library writes before a record's opening: nothing, a program's name
/// and any options, or the bracketed date and name of cuBLASLt and hipBLASLt.
fn starts_record(text: &[u8]) -> bool {
    let (program, rest) =
        split_while(text, |byte| is_value_byte(byte) || b"/\\${}~\"".contains(&byte));
    match (program, rest.trim_ascii()) {
        ([] | b"\"", [b'[', .., b']']) => {
            ["[cublasLt]", "[HIPBLASLT]"].iter().any(|name| rest.contains_str(name))
        }
        ([], _) => rest.is_empty(),
        (_, rest) => matches!(rest, [] | [b'-', ..]),
    }
}

fn split_while(text: &[u8], wanted: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| wanted(byte)).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_number_before_the_program_is_a_count() {
        for (lead, count) in [
            ("     70 ./rocblas-bench ", Some(70)),
            ("title\r\n0144000 ${bench} -i 5 ", Some(144_000)),
            ("\u{feff}5,/opt/rocm/bin/", Some(5)),
            ("999999999 ", Some(999_999_999)),
            ("\"640\",\"./rocblas-bench ", Some(640)),
            ("  18 [2026-03-14 09:26:53][cublasLt][71]", Some(18)),
            ("     18 [1,3]<stderr>:", Some(18)),
            ("18 [rank3]", None),
            ("1000000000 ./rocblas-bench ", None),
            ("3: ./rocblas-bench ", None),
            ("3\t./rocblas-bench ", None),
            ("3  ./rocblas-bench ", None),
            ("[1]8.0226,./rocblas-bench ", None),
            ("12,345,./rocblas-bench ", None),
            ("5 INFO ./rocblas-bench ", None),
        ] {
            assert_eq!(before(lead.as_bytes(), true), count, "{lead}");
        }
        assert_eq!(before(b"5 ./rocblas-bench ", false), None);
    }
}
