use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::corpus::{corpus, table};
use crate::support::*;

const CONTEXTS: [&str; 6] = ["efficiency", "--work", "3000", "--contexts", "--best", "500"];
const SPLIT_12: &str = "0 1 2 2 3 375.00 0.75\n";
const SPLIT_21: &str = "0 2 1 2 3 576.92 1.15\n0 2 1 3 2 600.00 1.20\n";

fn with_contexts() -> Scratch {
    Scratch::with(&[("in", &fs::read(testdata("runs-contexts.txt")).unwrap())])
}

fn run_contexts(scratch: &Scratch, args: &[&str]) -> Run {
    run(scratch.gemmx(&CONTEXTS).args(args))
}

#[test]
fn without_an_output_file_every_line_is_printed() {
    let scratch = with_contexts();
    assert_eq!(run_contexts(&scratch, &["in"]), Run::clean([SPLIT_12, SPLIT_21].concat()));
    assert_eq!(
        run_contexts(&scratch, &["in", "-o", "/dev/stdout"]),
        run_contexts(&scratch, &["in"])
    );
    assert_eq!(scratch.names(), ["in"]);
}

#[test]
fn each_split_of_the_gpus_replaces_a_file_of_its_own() {
    let scratch = with_contexts();
    scratch.write("res", "kept");
    scratch.write("res21", "old");
    run_contexts(&scratch, &["in", "-o", "res"]).expect(0, "", "the lines are in res12, res21");
    let files = ["res", "res12", "res21"].map(|name| scratch.read(name));
    assert_eq!(files, ["kept", SPLIT_12, SPLIT_21]);
}

#[test]
fn no_file_is_written_unless_all_can_be() {
    let scratch = with_contexts();
    scratch.write("res21/file", "kept");
    run_contexts(&scratch, &["in", "-o", "res"]).expect(2, "", "cannot write res21");
    run_contexts(&scratch, &["in", "-o", "res21"]).expect(2, "", "cannot write res21");
    scratch.write("in21", scratch.read("in"));
    run_contexts(&scratch, &["in21", "-o", "in"]).expect(2, "", "in21 is an input");
    assert_eq!(scratch.names(), ["in", "in21", "res21"]);
}

#[test]
fn no_runs_make_no_file_and_empty_an_old_one() {
    let scratch = Scratch::with(&[("in", &"# nothing yet\n"), ("old", &"1 2.00\n")]);
    for name in ["new", "old"] {
        scratch.run(&["efficiency", "--work", "1", "in", "-o", name]).expect(0, "", "holds no run");
    }
    assert_eq!(
        (scratch.names(), scratch.read("old")),
        (vec!["in".into(), "old".into()], "".into())
    );
}

#[test]
fn work_and_best_must_be_given_and_positive() {
    for (flags, said) in [
        ("--per-resource", "--work"),
        ("--work -3", "above 0"),
        ("--work inf", "above 0"),
        ("--work 1 --contexts", "--best"),
        ("--work 1 --contexts --best 0", "above 0"),
        ("--work 1 --best 5", "--contexts"),
    ] {
        run(gemmx(["efficiency"]).args(flags.split(' '))).expect(2, "", said);
    }
}

#[test]
fn a_forgotten_contexts_flag_is_pointed_out() {
    let got = piped(&["efficiency", "--work", "6"], "0 1 2 2 3 250.0 400.0 8.0 2.5\n");
    got.expect(0, "0 2.00\n", "line 1 has the fields of a run with contexts");
}

fn files_in(folder: &Path) -> BTreeMap<String, String> {
    let file = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    fs::read_dir(folder).unwrap().map(file).collect()
}

#[test]
fn every_starpu_case_has_its_stated_outcome() {
    let Some(folder) = corpus("tables/starpu") else { return };
    let cases = table(&folder.join("cases.csv"));
    assert_eq!(cases.len(), 24);
    for case in cases {
        let (name, scratch) = (&case["case"], Scratch::with(&[]));
        let mut command = scratch.gemmx(&["efficiency", "-o", "res", "--work", &case["ninstr"]]);
        command.args((case["withctx"] == "1").then_some("--contexts"));
        command.args((case["compute_effic"] == "0").then_some("--per-resource"));
        command.args((!case["best"].is_empty()).then(|| format!("--best={}", case["best"])));
        command.arg(folder.join(&case["input"]));
        for _ in 0..case["runs"].parse().unwrap() {
            let got = run(&mut command);
            let status = if case["expect"] == "error" { 2 } else { 0 };
            assert_eq!((got.status, &got.out[..]), (Some(status), ""), "{name}: {}", got.err);
        }
        let written = files_in(&scratch.path(""));
        match &case["expect"][..] {
            "error" | "no_rows" => assert_eq!(written, BTreeMap::new(), "{name}"),
            "within_0.01" => {
                let original = files_in(&folder.join("original").join(name));
                let [got, expected] = [written, original].map(|files| hundredths(&files["res"]));
                assert_eq!(got.len(), expected.len(), "{name}");
                assert!(got.iter().zip(&expected).all(|(a, b)| a.abs_diff(*b) <= 1), "{got:?}");
            }
            answers => assert_eq!(written, files_in(&folder.join(answers).join(name)), "{name}"),
        }
    }
}

fn hundredths(text: &str) -> Vec<u64> {
    let number = |word: &str| (100.0 * word.parse::<f64>().unwrap()).round() as u64;
    text.split_whitespace().map(number).collect()
}
