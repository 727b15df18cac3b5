//! Writes one shard's part.

use std::io::{self, Write};

use super::{Entry, MAGIC, Remark, Summary, VERSION, entry};
use crate::tally::Table;

const BLOCK_BYTES: usize = 256 << 10;

/// The table must be of [records](crate::tally::Query::records).
pub fn write(summary: &Summary, table: &Table, output: &mut impl Write) -> io::Result<()> {
    let (mut text, mut checksum) = (Vec::new(), flate2::Crc::new());
    writeln!(text, "{MAGIC}{VERSION}\nshard {}", summary.shard)?;
    writeln!(text, "fingerprint {}", summary.fingerprint)?;
    writeln!(text, "leading-counts {}", summary.reads_leading_counts)?;
    writeln!(text, "bytes {}", summary.bytes)?;
    for (name, count) in summary.findings.named_counts() {
        writeln!(text, "seen {name} {count}")?;
    }
    for Remark { is_damage, file, byte, words } in &summary.remarks {
        writeln!(text, "{} {byte} {file}\t{words}", if *is_damage { "damage" } else { "doubt" })?;
    }
    writeln!(text, "columns {}", entry::COLUMNS)?;
    for (call, sums) in table.rows().filter_map(|row| Some((row.call(), row.sums()?))) {
        text.extend_from_slice(b"row");
        Entry { call, amount: sums.amount }.write(&mut text);
        text.push(b'\n');
        if text.len() >= BLOCK_BYTES {
            checksum.update(&text);
            output.write_all(&text)?;
            text.clear();
        }
    }
    checksum.update(&text);
    writeln!(text, "end {:08x}", checksum.sum())?;
    output.write_all(&text)
}
