use crate::corpus::corpus;
use crate::manual::{blocks, shell};
use crate::support::*;

fn linear(tokens: u64) -> String {
    format!(
        "hipblaslt-bench -m 64 -n {tokens} -k 32 --lda 32 --ldb 32 --ldc 64 --transA T -r bf16_r\n"
    )
}

fn rows(flags: &str, log: &str) -> String {
    let got =
        piped(&[&["-q", "--no-header"], &flags.split(' ').collect::<Vec<_>>()[..]].concat(), log);
    assert_eq!(got.status, Some(0), "{}", got.err);
    got.out
}

#[test]
fn each_rule_rounds_up() {
    let log: String = [0, 1, 16, 17, 256, 257, 1025, 4096, 4097].map(linear).concat();
    let sizes = |rule| rows(&format!("--all --columns N --bucket {rule}"), &log).replace('\n', " ");
    assert_eq!(sizes("N=pow2"), "0 1 16 32 256 512 2048 4096 8192 ");
    assert_eq!(sizes("n=AITER"), "0 16 16 32 256 288 1088 4096 4224 ");
    assert_eq!(sizes("N=pow2,N=100"), "0 100 100 100 300 300 1100 4100 4100 ");
    let huge = linear(i64::MAX as u64 - 1);
    assert_eq!(rows("--columns N --bucket N=pow2", &huge), format!("{}\n", i64::MAX - 1));
    for (rule, said) in
        [("N", "SIZE=RULE"), ("lda=8", "M, N, K or B"), ("N=0", "above 0"), ("N=-8", "above 0")]
    {
        piped(&["--bucket", rule], "").expect(2, "", said);
    }
}

#[test]
fn totals_and_conditions_are_those_of_the_calls_as_they_ran() {
    let log: String = [5, 7, 8, 9].map(linear).concat();
    let flops = |tokens: u64| 2 * 64 * 32 * tokens;
    let expected = format!("8,3,{},{}\n16,1,{},{}\n", flops(8), flops(20), flops(16), flops(9));
    assert_eq!(rows("--bucket N=pow2 --columns N,count,flops,total_flops", &log), expected);
    assert_eq!(rows("--bucket N=pow2 --columns N,count --where N<8", &log), "8,2\n");
    let serving = testdata("gpt2-train.log.gz");
    let [plain, rounded] = ["", " --bucket M=pow2 --bucket N=pow2 --bucket K=pow2 --bucket B=pow2"]
        .map(|flags| {
            printed_rows(
                &serving,
                &format!("--gpu h100 --columns shape,count,total_flops,total_us{flags}"),
            )
        });
    assert_ne!(plain, rounded);
    for column in ["count", "total_flops", "total_us"] {
        assert!((sum(&plain, column) / sum(&rounded, column) - 1.0).abs() < 1e-12, "{column}");
    }
}

#[test]
fn a_time_goes_only_to_the_size_that_was_measured() {
    let scratch = Scratch::with(&[
        ("log", &[5, 7].map(linear).concat()),
        ("times.csv", &"M,N,K,time_us\n64,7,32,3\n64,8,32,4\n"),
    ]);
    let got = scratch.run(&[
        "log",
        "--timings",
        "times.csv",
        "--bucket",
        "N=8",
        "--columns",
        "shape,total_us",
        "--no-header",
    ]);
    got.expect(0, "T,N,64,8,1,32,bf16_r,3\n", "timed by only some");
}

#[test]
fn ownership_goes_by_the_shapes_that_ran() {
    let trace = "rocblas_sgemm,N,N,9,24,32,1,0x1,9,0x2,32,0,0x3,9\n";
    assert_eq!(
        rows("--bucket M=16 --columns shape,count", &(line(8) + trace + &line(9))),
        "N,N,16,24,1,32,f32_r,2\n"
    );
}

#[test]
fn leading_dimensions_and_strides_grow_to_fit() {
    let grown = |layout: &str, buckets| {
        let log = format!("hipblaslt-bench -m 60 -n 30 -k 20 {layout}\n");
        rows(&format!("--columns B,lda,ldb,ldc,strideA,strideB,strideC --bucket {buckets}"), &log)
    };
    let dense = "--lda 60 --ldb 30 --ldc 100 --transB T --batch_count 3 --stride_a 0 --stride_b 600 --stride_c 3000";
    assert_eq!(grown(dense, "M=pow2,N=pow2,K=pow2,B=pow2"), "4,64,32,100,0,1024,3200\n");
    let heads = "--lda 60 --ldb 60 --ldc 60 --transA T --batch_count 3 --stride_a 20 --stride_b 20 --stride_c 9999";
    assert_eq!(grown(heads, "M=pow2,N=pow2"), "3,60,60,64,20,20,9999\n");
    assert_eq!(grown(heads, "K=pow2,B=pow2"), "4,128,128,60,32,32,9999\n");
    assert_eq!(grown("--batch_count 1", "M=64,B=4"), "1,,,,1,1,1\n");
}

#[test]
fn reports_diffs_parts_and_exports_show_the_rounded_problems() {
    let [first, second] = [[5, 7], [6, 8]].map(|tokens| tokens.map(linear).concat());
    let scratch = Scratch::with(&[("a", &first), ("b", &second), ("rounded", &linear(8))]);
    let run = |command: &str| scratch.run(&command.split(' ').collect::<Vec<_>>());
    assert!(run("report a --bucket N=pow2 --gpu h100").out.contains("Problems  1 "));
    assert_eq!(run("diff a b --exit-code").status, Some(1));
    assert_eq!(run("diff a b --exit-code --bucket N=pow2").status, Some(0));
    run("a --shard 0/1 -o part");
    for target in
        ["csv", "rocblas-bench", "hipblaslt-bench", "tensile", "tunableop", "aiter", "torch-bench"]
    {
        let expected = run(&format!("rounded --to {target}")).out;
        for input in ["a", "part"] {
            assert_eq!(
                run(&format!("{input} --to {target} --bucket N=pow2")).out,
                expected,
                "{target}"
            );
        }
    }
    assert_eq!(run("a --shard 0/1 --bucket N=pow2").status, Some(2));
}

#[test]
fn the_manuals_recipe_shows_the_gain_on_a_real_server() {
    let Some(log) = corpus("jobs/many-requests.lt2.log.xz") else { return };
    let scratch = Scratch::with(&[(
        "server.log",
        &liblzma::decode_all(std::fs::File::open(log).unwrap()).unwrap(),
    )]);
    let recipe =
        blocks("docs/serving.md", "sh").into_iter().find(|it| it.contains("split")).unwrap();
    assert_eq!(
        shell(&recipe, &scratch),
        Run::clean("N=1 covers 3%\nN=aiter covers 43%\nN=pow2 covers 96%\n")
    );
}
