//! Directories that hold gemmx's own exports and parts beside other files.

use crate::support::*;

#[test]
fn an_export_beside_its_log_is_skipped() {
    let log = std::fs::read(testdata("transformer.log")).unwrap();
    let counted = piped(&["-c"], &log).out;
    for target in [
        "rocblas-bench",
        "rocblas-yaml",
        "hipblaslt-bench",
        "hipblaslt-yaml",
        "tensile",
        "tunableop",
    ] {
        let scratch = Scratch::with(&[("logs/a.log", &log)]);
        for flag in ["-q", "--count"] {
            assert_eq!(
                scratch.run(&["logs", flag, "--to", target, "-o", "logs/export"]).status,
                Some(0)
            );
            scratch.run(&["logs", "-c"]).expect(
                0,
                &counted,
                "skipped logs/export: it is gemmx's own",
            );
        }
    }
}

#[test]
fn pytorchs_untuned_file_is_no_export() {
    let untuned = "GemmTunableOp_Half_TN,tn_128_64_256_ld_256_256_128\n";
    let scratch =
        Scratch::with(&[("logs/a.log", &line(8)), ("logs/tunableop_untuned0.csv", &untuned)]);
    assert_eq!(scratch.run(&["logs", "--columns", "M"]), Run::clean("M\n8\n128\n"));
}

#[test]
fn parts_are_merged_or_refused_and_never_passed_over() {
    let scratch =
        Scratch::with(&[("a.log", &log([8, 16])), ("parts/slurm-1.out", &"job started\n")]);
    let parts = ["0/2", "1/2"].map(|shard| scratch.run(&["a.log", "--shard", shard]).out);
    scratch.write("parts/0.part", &parts[0]);
    scratch.write("parts/1.part", &parts[1]);
    scratch.run(&["parts", "-o", "out.csv"]).expect(0, "", "skipped parts/slurm-1.out");
    assert_eq!(scratch.read("out.csv"), csv([8, 16]));

    let labelled = parts.concat().lines().map(|line| format!("0: {line}\n")).collect();
    for text in ["Welcome\n".to_owned() + &parts.concat(), labelled] {
        scratch.write("other/b.out", text);
        scratch.run(&["other", "-o", "out.csv"]).expect(
            2,
            "",
            "a partial result has other text before it",
        );
        assert_eq!(scratch.read("out.csv"), csv([8, 16]));
    }
    scratch.write("other/late.log", "noise\n".repeat(5000) + &line(24));
    scratch.run(&["other"]).expect(0, &csv([24]), "skipped other/b.out: partial results");
}
