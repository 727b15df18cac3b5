//! What the libraries really write, and the forms in which people pass it on.

use crate::support::*;

/// Checks a file's rows, and that each line of the messages has its part of `said`.
#[track_caller]
fn check(file: &str, columns: &str, rows: &[&str], said: &[&str]) {
    let got = run(gemmx(["--no-header", "--columns", columns]).arg(testdata(file)));
    assert_eq!((got.status, got.out.lines().collect()), (Some(0), rows.to_vec()), "{file}");
    let messages: Vec<_> = got.err.lines().filter(|line| line.starts_with("gemmx")).collect();
    let is_said = messages.iter().zip(said).all(|(line, part)| line.contains(part));
    assert!(is_said && messages.len() == said.len(), "{file}: {}", got.err);
}

#[test]
fn the_forms_of_public_reports_give_their_rows() {
    for (file, rows) in [
        ("cublas-old-batched.log", &["T,N,96,80,24,48,bf16_r,1,", "N,N,48,80,6,96,f32_r,1,"][..]),
        ("cublas-julia.log", &["N,N,130,70,1,50,f32_r,1,"]),
        (
            "results-one-header.csv",
            &["N,N,640,320,1,160,,1,12", "N,T,1280,320,1,160,,1,20", "T,N,2560,320,1,160,,1,36"],
        ),
        (
            "results-apostrophe.txt",
            &["T,N,512,64,1,256,bf16_r,1,5.5", "T,N,2304,384,1,1152,bf16_r,1,17.5"],
        ),
        ("results-blank-line.md", &["N,T,1500,1500,1,1500,,1,150"]),
        ("table-other-names.csv", &[",,192,576,32,288,bf16_r,1,", ",,192,576,8,288,f16_r,1,"]),
        ("pointer-spellings.log", &["T,N,210,140,1,70,f32_r,1,88.1", "N,N,9,7,1,0,f64_r,1,3.2"]),
        ("folded-yaml.yaml", &["T,N,672,28,1,336,bf16_r,44,"]),
    ] {
        check(&format!("public-reports/{file}"), "shape,count,time_us", rows, &[]);
    }
    check(
        "public-reports/tune-output-type.csv",
        "a_type,c_type,d_type",
        &["f16_r,f32_r,f32_r"],
        &[],
    );
    check(
        "public-reports/counts-dropped.log",
        "M,count",
        &["960,640", "50,18"],
        &["before 2 records"],
    );
    check(
        "public-reports/table-column-b.csv",
        "M,B",
        &["1792,3"],
        &[r#"columns "Provider", "A", "B", "C";"#],
    );
}

#[test]
fn a_form_that_is_not_read_gets_a_warning_and_no_guess() {
    let skipped = "skipped 1 damaged record";
    for (file, rows, said) in [
        ("wrapped-command.md", &[][..], &[":4: the command goes on", skipped, "no GEMM"][..]),
        ("continued-with-prefix.sh", &["100"], &[":2: the command goes on", skipped]),
        ("shell-variable.sh", &["700"], &[r#":2: the shell variable "${opts[@]}""#, skipped]),
        ("table-after-log.txt", &["160"], &[":2: a table that follows", skipped]),
        ("ray-folded.log", &["2560", "640"], &[":2: Ray has folded"]),
    ] {
        check(&format!("public-reports/{file}"), "M", rows, said);
    }
    let other_line = line(8) + "loss 0.5 [repeated 7x across cluster]\n";
    assert_eq!(piped(&[], other_line), Run::clean(csv([8])));
}

#[test]
fn every_way_to_hide_a_part_of_a_command_is_reported() {
    for (text, said) in [
        ("hipblaslt-bench -m 1 -n 2 -k 3 `\r\n  --transA T\r\n", "goes on"),
        (" * rocblas-bench -f gemm -m 1 -n 2 -k 3\n *   -r f64_r\n", "goes on"),
        ("hipblaslt-bench\n  -m 1 -n 2 -k 3\n", "goes on"),
        ("\"rocblas-bench -f gemm -r h \\\\\\n\",\n \"  -m 1 -n 2 -k 3\"\n", "goes on"),
        ("[0] rocblas-bench -f gemm -r h \\\n[0]  -m 1 -n 2 -k 3\n", "goes on"),
        ("hipblaslt-bench $OPTS -m 1 -n 2 -k 3\n", "$OPTS"),
        ("hipblaslt-bench -m 1 -n 2 -k 3 --flush $OPTS\n", "$OPTS"),
        ("rocblas-bench -f gemm $SIZES\n", "$SIZES"),
        ("rocblas-bench -f $f -m 1 -n 2 -k 3\n", "$f"),
        ("$BENCH -m 1 -n 2 -k 3 --transA T\n", "$BENCH"),
    ] {
        let got = piped(&["--strict"], text);
        got.expect(1, HEADER, said);
        assert!(got.err.contains("<stdin>:1: ") && got.err.contains("skipped 1 damaged"), "{text}");
    }
    let two = "hipblaslt-bench -m 1 -n 2 -k 3 -i $N\n# -m 4 -n 5 -k 6\n-f gemm -m 7 -n 8 -k 9\n";
    piped(&["--strict", "--columns", "M"], two).expect(0, "M\n1\n7\n", "2 hand-written");
}

#[test]
fn any_number_of_results_may_share_a_header() {
    let rows: String =
        (1..=30_000).map(|m| format!("N,T,{m},2,3,1,{m},0,2,{m}, 9.5, 7\n")).collect();
    let table = "transA,transB,M,N,K,alpha,lda,beta,ldb,ldc,rocblas-Gflops,us\n".to_owned() + &rows;
    let flags = ["--no-header", "--all", "--columns", "M,line", "--from", "rocblas-result"];
    let lines = (2..=30_000).map(|m| format!("{m},{}\n", m + 2));
    assert!(
        piped(&flags, line(8) + &table)
            == Run::clean(lines.fold("1,2\n".to_owned(), |all, it| all + &it))
    );
    piped(&flags, log([8; 1000]) + &table).expect(
        0,
        "1,1001\n",
        ":1001: several results share this header",
    );
}

#[test]
fn a_bad_result_or_a_remark_costs_no_later_result() {
    let table = "transA,transB,M,N,K,rocblas-Gflops,us\nN,T,1,2,3,9,7\nN,T,\"1,280\",2,3,9,7\n# again\nN,T,4,2,3,9,7\n";
    piped(&["--columns", "M"], table).expect(
        0,
        "M\n1\n4\n",
        "<stdin>:3: M takes a 64-bit whole number",
    );
}

#[test]
fn the_libraries_own_quirks_are_undone() {
    for (file, columns, rows) in [
        ("profile-grouped.log", "M,N,K,count", &["64,8,32,2", "64,24,32,2"][..]),
        ("result-adaptive.log", "M,B,time_us", &["64,1,10"]),
        (
            "trace-bgradb.log",
            "alpha,options",
            &["-3,bias=1 bias_source=b bias_type=f16_r gradient=1"],
        ),
        ("trace-f64.log", "M,alpha,beta", &["64,,"]),
        ("trace-i8.log", "M,alpha,beta", &["64,,"]),
        ("batch-mode.log", "B,strideA,strideD", &["8,1,1"]),
        ("bias-type-number.log", "options", &["bias=1 bias_type=bf16_r scale_a=1 scale_b=1"]),
        (
            "tunableop-2.15.csv",
            "N,a_type,compute_type",
            &["64,f8_r,", "32,f8_r,", "16,f32_r,bf16x9_r"],
        ),
    ] {
        check(&format!("upstream/{file}"), columns, rows, &[]);
    }
    check("upstream/profile-mask192.log", "M,count", &["64,3"], &["set aside 1 hipblaslt-profile"]);
}

#[test]
fn json_lines_read_back_as_the_csv_does() {
    for file in
        ["functions.log", "cublas-both.log", "traces/graph.json.gz", "upstream/tunableop-2.15.csv"]
    {
        let flags = ["-q", "--columns", "full,count,time_us"];
        let [from_csv, from_json] = ["csv", "jsonl"].map(|format| {
            piped(&flags, run(gemmx(flags).args(["--to", format]).arg(testdata(file))).out)
        });
        assert!(from_csv.out.lines().count() > 1);
        assert_eq!(from_json, from_csv, "{file}");
    }
    let torn = "{\"M\":1,\"N\":2,\"K\":3}\n{\"M\":4,\"N\n";
    piped(&["--columns", "M"], torn).expect(0, "M\n1\n", ":2: the row is not a JSON object");
    let first = "{\"M\":1,\"N\":2,\"K\":3,\"time_us\":NaN}\n{\"M\":4,\"N\":2,\"K\":3}\n";
    piped(&["--columns", "M"], first).expect(0, "M\n4\n", ":1: the row is not a JSON object");
}

#[test]
fn json_lines_may_have_keys_of_the_users_own() {
    let row = |m, extra| format!("{{\"M\":{m},\"N\":2,\"K\":3{extra}}}\n");
    let note = ",\"note\":\"slow\"";
    for (first, second) in [(note, ""), ("", note), (note, note)] {
        assert_eq!(
            piped(&["--columns=M"], row(1, first) + &row(4, second)),
            Run::clean("M\n1\n4\n")
        );
    }
}

#[test]
fn a_jobs_settings_on_the_first_line_of_its_log_are_no_call() {
    for value in ["\"bf16\"", "NaN"] {
        let settings = format!("{{\"M\": 1, \"N\": 2, \"K\": 3, \"setting\": {value}}}\n");
        assert_eq!(piped(&[], settings + "warming up\n" + &line(8)), Run::clean(csv([8])));
    }
}

#[test]
fn a_batch_without_strides_reads_back_without_them() {
    let old = "dnnl_verbose,exec,cpu,matmul,gemm:jit,undef,src_f32::blocked:acbd:f0 wei_f32::blocked:acbd:f0 \
               dst_f32::blocked:acbd:f0,,,2x3x4x5:2x3x5x6,0.5\n";
    for format in ["csv", "jsonl"] {
        let flags = ["--columns=full", "--to", format];
        let table = piped(&flags, old).out;
        assert!(table.contains(",,,") || table.contains("\"strideA\":null"), "{table}");
        assert_eq!(piped(&flags, &table), Run::clean(table.clone()));
    }
}

#[test]
fn usual_spellings_work_and_a_text_that_no_call_has_gets_a_note() {
    let kept = |flags: [&str; 2]| {
        run(gemmx(flags).args(["--columns", "a_type"]).arg(testdata("gpt2-train.log.gz")))
    };
    for condition in ["a_type=bfloat16", "a_type=torch.bfloat16", "a_type=BF16", "options=bias"] {
        assert_eq!(kept(["--where", condition]), Run::clean("a_type\nbf16_r\n"), "{condition}");
    }
    kept(["--where", "a_type=fp16"]).expect(0, "a_type\n", "no row matches \"a_type=fp16\"");
    let both_layers = run(gemmx(["--from", "rocblas", "-c"]).arg(testdata("layer3.log")));
    assert_eq!(both_layers, run(gemmx(["-c"]).arg(testdata("layer3.log"))));
}

#[test]
fn a_report_on_a_table_without_counts_says_so() {
    let scratch = Scratch::with(&[("a.csv", &csv([8, 16])), ("b.csv", &"M,N,K,count\n1,2,3,4\n")]);
    for command in [&["report", "a.csv"][..], &["diff", "a.csv", "b.csv"]] {
        assert_eq!(scratch.run(command).err.matches("no count column").count(), 1);
    }
}
