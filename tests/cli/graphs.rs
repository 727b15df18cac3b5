//! Replayed graphs that take their sizes from other traces, and Triton templates.

use std::path::PathBuf;

use crate::corpus::corpus;
use crate::support::*;

const COUNTS: &str = "--columns=shape,count";

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(testdata(&format!("traces/graphs/{name}.json.gz"))).unwrap()
}

fn sorted(run: Run) -> (Vec<String>, String) {
    assert_eq!(run.status, Some(0), "{run:?}");
    let mut rows = Vec::from_iter(run.out.lines().skip(1).map(String::from));
    rows.sort();
    (rows, run.err)
}

fn with_sizes(flags: &str, replay: &PathBuf, lender: &PathBuf) -> (Vec<String>, String) {
    sorted(run(gemmx([flags]).arg(replay).arg("--sizes-from").arg(lender)))
}

/// A server's directory, and beside it the same steps without graphs.
fn server() -> Scratch {
    Scratch::with(&[
        ("job/0.json.gz", &sample("replay")),
        ("job/1.json.gz", &sample("replay")),
        ("job/capture_traces/0.json.gz", &sample("capture")),
        ("eager/0.json.gz", &sample("eager")),
        ("eager/1.json.gz", &sample("eager")),
    ])
}

#[test]
fn a_replay_has_the_problems_and_counts_of_the_same_steps_without_graphs() {
    for [replay, lender, eager] in [
        ["graphs/own/replay", "graphs/own/capture", "graphs/own/eager"],
        ["graphs/own/replay", "graphs/own/eager", "graphs/own/eager"],
        ["steps/decode-graph", "steps/decode-eager", "steps/decode-eager"],
    ] {
        let [Some(replay), Some(lender), Some(eager)] =
            [replay, lender, eager].map(|it| corpus(&format!("{it}.json.xz")))
        else {
            return;
        };
        assert_eq!(with_sizes(COUNTS, &replay, &lender), sorted(run(gemmx([COUNTS]).arg(eager))));
    }
}

#[test]
fn captures_without_names_and_runs_of_other_kernels_lend_nothing() {
    for (replay, lender, said) in [
        ("graphs/own/replay", "graphs/own/capture-only", "does not name their kernels"),
        ("steps/small-graph", "steps/small", "no run with operators has the same kernels"),
    ] {
        let [Some(replay), Some(lender)] =
            [replay, lender].map(|it| corpus(&format!("{it}.json.xz")))
        else {
            return;
        };
        let (rows, err) = with_sizes(COUNTS, &replay, &lender);
        assert!(rows.is_empty() && err.contains(said), "{rows:?} {err}");
    }
}

#[test]
fn the_public_servers_have_the_calls_and_times_of_their_answers() {
    let sglang = [
        "151936,32,4096,1,396.832",
        "24576,32,4096,36,2417.659",
        "4096,32,12288,36,1461.907",
        "4096,32,4096,36,602.344",
        "6144,32,4096,36,903.515",
    ];
    let vllm = [
        "201088,46,2880,1,346.637",
        "2880,8192,4096,24,7556.131",
        "32,8192,2880,24,591.769",
        "5120,8192,2880,24,9153.921",
    ];
    for (replay, capture, rows) in [
        ("traces/public/mi300-sglang-replay.json.gz", "sglang", &sglang[..]),
        ("graphs/public/vllm-piecewise-replay.json.xz", "vllm-piecewise", &vllm),
    ] {
        let (Some(replay), Some(capture)) =
            (corpus(replay), corpus(&format!("graphs/public/{capture}-capture.json.xz")))
        else {
            return;
        };
        assert_eq!(with_sizes("--columns=M,N,K,count,total_us", &replay, &capture).0, rows);
    }
}

#[test]
fn the_captures_in_a_directory_lend_their_sizes_to_every_command_and_shard() {
    let scratch = server();
    let eager = scratch.run(&[COUNTS, "eager"]);
    assert_eq!(sorted(scratch.run(&[COUNTS, "job"])), sorted(eager));
    assert_eq!(scratch.run(&["diff", "job", "eager", "--exit-code"]).status, Some(0));
    let operators = |input| {
        scratch.run(&["diff", input, "eager", "--by=class,operator", "--exit-code", "-q"]).status
    };
    assert_eq!([operators("job"), operators("job/0.json.gz")], [Some(0), Some(1)]);

    for shard in 0..3 {
        let part = scratch.run(&["job", "--shard", &format!("{shard}/3")]).out;
        scratch.write(&format!("parts/{shard}"), part);
    }
    for flags in [&["--columns=full,count,total_us"][..], &["breakdown", "--by=operator"]] {
        let [whole, merged] = ["job", "parts"].map(|it| scratch.run(&[flags, &[it]].concat()));
        assert_eq!(merged, whole);
    }
    scratch.write("parts/0", scratch.run(&["job", "--shard=0/3", "--sizes-from=eager"]).out);
    assert_eq!(scratch.run(&["parts"]).status, Some(2));
}

#[test]
fn a_trace_that_lends_adds_no_calls_and_is_not_overwritten() {
    let scratch = server();
    let rows = scratch.run(&[COUNTS, "job"]);
    scratch.write("job/capture.json.gz", sample("capture"));
    assert_eq!(scratch.run(&[COUNTS, "job", "--sizes-from=job/capture.json.gz"]), rows);
    assert_eq!(
        scratch.run(&[COUNTS, "eager", "--sizes-from=eager"]),
        scratch.run(&[COUNTS, "eager"])
    );
    scratch.run(&["job", "--sizes-from=eager/0.json.gz", "-o", "eager/0.json.gz"]).expect(
        2,
        "",
        "would overwrite",
    );

    scratch.write("app.log", line(8));
    let replay = |lender| scratch.run(&["--columns=M", "job/0.json.gz", "--sizes-from", lender]);
    replay("app.log").expect(0, "M\n", "no trace found to lend its sizes");
    assert_eq!(replay("missing").status, Some(2));
}

#[test]
fn an_archive_skips_its_captures_unless_it_lends_them_too() {
    let scratch = server();
    crate::manual::shell("tar cf job.tar job", &scratch);
    scratch.run(&["--columns=M", "job.tar"]).expect(
        0,
        "M\n",
        "name the archive in --sizes-from too",
    );
    assert_eq!(
        scratch.run(&[COUNTS, "-q", "job.tar", "--sizes-from=job.tar"]),
        scratch.run(&[COUNTS, "job"])
    );
}

#[test]
fn the_command_that_a_finding_suggests_takes_the_same_sizes() {
    let scratch = server();
    let slow =
        crate::traces::unpacked("traces/graphs/replay.json.gz").replace("\"size\"", "\"grid\"");
    scratch.write("slow.json", slow.replace("\"dur\": ", "\"dur\": 9"));
    let report = scratch.run(&["report", "slow.json", "--sizes-from=eager", "--to=json"]).out;
    let json: serde_json::Value = serde_json::from_str(&report).unwrap();
    let command = json["findings"].as_array().unwrap().iter().find_map(|it| it["command"].as_str());
    crate::manual::shell(command.unwrap(), &scratch);
    assert!(scratch.read("slow.csv").contains("TunableOp"));
}

#[test]
fn the_library_takes_sizes_from_a_trace_too() {
    let path = |name| testdata(&format!("traces/graphs/{name}.json.gz"));
    let query = gemmx::Query::new("M,N,K").unwrap().sizes_from(path("capture"));
    assert_eq!(
        query.run([path("replay")]).unwrap().len(),
        query.run([path("eager")]).unwrap().len()
    );
    assert!(query.run([path("replay")]).unwrap().len() > 3);
}

#[test]
fn a_template_is_never_called_slow_nor_set_aside_for_a_log() {
    let trace = |name| {
        let lists = r#""Input type": ["c10::Half", "c10::Half", "c10::Half"], "Input Dims": [[4096, 2048], [2048, 8192], [4096, 8192]], "Input Strides": [[2048, 1], [8192, 1], [8192, 1]]"#;
        crate::records::Job::default().with_inputs(name, &format!(", {lists}"), name, 900).text()
    };
    let log =
        "./rocblas-bench -f gemm -r f16_r --transposeA N --transposeB N -m 8192 -n 4096 -k 2048\n";
    for (name, is_library) in [("aten::mm", true), ("triton_tem_fused_mm_0", false)] {
        assert_eq!(piped(&["report"], trace(name)).out.contains("Tune the slow"), is_library);
        let scratch = Scratch::with(&[("a.json", &trace(name)), ("b.log", &log.repeat(2))]);
        let count = scratch.run(&["--columns=count", "--no-header", "a.json", "b.log"]).out;
        assert_eq!(count, if is_library { "2\n" } else { "3\n" });
    }
}
