//! Torn, hand-written and empty logs, and what gemmx says of them.

use crate::support::*;

#[test]
fn a_torn_log_keeps_its_whole_records() {
    let log = std::fs::read(testdata("torn.log")).unwrap();
    let out = csv([16]) + "N,N,gemm,48,56,1,64,48,48,48,64,none,1,1,1,1\n";
    let err = "gemmx: warning: <stdin>:2: another record or other text cuts the record short of -k\n\
               gemmx: warning: <stdin>:3: another record or other text cuts the record short of -n\n\
               gemmx: warning: skipped 2 damaged records\n";
    let got = piped(&[], &log);
    got.expect(
        0,
        &out,
        &format!("{err}gemmx: warning: several writers seem to have shared one stream"),
    );
    assert_eq!(got.err.lines().count(), 4);
    assert_eq!(piped(&["--strict", "-q"], &log), Run { status: Some(1), ..Run::clean(out) });
}

#[test]
fn strict_passes_noise_and_doubt() {
    let log = "noise -m 1\n".to_owned() + line(100).trim_end_matches("00\n");
    let out = csv([100]).replace("32,100,100", "32,1,1");
    piped(&["--strict"], log).expect(0, &out, "<stdin>:2: the input ends in --ldc with no newline");
}

#[test]
fn much_damage_is_told_briefly_with_true_lines_deep_in_a_log() {
    let block = log(std::iter::repeat_n(8, 9999)) + "rocblas-bench -f gemm -m 1 -n 2\n";
    let scratch = Scratch::with(&[("a.log", &block.repeat(9))]);
    let mut err = [1, 2, 3, 4, 5, 9]
        .map(|i| format!("gemmx: warning: a.log:{i}0000: -k is missing\n"))
        .concat();
    err += "gemmx: warning: skipped 9 damaged records (the first 5 and the last are shown)\n";
    for flag in ["-j3", "--no-mmap"] {
        assert_eq!(scratch.run(&[flag, "a.log"]), Run { err: err.clone(), ..Run::clean(csv([8])) });
    }
}

#[test]
fn a_record_with_no_break_spaces_is_damage_and_prose_is_not() {
    let sound = "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 48 -n 56 -k 64 \
                 --alpha 1 --lda 48 --ldb 64 --beta 0 --ldc 48\n";
    let out = piped(&[], sound.as_bytes()).out;
    let records = [
        sound,
        "hipblaslt-bench --api_method c -m 8 -n 8 -k 8 --transA N --transB N --a_type f16_r\n",
        "- { function: matmul, M: 8, N: 8, K: 8, transA: N, transB: N, call_count: 1 }\n",
        "MKL_VERBOSE SGEMM(N,N,8,8,8,0x1,0x2,8,0x3,8,0x4,0x5,8) 1.00us CNR:OFF Dyn:1\n",
        "I! cuBLAS (v13.1.0) function cublasStatus_t cublasSgemm_v2(cublasHandle_t) called:\n",
        "[aiter] shape is M:8, N:32, K:64, not found tuned config in a8w8_tuned_gemm.csv, will use default config!\n",
    ];
    for (record, space) in records.into_iter().flat_map(|it| [(it, "\u{a0}"), (it, "\u{a0} ")]) {
        let got = piped(&[], (record.replace(' ', space) + sound).as_bytes());
        got.expect(0, &out, "<stdin>:1: the record has no-break spaces");
        assert!(got.err.contains("skipped 1 damaged record"), "{record}{}", got.err);
    }
    let prose = "rm -f\u{a0}x; the function:\u{a0}none; its shape\u{a0}is odd; cuBLAS\u{a0}13\n";
    assert_eq!(piped(&[], (prose.to_owned() + sound).as_bytes()), Run::clean(out));
}

#[test]
fn hand_written_commands_get_one_note() {
    let path = testdata("hand-written.log");
    let got = run(&mut gemmx([&path, &path]));
    let out = [HEADER, "N,N,gemm,80,48,1,16,,,,,none,1,1,1,1\n"].concat();
    got.expect(0, &out, "gemmx: note: read 2 hand-written commands");
    assert_eq!(got.err.lines().count(), 1);
}

#[test]
fn log_text_reaches_neither_the_terminal_nor_a_cell() {
    let log = [
        line(1).replace("-m 1", "-m \x1b]0;title\x07"),
        line(2).replace("-m 2", "-m 2\u{9b}31m"),
        line(3).replace('\n', " --compute_type =SUM(A1)\n"),
        line(4).replace('\n', " --compute_type @x,+y\n"),
    ];
    let got = piped(&[], log.concat());
    got.expect(0, HEADER, "skipped 4 damaged records");
    assert!(got.err.chars().all(|letter| letter == '\n' || (' '..='~').contains(&letter)));
}

#[test]
fn a_log_without_a_gemm_says_what_it_held_and_how_to_log() {
    for (log, seen) in [
        ("", "the input is empty"),
        ("step 1\n", "saw 7 bytes of other text"),
        ("./rocblas-bench -f axpy -r f32_r -n 8\n", "saw 1 non-GEMM call"),
        (
            "rocblas_create_handle,atomics_allowed\nMKL_VERBOSE DGETRF(6,6)\n",
            "saw 2 non-GEMM calls",
        ),
        ("Tests:\n- name: a\n  function: gemm_ex\n  M: 1..9\n", "saw 1 test of a suite"),
    ] {
        let got = piped(&[], log);
        got.expect(0, HEADER, &format!("no GEMM found: {seen}"));
        assert!(got.err.contains("ROCBLAS_LAYER=2") && got.err.contains("hipBLASLt"));
        assert_eq!(piped(&["-q"], log), Run::clean(HEADER));
    }
}
