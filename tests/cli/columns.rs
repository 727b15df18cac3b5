//! `--columns` and `--to`.

use crate::support::*;

#[test]
fn classic_says_that_it_merged_types_and_full_does_not() {
    let log = std::fs::read(testdata("five-types.log")).unwrap();
    let classic = piped(&[], &log);
    assert_eq!(
        (classic.out.lines().count(), classic.err.matches("--columns full").count()),
        (3, 1)
    );
    let full = piped(&["--columns", "full"], &log);
    assert_eq!((full.out.lines().count(), full.err.as_str()), (6, ""));
}

#[test]
fn rows_are_distinct_on_the_columns_shown_in_any_letter_case() {
    let got = piped(&["--columns", "k, N", "--columns", "COUNT,n", "-c"], log([1, 2, 2]));
    assert_eq!(got, Run::clean("K,N,count\n32,24,3\n"));
}

#[test]
fn work_and_traffic() {
    let got = run(gemmx(["--no-header", "--columns", "a_type,alpha,flops,bytes,intensity"])
        .arg(testdata("old-batch-flag.log")));
    assert_eq!(got, Run::clean("f16_r,1,576000,105600,5.45455\n"));
    let log = "-f gemm -r c -m 2 -n 3 -k 4 --beta 1\n-f gemm -m -2 -n 3 -k 4\n-f gemm -r new -m 1 -n 1 -k 1\n";
    assert_eq!(
        piped(&["-q", "--no-header", "--columns", "flops,bytes,intensity"], log),
        Run::clean("192,256,0.75\n0,0,\n2,,\n")
    );
}

#[test]
fn a_mistyped_name_gets_the_nearest() {
    for (args, nearest) in [
        (["--columns", "m,stride_a"], "strideA"),
        (["--columns", "ful"], "full"),
        (["--sort", "totalflops"], "total_flops"),
        (["--where", "atype=h"], "a_type"),
        (["--from", "rocblas-trase"], "rocblas-trace"),
        (["--where", "source=mlk"], "mkl"),
    ] {
        piped(&args, "").expect(2, "", &format!("did you mean '{nearest}'?"));
    }
}

#[test]
fn file_and_line_say_where_and_stay_text() {
    let scratch = Scratch::with(&[("=a,\"b\".log", &(log([1, 1]) + "\n" + &line(2)))]);
    let run = |args: &[&str]| {
        scratch.run(&[args, &["--columns", "file,line,M", "=a,\"b\".log"]].concat())
    };
    let rows = ["1,1", "2,1", "4,2"].map(|row| format!("\"./=a,\"\"b\"\".log\",{row}\n")).concat();
    assert_eq!(run(&["--all", "--no-header"]), Run::clean(rows));
    let object = "{\"file\":\"=a,\\\"b\\\".log\",\"line\":4,\"M\":2}\n";
    assert_eq!(run(&["--all", "--to", "jsonl", "--where", "line>2"]), Run::clean(object));
    run(&[]).expect(2, "", "the line column needs --all");
}

#[test]
fn tsv_and_jsonl() {
    let input = line(8).replace("--alpha 1", "--alpha -nan");
    let columns = "TransA,B,ldd,strideA,compute_type,alpha,beta,options,count";
    let tsv = format!("{}\nN\t1\t8\t1\tnone\tnan\t0\t\t1\n", columns.replace(',', "\t"));
    assert_eq!(piped(&["--columns", columns, "--to", "tsv"], &input), Run::clean(tsv));
    let jsonl = r#"{"TransA":"N","B":1,"ldd":8,"strideA":null,"compute_type":null,"alpha":"nan","beta":0,"options":null,"count":1}"#;
    assert_eq!(
        piped(&["--columns", columns, "--to", "jsonl"], &input),
        Run::clean(format!("{jsonl}\n"))
    );
}

#[test]
fn the_manual_names_every_column_and_source_in_the_help() {
    let help = run(&mut gemmx(["--help"])).out;
    let section =
        |title: &str| help.split_once(title).unwrap().1.split("\n\n").next().unwrap().to_owned();
    for line in section("Columns:\n").lines() {
        let name = line.split_whitespace().next().unwrap();
        assert!(include_str!("../../docs/columns.md").contains(&format!("`{name}`")), "{name}");
    }
    for name in section("Sources:\n").split(',') {
        assert!(
            include_str!("../../docs/sources.md").contains(&format!("`{}`", name.trim())),
            "{name}"
        );
    }
}

#[test]
fn a_condition_folds_the_case_of_a_function_but_not_of_a_file() {
    let scratch = Scratch::with(&[("MKL", &line(1)), ("mkl", &line(2)), ("GEMM", &line(3))]);
    let rows = |test| scratch.run(&["MKL", "mkl", "GEMM", "--where", test]);
    assert_eq!(rows("file=MKL,GEMM"), Run::clean(csv([1, 3])));
    assert_eq!(rows("file=mkl"), Run::clean(csv([2])));
    assert_eq!(rows("api_type=GEMM"), Run::clean(csv(1..4)));
}
