//! Inputs that are known only by their start, met in the middle of a log, as `cat` leaves them.
//! They are not read, and so must be reported.

use super::table::TableHeader;
use crate::gemm::Source;
use crate::parse::cursor::{is_blank, is_text_byte};
use crate::parse::{Cursor, Damage, LogFormat, NoticeKind, Outcome, Parsed, Slot};

/// The start of a file of partial results, before its version.
pub const PART_MAGIC: &str = "gemmx-part ";
const TRACE_KEY: &[u8] = b"\"traceEvents\"";
/// Longer than the header of any real table. The limit keeps parsing linear.
const MAX_LINE_BYTES: usize = 1024;

/// Each format, with bytes that stand within its first few.
const ARCHIVES: [(&str, &[u8]); 5] = [
    ("gzip", b"\x1f\x8b\x08"),
    ("zstd", b"\x28\xb5\x2f\xfd"),
    ("xz", b"zXZ\0"),
    ("bzip2", b"AY&SY"),
    ("zip", b"PK\x03"),
];

pub const TRACE: LogFormat = LogFormat::new(&[TRACE_KEY], |mut cursor, _| {
    cursor.at = TRACE_KEY.len();
    cursor.span(is_blank);
    let outcome = match cursor.eat(b":") {
        true => Outcome::Damaged(Source::PytorchTrace, Damage::MisplacedTrace),
        false => Outcome::TEXT,
    };
    cursor.finish(outcome)
});

pub const TABLE: LogFormat = LogFormat::new(&[b"M,N,", b"m,n,", b"M\tN\t", b"{\"TransA\":"], table);

pub const PART: LogFormat = LogFormat::new(&[PART_MAGIC.as_bytes()], |mut cursor, _| {
    cursor.at = PART_MAGIC.len();
    let has_version = !cursor.span(|byte| byte.is_ascii_digit()).is_empty();
    let message = "a partial result has other text before it, such as a banner or a rank's label, \
                   and cannot be merged; remove that text, or write each part with -o";
    let outcome = match has_version && matches!(cursor.peek(0), Some(b'\n' | b'\r' | b'\\')) {
        true => Outcome::Notice(NoticeKind::MisplacedPart.saying(message)),
        false => Outcome::TEXT,
    };
    cursor.finish(outcome)
});

pub const ARCHIVE: LogFormat = LogFormat::new(
    &[ARCHIVES[0].1, ARCHIVES[1].1, ARCHIVES[2].1, ARCHIVES[3].1, ARCHIVES[4].1],
    archive,
);

fn table(mut cursor: Cursor<'_>, _: &mut Vec<Slot>) -> Parsed {
    let rest = cursor.peek_line(0, MAX_LINE_BYTES);
    cursor.at = rest.len();
    // Prose may list the sizes too, but has no row of numbers below it.
    let is_json = rest.starts_with(b"{");
    let has_row = |cursor: &mut Cursor<'_>| {
        let line_end = 1 + usize::from(cursor.is_at(b"\r\n"));
        let cells = cursor.peek_line(line_end, MAX_LINE_BYTES).split(|byte| b",\t".contains(byte));
        let is_number = |cell: &&[u8]| !cell.is_empty() && cell.iter().all(u8::is_ascii_digit);
        cells.map(<[u8]>::trim_ascii).filter(is_number).count() >= 3
    };
    let names_k =
        rest.split(|byte| b",\t\"".contains(byte)).any(|name| name.eq_ignore_ascii_case(b"k"));
    let is_table = names_k
        && (is_json
            || (TableHeader::find(&[cursor.line_before(), rest].concat()).is_some()
                && has_row(&mut cursor)));
    cursor.finish(if is_table {
        Outcome::Damaged(Source::Csv, Damage::MisplacedTable)
    } else {
        Outcome::TEXT
    })
}

fn archive(mut cursor: Cursor<'_>, _: &mut Vec<Slot>) -> Parsed {
    let name = ARCHIVES.into_iter().find(|(_, mark)| cursor.eat(mark)).map_or("", |(name, _)| name);
    // The marks alone are too short to be sure of among other binary data.
    let is_archive = match name {
        "gzip" => {
            let [flags, extra_flags, system] = [0, 5, 6].map(|ahead| cursor.peek(ahead));
            matches!(
                (flags, extra_flags, system),
                (Some(0..32), Some(0 | 2 | 4), Some(0..=19 | 255))
            )
        }
        "xz" => cursor.line_before().ends_with(b"\xfd7"),
        "bzip2" => matches!(cursor.line_before(), [.., b'B', b'Z', b'h', _, b'1']),
        "zip" => cursor.peek(0) == Some(4) && cursor.peek(2) == Some(0),
        _ => true,
    };
    // Binary files hold such bytes too, but not directly after a line of text.
    let follows_text = is_archive && cursor.line_before().iter().copied().all(is_text_byte);
    cursor.finish(if follows_text {
        Outcome::Lost(Damage::MisplacedArchive(name))
    } else {
        Outcome::TEXT
    })
}
