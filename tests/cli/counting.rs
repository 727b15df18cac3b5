//! Each call counts once, whichever layers, ranks and files it came by.

use crate::support::*;

fn counted(name: &str, flags: &[&str]) -> Run {
    run(gemmx(["--no-header", "--columns", "api_type,M,source,count"])
        .args(flags)
        .arg(testdata(name)))
}

/// The trace record of [`line`].
fn trace(m: u64) -> String {
    format!("rocblas_sgemm,N,N,{m},24,32,1,0x1,{m},0x2,32,0,0x3,{m},atomics_allowed\n")
}

#[test]
fn the_reported_cases() {
    counted("layer3.log", &[]).expect(
        0,
        "gemm_ex,96,rocblas-trace,1\n",
        "note: set aside 1 rocblas-bench record",
    );
    assert_eq!(
        counted("profile-symbolic-flags.log", &[]),
        Run::clean("gemm_ex,96,rocblas-profile,9\n")
    );
    assert_eq!(
        counted("profile-three-ranks.log", &[]),
        Run::clean("gemm_ex,96,rocblas-profile,22\n")
    );
    assert_eq!(counted("only-hipblaslt.log", &[]), Run::clean("matmul,96,hipblaslt-bench,1\n"));
    let rows = "matmul,224,cublaslt,1\ngemm,128,cublas,1\ngemm_ex,48,cublas,1\n";
    counted("cublas-both.log", &[]).expect(
        0,
        rows,
        "cublas-both.log:57: a grouped call does not log its sizes",
    );
}

#[test]
fn leading_counts_can_be_turned_off() {
    let rows = |[a, b]: [u8; 2]| format!("gemm,16,rocblas-bench,{a}\ngemm,48,rocblas-bench,{b}\n");
    counted("leading-counts.log", &[]).expect(
        0,
        &rows([80, 5]),
        "note: took the number before 3 commands",
    );
    assert_eq!(counted("leading-counts.log", &["--no-leading-counts"]), Run::clean(rows([2, 1])));
    assert_eq!(run(&mut gemmx([testdata("leading-counts.log")])).err, "");
}

#[test]
fn the_first_source_owns_a_shape_across_files_and_no_shape_is_lost() {
    let scratch = Scratch::with(&[
        ("a", &log([1, 1, 2])),
        ("b", &[trace(3), trace(1), line(3), line(2)].concat()),
    ]);
    for (columns, rows) in
        [("M,source", "1,rocblas-bench,2\n2,rocblas-bench,2\n3,rocblas-trace,1\n"), ("K", "32,5\n")]
    {
        assert_eq!(
            scratch.run(&["-qc", "--no-header", "--columns", columns, "a", "b"]),
            Run::clean(rows)
        );
    }
    scratch.run(&["--all", "a", "b"]).expect(
        0,
        &csv([1, 1, 2, 3, 2]),
        "1 rocblas-bench record and 1 rocblas-trace record",
    );
    assert_eq!(scratch.run(&["--from", "ROCBLAS-trace", "a", "b"]), Run::clean(csv([3, 1])));
    // Ownership comes before conditions.
    assert_eq!(
        scratch.run(&["-q", "--where", "source=rocblas-trace", "a", "b"]),
        Run::clean(csv([3]))
    );
}

#[test]
fn a_type_that_classic_hides_is_still_a_shape_of_its_own() {
    let f64_line = line(1).replace("f32_r", "f64_r");
    let log =
        [line(1), f64_line, trace(1).replace("sgemm", "dgemm"), trace(1).replace("sgemm", "hgemm")]
            .concat();
    assert_eq!(piped(&["-qc", "--no-header"], log), Run::clean(row(1).replace('\n', ",3\n")));
}

#[test]
fn results_give_times_and_no_calls() {
    let results = "GemmTunableOp_float_NN,nn_1_24_32,Default,0.004\nGemmTunableOp_float_NN,nn_1_24_32,Default,0.002\n";
    let flags = ["--no-header", "--columns", "shape,count,time_us,gflops,total_us"];
    assert_eq!(piped(&flags, results), Run::clean("N,N,1,24,1,32,f32_r,1,2,0.768,2\n"));
    assert_eq!(
        piped(&flags, log([1, 1, 1]) + results),
        Run::clean("N,N,1,24,1,32,f32_r,3,2,0.768,6\n")
    );
}

#[test]
fn a_logs_own_times_are_summed() {
    let call =
        |time| format!("MKL_VERBOSE SGEMM(N,N,1,2,3,0x1,0x2,1,0x3,3,0x4,0x5,1) {time} CNR:OFF\n");
    let log = ["1.50ms", "2.25us", "3.01us"].map(call).concat().repeat(100);
    assert_eq!(
        piped(&["--no-header", "--columns", "count,time_us,total_us"], log),
        Run::clean("300,2.25,150526\n")
    );
}

#[test]
fn totals_never_wrap() {
    let record = |size: &str| {
        format!(
            "- {{ function: matmul, M: {size}, N: {size}, K: {size}, call_count: {} }}\n",
            u64::MAX
        )
    };
    let flags = ["--no-header", "--columns", "count,total_flops"];
    let calls = 2 * u128::from(u64::MAX);
    assert_eq!(
        piped(&flags, record("1").repeat(2)),
        Run::clean(format!("{calls},{}\n", 2 * calls))
    );
    for size in ["4000000000", "9000000000000000000"] {
        piped(&flags, record(size)).expect(2, "", "does not fit in 128 bits");
        assert_eq!(
            piped(&[&flags[..], &["--where", "M<9"]].concat(), record(size)),
            Run::clean("")
        );
    }
}

#[test]
fn own_output_in_a_log_directory_is_not_counted_again() {
    let scratch = Scratch::with(&[("logs/a.log", &log([1, 1]))]);
    let once = scratch.run(&["-c", "logs"]).out;
    for name in ["logs/old.csv", "tables/a.csv", "tables/b.csv"] {
        scratch.write(name, &once);
    }
    scratch.run(&["-c", "logs"]).expect(
        0,
        &once,
        "note: skipped logs/old.csv: it is gemmx's own output",
    );
    let twice = Run::clean(once.replace(",2\n", ",4\n"));
    assert_eq!(scratch.run(&["-c", "tables"]), twice);
    assert_eq!(scratch.run(&["-c", "logs/a.log", "logs/old.csv"]), twice);
}
