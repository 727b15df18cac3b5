//! The report of a trace: its step, and the findings about it.

use serde_json::{Value, json};

use crate::corpus::corpus;
use crate::records::Job;
use crate::support::*;

fn report(flags: &str, input: impl AsRef<[u8]> + Send) -> Value {
    let flags = Vec::from_iter(["report", "--to=json"].into_iter().chain(flags.split_whitespace()));
    serde_json::from_str(&piped(&flags, input).out).unwrap()
}

/// Each finding's kind and saving in milliseconds.
fn findings(report: &Value) -> Vec<(&str, Option<f64>)> {
    let all = report["findings"].as_array().unwrap().iter();
    all.map(|it| (it["kind"].as_str().unwrap(), it["saving_us"].as_f64().map(|it| it / 1e3)))
        .collect()
}

/// The report of one of the corpus's jobs, with or without the true time of its step.
fn real_job(name: &str, step_ms: Option<f64>) -> Option<Value> {
    let trace = std::fs::read(corpus(&format!("steps/{name}.json.xz"))?).unwrap();
    let steps = if name == "small" { "--steps=2" } else { "" };
    Some(report(&step_ms.map_or(steps.into(), |time| format!("{steps} --step-ms={time}")), trace))
}

#[track_caller]
fn assert_near(saving: Option<f64>, real: f64) {
    assert!(saving.is_some_and(|it| it < 1.5 * real && real < 1.5 * it), "{saving:?}, not {real}");
}

#[test]
fn each_real_job_is_told_what_gained_most_and_about_how_much() {
    for (name, before, kind, last_place, after) in [
        ("lora-eager", 127.8, "pad", 0, 66.0),
        ("full-eager", 70.7, "fusion", 0, 53.1),
        ("full-compile", 53.1, "optimizer", 0, 45.0),
        ("small", 4.38, "host", 0, 1.74),
        ("attention", 17.4, "attention", 0, 10.7),
        ("loader", 60.1, "data-loader", 0, 10.8),
        ("vision", 84.2, "layout", 1, 59.2),
        ("rec-amp", 13.5, "optimizer", 1, 10.0),
        ("rec-amp", 13.5, "pad", 1, 10.5),
    ] {
        let Some(report) = real_job(name, Some(before)) else { return };
        let found = findings(&report);
        assert_near(
            found[..=last_place].iter().find(|it| it.0 == kind).and_then(|it| it.1),
            before - after,
        );
        assert_eq!(found.iter().filter(|it| it.0 == kind).count(), 1, "{name}");
    }
}

#[test]
fn no_real_job_is_told_what_it_has_done_or_what_would_not_help() {
    for (name, step_ms, needless) in [
        ("full-compile-fused", 45.0, &["fusion", "optimizer", "attention"][..]),
        ("vision-cl", 59.2, &["layout"]),
        ("unet", 8.06, &["layout"]),
        ("decode-eager", 8.34, &["attention"]),
        ("loader-workers", 10.8, &["data-loader", "attention"]),
    ] {
        for step_ms in [None, Some(step_ms)] {
            let Some(report) = real_job(name, step_ms) else { return };
            let kinds = Vec::from_iter(findings(&report).into_iter().map(|it| it.0));
            assert!(kinds.iter().all(|kind| !needless.contains(kind)), "{name}: {kinds:?}");
            assert!(!["unet", "decode-eager"].contains(&name) || kinds[0] != "host", "{name}");
        }
    }
}

#[test]
fn the_sample_is_told_to_fuse_its_attention_on_the_first_screen() {
    // The step took 32.0 ms, and 13.0 ms with fused attention.
    let trace = std::fs::read(testdata("traces/step.json.gz")).unwrap();
    let json = report("--step-ms=32", &trace);
    assert_near(findings(&json).first().filter(|it| it.0 == "attention").and_then(|it| it.1), 19.0);
    let text = piped(&["report"], trace).out;
    assert!(text.lines().take(24).any(|line| line.starts_with("1. Fuse the attention")), "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
}

#[test]
fn figures_are_for_one_step_of_the_mean_rank() {
    let rank = |number, eager| {
        let step =
            |job: Job| job.gemm([4096; 3], 200).eager(eager).idle(50).collective(900 - eager);
        (0..3).fold(Job::of_rank(number), |job, _| job.annotated("ProfilerStep#7", step)).text()
    };
    let traces = [rank(0, 100), rank(5, 700), rank(6, 100)].concat();
    let json = report("", &traces);
    let figures = ["calls", "steps", "step_us", "span_us", "busy_us", "slow_rank"]
        .map(|key| json[key].clone());
    assert_eq!(json!(figures), json!([9, 3, null, 1150.0, 1100.0, "5"]));
    assert_eq!((&json["classes"]["gemm"], &json["classes"]["idle"]), (&json!(200.0), &json!(50.0)));
    assert_eq!(findings(&json), [("communication", None), ("fusion", Some(0.15))]);
    assert_eq!(report("--steps=6", &traces)["busy_us"], 550.0);
    assert!(piped(&["report"], traces).out.contains("The others wait for rank 5"));
}

#[test]
fn idle_time_is_believed_only_with_the_time_of_a_step() {
    let job = |idle| Job::default().eager(500).idle(idle).eager(500).text();
    let fusion = ("fusion", Some(0.5));
    assert_eq!(findings(&report("", job(2900))), [fusion]);
    assert_eq!(findings(&report("", job(3100))), [("host", None), fusion]);
    assert_eq!(findings(&report("--step-ms=1.01", job(3100))), [fusion]);
    assert_eq!(findings(&report("--step-ms=1.2", job(3100))), [fusion, ("host", Some(0.2))]);
    let bound = report("--step-ms=3", job(3100));
    assert_eq!(findings(&bound), [("host", Some(2.0)), fusion]);
    assert!(bound["findings"][1]["evidence"].as_str().unwrap().contains("pays only after"));
    assert!(piped(&["report", "--step-ms=0.5"], job(0)).err.contains("give --steps"));
}

#[test]
fn a_slow_loader_is_found_without_the_time_of_a_step_and_is_not_taken_for_the_host() {
    let step = |job: Job, _| {
        job.annotated("enumerate(DataLoader)#_", |it| it.idle(9000)).gemm([8192; 3], 1500)
    };
    let trace = (0..2).fold(Job::default(), step).text();
    assert_eq!(findings(&report("--steps=2", &trace)), [("data-loader", None)]);
    assert_eq!(findings(&report("--steps=2 --step-ms=10.5", &trace)), [("data-loader", Some(9.0))]);
}

#[test]
fn the_products_of_unfused_attention_get_no_other_advice() {
    let job = |between| {
        let scores =
            Job::default().bmm([48, 2501, 64, 2501], 640).kernel("aten::op", between, 1900);
        report("", scores.bmm([48, 2501, 2501, 64], 570).text())
    };
    assert_eq!(
        findings(&job("cunn_SoftMaxForward")),
        [("attention", Some(2.488)), ("fusion", Some(0.95))]
    );
    assert_eq!(findings(&job("mystery"))[0].0, "pad");
}

#[test]
fn a_small_part_of_the_job_never_speaks_for_it() {
    let text = piped(
        &["report"],
        Job::default().gemm([4096; 3], 200).kernel("my::op", "mystery", 9800).text(),
    )
    .out;
    assert!(
        text.contains("GEMMs are 2.0% of the GPU's busy time") && text.contains("my::op"),
        "{text}"
    );
    assert!(!text.contains("Nothing stands out") && !text.contains("main limit"), "{text}");
    let of_log = run(gemmx(["report", "--gpu=h100"]).arg(testdata("gpt2-train-padded.log.gz"))).out;
    assert!(
        of_log.contains("Shares are of the GEMM time. A trace")
            && of_log.contains("among the GEMMs"),
        "{of_log}"
    );
}

#[test]
fn gemms_that_run_at_once_share_their_time_whether_or_not_they_have_a_size() {
    let job = Job::default().alongside(|job| job.gemm([4096; 3], 200)).idle(100);
    let json = report("", job.kernel("my::experts", "fused_moe_kernel", 200).text());
    let times = [&json["busy_us"], &json["sized_gemm_us"], &json["findings"][0]["at_stake_us"]];
    assert_eq!(times, [300.0, 150.0, 150.0]);
}

#[test]
fn a_log_of_many_steps_gives_savings_for_one() {
    let log = std::fs::read(testdata("gpt2-train.log.gz")).unwrap();
    let [once, divided] =
        [report("--gpu=h100", &log), report("--gpu=h100 --steps=4", log.repeat(4))];
    assert_eq!((findings(&once), &once["busy_us"]), (findings(&divided), &Value::Null));

    let trace = Job::default().gemm([50257, 8192, 768], 5000).text();
    let command = "./rocblas-bench -f gemm_ex --transposeA T --transposeB N -m 50257 -n 8192 -k 768 \
                   --a_type bf16_r --b_type bf16_r --c_type bf16_r --d_type bf16_r --compute_type f32_r \
                   --lda 768 --ldb 768 --ldc 50257 --ldd 50257\n";
    let beside = report("", tar(&[("log", &command.repeat(100)), ("trace", &trace)]));
    assert_eq!((&beside["calls"], findings(&beside)), (&json!(100), findings(&report("", &trace))));
}

#[test]
fn a_kernel_that_is_named_like_a_class_has_the_colour_of_its_own_class() {
    let kernel =
        json!({"ph": "X", "cat": "kernel", "name": "copy", "pid": 0, "tid": 7, "ts": 1, "dur": 5});
    let page = piped(&["report", "--html=-"], json!({"traceEvents": [kernel]}).to_string()).out;
    assert_eq!(page.matches(r#"<tr class="other">"#).count(), 2, "{page}");
}
