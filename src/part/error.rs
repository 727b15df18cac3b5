//! Why partial results cannot be merged. Files are identified by their display names.

use std::ops::Range;

use crate::input::Shard;
use crate::parse::Damage;

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("{file}:{line}: {cause}")]
    Broken { file: String, line: u64, cause: PartError },
    #[error("part {0} is repeated, in {1} and in {2}")]
    Repeated(Shard, String, String),
    /// The mismatched part's file and fingerprint, then those of a part from the majority run.
    #[error("{0} is a part of another run: its fingerprint is ({1}), but that of {2} is ({3})")]
    Foreign(String, String, String, String),
    /// `empty` names an empty input, which may be one of the missing parts.
    #[error("{}{}", missing(gaps, *count), empty.as_ref().map_or(String::new(), |it| format!(", and {it} is empty")))]
    Missing { gaps: Vec<Range<u64>>, count: u64, empty: Option<String> },
    #[error(
        "{part} is a partial result and {other} is not; merge the parts to a CSV first, and add \
             other input to that"
    )]
    Mixed { part: String, other: String },
    #[error("{0} is a partial result, and {1} needs the logs themselves")]
    NeedsLogs(String, &'static str),
}

/// What is wrong with one part.
#[derive(Debug, thiserror::Error)]
pub enum PartError {
    #[error("the part is cut short of its end mark; run its shard again")]
    Cut,
    #[error("the part has format version {0}, and needs a newer gemmx")]
    Version(String),
    #[error("no part has such a line; run its shard again")]
    BadLine,
    #[error("the part has changed since it was written; run its shard again")]
    Checksum,
    #[error("other text follows the part's end mark")]
    TextAfterEnd,
    #[error("{}", Damage::TooManyNames)]
    TooManyNames,
}

impl MergeError {
    /// Lists one error per line. Many parts can fail at once, so a long list loses its middle.
    pub fn list(errors: &[Self]) -> String {
        const MAX_SHOWN: usize = 20;
        let mut lines: Vec<_> = errors.iter().map(ToString::to_string).collect();
        if let hidden @ 2.. = lines.len().saturating_sub(MAX_SHOWN) {
            lines.splice(MAX_SHOWN - 1..lines.len() - 1, [format!("{hidden} more faults")]);
        }
        lines.join("\n")
    }
}

fn missing(gaps: &[Range<u64>], count: u64) -> String {
    let text = |gap: &Range<u64>| match gap.end - gap.start {
        1 => gap.start.to_string(),
        _ => format!("{}-{}", gap.start, gap.end - 1),
    };
    match gaps.iter().map(text).collect::<Vec<_>>().join(",") {
        list if list.contains([',', '-']) => format!("parts {list} of {count} are missing"),
        index => format!("part {index}/{count} is missing"),
    }
}
