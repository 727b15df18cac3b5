//! Property tests: no wrapping, truncation or interleaving of a log may invent a row.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::formats::FORMATS;
use super::{ParseOptions, PlainParser};
use crate::gemm::{Dim, Gemm, Int, Source, Symbol, Validity};
use crate::testing::{LOGGED, PREFIXES, RECORDS, SUFFIXES, fill, scan, scanner, seeded};

fn filled(templates: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(templates), any::<u64>(), any::<u64>()).prop_map(|(text, a, b)| fill(text, a, b))
}

fn calls(log: impl AsRef<[u8]>) -> Vec<Gemm> {
    scan(&mut scanner(), log.as_ref()).0
}

/// Whether `cut` is one of `whole` with a truncated ldc that is still at least M: undetectable.
fn has_plausible_ldc(mut cut: Gemm, whole: &[Gemm]) -> bool {
    let holds_m = cut.dims[Dim::Ldc].get() >= cut.dims[Dim::M].get();
    whole.iter().any(|whole| {
        cut.dims[Dim::Ldc] = whole.dims[Dim::Ldc];
        holds_m && cut == *whole
    })
}

/// Whether `gemm` is the same problem as one of `whole`, apart from undetectable truncation.
fn is_one_of(gemm: Gemm, whole: &[Gemm]) -> bool {
    // A result that has lost its kernel is a well-formed call.
    let problem = |gemm: Gemm| Gemm {
        source: Source::Csv,
        label: Symbol::UNKNOWN,
        count: 1,
        validity: Validity::Sound,
        nanoseconds: Int::UNKNOWN,
        ..gemm
    };
    let whole: Vec<_> = whole.iter().copied().map(problem).collect();
    whole.contains(&problem(gemm)) || has_plausible_ldc(problem(gemm), &whole)
}

const WRAPPINGS: [(&str, &str); 5] = [
    ("[1,3]<stderr>:", "\n"),
    ("2026-03-14T09:26:53.5Z [rank0]: ", "\r\n"),
    ("", "\r"),
    ("\x1b[32m", "\x1b[0m\n"),
    ("{\"log\":\"", "\\n\",\"stream\":\"stderr\"}\n"),
];

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn decoration_changes_no_row(
        lines in prop::collection::vec((filled(PREFIXES), filled(LOGGED), filled(SUFFIXES)), 0..30),
        blank in select(&[" ", "\t", "   ", " \\\n  "][..]),
    ) {
        let bare: String = lines.iter().map(|(_, command, _)| format!("{command}\n")).collect();
        let decorate = |(prefix, command, suffix): &(_, String, _)| {
            format!("{prefix}{}{suffix}", command.replace(' ', blank))
        };
        let decorated: String = lines.iter().map(decorate).collect();
        let options = ParseOptions { reads_leading_counts: false, ..Default::default() };
        let (got, stats) = scan(&mut crate::testing::scanner_with(options), decorated.as_bytes());
        prop_assert_eq!((got, stats.damage), (calls(bare), vec![]));
    }

    #[test]
    fn each_line_of_any_record_may_be_wrapped(
        records in prop::collection::vec(filled(RECORDS), 1..9),
        wrapping in select(&WRAPPINGS[..]),
    ) {
        let bare = records.join("\n") + "\n";
        let (prefix, suffix) = wrapping;
        let escape = |line: &str| line.replace('"', if prefix.starts_with('{') { "\\\"" } else { "\"" });
        let wrapped: String = bare.lines().map(|line| format!("{prefix}{}{suffix}", escape(line))).collect();
        let (got, stats) = scan(&mut scanner(), wrapped.as_bytes());
        let (expected, clean) = scan(&mut scanner(), bare.as_bytes());
        prop_assert_eq!((got, stats.damaged()), (expected, clean.damaged()));
    }

    #[test]
    fn any_record_cut_by_any_other_blends_with_nothing(
        first in prop_oneof![filled(RECORDS), filled(LOGGED)],
        second in filled(RECORDS),
    ) {
        let second = format!("{second}\n");
        let (whole, second_calls) = (calls(format!("{first}\n")), calls(&second));
        for len in 0..first.len() {
            let log = format!("{}{second}", &first[..len]);
            let mut got = calls(&log);
            prop_assert!(got.ends_with(&second_calls), "{log}");
            got.truncate(got.len() - second_calls.len());
            prop_assert!(got.iter().all(|&gemm| is_one_of(gemm, &whole)), "{log}");
        }
    }

    #[test]
    fn any_record_cut_by_the_end_invents_no_row(record in filled(RECORDS)) {
        let whole = calls(format!("{record}\n"));
        for len in 0..=record.len() {
            let (got, stats) = scan(&mut scanner(), &record.as_bytes()[..len]);
            let is_sound = got.iter().all(|&gemm| is_one_of(gemm, &whole));
            prop_assert!(is_sound || stats.maybe_cut.is_some(), "{}", &record[..len]);
        }
    }

    #[test]
    fn a_cut_at_any_byte_invents_no_row(prefix in filled(PREFIXES), command in filled(LOGGED)) {
        let line = format!("{prefix}{command}\n");
        let whole = calls(&line);
        for len in 0..line.len() {
            let (got, stats) = scan(&mut scanner(), &line.as_bytes()[..len]);
            for gemm in got.into_iter().filter(|gemm| !whole.contains(gemm)) {
                prop_assert!(stats.maybe_cut.is_some() || has_plausible_ldc(gemm, &whole), "{len}");
            }
        }
    }

    #[test]
    fn a_record_that_cuts_into_another_is_kept_and_nothing_is_blended(
        first in filled(LOGGED),
        prefix in filled(PREFIXES),
        second in filled(LOGGED),
    ) {
        // After a cut, a newline would make a hand-written command, and a blank a whole value.
        let second = format!("{}{second}\n", prefix.rsplit('\n').next().unwrap().trim_start());
        // Digits appended to a number cannot be distinguished from its own digits.
        prop_assume!(!second.starts_with(|first: char| first.is_ascii_digit()));
        let (whole, second_calls) = (calls(format!("{first}\n")), calls(&second));
        for len in 0..first.len() {
            let (head, tail) = first.split_at(len);
            let mut got = calls(format!("./rocblas-bench {head}{second}{tail}\n"));
            if let Some(second_call) = second_calls.first() {
                let index = got.iter().position(|gemm| gemm == second_call);
                prop_assert!(index.is_some(), "{head}{second}");
                got.remove(index.unwrap());
            }
            for gemm in got {
                prop_assert!(whole.contains(&gemm) || has_plausible_ldc(gemm, &whole), "{head}{second}");
            }
        }
    }
}

/// The pages of a mapped file read as NULs once it is truncated, also around a cut that was found before.
#[test]
fn a_chunk_that_has_turned_to_nuls_gives_no_call() {
    let mut calls = Vec::new();
    assert_eq!((scanner().scan(&[0; 1000], 0..900, &mut calls).bytes, calls), (900, vec![]));
}

/// With unbounded lookahead, a parser would examine thousands of bytes for each byte of input.
#[test]
fn endless_openings_are_read_in_one_pass() {
    const MAX_EXAMINED_PER_BYTE: usize = 500;
    let openings = FORMATS.iter().flat_map(|format| format.openings).copied();
    for opening in openings.chain(
        [
            "./rocblas-bench -f gemm ",
            "-f gemm -m 1 \\\n",
            "-m=$",
            "-f!",
            "-- ",
            "-",
            "-k 1#",
            "rocblas_",
            "function: matmul, M: 1, ",
            "[Trace][cublasLtMatmul] A=1 ",
            "MKL_VERBOSE SGEMM(N,",
            "transA,transB,rocblas-Gflops,M,N,K,",
            "hipblaslt-bench -m 1 ",
            "hipblaslt-bench $x ",
            "[repeated 1x across cluster]",
            "M,N,K,",
        ]
        .map(str::as_bytes),
    ) {
        let log = [&opening.repeat(100_000 / opening.len())[..], b"\n\n-f gemm -m 1 -n 2 -k 3\n"]
            .concat();
        let opening = opening.escape_ascii();
        let examined: usize = PlainParser::default()
            .parse_all(&log, 0..log.len())
            .map(|(start, parsed)| match parsed.has_hit_end {
                true => log.len() - start,
                false => parsed.decided_by.unwrap_or(parsed.len.get()),
            })
            .sum();
        assert!(examined < MAX_EXAMINED_PER_BYTE * log.len(), "{opening}: {examined}");
        let sizes: HashSet<_> = calls(log).iter().map(|gemm| gemm.dims[Dim::K].get()).collect();
        assert_eq!(sizes, HashSet::from([Some(3)]), "{opening}");
    }
}
