//! Reads one part, line by line.

use super::error::PartError;
use super::row::ROW_COLUMNS;
use super::traces::{TraceLines, plain};
use crate::gemm::{Sources, Timer};
use crate::input::Shard;
use crate::parse::{PART_MAGIC, ParseStats, SavedKind, SavedWarning};
use crate::text::{printable_start, without_byte_order_mark};
use crate::timeline::TraceSummary;

/// It ends the fingerprint of a shard that read its tables as row-major, as all or none of them must.
pub const ROW_MAJOR_MARK: &str = " --row-major";
/// Every version that can be read. The last is the one that is written. Each only adds to the one before.
pub const VERSIONS: [&str; 3] = ["1", "2", "3"];

pub fn starts_part(text: &[u8]) -> bool {
    without_byte_order_mark(text).starts_with(PART_MAGIC.as_bytes())
}

/// Everything in a part except its rows.
#[derive(Clone, Default)]
pub struct PartSummary {
    pub shard: Shard,
    /// Identifies the list of input files, so all shards of one run share it.
    pub fingerprint: String,
    pub reads_leading_counts: bool,
    pub stats: ParseStats,
}

#[derive(Default)]
pub struct PartReader {
    pub summary: PartSummary,
    /// Whether the `shard` line has been read.
    pub has_shard: bool,
    trace_lines: TraceLines,
    checksum: flate2::Crc,
}

pub enum PartLine<'a> {
    Summary,
    Row(&'a str),
    End,
}

impl PartReader {
    pub fn new(first_line: &[u8]) -> Result<Self, PartError> {
        let version =
            first_line.strip_prefix(PART_MAGIC.as_bytes()).ok_or(PartError::TextAfterEnd)?;
        if !VERSIONS.map(str::as_bytes).contains(&version) {
            return Err(PartError::Version(printable_start(version, 20)));
        }
        let mut reader = Self::default();
        reader.add_to_checksum(first_line);
        Ok(reader)
    }

    /// Reads a line, given without its line end. Records outside `sources` count as excluded.
    pub fn read<'a>(
        &mut self,
        line: &'a [u8],
        sources: Sources,
    ) -> Result<PartLine<'a>, PartError> {
        let text = str::from_utf8(line).ok().map(|line| line.split_once(' ').unwrap_or((line, "")));
        let read = match text.ok_or(PartError::BadLine)? {
            ("row", row) if self.has_shard => PartLine::Row(row),
            ("end", sum) if self.has_shard => {
                let is_whole = sum == format!("{:08x}", self.checksum.sum());
                return if is_whole { Ok(PartLine::End) } else { Err(PartError::Checksum) };
            }
            _ if line.starts_with(PART_MAGIC.as_bytes()) => return Err(PartError::Cut),
            (key, rest) => {
                self.read_summary(key, rest, sources).ok_or(PartError::BadLine)?;
                PartLine::Summary
            }
        };
        // The line of a GPU with no name ends in a blank, which the caller has taken off.
        self.add_to_checksum(if line == b"gpu" { b"gpu " } else { line });
        Ok(read)
    }

    fn read_summary(&mut self, key: &str, rest: &str, sources: Sources) -> Option<()> {
        let summary = &mut self.summary;
        match key {
            "shard" if !self.has_shard => {
                (summary.shard, self.has_shard) = (rest.parse().ok()?, true)
            }
            "fingerprint" => summary.fingerprint = plain(rest)?,
            "leading-counts" => summary.reads_leading_counts = rest.parse().ok()?,
            "bytes" => summary.stats.bytes = rest.parse().ok()?,
            "seen" => {
                let (name, count) = rest.split_once(' ')?;
                summary.stats.add_named(name, count.parse().ok()?, sources)?;
            }
            _ if let Some(kind) = SavedKind::of_keyword(key) => {
                let (byte, rest) = rest.split_once(' ')?;
                let (file, text) = rest.split_once('\t')?;
                let (byte, file, text) = (byte.parse().ok()?, plain(file)?, plain(text)?);
                summary.stats.saved.push(SavedWarning { kind, file, byte, text });
            }
            "columns" if rest == ROW_COLUMNS => {}
            _ => {
                let mut left_out = TraceSummary::default();
                let is_read = sources.iter().any(|it| it.spec().timer == Some(Timer::NamedDevice));
                let traces = if is_read { &mut summary.stats.traces } else { &mut left_out };
                self.trace_lines.read(key, rest, traces)?;
            }
        }
        Some(())
    }

    fn add_to_checksum(&mut self, line: &[u8]) {
        self.checksum.update(line);
        self.checksum.update(b"\n");
    }
}
