//! Directories that hold gemmx's own exports and parts beside other files.

use crate::support::*;

#[test]
fn an_export_beside_its_log_is_skipped() {
    let log = std::fs::read(testdata("transformer.log")).unwrap();
    let counted = piped(&["-c"], &log).out;
    for target in ["rocblas-bench", "rocblas-yaml", "hipblaslt-bench", "hipblaslt-yaml", "tensile"]
    {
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
fn a_tunableop_file_adds_only_the_problems_that_the_log_lacks() {
    let untuned = "GemmTunableOp_float_NN,nn_8_24_32\nGemmTunableOp_Half_TN,tn_128_64_256\n";
    for name in ["logs/tunableop_untuned0.csv", "logs/a.csv", "logs/z"] {
        let scratch = Scratch::with(&[("logs/b.log", &log([8, 8])), (name, &untuned)]);
        let said = "set aside 1 tunableop record";
        scratch.run(&["logs", "--columns=M,count"]).expect(0, "M,count\n8,2\n128,1\n", said);
        scratch.run(&["logs", "--columns=M"]).expect(0, "M\n8\n128\n", said);
        // Nothing tells PyTorch's file from an earlier export.
        scratch.run(&["logs", "--to=tunableop", "-o", name]).expect(2, "", "would overwrite it");
        assert_eq!(scratch.read(name), untuned);
    }
}

#[test]
fn a_file_that_holds_no_record_changes_nothing() {
    let scratch = Scratch::with(&[("tables/a.csv", &csv([8])), ("tables/b.csv", &csv([16]))]);
    for (name, text) in [("tables/.gitkeep", ""), ("tables/README", "Two tables.\n")] {
        scratch.write(name, text);
        assert_eq!(scratch.run(&["tables"]), Run::clean(csv([8, 16])));
    }
    scratch.write("tables/server.log", "starting\n".repeat(20_000) + &line(24));
    scratch.run(&["tables"]).expect(0, &csv([24]), "skipped tables/a.csv and 1 more");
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
