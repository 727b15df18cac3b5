//! Ranks that write to one file or pipe: doubtful calls, blends and overwritten logs.

use crate::support::*;

const ADVICE: &str = "log each rank to a file of its own";

fn doubtful(m: u64) -> String {
    line(m).replace("-k 32", "-k 3232")
}

#[test]
fn a_doubtful_call_keeps_its_row_and_count_and_has_no_work() {
    let input = line(8) + &doubtful(8).repeat(3);
    let got = piped(
        &["--no-header", "--gpu", "h100", "--columns", "K,bytes,count,total_flops,total_us"],
        &input,
    );
    assert!(
        got.out.starts_with("32,4864,1,12288,") && got.out.ends_with("\n3232,0,3,0,0\n"),
        "{}",
        got.out
    );
    assert!(
        got.err.contains("<stdin>:2: the call is doubtful: ldb is 32")
            && got.err.contains("kept 3 doubtful calls")
    );

    let exported = piped(&["--to", "rocblas-bench"], &input);
    assert!(
        exported.out.lines().count() == 1
            && exported.err.contains("left out 1 problem: a doubtful call")
    );
}

#[test]
fn a_doubtful_call_takes_no_time_from_its_log_or_from_timings() {
    let mkl = "MKL_VERBOSE SGEMM(N,N,8,24,32,0x1,0x2,7,0x3,32,0x4,0x5,8) 9.00us\n";
    piped(&["--columns", "M,total_us"], mkl).expect(0, "M,total_us\n8,0\n", "doubtful");

    let log = line(8) + &line(8).replace("--lda 8", "--lda 7");
    let scratch = Scratch::with(&[("a.log", &log), ("t.csv", &"M,N,K,time_us\n8,24,32,5\n")]);
    let got = scratch.run(&[
        "a.log",
        "--timings",
        "t.csv",
        "--columns",
        "shape,count,total_us",
        "--no-header",
    ]);
    got.expect(0, "N,N,8,24,1,32,f32_r,2,5\n", "doubtful");
}

#[test]
fn what_people_write_is_never_doubtful() {
    for input in [
        "rocblas-bench -f gemm -m 8 -n 8 -k 8 --lda 1\n",
        &doubtful(8).replace('\n', " -i 100\n"),
        "hipblaslt-bench -m 8 -n 8 -k 8 --lda 1\n",
        "- { function: matmul, M: 8, N: 8, K: 8, transA: N, lda: 1 }\n",
        "M,N,K,TransA,lda\n8,8,8,N,1\n",
    ] {
        let got = piped(&["--columns", "flops"], input);
        assert!(!got.err.contains("doubtful") && sum(&rows_of(&got.out), "flops") > 0.0, "{input}");
    }
}

#[test]
fn shards_give_the_doubtful_calls_and_warnings_of_one_run() {
    let log = [line(8), doubtful(8), line(9)[..70].into(), line(9), doubtful(8)].concat();
    let scratch = Scratch::with(&[("a.log", &log)]);
    let parts: String =
        ["0/2", "1/2"].map(|shard| scratch.run(&["a.log", "--shard", shard]).out).concat();
    let flags = ["--columns", "shape,count,total_flops"];
    let (merged, single) = (piped(&flags, parts), piped(&flags, &log));
    merged.expect(0, &single.out, "kept 2 doubtful calls");
    assert!(
        merged.err.contains(ADVICE) && merged.err.lines().count() == single.err.lines().count()
    );
}

#[test]
fn the_halves_of_two_records_give_no_row() {
    let blends = [
        std::fs::read_to_string(testdata("blend.log")).unwrap(),
        line(8).replace(" --alpha 1 --lda 8", "8"),
        line(8).replace(" --alpha 1 --lda 8 --ldb 32 --beta 0 --ldc 8", "00704 --batch 64"),
        line(8).replace('\n', "0 --stride_c 192 --batch_count 64\n"),
        line(8).replace('\n', "0 --beta 0 --ldc 192\n"),
    ];
    for blend in blends {
        let got = piped(&[], line(16) + &blend);
        got.expect(0, &csv([16]), "as if two records were mixed");
        assert_eq!(got.err.matches(ADVICE).count(), 1, "{blend}");
    }
}

#[test]
fn a_hole_in_a_log_is_reported_and_one_in_a_binary_file_is_not() {
    for len in [300, 65_540, 200_000] {
        let got = piped(&[], [line(8), "\0".repeat(len), line(16)].concat());
        got.expect(0, &csv([8, 16]), "<stdin>:2: a run of NUL bytes");
        assert!(got.err.contains("skipped 1 damaged record") && got.err.contains(ADVICE));
    }
    let binary = ["\x7fELF\x02", &"\0".repeat(300), "usage: app\n"].concat();
    assert_eq!(piped(&[], binary + &line(8) + &"\0".repeat(300)), Run::clean(csv([8])));
}
