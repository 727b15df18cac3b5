//! Partial results are refused, or give rows that every kind of run can take.

use std::sync::Arc;

use bstr::ByteSlice;

use super::{checksum, writing};
use crate::gemm::{Column, Sources, Symbols};
use crate::output::{OutputFormat, TableFormat};
use crate::parse::ParseOptions;
use crate::parse::part::{Merge, PartRow};
use crate::tally::{ChunkCalls, Partition, Plan, Ranking, RowLimit, Selection, Table, TallyError};

pub fn part(input: &[u8]) {
    let symbols = Arc::default();
    merge(input, &symbols);
    let Some(rows) = merge(&with_true_checksums(input), &symbols) else { return };
    writing::check_calls(&rows.iter().map(|row| row.call).collect::<Vec<_>>(), &symbols);

    let ranking = Ranking { column: Column::list("total_us")[0], cover: None, top: Some(2) };
    let all = "full,flops,bytes,intensity,count,total_flops,share,time_us,gflops,total_us";
    for (names, ranking) in [("classic", None), (all, None), ("M,count", Some(ranking))] {
        match tabulate(
            &rows,
            Selection {
                ranking,
                symbols: Arc::clone(&symbols),
                ..Selection::distinct(Column::list(names))
            },
        ) {
            Ok(text) => assert!(text.lines().count() <= rows.len(), "{}", text.as_bstr()),
            Err(error) => assert!(matches!(error, TallyError::Overflow), "{error:?}"),
        }
    }
}

fn merge(text: &[u8], symbols: &Arc<Symbols>) -> Option<Vec<PartRow>> {
    let mut merge = Merge::new(ParseOptions::default(), Arc::clone(symbols));
    merge.start_input("parts".into());
    merge.read(text);
    let merged = merge.finish(None).inspect_err(|errors| {
        for message in errors.iter().map(ToString::to_string) {
            assert!(!message.contains(char::is_control), "{message:?}");
        }
    });
    merged.ok().map(|merged| merged.rows)
}

/// No fuzzer would find the checksum that ends a part.
fn with_true_checksums(input: &[u8]) -> Vec<u8> {
    let (mut text, mut start) = (Vec::new(), 0);
    for line in input.lines() {
        if line.starts_with(b"end ") {
            text.extend(format!("end {:08x}\n", checksum(&text[start..])).bytes());
            start = text.len();
        } else {
            text.extend(line.trim_ascii_end().iter().chain(b"\n"));
        }
    }
    text
}

fn tabulate(rows: &[PartRow], selection: Selection) -> Result<Vec<u8>, TallyError> {
    let mut printer = OutputFormat::Table(TableFormat::Csv).printer(&selection);
    let plan = Plan::new(selection, Sources::ALL, 8);
    let (mut calls, mut partitions) = (ChunkCalls::default(), Partition::all(&plan)?);
    rows.iter().for_each(|row| calls.add_summed(&row.call, row.counts, &plan));
    calls.pack(&plan);
    partitions.iter_mut().for_each(|partition| _ = partition.add(&mut calls, 1, &plan));
    RowLimit::new(u64::MAX).check(&mut calls)?;

    let mut text = Vec::new();
    for &(handle, line) in calls.rows() {
        printer.write(calls.row(handle, line, &plan), &mut text);
    }
    Table::new(partitions, &plan)?.rows().for_each(|row| printer.write(row, &mut text));
    Ok(text)
}
