//! Partial results are refused, or give rows that every kind of run can take.

use bstr::ByteSlice;

use super::{checksum, writing};
use crate::gemm::{Column, Sources};
use crate::output::{Format, Printer, Rows};
use crate::parse::Rules;
use crate::part::{Entry, Merge};
use crate::tally::{self, Bin, Calls, Full, Gate, Plan, Query, Ranking};

pub fn part(input: &[u8]) {
    merge(input);
    let Some(entries) = merge(&with_true_checksums(input)) else { return };
    writing::check_calls(&entries.iter().map(|entry| entry.call).collect::<Vec<_>>());

    let ranking = Ranking { column: Column::list("total_us")[0], cover: None, top: Some(2) };
    let all = "full,flops,bytes,intensity,count,total_flops,share,time_us,gflops,total_us";
    for (names, ranking) in [("classic", None), (all, None), ("M,count", Some(ranking))] {
        match tabulate(&entries, Query { ranking, ..Query::distinct(Column::list(names)) }) {
            Ok(text) => assert!(text.lines().count() <= entries.len(), "{}", text.as_bstr()),
            Err(full) => assert!(matches!(full, Full::Overflow), "{full:?}"),
        }
    }
}

fn merge(text: &[u8]) -> Option<Vec<Entry>> {
    let mut merge = Merge::new(Rules::default());
    merge.start_input("parts".into());
    merge.read(text);
    let merged = merge.finish(None).inspect_err(|faults| {
        for message in faults.iter().map(ToString::to_string) {
            assert!(!message.contains(char::is_control), "{message:?}");
        }
    });
    merged.ok().map(|merged| merged.entries)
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

fn tabulate(entries: &[Entry], query: Query) -> Result<Vec<u8>, Full> {
    let mut printer = Printer::Table(Rows::new(Format::Csv, &query.column_names()));
    let plan = Plan::new(query, Sources::ALL, 8);
    let (mut calls, mut bins) = (Calls::default(), Bin::all(&plan)?);
    entries.iter().for_each(|entry| calls.add_summed(&entry.call, entry.amount, &plan));
    calls.pack(&plan);
    bins.iter_mut().for_each(|bin| _ = bin.add(&mut calls, 1, &plan));
    Gate::new(u64::MAX).pass(&mut calls)?;

    let mut text = Vec::new();
    for &(handle, line) in calls.rows() {
        printer.write(calls.row(handle, line, &plan), &mut text);
    }
    printer.write_table(&tally::finish(bins, &plan)?.0, &mut text).expect("memory takes any write");
    Ok(text)
}
