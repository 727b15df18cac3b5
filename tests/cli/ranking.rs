//! `--where`, `--sort`, `--top` and `--cover`.

use crate::support::*;

/// The M of each row printed. By work, the rows hold 10, 40, 30, 10 and 10 percent.
#[track_caller]
fn sizes(flags: &str) -> String {
    let args: Vec<_> =
        ["-q", "--no-header", "--columns", "M"].into_iter().chain(flags.split(' ')).collect();
    let got = piped(&args, log([2, 40, 2, 15, 15, 2, 2, 10, 2, 5, 5]));
    assert_eq!((got.status, got.err.as_str()), (Some(0), ""));
    got.out.trim_end().replace('\n', " ")
}

#[test]
fn the_largest_come_first_and_ties_keep_their_order() {
    assert_eq!(sizes("--sort total_flops"), "40 15 2 10 5");
    assert_eq!(sizes("--sort count"), "2 15 5 40 10");
    assert_eq!(sizes("--sort flops"), "40 15 10 5 2");
    assert_eq!(sizes("--top 2"), "40 15");
    assert_eq!(sizes("--all --sort M --top 3"), "40 15 15");
}

#[test]
fn cover_keeps_the_shortest_run_exactly() {
    assert_eq!(sizes("--cover 70"), "40 15");
    assert_eq!(sizes("--cover 70.001%"), "40 15 2");
    assert_eq!(sizes("--cover 100 --top 4"), "40 15 2 10");
    assert_eq!(sizes("--cover 50 --sort count"), "2 15");
}

#[test]
fn conditions_on_calls_come_before_shares_and_those_on_totals_after() {
    assert_eq!(sizes("--where M>=10 --where m!=15,16"), "40 10");
    assert_eq!(sizes("--where a_type=s,F16_R --where transa=n --where flops<1e4"), "2 5");
    assert_eq!(sizes("--where count>1"), "2 15 5");
    assert_eq!(sizes("--where count>1 --where share>=50"), "");
    assert_eq!(sizes("--where M<40 --where share>=50"), "15");
}

#[test]
fn an_empty_cell_matches_only_not_equal_and_sorts_last() {
    let input = "-f gemm -m 1 -n 1 -k 1\n-f gemm -m 2 -n 1 -k 1 --lda -5\n";
    for (flag, value, rows) in
        [("--where", "lda<9", "2\n"), ("--where", "lda!=-5", "1\n"), ("--sort", "lda", "2\n1\n")]
    {
        assert_eq!(
            piped(&["-q", "--no-header", "--columns", "M", flag, value], input),
            Run::clean(rows)
        );
    }
}

#[test]
fn ranking_by_times_that_are_not_there_is_said() {
    piped(&["--sort", "total_us", "--cover", "50"], log([1, 2])).expect(
        0,
        &csv([1, 2]),
        "no row has a total_us",
    );
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    for (flags, said) in [
        ("--cover 0", "above 0"),
        ("--cover 50 --sort M", "count, total_flops or total_us"),
        ("--where M", "COLUMN OP VALUE"),
        ("--where M=x", "'x' is no value of M"),
        ("--where M>1,2", "only = and != take a list"),
        ("--where a_type>h", "takes only = and !="),
    ] {
        piped(&flags.split(' ').collect::<Vec<_>>(), "").expect(2, "", said);
    }
}
