use std::fs;

use crate::corpus::corpus;
use crate::support::*;

/// What rocblas-bench prints for [`line`] with another ldb, and with `--log_datatype` if typed.
fn result(m: u64, a_type: Option<&str>, ldb: u64, us: f64) -> String {
    let (names, types) = a_type.map_or(("", String::new()), |name| {
        ("a_type,b_type,c_type,d_type,compute_type,", format!("{name},").repeat(5))
    });
    format!(
        "{names}transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,rocblas-Gflops,us\n\
         {types}N,N,{m},24,32,1,{m},0,{ldb},{m}, 1, {us}\n"
    )
}

fn joined(log: &str, results: &str, flags: &str) -> Run {
    let scratch = Scratch::with(&[("log", &log), ("results", &results)]);
    run(scratch.gemmx(&["log", "--timings", "results", "--no-header"]).args(flags.split(' ')))
}

#[test]
fn a_call_gets_the_best_time_of_the_results_that_agree_with_it() {
    let f32 = Some("f32_r");
    let results =
        [(32, 4.0), (32, 2.0), (64, 1.0)].map(|(ldb, us)| result(8, f32, ldb, us)).concat()
            + &result(9, f32, 64, 5.0);
    let log = line(8).repeat(3) + &line(9).repeat(2) + &line(10);
    let run = joined(&log, &results, "--columns M,count,time_us,gflops,total_us");
    run.expect(
        0,
        "8,3,2,6.144,6\n9,2,5,2.7648,10\n10,1,,,\n",
        "of 3 rows, 1 matched loosely, by shape; 1 left without a time",
    );
    assert_eq!(joined(&log, &results, "--columns M --sort total_us --cover 60").out, "9\n");
    assert_eq!(joined(&log, &results, "--columns M,total_us --all --where M=9").out, "9,5\n9,5\n");
    joined(&log, &results, "--columns TransA,time_us").expect(0, "N,2\n", "1 timed by only some");
}

#[test]
fn a_time_never_goes_to_another_type() {
    let (single, half) = (line(8), line(8).replace("f32_r", "f16_r"));
    let flags = "--columns a_type,time_us";
    let both = single.clone() + &half;
    assert_eq!(joined(&both, &result(8, Some("f16_r"), 32, 2.0), flags).out, "f32_r,\nf16_r,2\n");

    let untyped = result(8, None, 32, 2.0);
    assert_eq!(joined(&single, &untyped, flags), Run::clean("f32_r,2\n"));
    joined(&both, &untyped, flags).expect(0, "f32_r,\nf16_r,\n", "2 left without a time");
    assert_eq!(joined(&both, &untyped, &format!("{flags} --where a_type=f32_r")).out, "f32_r,\n");

    let widening = "hipblaslt-bench -m 8 -n 24 -k 32 --c_type f32_r --d_type f32_r\n";
    assert_eq!(joined(widening, &result(8, Some("f16_r"), 32, 2.0), flags).out, "f16_r,\n");
    let two_types = result(8, Some("f16_r"), 32, 2.0) + &result(8, Some("f32_r"), 32, 3.0);
    assert_eq!(joined(&csv([8]), &two_types, "--columns M,time_us").out, "8,\n");
}

#[test]
fn tunableop_writes_milliseconds_and_tells_a_bias() {
    let log = ["", "--bias_vector"]
        .map(|bias| format!("hipblaslt-bench -m 8 -n 24 -k 32 --stride_a 0 {bias}\n"));
    let results = "GemmTunableOp_Half_NN,nn_8_24_32_ld_8_32_8,Default,0.002\n\
                   GemmAndBiasTunableOp_Half_NN,nn_8_24_32_ld_8_32_8,Default,0.0125\n";
    let times = joined(&log.concat(), results, "--columns options,time_us");
    assert_eq!((times.out.as_str(), times.err.contains("--timings")), (",2\nbias=1,12.5\n", false));

    let own = "TransA,TransB,M,N,K,a_type,options,time_us\nN,N,8,24,32,f16_r,,2\nN,N,8,24,32,f16_r,bias=1,12.5\n";
    assert_eq!(joined(&log.concat(), own, "--columns options,time_us").out, times.out);
}

#[test]
fn results_that_cannot_be_used_are_told() {
    joined(&line(8), &line(8), "--columns M,time_us").expect(
        0,
        "8,\n",
        "no times found in results",
    );
    joined(&line(8), &result(8, None, 32, 2.0), "--columns M").expect(
        0,
        "8\n",
        "shows only in time_us",
    );
    piped(&["--timings", "missing"], line(8)).expect(2, "", "missing: No such file");
    piped(&["--timings", "-"], line(8)).expect(2, "", "cannot be both");
}

#[test]
fn pytorchs_results_time_all_of_its_calls_but_the_fp8_product() {
    let Some(log) = corpus("nvidia/gpt2.lt2.log") else { return };
    let results = log.with_file_name("gpt2.results0.csv");
    let got = run(gemmx(["--columns", "shape,time_us", "--timings"]).arg(&results).arg(&log));
    let untimed: Vec<_> = got.out.lines().filter(|row| row.ends_with(',')).collect();
    assert_eq!((untimed, got.out.lines().count()), (vec!["T,N,224,160,1,320,f8_r,"], 21));
    assert!(got.out.contains("T,N,4096,288,1,256,bf16_r,12.072\n") && !got.err.contains("loose"));
}

#[test]
fn mkls_own_times_add_up() {
    let Some(log) = corpus("mkl/2026_basic.log") else { return };
    let microseconds = |line: &str| {
        let time = line.split_once(") ")?.1.split(' ').next().filter(|_| line.contains("GEMM("))?;
        let (number, unit) = time.split_at(time.find(char::is_alphabetic)?);
        let scale = [("ns", 1e-3), ("us", 1.0), ("ms", 1e3), ("s", 1e6)]
            .into_iter()
            .find(|known| known.0 == unit)?;
        Some(number.parse::<f64>().ok()? * scale.1)
    };
    let logged: f64 = fs::read_to_string(&log).unwrap().lines().filter_map(microseconds).sum();
    let rows = run(gemmx(["--no-header", "--columns", "total_us,shape"]).arg(&log)).out;
    let summed: f64 =
        rows.lines().map(|row| row.split_once(',').unwrap().0.parse::<f64>().unwrap()).sum();
    assert!(logged > 0.0 && (summed - logged).abs() < 1e-3, "{summed} {logged}");
    let report = run(gemmx(["report"]).arg(&log)).out;
    assert!(report.contains(&format!("Time      {:.1} ms", logged / 1e3)), "{logged} {report}");
}

/// Comparing each call with each result would take ten billion comparisons.
#[test]
fn a_sweep_of_one_size_gives_each_call_its_own_time() {
    let sweep = |time: fn(u32) -> String| -> String {
        (0..100_000)
            .map(|i| format!("64,64,64,{},{}{}\n", 64 + i / 300, i % 300, time(i)))
            .collect()
    };
    let results = format!("M,N,K,lda,alpha,time_us\n{}", sweep(|i| format!(",{}", i + 1)));
    let calls = format!("M,N,K,lda,alpha\n{}", sweep(|_| String::new()));
    let scratch = Scratch::with(&[("results.csv", &results), ("calls.csv", &calls)]);
    let flags =
        ["calls.csv", "--timings=results.csv", "--columns=M,N,K,lda,alpha,time_us", "-ogot"];
    assert_eq!(finish(scratch.gemmx(&flags).spawn().unwrap()), Run::clean(""));
    assert!(scratch.read("got") == results);
}
