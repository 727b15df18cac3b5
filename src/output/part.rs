//! Writes one shard's part.

use std::io::{self, Write};
use std::ops::Range;

use rayon::ThreadPool;

use super::format::write_in_blocks;
use crate::gemm::Source;
use crate::parse::part::{MAGIC, PartRow, PartSummary, ROW_COLUMNS, VERSIONS};
use crate::parse::{KernelTime, SavedWarning};
use crate::tally::{Table, TallyRow};

/// `table` must come from [`Selection::records`](crate::tally::Selection::records).
pub fn write_part(
    summary: &PartSummary,
    table: &Table,
    pool: &ThreadPool,
    output: &mut impl Write,
) -> io::Result<()> {
    let (mut text, mut checksum) = (Vec::new(), flate2::Crc::new());
    let traces = &summary.stats.traces;
    let may_have_new_fields = [Source::Csv, Source::Tunableop, Source::TunableopResult]
        .into_iter()
        .any(|source| summary.stats.records_of(source) > 0);
    let needs_version_2 = summary.stats.needs_version_2()
        || (may_have_new_fields
            && table.rows().filter_map(part_row).any(|row| row.needs_version_2()));
    writeln!(text, "{MAGIC}{}\nshard {}", VERSIONS[usize::from(needs_version_2)], summary.shard)?;
    writeln!(text, "fingerprint {}", summary.fingerprint)?;
    writeln!(text, "leading-counts {}", summary.reads_leading_counts)?;
    writeln!(text, "bytes {}", summary.stats.bytes)?;
    for (name, count) in summary.stats.named_counts() {
        writeln!(text, "seen {name} {count}")?;
    }
    for SavedWarning { kind, file, byte, text: message } in &summary.stats.saved {
        writeln!(text, "{} {byte} {file}\t{message}", kind.keyword())?;
    }
    if traces.count > 0 {
        writeln!(text, "traces {}", traces.count)?;
    }
    for name in traces.devices.names() {
        writeln!(text, "gpu {name}")?;
    }
    for (cause, KernelTime { kernels, nanoseconds }) in traces.unsized_kernels() {
        writeln!(text, "unsized {} {kernels} {nanoseconds}", cause.name())?;
    }
    writeln!(text, "columns {ROW_COLUMNS}")?;
    let mut emit = |text: &[u8]| {
        checksum.update(text);
        output.write_all(text)
    };
    emit(&text)?;
    let render = |rows: Range<usize>| {
        let mut text = Vec::new();
        for row in rows.filter_map(|index| part_row(table.row(index))) {
            text.extend_from_slice(b"row");
            row.write(&table.selection().symbols, &mut text);
            text.push(b'\n');
        }
        text
    };
    write_in_blocks(table.len(), pool, render, emit)?;
    output.write_all(format!("end {:08x}\n", checksum.sum()).as_bytes())
}

fn part_row(row: TallyRow<'_>) -> Option<PartRow> {
    Some(PartRow { call: row.call()?, counts: row.sums()?.counts })
}
