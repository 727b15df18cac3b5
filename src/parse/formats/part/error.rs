//! Why partial results cannot be merged.

use std::fmt;
use std::ops::Range;

use crate::input::Shard;

/// Files are given by their names as they are shown.
#[derive(Debug)]
pub enum MergeError {
    Broken {
        file: String,
        line: u64,
        cause: PartError,
    },
    Repeated {
        shard: Shard,
        files: [String; 2],
    },
    /// Each with its description: the odd one, and one of the most.
    Foreign([(String, String); 2]),
    /// The runs of shards that are missing, of so many, and an empty input, which may be one.
    Missing(Vec<Range<u64>>, u64, Option<String>),
    /// An input that is no part, and one that is.
    Mixed([String; 2]),
    /// What was asked of this part, which only logs can give.
    NeedsLogs(String, &'static str),
}

#[derive(Debug)]
pub enum PartError {
    Cut,
    Version(String),
    BadLine,
    Checksum,
    TextAfterEnd,
}

impl MergeError {
    /// One a line. A thousand parts can share one fault, so only the first few and the last are told.
    pub fn list(errors: &[Self]) -> String {
        const SHOWN: usize = 20;
        let mut lines: Vec<_> = errors.iter().map(ToString::to_string).collect();
        if let hidden @ 2.. = lines.len().saturating_sub(SHOWN) {
            lines.splice(SHOWN - 1..lines.len() - 1, [format!("{hidden} more faults")]);
        }
        lines.join("\n")
    }
}

impl fmt::Display for MergeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Broken { file, line, cause } => write!(f, "{file}:{line}: {cause}"),
            Self::Repeated { shard, files: [first, second] } => {
                write!(f, "part {shard} is repeated, in {first} and in {second}")
            }
            Self::Foreign([(odd, its), (usual, theirs)]) => write!(
                f,
                "{odd} is a part of another run: its fingerprint is ({its}), but that of {usual} is \
                 ({theirs})"
            ),
            Self::Missing(runs, count, empty) => {
                let spell = |run: &Range<u64>| match run.end - run.start {
                    1 => run.start.to_string(),
                    _ => format!("{}-{}", run.start, run.end - 1),
                };
                let list = runs.iter().map(spell).collect::<Vec<_>>().join(",");
                match list.contains([',', '-']) {
                    true => write!(f, "parts {list} of {count} are missing"),
                    false => write!(f, "part {list}/{count} is missing"),
                }?;
                empty.iter().try_for_each(|file| write!(f, ", and {file} is empty"))
            }
            Self::Mixed([other, part]) => write!(
                f,
                "{part} is a partial result and {other} is not; merge the parts to a CSV first, \
                 and add other input to that"
            ),
            Self::NeedsLogs(file, what) => {
                write!(f, "{file} is a partial result, and {what} needs the logs themselves")
            }
        }
    }
}

impl fmt::Display for PartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cut => f.write_str("the part is cut short of its end mark; run its shard again"),
            Self::Version(version) => {
                write!(f, "the part has format version {version}, and needs a newer gemmx")
            }
            Self::BadLine => f.write_str("no part has such a line; run its shard again"),
            Self::Checksum => {
                f.write_str("the part has changed since it was written; run its shard again")
            }
            Self::TextAfterEnd => f.write_str("other text follows the part's end mark"),
        }
    }
}
