//! The report's "What to change", and the total times of `diff`.

use std::path::Path;

use crate::corpus::corpus;
use crate::records::{H100, Job};
use crate::support::*;

/// The first line of each finding, without its number.
fn findings(report: &str) -> Vec<&str> {
    let section = report.split_once("What to change\n").unwrap().1.split("\n\n").next().unwrap();
    let numbered = section.lines().filter(|line| line.starts_with(|it: char| it.is_ascii_digit()));
    numbered.map(|line| line.split_once(". ").unwrap().1).collect()
}

fn titles(report: &str) -> Vec<&str> {
    findings(report).into_iter().map(|finding| finding.split_once(':').unwrap().0).collect()
}

fn report_on_h100(log: &Path) -> String {
    run(gemmx(["report", "--gpu=h100"]).arg(log)).out
}

fn report_of_rows(gpu: &str, rows: &str) -> String {
    let table = format!("TransA,TransB,M,N,B,K,a_type,count,time_us\n{rows}");
    piped(&["report", "--gpu", gpu], table).out
}

/// What the `torch-bench` script prints for a slow problem and a fast one.
fn results_on(device: &str) -> String {
    let row = |m, us| format!("T,N,{m},4096,4096,bf16_r,torch-bench,{device},{us}\n");
    format!(
        "TransA,TransB,M,N,K,a_type,source,timed_on,time_us\n{}{}",
        row(4096, 900),
        row(8192, 380)
    )
}

#[test]
fn gpt2_is_told_to_pad_its_vocabulary_until_it_has() {
    // The measured saving was 12.8 ms.
    let report = report_on_h100(&testdata("gpt2-train.log.gz"));
    assert_eq!(
        findings(&report),
        ["Pad 50257 to 50304: saves an estimated 13.4 ms (46.7% of the GEMM time)"]
    );
    let padded = report_on_h100(&testdata("gpt2-train-padded.log.gz"));
    assert!(findings(&padded).is_empty() && padded.contains("Nothing stands out"), "{padded}");
}

#[test]
fn diff_shows_a_gain_although_the_shapes_have_changed() {
    let logs = ["gpt2-train.log.gz", "gpt2-train-padded.log.gz"].map(testdata);
    let said = run(gemmx(["diff", "--gpu=h100"]).args(logs)).err;
    let total = "28.8 ms estimated before, 15.3 ms estimated after, a speed-up of 1.88x";
    assert!(said.contains(total), "{said}");
}

#[test]
fn each_real_job_is_told_of_its_own_trouble() {
    for (job, title) in [
        ("bert-train-f32", "Use TF32"),
        ("moe-train", "Batch or group the small calls"),
        ("llama-serve", "Read the weights less often"),
    ] {
        let Some(log) = corpus(&format!("jobs/{job}.log.gz")) else { return };
        assert_eq!(titles(&report_on_h100(&log))[0], title);
    }
}

#[test]
fn a_servers_problems_fold_into_its_few_weight_matrices() {
    let Some(log) = corpus("jobs/llama-serve.log.gz") else { return };
    let report = report_on_h100(&log);
    let section = report.split_once("Weight matrices").unwrap().1.split("\n\n").next().unwrap();
    let words = |line: &str| line.split_whitespace().take(7).collect::<Vec<_>>().join(" ");
    let matrices: Vec<_> = section.lines().skip(2).map(words).collect();
    assert_eq!((matrices.len(), &matrices[0][..]), (5, "TN 14336 4096 bf16_r 1 to 10776"));
    assert!(report.contains("the main limit is memory"));
}

#[test]
fn a_length_that_varies_is_one_finding_and_does_not_hide_the_vocabulary() {
    let step = |n| format!("T,N,{n},{n},96,64,bf16_r,12,\nT,N,50257,{},1,768,bf16_r,1,\n", 8 * n);
    let report = report_of_rows("h100", &(301..900).map(step).collect::<String>());
    assert_eq!(
        titles(&report),
        ["Pad 50257 to 50304", "Pad a size that varies to a multiple of 8"]
    );
}

#[test]
fn tf32_is_advised_with_a_warning_and_only_where_the_gpu_has_it() {
    let row = "T,N,4096,4096,1,4096,f32_r,1,\n";
    let report = report_of_rows("a100", row);
    assert_eq!(titles(&report), ["Use TF32"]);
    assert!(report.contains("changes the"), "{report}");
    assert!(titles(&report_of_rows("mi210", row)).is_empty());
}

#[test]
fn a_finding_under_two_percent_of_the_time_is_left_out() {
    let rows =
        |count| format!("T,N,4097,4096,1,4096,bf16_r,1,\nT,N,4096,4096,1,4096,bf16_r,{count},\n");
    assert_eq!(titles(&report_of_rows("h100", &rows(200))), ["Pad 4097 to 4160"]);
    assert!(titles(&report_of_rows("h100", &rows(300))).is_empty());
}

#[test]
fn the_command_for_slow_problems_exports_just_those() {
    let calls = "TransA,TransB,M,N,K,a_type,count\n\
                 T,N,4096,4096,4096,bf16_r,10\nT,N,8192,4096,4096,bf16_r,10\n";
    let scratch = Scratch::with(&[("it's $x.csv", &calls), ("times.csv", &results_on(H100))]);
    let report = scratch.run(&["report", "it's $x.csv", "--timings=times.csv"]).out;
    assert_eq!(titles(&report), ["Tune the slow problems"]);
    let flags = report.lines().find_map(|line| line.trim().strip_prefix("gemmx ")).unwrap();
    let mut shell = std::process::Command::new("sh");
    run(shell.args(["-c", &format!("\"$0\" {flags}"), GEMMX]).current_dir(scratch.path("")));
    let line = "GemmTunableOp_BFloat16_TN,tn_4096_4096_4096_ld_4096_4096_4096\n";
    assert_eq!(scratch.read("slow.csv"), line);
}

#[test]
fn only_a_time_from_that_gpu_is_compared_with_the_model() {
    let report = |gpu, input: &str| piped(&["report", "--gpu", gpu], input).out;
    assert_eq!(titles(&report("h100", &results_on(H100))), ["Tune the slow problems"]);
    let saved_table = results_on(H100).replace("timed_on", "note");
    let mkl =
        "MKL_VERBOSE SGEMM(T,N,4096,4096,4096,0x1,0x2,4096,0x3,4096,0x4,0x5,4096) 900ms CNR:OFF\n";
    for (gpu, input) in [
        ("b200", &results_on(H100)[..]),
        ("h100", &results_on("cpu")),
        ("h100", &saved_table),
        ("h100", mkl),
    ] {
        let report = report(gpu, input);
        assert!(report.contains("\nCalls ") && !report.contains("Tune"), "{report}");
    }
}

#[test]
fn time_with_no_size_is_the_last_finding() {
    let report = piped(&["report"], crate::traces::unpacked("traces/graph.json.gz")).out;
    assert_eq!(findings(&report).last(), Some(&"Record the time that has no size: 41.1 µs unseen"));
    assert!(!report.contains('~'), "{report}");
}

#[test]
fn sizes_that_misalign_the_same_problems_are_one_finding() {
    let rows = "T,N,4095,8192,1,3001,bf16_r,1,\nT,N,2047,8192,1,4095,bf16_r,1,\nT,N,50257,8192,1,768,bf16_r,1,\n\
                T,N,13,64,1,2047,bf16_r,1,\n";
    let report = report_of_rows("h100", rows);
    assert_eq!(titles(&report), ["Pad 50257 to 50304", "Pad 4095, 3001 and 2047 together"]);
    assert!(report.contains("4096, 3008 and 2048"), "{report}");
}

#[test]
fn advice_says_what_it_needs_of_the_gpu_and_of_pytorch() {
    let small = |gpu, name| report_of_rows(gpu, &format!("T,N,512,16,1,512,{name},640,\n"));
    assert!(small("h100", "bf16_r").contains("functional.grouped_mm"));
    assert!(small("mi300x", "bf16_r").contains("ROCM_ALLOW_GROUP_GEMM_CK=1"));
    for report in [small("a100", "bf16_r"), small("h100", "f16_r")] {
        assert!(report.contains("torch.bmm") && !report.contains("grouped_mm"), "{report}");
    }
    assert!(piped(&["report"], results_on(H100)).out.contains("PyTorch 2.14"));
    assert!(report_of_rows("mi355x", "T,N,4096,4096,1,4096,f32_r,1,\n").contains("emulates"));
}

#[test]
fn no_command_is_given_that_would_export_nothing() {
    let text = Job::default().gemm([4096; 3], 900).text();
    assert!(piped(&["report"], &text).out.contains("--to tunableop"));
    let report = piped(&["report"], text.replace("Input Strides", "Other")).out;
    assert!(report.contains("needs their transposes") && !report.contains("--to "), "{report}");
}

#[test]
fn a_described_gpu_is_compared_with_its_makers_efficiency_or_with_none() {
    let traced = Job::default().gemm([4096; 3], 230).text().replace(H100, "");
    let titles_on = |gpu| titles(&piped(&["report", "--gpu", gpu], &traced).out).concat();
    assert_eq!(
        ["1307,5300", "1307,5300,amd", "1307,5300,nvidia"].map(titles_on),
        ["", "", "Tune the slow problems"]
    );
}

#[test]
fn a_gpu_with_unknown_peaks_gets_the_findings_that_need_none() {
    let job = Job::default().gemm([50257, 8192, 768], 9000).eager(4000);
    let got = piped(&["report"], job.text().replace(H100, "NVIDIA Z9"));
    assert_eq!(titles(&got.out), ["Pad 50257 to 50304", "Fuse the small operators"]);
    assert!(got.err.contains("does not know the traced GPU, NVIDIA Z9"), "{}", got.err);
}

#[test]
fn a_report_of_many_problems_is_the_same_on_any_number_of_threads() {
    let row = |n: u64| {
        format!(
            "N,T,{},{n},1,4096,bf16_r,{}\nT,N,{},{n},1,768,f32_r,2\n",
            1024 << (n % 3),
            n % 7 + 1,
            512 + n % 40
        )
    };
    let table =
        format!("TransA,TransB,M,N,B,K,a_type,count\n{}", String::from_iter((1..=9000).map(row)));
    let report = |flags: &[&str]| piped(&[&["report", "--gpu=h100"], flags].concat(), &table).out;
    let whole = report(&["-j1"]);
    assert!(
        whole.contains("Problems  18,000") && whole.contains("all its N (10 of 40)"),
        "{whole}"
    );
    assert_eq!(titles(&whole), ["Pad a size that varies to a multiple of 8", "Use TF32"]);
    assert_eq!(report(&["-j5"]), whole);
    // A condition on the totals narrows the findings too.
    assert_eq!(
        titles(&report(&["--where=count>2"])),
        ["Pad a size that varies to a multiple of 8"]
    );
}
