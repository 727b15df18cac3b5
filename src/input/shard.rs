//! Splits the concatenation of all files into equal byte ranges, rounded up to record boundaries.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Component, Path};
use std::str::FromStr;
use std::{fmt, io};

use super::{Input, Origin, decode, raw};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shard {
    /// Counted from 0.
    pub index: u64,
    pub count: u64,
}

/// Where a file may be split. The parsers supply these rules.
pub struct SplitRules {
    /// Whether an uncompressed file is of a kind that may be split at all.
    pub can_be_split: fn(&Origin) -> bool,
    /// The first line start, at or after the given position, that is not inside a record.
    pub first_cut: fn(&[u8], usize) -> Option<usize>,
    /// How much of the text before a position `first_cut` needs to see.
    pub lookbehind: u64,
}

#[derive(Default)]
pub struct ShardInputs {
    pub inputs: Vec<Input>,
    /// A file that cannot be split, and so leaves this shard or the next with nothing to read.
    pub unsplit: Option<Origin>,
}

impl Shard {
    /// This shard's share of `files`, which are given with their sizes.
    pub fn assigned(
        self,
        files: &[(Origin, u64)],
        rules: &SplitRules,
    ) -> Result<ShardInputs, (Origin, io::Error)> {
        let total: u128 = files.iter().map(|&(_, size)| u128::from(size)).sum();
        let (whole, rest) = (total / u128::from(self.count), total % u128::from(self.count));
        let [start, end, next_end] = [0, 1, 2].map(|step| {
            let index = u128::from(self.index.saturating_add(step).min(self.count));
            whole * index + rest * index / u128::from(self.count)
        });
        let (mut assigned, mut file_end) = (ShardInputs::default(), 0);
        for &(ref origin, size) in files {
            let file_start = file_end;
            file_end += u128::from(size);
            let within = |at: u128| (at.clamp(file_start, file_end) - file_start) as u64;
            let wanted = within(start)..within(end);
            if wanted.is_empty() {
                continue;
            }
            let span = rules.split(origin, &wanted, size).map_err(|it| (origin.clone(), it))?;
            // A file that is not split belongs to the shard that holds its first byte.
            let has_start = wanted.start == 0;
            let idle_end =
                if has_start { Some(next_end).filter(|&it| end < it) } else { Some(end) };
            if span.is_none() && idle_end.is_some_and(|idle_end| idle_end <= file_end) {
                assigned.unsplit = Some(origin.clone());
            }
            let bytes = span.as_ref().map(|it| it.end - it.start).or(has_start.then_some(size));
            if bytes > Some(0) {
                assigned.inputs.push(Input { size: bytes, span, ..origin.clone().into() });
            }
        }
        Ok(assigned)
    }
}

impl SplitRules {
    /// The byte range of the records that start in `wanted`, or `None` if the file is read whole.
    fn split(
        &self,
        origin: &Origin,
        wanted: &Range<u64>,
        size: u64,
    ) -> io::Result<Option<Range<u64>>> {
        let Some(path) = origin.path().filter(|_| *wanted != (0..size)) else { return Ok(None) };
        let file = File::open(path)?;
        if !decode::is_plain(&decode::read_head(&mut &file)?) || !(self.can_be_split)(origin) {
            return Ok(None);
        }
        let Some(start) = self.cut_in(&file, wanted.clone(), size)? else { return Ok(Some(0..0)) };
        Ok(Some(start..self.cut_in(&file, wanted.end..size, size)?.unwrap_or(size)))
    }

    /// The first cut in `range`. Only nearby text decides a cut, so neighbouring shards agree.
    fn cut_in(&self, file: &File, range: Range<u64>, size: u64) -> io::Result<Option<u64>> {
        if range.start == 0 {
            return Ok(Some(0));
        }
        let (mut at, mut step, mut text) = (range.start, 4 << 10, Vec::new());
        while at < range.end {
            let (first, end) = (at.saturating_sub(self.lookbehind), size.min(at + step));
            text.resize((end - first) as usize, 0);
            file.read_exact_at(&mut text, first).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => raw::truncated(),
                _ => error,
            })?;
            if let Some(cut) = (self.first_cut)(&text, (at - first) as usize) {
                return Ok(Some(first + cut as u64).filter(|&cut| cut < range.end));
            }
            (at, step) = (end, (8 * step).min(1 << 20));
        }
        Ok(None)
    }
}

/// Identifies a list of files, so that a merge can check that its shards read the same list. Empty
/// files are left out, since another shard's output may be among them.
pub fn fingerprint(files: &[(Origin, u64)]) -> String {
    let (mut checksum, mut count, mut bytes) = (flate2::Crc::new(), 0, 0_u128);
    for (origin, size) in files.iter().filter(|&&(_, size)| size > 0) {
        let names = origin.path().into_iter().flat_map(Path::components);
        for name in names.filter(|&name| name != Component::CurDir) {
            checksum.update(name.as_os_str().as_encoded_bytes());
            checksum.update(b"/");
        }
        checksum.update(format!("\0{size}\0").as_bytes());
        (count, bytes) = (count + 1, bytes + u128::from(*size));
    }
    format!("files={count} bytes={bytes} names={:08x}", checksum.sum())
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

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
