//! Traces as they are saved, rewritten, cut and broken.

use proptest::prelude::*;
use serde_json::Value;

use super::super::{MAX_EVENT_BYTES, MAX_EVENTS, MAX_GEMM_OPERATORS, MAX_LABEL_BYTES, MAX_NESTING};
use super::read;
use crate::fuzzing;
use crate::testing::{LINEAR, Trace, check_columns, listing, request, seeded};

const COLUMNS: &str = "N,time_us";
const ROWS: &str = "1,11\n2,12\n3,13\n";
const CUT_SHORT: &str =
    "the trace is cut short, so it may lack calls, and its calls may lack their times";
const OTHER_TEXT: &str =
    "other text follows the trace here, and is not read; give it as a file of its own";
const INVALID: &str = "the trace is not valid JSON here, and is read on from its next whole event";
const COMMAND: &str = "./rocblas-bench -f gemm -r f32_r -m 5 -n 77 -k 5\n";

/// A trace that gives [`ROWS`]. The operator `other` is the second event, on lines 9 to 13.
fn three_calls(other: &str) -> String {
    let mut trace = Trace::default();
    for n in 1..=3 {
        trace.gemm("aten::mm", &format!("f16:{n}x16 f16:16x32"), 10 + n);
        trace.operator(if n == 1 { other } else { "aten::t" }, LINEAR, |_| {});
    }
    trace.text()
}

/// The error that stops a trace from being read.
fn refusal(text: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let (diagnostics, _) = request("M").run(listing([file.path()]), Vec::new()).unwrap();
    diagnostics.iter().map(|diagnostic| diagnostic.reason().to_string()).collect()
}

#[test]
fn white_space_and_the_order_of_keys_change_nothing() {
    let text = three_calls("a {\\\"quoted\\\"}, {name} \\\\");
    let json: Value = serde_json::from_str(&text).unwrap();
    for text in [
        text.replace('\n', ""),
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace(r#""pid": 9"#, r#""pid": "9""#),
        text.replace(r#", ""#, ",\n    \"").replace(".000,", ".000\n    ,"),
        text.replace(",\n    ", ",").replace(r#", ""#, r#",""#).replace(r#"": "#, r#"":"#),
        json.to_string(),
        format!("{json:#}"),
        json["traceEvents"].to_string(),
        text,
    ] {
        check_columns(COLUMNS, &text, ROWS, &[]);
        for chunk_bytes in [64, 700] {
            let got = request(COLUMNS).in_chunks(chunk_bytes, 3).on_log(&text);
            assert_eq!((got.text(), got.warnings.len()), (ROWS, 0), "{text}");
        }
    }
}

#[test]
fn a_call_has_the_line_of_its_operator() {
    check_columns("line", three_calls("aten::t"), "4\n14\n24\n", &[]);
}

#[test]
fn a_trace_that_is_cut_anywhere_gives_a_warning_and_no_wrong_row() {
    let text = three_calls("aten::t");
    let (first, last) = (text.find("  {").unwrap(), text.rfind("\n]").unwrap());
    for end in (first..last).step_by(7).chain(last..=text.rfind('}').unwrap()) {
        let got = read(COLUMNS, &text[..end]);
        let mut rows = got.text().lines().zip(ROWS.lines());
        assert!(rows.all(|(row, whole)| row == whole || row == &whole[..2]), "{end}");
        assert!(matches!(&got.warnings[..], [only] if only.ends_with(CUT_SHORT)), "{got:?}");
        assert!(end < last || got.text() == ROWS);
    }
}

#[test]
fn a_joined_trace_that_lacks_its_start_gives_a_warning() {
    let text = three_calls("aten::t");
    let joined = text.clone() + &text[text.find("aten::mm").unwrap()..];
    // The first whole event of the second trace is on the fifth of its lines.
    let line = text.lines().count() + 5;
    let warning = format!("{line}: the trace lacks its start, so it may lack calls");
    let skipped = format!("{}: {OTHER_TEXT}", line - 4);
    check_columns(COLUMNS, &joined, &[ROWS, &ROWS[5..]].concat(), &[&skipped, &warning]);
}

#[test]
fn a_broken_event_costs_only_itself() {
    for name in ["say \"hi", "a \"b\" c", "two\nlines", "a\"}, {\"b"] {
        let got = read(COLUMNS, three_calls(name));
        assert_eq!(got.text(), ROWS, "{name}");
        assert!(got.warnings.iter().all(|warning| warning.ends_with(INVALID)), "{got:?}");
        let chunked = request(COLUMNS).in_chunks(64, 2).on_log(three_calls(name));
        assert_eq!((chunked.rows, chunked.warnings), (got.rows, got.warnings), "{name}");
    }
    let text = three_calls("aten::t");
    let warning = |line: u32| format!("{line}: {INVALID}");
    check_columns(COLUMNS, text.replacen("aten::t", "\"", 1), ROWS, &[&warning(9)]);
    check_columns(COLUMNS, text.replacen("  },", "  }", 1), ROWS, &[&warning(9)]);
    check_columns(COLUMNS, text.replacen("aten::mm", "a\"", 1), &ROWS[5..], &[&warning(4)]);
    let not_utf8: Vec<_> =
        three_calls("~").bytes().map(|b| if b == b'~' { 0xff } else { b }).collect();
    check_columns(COLUMNS, not_utf8, ROWS, &[]);
}

#[test]
fn traces_and_logs_that_cat_has_joined_are_all_read_or_reported() {
    let text = three_calls("aten::t");
    check_columns(COLUMNS, text.repeat(2), &ROWS.repeat(2), &[]);
    check_columns(COLUMNS, text.trim_end().repeat(2), &ROWS.repeat(2), &[]);
    let skipped = format!("{}: {OTHER_TEXT}", text.lines().count() + 1);
    check_columns(COLUMNS, format!("{text}{COMMAND}{text}"), &ROWS.repeat(2), &[&skipped]);
    let misplaced = "4: a trace that follows other text is not read; give it as a file of its own";
    check_columns(COLUMNS, format!("{COMMAND}{text}"), "77,\n", &[misplaced]);
}

#[test]
fn metadata_is_never_read_as_a_log_or_as_events() {
    let metadata = format!(r#""metadata": {{"HISTORY": {COMMAND:?}, "runs": [1, {{"a": 2}}]}},"#);
    for key in ["\"deviceProperties\"", "\"traceEvents\"", "\"traceName\""] {
        let text = three_calls("aten::t").replace(key, &format!("{metadata}\n{key}"));
        for chunk_bytes in [64, 1 << 20] {
            let got = request(COLUMNS).in_chunks(chunk_bytes, 2).on_log(&text);
            assert_eq!((got.text(), got.warnings.len()), (ROWS, 0), "{key}");
        }
    }
}

#[test]
fn nesting_and_size_past_their_limits_are_refused() {
    let text = three_calls("aten::t");
    let with =
        |place: &str, value: &str| text.replacen(place, &format!("\"x\": {value}, {place}"), 1);
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let long = format!("\"{}\"", "a".repeat(MAX_EVENT_BYTES + (2 << 20)));
    for place in ["\"traceEvents\"", "\"External id\"", "\"traceName\""] {
        check_columns(COLUMNS, with(place, &nested(MAX_NESTING - 5)), ROWS, &[]);
        let too_deep = refusal(&with(place, &nested(MAX_NESTING + 1)));
        assert!(too_deep.ends_with("nested more than 1000 levels deep"), "{place}: {too_deep}");
        let too_long = refusal(&with(place, &long));
        assert!(too_long.ends_with("is longer than 16 MiB"), "{place}: {too_long}");
    }
    let never_closed = refusal(&format!("{{\"traceEvents\": {}", "[".repeat(5000)));
    assert_eq!(never_closed, "line 1: the trace's JSON is nested more than 1000 levels deep");
}

#[test]
fn more_events_or_names_than_their_limits_are_refused() {
    let repeated = |count, add: &dyn Fn(&mut Trace, usize)| {
        let mut trace = Trace::default();
        (0..count).for_each(|index| add(&mut trace, index));
        refusal(&trace.text())
    };
    let operator = |trace: &mut Trace, _| trace.operator("aten::mm", LINEAR, |_| {});
    assert_eq!(repeated(MAX_GEMM_OPERATORS, &operator), "");
    assert!(
        repeated(MAX_GEMM_OPERATORS + 1, &operator).ends_with("GEMM operators; record fewer steps")
    );
    let kernels = repeated(MAX_EVENTS / 2 + 1, &|trace, _| trace.kernel("gemm", 1));
    assert!(kernels.ends_with("operators, launches and kernels; record fewer steps"), "{kernels}");
    let names =
        repeated(MAX_LABEL_BYTES / 1000, &|trace, index| trace.kernel(&format!("{index:1000}"), 1));
    assert!(names.contains("the trace's distinct names take more than"), "{names}");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn chunks_never_change_a_spoilt_trace_without_a_warning(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9_usize, r#"[]\[{}",:\\\n0]{0,2}"#), 0..3),
    ) {
        let mut text = three_calls("aten::t");
        for (at, removed, inserted) in edits {
            let at = at.index(text.len());
            text.replace_range(at..text.len().min(at + removed), &inserted);
        }
        fuzzing::trace(text.as_bytes());
    }
}
