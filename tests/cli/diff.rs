use crate::support::*;

const COUNTS: &str = "TransA,TransB,M,N,B,K,a_type,status,count_before,count_after\n";

fn diff(before: &str, after: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::with(&[("before", &before), ("after", &after)]);
    scratch.run(&[&["diff", "before", "after"], flags].concat())
}

#[test]
fn problems_are_added_removed_changed_or_the_same() {
    let (before, after) = (log([1, 2, 3, 3]), log([4, 3, 1]));
    let rows = [(1, "same,1,1"), (2, "removed,1,0"), (3, "changed,2,1"), (4, "added,0,1")];
    let rows = COUNTS.to_owned()
        + &rows.map(|(m, rest)| format!("N,N,{m},24,1,32,f32_r,{rest}\n")).concat();
    diff(&before, &after, &[]).expect(
        0,
        &rows,
        "1 added, 1 removed, 1 changed, 1 same; 4 calls before, 3 after",
    );
    diff(&before, &after, &["--exit-code"]).expect(1, &rows, "1 added, 1 removed");
    assert_eq!(diff(&before, &log([3, 2, 3, 1]), &["--exit-code"]).status, Some(0));
    let chosen =
        diff(&before, &after, &["-q", "--columns", "K", "--where", "M>1", "--to", "jsonl"]);
    assert_eq!(
        chosen,
        Run::clean("{\"K\":32,\"status\":\"changed\",\"count_before\":3,\"count_after\":2}\n")
    );
}

#[test]
fn libraries_compare_on_the_columns_that_both_have() {
    let same = format!("{COUNTS}N,N,8,24,1,32,f32_r,same,1,1\n");
    diff(&line(8), "GemmTunableOp_float_NN,nn_8_24_32_ld_8_32_8\n", &["--exit-code"]).expect(
        0,
        &same,
        "0 changed, 1 same",
    );
    let two_types = line(8) + &line(8).replace("f32_r", "f16_r");
    let untyped =
        "TransA,TransB,M,N,B,K,status,count_before,count_after\nN,N,8,24,1,32,changed,2,1\n";
    diff(&two_types, &csv([8]), &[]).expect(0, untyped, "compared without a_type");
    assert!(diff("", &line(8), &[]).out.starts_with(COUNTS));
}

#[test]
fn the_summary_weighs_times_by_calls() {
    let before = "M,N,K,count,time_us\n1,1,1,9,10\n2,2,2,1,10\n3,3,3,5,1\n";
    let after = "M,N,K,count,time_us\n1,1,1,9,5\n2,2,2,1,35\n3,3,3,5,\n";
    let rows = "M,N,B,K,status,count_before,count_after,time_us_before,time_us_after,speedup\n\
                1,1,1,1,same,9,9,10,5,2\n2,2,1,2,same,1,1,10,35,0.285714\n3,3,1,3,same,5,5,1,,\n";
    let said = "1 faster and 1 slower; weighed by their 10 calls: 100 µs before, 80.0 µs after, a speed-up of 1.25x";
    diff(before, after, &["--exit-code"]).expect(0, rows, said);

    // Benchmark results without a log have no counts of calls to weigh the times by.
    let results = "GemmTunableOp_float_NN,nn_1_1_1,Default,0.005\nGemmTunableOp_float_NN,nn_2_2_2,Default,0.035\n";
    assert!(diff(before, results, &[]).err.contains(said));
}

#[test]
fn a_side_that_cannot_be_read_gives_no_rows() {
    let scratch = Scratch::with(&[("log", &line(8))]);
    scratch.run(&["diff", "log", "missing"]).expect(2, "", "missing: No such file");
    scratch.run(&["diff", "-", "-"]).expect(2, "", "cannot be both sides");
    scratch.run(&["diff", "log", "log", "--columns", "count"]).expect(2, "", "no column of a call");
    scratch.run(&["diff", "-", "log", "-o", "log"]).expect(2, "", "would overwrite it");
}
