//! Whatever happens to a log, no row appears that nobody ran.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::Scanner;
use crate::gemm::{Dim, Gemm};
use crate::testing::{LOGGED, PREFIXES, SUFFIXES, fill, scan, seeded};

fn filled(templates: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(templates), any::<u64>(), any::<u64>()).prop_map(|(text, a, b)| fill(text, a, b))
}

fn calls(log: impl AsRef<[u8]>) -> Vec<Gemm> {
    scan(&mut Scanner::default(), log.as_ref()).0
}

/// Whether `cut` is `whole` with a shorter ldc that still holds M, which nothing can detect.
fn has_plausible_ldc(mut cut: Gemm, whole: &[Gemm]) -> bool {
    let holds_m = cut.dims[Dim::Ldc].get() >= cut.dims[Dim::M].get();
    whole.iter().any(|whole| {
        cut.dims[Dim::Ldc] = whole.dims[Dim::Ldc];
        holds_m && cut == *whole
    })
}

proptest! {
    #![proptest_config(seeded(200))]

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
        let (got, findings) = scan(&mut Scanner::default(), decorated.as_bytes());
        prop_assert_eq!((got, findings.damage), (calls(bare), vec![]));
    }

    #[test]
    fn a_cut_at_any_byte_invents_no_row(prefix in filled(PREFIXES), command in filled(LOGGED)) {
        let line = format!("{prefix}{command}\n");
        let whole = calls(&line);
        for len in 0..line.len() {
            let (got, findings) = scan(&mut Scanner::default(), &line.as_bytes()[..len]);
            for gemm in got.into_iter().filter(|gemm| !whole.contains(gemm)) {
                prop_assert!(findings.doubt.is_some() || has_plausible_ldc(gemm, &whole), "{len}");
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
        let (whole, intruder) = (calls(format!("{first}\n")), calls(&second));
        for len in 0..first.len() {
            let (head, tail) = first.split_at(len);
            let mut got = calls(format!("./rocblas-bench {head}{second}{tail}\n"));
            if let Some(intruder) = intruder.first() {
                let place = got.iter().position(|gemm| gemm == intruder);
                prop_assert!(place.is_some(), "{head}{second}");
                got.remove(place.unwrap());
            }
            for gemm in got {
                prop_assert!(whole.contains(&gemm) || has_plausible_ldc(gemm, &whole), "{head}{second}");
            }
        }
    }
}

/// A parser that searched ahead from each opening would take hours over these.
#[test]
fn endless_openings_are_read_in_one_pass() {
    for opening in [
        "./rocblas-bench -f gemm ",
        "-f gemm -m 1 \\\n",
        "-m=$",
        "-f!",
        "-- ",
        "-",
        "-k 1#",
        "rocblas_",
    ] {
        let log = opening.repeat(100_000) + "\n\n-f gemm -m 1 -n 2 -k 3\n";
        let sizes: HashSet<_> = calls(log).iter().map(|gemm| gemm.dims[Dim::K].get()).collect();
        assert_eq!(sizes, HashSet::from([Some(3)]), "{opening}");
    }
}
