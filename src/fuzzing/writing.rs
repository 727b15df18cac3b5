//! Checks that any parsed call can be written to a part and to every export.

use bstr::ByteSlice;
use indexmap::IndexSet;

use crate::gemm::{CallCounts, Fp8, Gemm, Symbols};
use crate::output::{Export, ExportOptions, TARGETS};
use crate::part::{PartRow, read_call, read_sums};
use crate::tally::FittedCall;

pub fn check_calls(calls: &[(Gemm, u64)], symbols: &Symbols) {
    let distinct = Vec::from_iter(calls.iter().map(|&(call, _)| call).collect::<IndexSet<_>>());
    distinct.iter().for_each(|&call| check_row_of_part(call, symbols));
    for target in TARGETS {
        for fp8 in [None, Some(Fp8::Ocp), Some(Fp8::Fnuz)] {
            let options = ExportOptions { fp8, asks_for_counts: true, ..ExportOptions::default() };
            check_export(Export { target, options }, &distinct);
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
    let (mut fitted, mut exporter) = (Vec::new(), export.exporter());
    export.fitter()(calls, &mut fitted);
    let is_command = export.target.name.ends_with("-bench");
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" \n_.+-".contains(byte);
    let is_in_script = |byte: &u8| export.target.name == "torch-bench" && b",=".contains(byte);
    for FittedCall { call, .. } in fitted.into_iter().filter(|it| !it.is_left_out) {
        let mut line = Vec::new();
        exporter.row(&call, Some(call.count.into()), &mut line);
        // aiter's first row comes with its header.
        let line = line.strip_prefix(b"B,").unwrap_or(&line);
        let header_len = if line.starts_with(b"M,N,K") { line.find_byte(b'\n') } else { None };
        let line = &line[header_len.map_or(0, |len| len + 1)..];
        assert_eq!(line.find_byte(b'\n'), line.len().checked_sub(1), "{}", line.escape_ascii());
        assert!(
            !is_command || line.iter().all(|byte| is_plain(byte) || is_in_script(byte)),
            "{}",
            line.escape_ascii()
        );
    }
    exporter.finish(&mut Vec::new());
}
