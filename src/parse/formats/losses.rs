//! The marks that are left in a log where calls have been lost from it.

use bstr::ByteSlice;

use crate::parse::cursor::{is_in_line, is_text_byte};
use crate::parse::damage::MAX_RECORD_BYTES;
use crate::parse::{Cursor, Damage, LogFormat, NoticeKind, Outcome, Parsed, PlainParser, Slot};

const NUL_RUN: &[u8] = &[0; 16];
/// A shorter run could hardly have held a record, and is the usual padding in binary files.
const MIN_LOST_BYTES: usize = 64;
/// Longer than any line of a log but a profile's. The limit keeps parsing linear.
const MAX_LINE_BYTES: usize = 2048;
const RAY_SUFFIX: &[u8] = b"[repeated ";

/// A process that writes past the end of a file, which another has truncated, leaves a run of NULs.
pub const OVERWRITTEN: LogFormat = LogFormat::new(&[NUL_RUN], nul_run);

/// Ray replaces similar lines with one, which ends in `[repeated 950x across cluster]`.
pub const FOLDED_BY_RAY: LogFormat = LogFormat::new(&[RAY_SUFFIX], ray_suffix);

fn nul_run(mut cursor: Cursor<'_>, _: &mut Vec<Slot>) -> Parsed {
    cursor.at = cursor.run_len(0, MAX_RECORD_BYTES, |byte| byte == 0);
    if cursor.peek(0) == Some(0) {
        // The rest of a long run must be long enough to be found again.
        cursor.at = cursor.at.saturating_sub(MIN_LOST_BYTES);
        return cursor.finish(Outcome::TEXT);
    }
    // Binary files have such runs too, but not within a line of text.
    let is_in_text = cursor.at >= MIN_LOST_BYTES && cursor.peek(0).is_some() && {
        let len = cursor.run_len(0, MAX_LINE_BYTES, is_text_byte);
        let before = cursor.line_before().trim_end_with(|letter| letter == '\0');
        let ends_line =
            len == MAX_LINE_BYTES || cursor.peek(len).is_none_or(|byte| !is_in_line(byte));
        ends_line && cursor.peek(len + 1) != Some(0) && before.iter().copied().all(is_text_byte)
    };
    cursor.finish(if is_in_text { Outcome::Lost(Damage::Overwritten) } else { Outcome::TEXT })
}

fn ray_suffix(mut cursor: Cursor<'_>, _: &mut Vec<Slot>) -> Parsed {
    cursor.at = RAY_SUFFIX.len();
    cursor.span(|byte| byte.is_ascii_digit());
    let holds_record = |line: &[u8]| {
        // Starting after any earlier suffix keeps parsing linear.
        let line = line.rsplit_once_str(RAY_SUFFIX).map_or(line, |(_, after)| after);
        PlainParser::default()
            .parse_all(line, 0..line.len())
            .any(|(_, it)| it.outcome.source().is_some())
    };
    let message = "Ray has folded similar lines into this one, so calls and problems are missing; \
                   run the job with RAY_DEDUP_LOGS=0";
    let outcome = match cursor.eat(b"x across cluster]") && holds_record(cursor.line_before()) {
        true => Outcome::Notice(NoticeKind::FoldedByRay.saying(message)),
        false => Outcome::TEXT,
    };
    cursor.finish(outcome)
}
