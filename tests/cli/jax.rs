//! The profiles of JAX: real ones from GPUs, and those that it writes here on the CPU.

use bstr::ByteSlice;
use serde_json::Value;

use crate::corpus::corpus;
use crate::support::*;

fn profile(name: &str) -> Vec<u8> {
    liblzma::decode_all(std::fs::File::open(testdata(&format!("jax/{name}.xplane.pb.xz"))).unwrap())
        .unwrap()
}

#[test]
fn six_products_have_their_sizes_with_and_without_command_buffers() {
    let rows = "TransA,TransB,M,N,B,K,a_type,count\nN,N,4096,2048,1,1024,bf16_r,3\nT,N,1024,2048,1,4096,bf16_r,3\n\
        N,T,1024,1024,2,1024,bf16_r,3\nN,N,768,2048,1,1024,bf16_r,3\nN,T,512,512,1,384,f32_r,3\nT,N,256,256,8,64,bf16_r,3\n";
    for name in ["dots", "dots-no-buffers"] {
        assert_eq!(piped(&["--columns", "shape,count"], profile(name)), Run::clean(rows));
    }
}

#[test]
fn each_layout_is_the_one_that_cublaslt_has_logged() {
    let columns = "--columns shape,lda,ldb,ldc,strideA,strideB,strideC,c_type,compute_type,options";
    let logged = printed_rows(&testdata("jax/layouts.lt2.log.xz"), columns);
    assert_eq!(printed_rows(&testdata("jax/layouts-library.xplane.pb.xz"), columns), logged);
    // With its default flags, XLA generates some kernels, runs a loop as a command buffer, and splits two products along K.
    let by_default = printed_rows(&testdata("jax/layouts.xplane.pb.xz"), columns);
    let others = by_default.iter().filter(|row| !logged.contains(row)).map(|row| cells(row, "B,K"));
    assert_eq!(
        (by_default.len(), Vec::from_iter(others)),
        (logged.len(), vec!["128,256".into(), "2,1056".into()])
    );
}

#[test]
fn a_kernels_class_is_that_of_its_instruction() {
    let got = piped(&["breakdown"], profile("layouts"));
    let mut counts = Vec::from_iter(rows_of(&got.out).iter().map(|row| cells(row, "class,count")));
    counts.sort();
    assert_eq!(counts, ["attention,8", "convolution,2", "copy,14", "gemm,40", "idle,", "other,34"]);
}

#[test]
fn the_directory_that_jax_leaves_works_with_every_command() {
    let json =
        gzip(r#"{"displayTimeUnit":"ns","metadata":{"highres-ticks":true},"traceEvents":[{}]}"#);
    let members: [(&str, &dyn AsRef<[u8]>); _] = [
        ("out/plugins/profile/now/host.trace.json.gz", &json),
        ("out/plugins/profile/now/host.xplane.pb", &profile("dots")),
        ("out/plugins/profile/now/perfetto_trace.json.gz", &gzip(r#"{"traceEvents":[{}]}"#)),
    ];
    let scratch = Scratch::with(&members);
    scratch.write("out.tar", tar(&members));
    let parts = ["0/2", "1/2"].map(|shard| scratch.run(&["out", "--shard", shard]).out).concat();
    for command in [
        &["--count"][..],
        &["breakdown", "--by", "kernel"],
        &["report", "--to", "json"],
        &["--to", "hipblaslt-bench"],
    ] {
        let whole = scratch.run(&[command, &["out", "--strict"]].concat());
        assert!(
            whole.status == Some(0)
                && whole.out.lines().count() > 5
                && whole.err.contains("the JSON of JAX's profiler"),
            "{whole:?}"
        );
        assert_eq!(
            scratch.run(&[command, &["out.tar", "--strict", "-q"]].concat()),
            Run::clean(&whole.out)
        );
        assert_eq!(piped(command, &parts).out, whole.out);
    }
    assert!(scratch.run(&["diff", "out", "out"]).err.contains("GPU busy time of the trace"));
}

#[test]
fn the_json_of_a_profile_hides_no_table() {
    let json = r#"{"displayTimeUnit":"ns","metadata":{"highres-ticks":true},"traceEvents":[{}]}"#;
    let scratch = Scratch::with(&[("out/host.trace.json", &json), ("out/calls.csv", &csv([8]))]);
    assert_eq!(scratch.run(&["out"]).out, csv([8]));
}

#[test]
fn a_jax_job_gets_no_advice_that_is_for_pytorch() {
    let renamed = profile("layouts")
        .replace("gemm_fusion_dot_general_1", "layer_norm_of_a_library_1")
        .replace("loop_add_fusion", "layer_norm_more");
    let report = piped(&["report"], renamed).out;
    assert!(report.contains("What to change") && !report.contains("torch"), "{report}");
}

#[test]
fn a_profile_that_is_cut_short_gives_no_row_and_says_so() {
    let whole = profile("dots");
    for len in [40, whole.len() / 2, whole.len() - 1] {
        piped(&["--no-header"], &whole[..len]).expect(
            2,
            "",
            "the JAX profile is cut short or corrupt",
        );
    }
}

#[test]
fn the_first_finding_for_gpt_is_the_padding_that_gained_7_5_ms() {
    let Some(path) = corpus("jax/own/gpt.xplane.pb.xz") else { return };
    let got = run(gemmx(["report", "--to", "json", "--step-ms", "40"]).arg(&path));
    assert!(
        !got.out.to_lowercase().contains("torch")
            && got.out.contains("jax.jit")
            && got.err.is_empty(),
        "{got:?}"
    );
    let report: Value =
        serde_json::from_str(&run(gemmx(["report", "--to", "json"]).arg(path)).out).unwrap();
    let (first, saving) =
        (&report["findings"][0], report["findings"][0]["saving_us"].as_f64().unwrap());
    assert!(
        first["title"] == "Pad 50257 to 50304" && (5000.0..11250.0).contains(&saving),
        "{first}"
    );
}

#[test]
fn the_profiles_from_amd_have_their_published_answers() {
    let Some(path) = corpus("jax/public/mi300x_jax08_gemm.xplane.pb.xz") else { return };
    let rows = printed_rows(&path, "--columns shape,count,total_us,bound");
    let rows = rows
        .iter()
        .map(|row| format!("{} {:.0}", cells(row, "M,N,K,count"), sum([row], "total_us")));
    let answers = [
        "256,256,256,3 15",
        "1024,1024,1024,3 31",
        "4096,4096,4096,3 449",
        "8192,8192,4096,3 1833",
        "2048,2048,8192,3 352",
        "4096,16384,1024,3 553",
    ];
    assert_eq!(Vec::from_iter(rows), answers);
    let classes =
        run(gemmx(["breakdown"]).arg(path.with_file_name("mi300x_conv.xplane.pb.xz"))).out;
    assert!(classes.contains("convolution") && !classes.contains("gemm"), "{classes}");
}

/// The job lies in a folder whose name must reach no output.
fn job() -> Option<(Scratch, String)> {
    let python = python_with("jax")?.get_program().to_str()?.into();
    Some((
        Scratch::with(&[("secret/job.py", &std::fs::read(testdata("jobs/train_jax.py")).unwrap())]),
        python,
    ))
}

#[test]
fn gemmx_run_records_whole_steps_of_a_job() {
    let Some((scratch, python)) = job() else { return };
    let alone = run(std::process::Command::new(&python)
        .args(["secret/job.py", "100"])
        .current_dir(scratch.path("")));
    let got = scratch.run(&[
        "run",
        "-o",
        "out",
        "--wait",
        "0",
        "--steps",
        "4",
        &python,
        "secret/job.py",
        "100",
    ]);
    assert!(
        got.status == Some(0) && got.out == alone.out && !got.err.contains("warning"),
        "{got:?}"
    );
    let report: Value =
        serde_json::from_str(&scratch.run(&["report", "out", "--to", "json"]).out).unwrap();
    assert_eq!([&report["steps"], &report["calls"], &report["problems"]], [4, 20, 5]);
}

#[test]
fn a_jobs_own_profile_is_left_alone_and_read_without_its_paths() {
    let Some((scratch, python)) = job() else { return };
    let script =
        "import jax, runpy\nwith jax.profiler.trace('out'): runpy.run_path('secret/job.py')";
    scratch.run(&["run", &python, "-c", script, "3"]).err.find("a profiler of its own").unwrap();
    let rows = printed_rows(&scratch.path("out"), "--columns shape,count --where N=16");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| cells(row, "TransA,M,K,count"))),
        ["N,80,48,3", "N,24,80,3", "T,80,24,3"]
    );
    for command in
        [&["--columns", "full,kernel"][..], &["report", "--html", "-"], &["--shard", "0/1"]]
    {
        let got = scratch.run(&[command, &["out"]].concat());
        assert!(got.status == Some(0) && !(got.out + &got.err).contains("secret"));
    }
}
