//! Runs the manual's examples and recipes as they stand, so that they stay true.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The text of each code block of a page that is marked with this language.
pub fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.into()))
        .collect()
}

/// Runs a script with this build of gemmx on the `PATH`, and both its streams as one.
pub fn shell(script: &str, scratch: &Scratch) -> Run {
    let programs = Path::new(GEMMX).parent().unwrap().display();
    let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
    let mut command = Command::new("timeout");
    command.args(["300", "bash", "-c", &format!("exec 2>&1\n{script}")]);
    run(command.env("PATH", path).env("HOME", scratch.path("")).current_dir(scratch.path("")))
}

#[test]
fn every_example_prints_what_it_shows() {
    let pages =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    let mut examples = 0;
    for page in pages.chain(["README.md".into()]) {
        let scratch = Scratch::with(&[]);
        std::os::unix::fs::symlink(testdata(""), scratch.path("testdata")).unwrap();
        for block in blocks(&page, "console") {
            for example in format!("\n{block}").split("\n$ ").skip(1) {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                assert_eq!(shell(command, &scratch).out.trim_end(), shown.trim_end(), "{command}");
                examples += 1;
            }
        }
    }
    assert!(examples > 5);
}

#[test]
fn the_pandas_recipe_is_exact_within_and_beyond_64_bits() {
    let Some(python) = python_with("pandas") else { return };
    let recipe = &blocks("README.md", "python")[0];
    let script =
        format!("{recipe}print(*df['total_flops'], df['total_flops'].sum(), df['M'].max())");
    // The totals fit a signed word; fit it although their sum does not; need an unsigned one; and fit neither.
    for sizes in [[3, 5], [(1 << 52) + 1, (1 << 52) + 3], [3, (1 << 53) + 1], [3, (1 << 60) + 1]] {
        let scratch = Scratch::with(&[("logs/0.log", &log(sizes)), ("recipe.py", &script)]);
        let [first, second] = sizes.map(|m| 2 * u128::from(m) * 24 * 32);
        assert_eq!(
            shell(&format!("{} recipe.py", python.get_program().display()), &scratch),
            Run::clean(format!("{first} {second} {} {}\n", first + second, sizes[1]))
        );
    }
}

/// A directory of logs, the CSV of a single run over it, and the recipes that use this program.
fn cluster(program: &str) -> (Scratch, String, Vec<String>) {
    let mixed = fs::read(testdata("cublas-both.log")).unwrap();
    let scratch = Scratch::with(&[
        ("logs/0.log", &log((1..900).map(|i| i % 70 + 1))),
        ("logs/1.log", &mixed),
    ]);
    let whole = scratch.run(&["logs", "--count"]).out;
    assert!(whole.lines().count() > 70);
    let recipes =
        blocks("docs/clusters.md", "sh").into_iter().filter(|recipe| recipe.contains(program));
    (scratch, whole, recipes.collect())
}

#[test]
fn gnu_parallel_gives_the_single_runs_output() {
    if has_tool("parallel") {
        let (scratch, whole, recipes) = cluster("parallel");
        shell(&recipes[0], &scratch);
        assert_eq!(scratch.read("gemms.csv"), whole);
    }
}

/// Only `.ci/slurm` sets the variable, so that no test ever submits to a real cluster.
#[test]
fn slurm_gives_the_single_runs_output_also_after_a_shard_has_failed() {
    if !is_available(
        "GEMMX_REQUIRE_TOOLS",
        "the tests' Slurm",
        std::env::var_os("GEMMX_TEST_SLURM").is_some(),
    ) {
        return;
    }
    let (scratch, whole, recipes) = cluster("sbatch");
    let first = shell(&recipes[0], &scratch);
    assert_eq!(
        (first.status, scratch.read("gemms.csv")),
        (Some(0), whole.clone()),
        "{}",
        first.out
    );

    // Shard 7 cannot write its part.
    assert_eq!(shell("rm gemms.csv parts/*; mkdir parts/7.part", &scratch), Run::clean(""));
    assert_eq!(shell(&recipes[0], &scratch).status, Some(2));
    assert!(scratch.read("slurm/merge.out").contains("part 7/16 is missing"));
    fs::remove_dir(scratch.path("parts/7.part")).unwrap();
    assert_eq!(shell(&recipes[1], &scratch).status, Some(0));
    assert_eq!(scratch.read("gemms.csv"), whole);
}
