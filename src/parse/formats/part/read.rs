//! Reads one part, line by line.

use super::error::PartError;
use super::{MAGIC, PartSummary, SavedWarning, VERSION, row};
use crate::gemm::Sources;
use crate::input::Shard;

pub struct PartReader {
    pub summary: PartSummary,
    /// Known from the second line on.
    pub shard: Option<Shard>,
    checksum: flate2::Crc,
}

pub enum PartLine<'a> {
    Summary,
    Row(&'a str),
    End,
}

impl PartReader {
    /// Takes the first line.
    pub fn new(line: &[u8]) -> Result<Self, PartError> {
        let version = line.strip_prefix(MAGIC.as_bytes()).ok_or(PartError::TextAfterEnd)?;
        if version != VERSION.as_bytes() {
            return Err(PartError::Version(
                version.escape_ascii().take(20).map(char::from).collect(),
            ));
        }
        let mut reader =
            Self { summary: PartSummary::default(), shard: None, checksum: flate2::Crc::new() };
        reader.add_to_checksum(line);
        Ok(reader)
    }

    /// Takes a line without its end. Only the records of `sources` count as seen.
    pub fn read<'a>(
        &mut self,
        line: &'a [u8],
        sources: Sources,
    ) -> Result<PartLine<'a>, PartError> {
        let text = str::from_utf8(line).ok().and_then(|line| line.split_once(' '));
        let step = match text.ok_or(PartError::BadLine)? {
            ("row", row) if self.shard.is_some() => PartLine::Row(row),
            ("end", sum) if self.shard.is_some() => {
                let is_whole = sum == format!("{:08x}", self.checksum.sum());
                return if is_whole { Ok(PartLine::End) } else { Err(PartError::Checksum) };
            }
            _ if line.starts_with(MAGIC.as_bytes()) => return Err(PartError::Cut),
            (key, rest) => self
                .summarise(key, rest, sources)
                .map(|()| PartLine::Summary)
                .ok_or(PartError::BadLine)?,
        };
        self.add_to_checksum(line);
        Ok(step)
    }

    fn summarise(&mut self, key: &str, rest: &str, sources: Sources) -> Option<()> {
        let summary = &mut self.summary;
        // These texts are shown, and a shard writes no control code in them.
        let plain = |text: &str| (!text.contains(char::is_control)).then(|| text.to_owned());
        match key {
            "shard" if self.shard.is_none() => {
                summary.shard = rest.parse().ok()?;
                self.shard = Some(summary.shard);
            }
            "fingerprint" => summary.fingerprint = plain(rest)?,
            "leading-counts" => summary.reads_leading_counts = rest.parse().ok()?,
            "bytes" => summary.bytes = rest.parse().ok()?,
            "seen" => {
                let (name, count) = rest.split_once(' ')?;
                summary.stats.add_named(name, count.parse().ok()?, sources)?;
            }
            "damage" | "doubt" => {
                let (byte, (file, words)) = rest
                    .split_once(' ')
                    .and_then(|(byte, rest)| Some((byte, rest.split_once('\t')?)))?;
                let (byte, file, words) = (byte.parse().ok()?, plain(file)?, plain(words)?);
                summary.warnings.push(SavedWarning {
                    is_damage: key == "damage",
                    file,
                    byte,
                    words,
                });
            }
            "columns" if rest == row::ROW_COLUMNS => {}
            _ => return None,
        }
        Some(())
    }

    fn add_to_checksum(&mut self, line: &[u8]) {
        self.checksum.update(line);
        self.checksum.update(b"\n");
    }
}
