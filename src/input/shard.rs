//! Divides files, taken together, into equal ranges of bytes, each moved on to where a record ends.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::str::FromStr;

use super::{Input, Origin, decode};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    pub index: u64,
    pub count: u64,
}

/// What the formats know of where a file may be divided.
pub struct SplitRules {
    /// Whether a file of plain text is a log, whose lines need no header.
    pub is_log: fn(&Origin) -> bool,
    /// The first place in a text, from this position on, where a line and its record have ended.
    pub first_cut: fn(&[u8], usize) -> Option<usize>,
    /// How much text before a place decides that.
    pub lookbehind: u64,
}

#[derive(Default)]
pub struct ShardInputs {
    pub inputs: Vec<Input>,
    pub bytes: u64,
    /// A file that cannot be divided, and so leaves this shard or the next with nothing to read.
    pub undivided: Option<Origin>,
}

impl Shard {
    /// This shard's share of these files, whose sizes are given. An error names its file.
    pub fn assigned(self, files: &[(Origin, u64)], rules: &SplitRules) -> io::Result<ShardInputs> {
        let total: u128 = files.iter().map(|&(_, size)| u128::from(size)).sum();
        let (whole, rest) = (total / u128::from(self.count), total % u128::from(self.count));
        let [start, end, next_end] = [0, 1, 2].map(|step| {
            let index = u128::from(self.index.saturating_add(step).min(self.count));
            whole * index + rest * index / u128::from(self.count)
        });
        let (mut assigned, mut file_end) = (ShardInputs::default(), 0);
        for (origin, size) in files {
            let file_start = file_end;
            file_end += u128::from(*size);
            let within = |at: u128| (at.clamp(file_start, file_end) - file_start) as u64;
            let wanted = within(start)..within(end);
            if wanted.is_empty() {
                continue;
            }
            let named = |cause: io::Error| io::Error::other(format!("{origin}: {cause}"));
            let divided = match wanted == (0..*size) {
                true => None,
                false => divide(origin, wanted.clone(), *size, rules).map_err(named)?,
            };
            let is_idle = if wanted.start == 0 {
                end < next_end && next_end <= file_end
            } else {
                end <= file_end
            };
            if divided.is_none() && is_idle {
                assigned.undivided = Some(origin.clone());
            }
            let bytes = match &divided {
                Some(span) => span.end - span.start,
                None if wanted.start == 0 => *size,
                None => 0,
            };
            assigned.bytes = assigned.bytes.saturating_add(bytes);
            assigned
                .inputs
                .extend((bytes > 0).then(|| Input { origin: origin.clone(), span: divided }));
        }
        Ok(assigned)
    }
}

/// The records whose first lines start in `wanted`, unless the file must be read in one piece.
fn divide(
    origin: &Origin,
    wanted: Range<u64>,
    size: u64,
    rules: &SplitRules,
) -> io::Result<Option<Range<u64>>> {
    let Origin::Path(path) = origin else { return Ok(None) };
    let file = File::open(path)?;
    if !decode::is_plain(&decode::read_head(&mut &file)?) || !(rules.is_log)(origin) {
        return Ok(None);
    }
    let Some(start) = first_cut(&file, wanted.clone(), size, rules)? else { return Ok(Some(0..0)) };
    Ok(Some(start..first_cut(&file, wanted.end..size, size, rules)?.unwrap_or(size)))
}

/// Neighbouring shards find the same cut, since nothing but the text around it decides.
fn first_cut(
    file: &File,
    range: Range<u64>,
    size: u64,
    rules: &SplitRules,
) -> io::Result<Option<u64>> {
    if range.start == 0 {
        return Ok(Some(0));
    }
    let (mut at, mut step, mut text) = (range.start, 4 << 10, Vec::new());
    while at < range.end {
        let (first, end) = (at.saturating_sub(rules.lookbehind), size.min(at + step));
        text.resize((end - first) as usize, 0);
        file.read_exact_at(&mut text, first).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => super::raw::truncated(),
            _ => error,
        })?;
        if let Some(cut) = (rules.first_cut)(&text, (at - first) as usize) {
            return Ok(Some(first + cut as u64).filter(|&cut| cut < range.end));
        }
        (at, step) = (end, (8 * step).min(1 << 20));
    }
    Ok(None)
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers.ok_or("expected I/N, such as 0/16")? {
            (index, count) if index < count => Ok(Self { index, count }),
            _ => Err("shards count from 0, so I must be below N"),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
