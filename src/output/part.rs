//! Writes one shard's part.

use std::io::{self, Write};
use std::ops::Range;

use rayon::ThreadPool;

use super::format::write_in_blocks;
use crate::parse::SavedWarning;
use crate::parse::part::{MAGIC, PartRow, PartSummary, ROW_COLUMNS, VERSION};
use crate::tally::Table;

/// `table` must come from [`Selection::records`](crate::tally::Selection::records).
pub fn write_part(
    summary: &PartSummary,
    table: &Table,
    pool: &ThreadPool,
    output: &mut impl Write,
) -> io::Result<()> {
    let (mut text, mut checksum) = (Vec::new(), flate2::Crc::new());
    writeln!(text, "{MAGIC}{VERSION}\nshard {}", summary.shard)?;
    writeln!(text, "fingerprint {}", summary.fingerprint)?;
    writeln!(text, "leading-counts {}", summary.reads_leading_counts)?;
    writeln!(text, "bytes {}", summary.stats.bytes)?;
    for (name, count) in summary.stats.named_counts() {
        writeln!(text, "seen {name} {count}")?;
    }
    for SavedWarning { is_damage, file, byte, text: message } in &summary.stats.saved {
        writeln!(text, "{} {byte} {file}\t{message}", if *is_damage { "damage" } else { "doubt" })?;
    }
    writeln!(text, "columns {ROW_COLUMNS}")?;
    let mut emit = |text: &[u8]| {
        checksum.update(text);
        output.write_all(text)
    };
    emit(&text)?;
    let render = |rows: Range<usize>| {
        let mut text = Vec::new();
        for row in rows.map(|index| table.row(index)) {
            let Some((call, sums)) = row.call().zip(row.sums()) else { continue };
            text.extend_from_slice(b"row");
            PartRow { call, counts: sums.counts }.write(row.symbols(), &mut text);
            text.push(b'\n');
        }
        text
    };
    write_in_blocks(table.len(), pool, render, emit)?;
    output.write_all(format!("end {:08x}\n", checksum.sum()).as_bytes())
}
