//! Checks that any parsed call can be written to a part and to every export.

use indexmap::IndexSet;

use crate::gemm::{CallCounts, Fp8, Gemm, Symbols};
use crate::output::{Export, TARGETS};
use crate::parse::part::{PartRow, read_call, read_sums};
use crate::tally::FittedCall;

pub fn check_calls(calls: &[(Gemm, u64)], symbols: &Symbols) {
    let distinct = Vec::from_iter(calls.iter().map(|&(call, _)| call).collect::<IndexSet<_>>());
    distinct.iter().for_each(|&call| check_row_of_part(call, symbols));
    for target in TARGETS {
        for fp8 in [None, Some(Fp8::Ocp), Some(Fp8::Fnuz)] {
            check_export(Export { target, fp8, asks_for_counts: true }, &distinct);
        }
    }
}

fn check_row_of_part(call: Gemm, symbols: &Symbols) {
    let counts = CallCounts { records: 1, calls: call.count.into(), ..CallCounts::default() };
    let mut text = Vec::new();
    PartRow { call, counts }.write(symbols, &mut text);
    let row = str::from_utf8(&text[1..]).expect("a part is UTF-8");
    let reread = read_sums(row).and_then(|(counts, nanoseconds, rest)| {
        let count = counts.calls.try_into().ok()?;
        Some(Gemm { count, nanoseconds, ..read_call(rest, symbols)? })
    });
    assert_eq!(reread, Some(call), "{row}");
}

fn check_export(export: Export, calls: &[Gemm]) {
    let (fit, mut exporter) = (export.fitter(), (export.target.exporter)());
    let is_command = export.target.name.ends_with("-bench");
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" \n_.+-".contains(byte);
    for FittedCall { call, .. } in calls.iter().map(fit).filter(|it| !it.is_left_out) {
        let mut line = Vec::new();
        exporter.row(&call, Some(call.count.into()), &mut line);
        let line_feed = line.iter().position(|&byte| byte == b'\n');
        assert_eq!(line_feed, line.len().checked_sub(1), "{}", line.escape_ascii());
        assert!(!is_command || line.iter().all(is_plain), "{}", line.escape_ascii());
    }
    exporter.finish(&mut Vec::new());
}
